import os

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from okami_desktop.domain.changes import Comment, DiffLine, review_prompt
from okami_desktop.runtime.worktrees import diff
from okami_desktop.runtime.worktrees.patch import parse_patch
from tests.worktrees.conftest import POEM, Checkout

ODD = 'a "b"\tç\n-> *.txt'


def by_path(changes):
    return {file.path: file for file in changes.files}


def lines(file):
    return [line for hunk in file.hunks for line in hunk.lines]


def make_every_kind(agent):
    agent.commit("committed.txt", "one\n")
    agent.write("staged.txt", "two\r\nthree")
    agent.git("add", "staged.txt")
    (agent.path / "poem.txt").unlink()
    agent.write("verse.txt", POEM.replace("line 2\n", "\n"))
    (agent.path / "src/app.py").chmod(0o755)
    agent.write("image.png", b"\x89PNG\0\1")
    agent.write(ODD, "odd\n")
    agent.write(os.fsdecode(b"caf\xe9"), b"caf\xe9\n")
    agent.write("empty", "")
    agent.write("noise.log", "ignored")


def test_all_that_a_merge_would_bring(service, main, tree, agent):
    make_every_kind(agent)
    main.commit("elsewhere.txt", "not the agent's\n")
    before = agent.state()
    changes = service.changes(tree)
    assert agent.state() == before
    files = by_path(changes)
    assert {path: (f.status, f.added, f.removed, f.omitted) for path, f in files.items()} == {
        ODD: ("added", 1, 0, ""),
        "caf\\xe9": ("added", 1, 0, ""),
        "committed.txt": ("added", 1, 0, ""),
        "empty": ("added", 0, 0, ""),
        "image.png": ("added", 0, 0, "binary"),
        "src/app.py": ("modified", 0, 0, ""),
        "staged.txt": ("added", 2, 0, ""),
        "verse.txt": ("renamed", 1, 1, ""),
    }
    assert (changes.added, changes.removed, changes.conflicts) == (6, 1, ())
    assert files["verse.txt"].old_path == "poem.txt"
    assert (files["src/app.py"].old_mode, files["src/app.py"].new_mode) == ("100644", "100755")
    assert lines(files["staged.txt"]) == [
        DiffLine("+", 0, 1, "two", "\r\n"),
        DiffLine("+", 0, 2, "three", ""),
    ]
    assert lines(files["caf\\xe9"])[0].text == "caf\ufffd"
    assert lines(files["verse.txt"])[:3] == [
        DiffLine(" ", 1, 1, "line 1"),
        DiffLine("-", 2, 0, "line 2"),
        DiffLine("+", 0, 2, ""),
    ]


def test_the_users_settings_change_nothing(service, make_service, main, tree, agent, sandbox):
    make_every_kind(agent)
    agent.commit("gaps.txt", "a\n\nb\n")
    agent.write("gaps.txt", "a\n\nc\n")
    expected = service.changes(tree), service.changes_in(tree.path), service.leftovers(tree)
    with open(sandbox.home / ".gitconfig", "a") as file:
        file.write(
            "[color]\nui = always\n[core]\nquotepath = false\nabbrev = 20\nsplitIndex = true\n"
            "[diff]\nnoprefix = true\nexternal = false\ncontext = 0\nrenames = copies\n"
            "suppressBlankEmpty = true\n[status]\nshowUntrackedFiles = no\nbranch = true\n"
            "[log]\nshowSignature = true\ndecorate = full\n"
        )
    other = make_service(
        GIT_DIR=str(main.path / ".git"),
        GIT_WORK_TREE=str(main.path),
        GIT_INDEX_FILE=str(main.path / "index"),
        GIT_EXTERNAL_DIFF="false",
        GIT_DIFF_OPTS="-u0",
        GIT_LITERAL_PATHSPECS="1",
        LANGUAGE="de",
    )
    assert (other.changes(tree), other.changes_in(tree.path), other.leftovers(tree)) == expected


def test_deletion_and_a_file_that_became_a_link(service, tree, agent):
    (agent.path / "poem.txt").unlink()
    (agent.path / "src/app.py").unlink()
    (agent.path / "src/app.py").symlink_to("elsewhere")
    poem, link = service.changes(tree).files
    assert (poem.status, poem.removed, len(lines(poem)), poem.new_mode) == ("deleted", 20, 20, "")
    assert [line.sign + line.text for line in lines(link)] == ["-print('hello')", "+elsewhere"]


def test_the_stamp_follows_the_content_alone(service, tree, agent):
    agent.write("image.png", b"\0a")
    first = service.changes(tree).stamp
    agent.commit("image.png", b"\0a")
    assert service.changes(tree).stamp == first
    agent.write("image.png", b"\0b")
    assert service.changes(tree).stamp != first


def test_an_edit_in_the_same_instant_as_the_index_is_seen(service, main):
    main.git("config", "core.trustctime", "false")
    poem, instant = main.path / "poem.txt", (1_700_000_000, 1_700_000_000)
    os.utime(poem, instant)
    main.git("update-index", "--refresh")
    poem.write_text(POEM.upper())
    for path in (poem, main.path / ".git/index"):
        os.utime(path, instant)
    assert service.changes_in(str(main.path)).added == 20


def test_repositories_within_do_not_hide_the_rest(service, main, tree, agent):
    agent.git("init", "bare-start")
    agent.git("clone", main.path, "vendor")
    agent.write("one.txt", "1\n")
    assert {file.path: file.omitted for file in service.changes(tree).files} == {
        "one.txt": "",
        "vendor": "repository",
        "bare-start/": "unreadable",
    }


def test_large_changes_are_counted_but_not_given(service, tree, agent, monkeypatch):
    for name, limit in {"FILE_LINES": 50, "FILE_BYTES": 999, "TOTAL_LINES": 60}.items():
        monkeypatch.setattr(diff, name, limit)
    monkeypatch.setattr(diff, "PATHS_PER_CALL", 2)
    for name, count in {"long": 51, "medium": 45, "small*": 20, "tiny": 1}.items():
        agent.write(name, f"{name}\n" * count)
    agent.write("wide", "x" * 1000)
    (agent.path / "poem.txt").rename(agent.path / "verse.txt")
    agent.write("verse.txt", POEM + "more\n")
    files = service.changes(tree).files
    assert {file.path: (file.added, len(lines(file)), file.omitted) for file in files} == {
        "long": (51, 0, "large"),
        "medium": (45, 0, "overflow"),
        "small*": (20, 20, ""),
        "tiny": (1, 1, ""),
        "verse.txt": (1, 4, ""),
        "wide": (1, 0, "large"),
    }


def test_a_plain_checkout_even_before_its_first_commit(service, main, sandbox):
    main.write("new.txt", "new\n")
    assert list(by_path(service.changes_in(str(main.path / "src")))) == ["new.txt"]
    fresh = Checkout(sandbox.home / "fresh", main.environ)
    fresh.write("first.txt", "1\n")
    fresh.git("init")
    assert list(by_path(service.changes_in(str(fresh.path)))) == ["first.txt"]


def test_a_sparse_checkout_deletes_nothing(service, main, merge):
    main.git("sparse-checkout", "set", "docs")
    tree = service.create(str(main.path), "Sparse", "k")
    Checkout(tree.path, main.environ).write("outside/new.txt", "new\n")
    assert list(by_path(service.changes(tree))) == ["outside/new.txt"]
    merge(tree)
    assert main.git("diff", "--name-only", tree.base_commit, "HEAD") == "outside/new.txt"
    assert not service.leftovers(tree)


TRICKY = ["", "a", "b", "\r", "\f\u2028", "-- a/f", "++ b/f", "@@ -1 +1 @@", "diff --git a/f b/f"]
TRICKY += ["\\ No newline at end of file", "index 12..34", "é"]
LINE = st.tuples(st.sampled_from(TRICKY), st.sampled_from(["\n", "\r\n"])).map("".join)
TEXT = st.tuples(st.lists(LINE, max_size=25).map("".join), st.sampled_from(TRICKY)).map("".join)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(before=TEXT, edit=TEXT, between=TEXT, after=TEXT, ends=st.tuples(TEXT, TEXT))
def test_the_parsed_hunks_turn_the_old_text_into_the_new(main, before, edit, between, after, ends):
    old, new = before + between + ends[0] + after, before + edit + between + ends[1] + after
    main.write("old", old)
    main.write("new", new)
    options = "--no-index", "--full-index", "--output=patch"
    main.git("diff", *options, "old", "new", check=False)
    hunks = next(iter(parse_patch((main.path / "patch").read_bytes()).values()), ())
    source = [line + "\n" for line in old.split("\n")]
    source[-1] = source[-1][:-1]
    made, used = [], 0
    for line in (line for hunk in hunks for line in hunk.lines):
        skipped = line.old - 1 - used if line.old else line.new - 1 - len(made)
        made += source[used : used + skipped]
        used += skipped
        if line.sign != "+":
            assert source[used] == line.text + line.ending
            used += 1
        if line.sign != "-":
            made.append(line.text + line.ending)
            assert len(made) == line.new
    assert "".join(made + source[used:]) == new


def test_review_prompt():
    comments = [
        Comment("b.py", 3, True, "check()", "Keep this.\n"),
        Comment("a.py", 10, False, "  x = 1", "Name it.\nAnd test it."),
    ]
    assert review_prompt(comments) == (
        "I reviewed your changes. Please address each of these comments.\n\n"
        "a.py:10\n>   x = 1\n\nName it.\nAnd test it.\n\n"
        "b.py:3 (a line that you removed, numbered as in the old file)\n> check()\n\nKeep this."
    )
