import pytest

from okami_desktop.domain.changes import MergeConflictError, NothingToMergeError, StaleReviewError
from okami_desktop.domain.errors import OkamiError
from tests.worktrees.conftest import POEM, Checkout


def poem(first):
    return POEM.replace("line 1\n", f"{first}\n")


def test_uncommitted_work_is_committed_and_merged(service, main, tree, agent):
    agent.commit("one.txt", "1")
    agent.write("two.txt", "2")
    main.git("config", "commit.cleanup", "strip")
    main.git("config", "branch.main.mergeOptions", "--squash --no-ff")
    main.git("tag", "main")
    service.merge(tree, "#7 Add two", service.changes(tree).stamp)
    assert main.git("log", "--format=%s").split("\n") == ["#7 Add two", "Work", "Begin"]
    assert (main.read("one.txt"), main.read("two.txt")) == ("1", "2")
    assert main.git("status", "--short") == agent.git("status", "--short") == ""
    assert not service.leftovers(tree)


def test_a_dirty_checkout_that_moved_on_keeps_everything(main, agent, merge):
    agent.write("poem.txt", poem("agent"))
    main.commit("poem.txt", POEM + "user\n")
    main.write("staged.txt", "s")
    main.git("add", "staged.txt")
    main.write("src/app.py", "edited")
    main.write("untracked.txt", "u")
    status = main.git("status", "--short")
    merge()
    assert main.read("poem.txt") == poem("agent") + "user\n"
    assert main.git("status", "--short") == status
    assert len(main.git("log", "-1", "--format=%p").split()) == 2


@pytest.mark.parametrize("name", ["poem.txt", "untracked.txt", "ignored.log"])
def test_files_in_the_way_are_named(main, agent, merge, name):
    agent.write(name, "agent")
    agent.git("add", "--force", name)
    main.write(name, "user")
    main.git("config", "merge.autoStash", "true")
    with pytest.raises(OkamiError, match=f"uncommitted work in .*: {name}. Commit"):
        merge()
    assert (main.read(name), main.git("log", "--format=%s")) == ("user", "Begin")


def test_what_changed_after_the_review_is_not_merged(service, main, tree, agent):
    agent.write("one.txt", "1")
    stamp = service.changes(tree).stamp
    agent.write("one.txt", "2")
    with pytest.raises(StaleReviewError):
        service.merge(tree, "M", stamp)
    assert main.git("log", "--all", "--format=%s") == "Begin"


def test_a_conflict_is_resolved_in_the_worktree(service, main, tree, agent, merge):
    agent.write("poem.txt", poem("agent"))
    main.write("theirs.txt", "not part of the review\n")
    main.commit("poem.txt", poem("user"))
    main.write("src/app.py", "dirty")
    before = main.state()
    with pytest.raises(MergeConflictError) as raised:
        merge()
    assert raised.value.files == ("poem.txt",)
    assert main.state() == before

    assert service.update(tree) == service.update(tree) == ("poem.txt",)
    changes = service.changes(tree)
    assert [file.path for file in changes.files] == list(changes.conflicts) == ["poem.txt"]
    with pytest.raises(MergeConflictError, match=r"markers are left in poem\.txt"):
        merge()

    agent.write("poem.txt", poem("both"))
    assert service.changes(tree).conflicts == ()
    merge()
    assert (main.read("poem.txt"), main.read("src/app.py")) == (poem("both"), "dirty")
    assert not service.leftovers(tree)


def test_a_conflict_resolved_by_keeping_the_agents_side(service, main, tree, agent, merge):
    agent.write("poem.txt", poem("agent"))
    main.git("rm", "poem.txt")
    main.git("commit", "-m", "Drop")
    assert service.update(tree) == ("poem.txt",)
    merge()
    assert main.read("poem.txt") == poem("agent")


def test_committed_markers_stop_the_merge_but_removed_ones_do_not(
    service, main, tree, agent, merge
):
    main.commit("old.txt", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n")
    assert service.update(tree) == ()
    agent.commit("new.txt", "x\r\n<<<<<<< HEAD\r\n")
    agent.write("old.txt", "Heading\n=======\n")
    with pytest.raises(MergeConflictError) as raised:
        merge()
    assert raised.value.files == ("new.txt",)


@pytest.mark.parametrize("moved_on", [False, True])
def test_the_checkout_has_switched_branch(main, agent, merge, moved_on):
    agent.write("one.txt", "1")
    if moved_on:
        main.commit("two.txt", "2")
    main.git("checkout", "-b", "other")
    before = main.state()
    merge()
    assert main.git("show", "main:one.txt") == "1"
    assert main.state() == before


def test_the_base_is_checked_out_elsewhere(main, agent, merge, sandbox):
    agent.write("one.txt", "1")
    main.git("checkout", "-b", "other")
    main.git("worktree", "add", sandbox.home / "second", "main")
    merge()
    assert (sandbox.home / "second/one.txt").read_text() == "1"


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_a_checkout_in_the_middle_of_something(main, agent, merge, command):
    agent.write("one.txt", "1")
    main.git("checkout", "-b", "side")
    main.commit("poem.txt", poem("side"))
    main.git("checkout", "main")
    main.commit("poem.txt", poem("main"))
    main.git(command, "side", check=False)
    before = main.state(), main.git("rev-parse", "main")
    with pytest.raises(OkamiError, match=f"middle of a git {command}"):
        merge()
    assert (main.state(), main.git("rev-parse", "main")) == before


def test_no_identity(main, agent, merge, sandbox):
    agent.write("one.txt", "1")
    (sandbox.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    with pytest.raises(OkamiError, match=r"git config --global user\.name"):
        merge()


def test_hooks_are_obeyed(main, agent, merge):
    agent.write("one.txt", "1")
    main.hook("pre-commit", "echo lint failed; exit 1")
    with pytest.raises(OkamiError, match="lint failed"):
        merge()
    main.hook("pre-commit", "printf formatted > one.txt; git add one.txt")
    with pytest.raises(StaleReviewError, match="hook changed"):
        merge()
    assert main.git("log", "--format=%s") == "Begin"
    merge()
    assert main.read("one.txt") == "formatted"


def test_a_deleted_base_or_none(service, main, tree, agent, merge):
    agent.write("one.txt", "1")
    main.git("checkout", "--detach")
    main.git("branch", "-D", "main")
    assert service.changes(tree).added == 1
    with pytest.raises(OkamiError, match="main no longer exists"):
        merge()
    baseless = service.create(str(main.path), "T", "k2")
    Checkout(baseless.path, main.environ).commit("one.txt", "1")
    assert (baseless.base, service.changes(baseless).added) == ("", 1)
    with pytest.raises(OkamiError, match="on no branch"):
        merge(baseless)


@pytest.mark.parametrize("switch", ["--detach", "-bfeature"])
def test_the_agent_left_its_branch(service, main, tree, agent, merge, switch):
    agent.git("checkout", switch)
    agent.commit("one.txt", "1")
    agent.write("two.txt", "2")
    merge()
    assert (main.read("one.txt"), main.read("two.txt")) == ("1", "2")
    assert not service.leftovers(tree)


def test_the_agent_left_commits_behind(tree, agent, merge):
    agent.commit("one.txt", "1")
    agent.git("checkout", "-b", "fresh", "main")
    agent.write("two.txt", "2")
    with pytest.raises(OkamiError, match=f"on fresh, which lacks commits of {tree.branch}"):
        merge()


def test_nothing_to_merge(agent, merge):
    with pytest.raises(NothingToMergeError):
        merge()
    agent.write("one.txt", "1")
    merge()
    with pytest.raises(NothingToMergeError):
        merge()


def test_a_base_that_another_worktree_is_rebasing_is_not_moved(main, agent, merge, sandbox):
    agent.write("one.txt", "1")
    main.git("checkout", "-b", "other")
    main.git("worktree", "add", sandbox.home / "second", "main")
    second = Checkout(sandbox.home / "second", main.environ)
    second.git("rebase", "--root", "--exec", "false", check=False)
    with pytest.raises(OkamiError, match="second"):
        merge()
    assert main.git("log", "--format=%s", "main") == "Begin"
