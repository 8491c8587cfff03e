import os
import random
from pathlib import Path

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files import ChangedMeanwhileError, OutOfScopeError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.files.fields import Fields
from tests.files.samples import PROJECT, SAMPLES, leaks, put
from tests.sandbox import wait_until
from tests.ssh.server import SshServer

HABITS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "mixed": lambda data: data.replace(b"\n", b"\r\n", 3),
    "no last newline": lambda data: data.rstrip(),
    "latin-1": lambda data: data.replace(b"odd", b"\xe9\xa0"),
}
EDITS = {
    "jsonc": (("share",), "true", b": false", b": true"),
    "toml": (("model",), "new", b"'gpt'", b"'new'"),
    "yaml": (("model", "default"), "new", b"gpt", b"new"),
    "env": (("PORT",), "9090", b"8080", b"9090"),
}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


@pytest.mark.parametrize("habit", HABITS)
def test_a_save_changes_what_was_edited_and_no_other_byte(sandbox, files, habit):
    for name, sample in SAMPLES.items():
        path = put(sandbox.home / name, data := HABITS[habit](sample.encode()))
        path.chmod(0o640)
        document = files.open("local", str(path))
        assert not leaks(document.text)
        assert files.save(document, document.text).backup == "" and path.read_bytes() == data
        keys, typed, old, new = EDITS[document.syntax]
        saved = files.save(document, Fields(document, document.text).set(keys, typed))
        assert path.read_bytes() == data.replace(old, new)
        assert Path(saved.backup).read_bytes() == data
        assert {os.stat(each).st_mode & 0o777 for each in (path, saved.backup)} == {0o640}


def test_a_file_that_changed_meanwhile_is_not_overwritten(sandbox, files):
    path = sandbox.home / ".claude/CLAUDE.md"
    for meanwhile in (lambda: put(path, "one"), lambda: put(path, "two"), path.unlink):
        document = files.open("local", str(path))
        meanwhile()
        with pytest.raises(ChangedMeanwhileError):
            files.save(document, "mine")
        assert not path.exists() or path.read_text() != "mine"


def test_links_of_the_users_own_are_followed_and_kept(sandbox, files):
    home, project = sandbox.home, sandbox.home / PROJECT
    link(home / ".claude/skills/tidy", put(home / "code/tidy/SKILL.md", "").parent)
    paths = (
        link(home / ".claude/CLAUDE.md", put(home / "dotfiles/claude.md", "old")),
        link(project / "CLAUDE.md", put(project / "AGENTS.md", "old")),
        put(home / ".claude/skills/tidy/scripts/run.sh", "old"),
    )
    for path in paths:
        target = path.resolve()
        files.save(files.open("local", str(path)), "new")
        assert path.resolve() == target != path and target.read_text() == "new"


def test_dots_and_links_cannot_leave_the_scopes(sandbox, files):
    home, project = sandbox.home, sandbox.home / PROJECT
    key, diary = put(home / ".ssh/id_rsa", "hush"), put(home / "diary/today.md", "hush")
    put(home / ".claude/skills/tidy/SKILL.md", "")
    paths = (
        key,
        put(home / ".claude/.credentials.json", "hush"),
        home / ".claude/skills/../../.ssh/id_rsa",
        home / ".claude/agents/../../diary/today.md",
        link(project / "CLAUDE.md", key),
        link(project / "AGENTS.md", diary),
        link(project / "GEMINI.md", put(project / ".env", "hush")),
        link(project / "CLAUDE.local.md", home / "not-there-yet.md"),
        link(project / ".claude/agents", diary.parent) / "today.md",
        link(project / ".claude/skills", diary.parent) / "today.md",
        link(home / ".codex/AGENTS.md", key),
        link(home / ".claude/CLAUDE.md", put(home.parent / "elsewhere.md", "hush")),
        link(home / ".claude/skills/tidy/notes.md", diary),
        link(home / ".claude/skills/diary", diary.parent) / "today.md",
    )
    for path in paths:
        with pytest.raises(OutOfScopeError):
            files.open("local", str(path))


def test_a_file_that_became_a_link_is_not_written(sandbox, files):
    path, key = put(sandbox.home / PROJECT / "CLAUDE.md", "a"), put(sandbox.home / ".ssh/id", "a")
    document = files.open("local", str(path))
    path.unlink()
    link(path, key)
    with pytest.raises(OutOfScopeError):
        files.save(document, "mine")
    assert key.read_text() == "a"


def test_a_backup_is_neither_in_a_project_nor_written_through_a_link(sandbox, files):
    home, key = sandbox.home, put(sandbox.home / ".ssh/id", "key")
    link(home / ".claude/CLAUDE.md.okami-backup", key)
    for path in (home / ".claude/CLAUDE.md", home / PROJECT / "CLAUDE.local.md"):
        saved = files.save(files.open("local", str(put(path, "old"))), "new")
        assert Path(saved.backup).read_text() == "old"
    assert key.read_text() == "key" and os.listdir(home / PROJECT) == ["CLAUDE.local.md"]


def test_what_is_not_small_text_is_refused(sandbox, files):
    folder = sandbox.home / ".claude/agents"
    os.truncate(put(folder / "large.md", ""), 10**10)
    put(folder / "binary.md", b"a\0b")
    os.mkfifo(folder / "pipe.md")
    for name, cause in (("large", "2 MB"), ("binary", "is binary"), ("pipe", "regular file")):
        with pytest.raises(OkamiError, match=cause):
            files.open("local", str(folder / f"{name}.md"))


def test_listing_finds_profiles_memory_and_missing_files(sandbox, files):
    home, project = sandbox.home, str(sandbox.home / PROJECT)
    put(home / ".hermes/profiles/ops/config.yaml", "memory:\n  memory_char_limit: 900\n")
    memory = put(home / ".hermes/profiles/ops/memories/MEMORY.md", "a")
    dashed = "".join(each if each.isalnum() else "-" for each in project)
    note = put(home / ".claude/projects" / dashed / "memory/notes.md", "remembered")
    put(home / PROJECT / "AGENTS.md", "")
    listed = {
        (each.profile, each.name): each.exists for each in files.listing("local", "instructions")
    }
    assert listed["ops", "memories/MEMORY.md"] and not listed["ops", "SOUL.md"]
    in_project = files.listing("local", "instructions", project)
    assert {each.name for each in in_project if each.exists} == {"AGENTS.md", "memory/notes.md"}
    assert files.open("local", str(note)).text == "remembered"
    assert files.open("local", str(memory)).limit == 900
    assert files.open("local", str(memory.with_name("USER.md"))).limit == 1375


def test_over_ssh_a_cut_leaves_the_old_file_whole(sandbox, make_files, tmp_path):
    with SshServer(tmp_path / "server") as server:
        server.add_to(sandbox)
        files = make_files(server.home)
        env = put(server.home / ".hermes/.env", SAMPLES[".hermes/.env"])
        document = files.open("box", str(env))
        files.save(document, document.text + "MORE=1\n")
        assert not leaks(document.text) and env.read_text() == SAMPLES[".hermes/.env"] + "MORE=1\n"
        with pytest.raises(ChangedMeanwhileError):
            files.save(document, document.text)
        with pytest.raises(OutOfScopeError):
            files.open("box", str(link(server.home / PROJECT / "AGENTS.md", server.key)))

        path = put(server.home / PROJECT / "CLAUDE.md", "old\n")
        document, text = (
            files.open("box", str(path)),
            random.Random(1).randbytes(200_000).hex("\n", 40),
        )
        server.relay.cut_at_sent = server.relay.sent + 100_000
        with pytest.raises(HostDownError):
            files.save(document, text)
        assert path.read_text() == "old\n"
        make_files(server.home).save(document, text)
        assert path.read_text() == text
        wait_until(lambda: sorted(os.listdir(path.parent)) == ["AGENTS.md", "CLAUDE.md"])
        assert not list(tmp_path.rglob("pwned"))
