import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from okami_desktop.domain.changes import Leftovers
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.worktrees.service import Worktrees
from tests.worktrees.conftest import POEM, Checkout


def test_repository_is_the_top_of_a_checkout(service, make_service, main, sandbox):
    assert service.repository(str(main.path / "src")) == str(main.path)
    assert service.repository(str(sandbox.home)) is None
    assert service.repository(str(sandbox.home / "missing")) is None
    assert make_service(missing="git").repository(str(main.path)) is None


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Corrigir a Ação: --force..lock", "corrigir-a-acao-force-lock"),
        ("修正", "task"),
        ("word " * 30, "-".join(["word"] * 8)),
    ],
)
def test_names_come_from_the_title(service, main, sandbox, title, slug):
    tree = service.create(str(main.path / "src"), title, "k1")
    assert tree.path == str(sandbox.data / "worktrees" / f"{slug}-k1" / "my shop")
    assert tree.cwd == f"{tree.path}/src"
    assert (tree.repository, tree.branch, tree.base) == (str(main.path), f"okami/{slug}-k1", "main")
    assert tree.base_commit == main.git("rev-parse", "HEAD")
    assert Checkout(tree.path, main.environ).git("branch", "--show-current") == tree.branch


def test_an_untracked_subfolder_has_its_counterpart(service, main):
    (main.path / "new").mkdir()
    assert Path(service.create(str(main.path / "new"), "T", "k").cwd).is_dir()


def test_from_a_linked_worktree_which_is_later_removed(service, main, sandbox):
    main.git("worktree", "add", "-b", "side", sandbox.home / "side")
    tree = service.create(str(sandbox.home / "side"), "T", "k")
    assert (tree.base, tree.cwd) == ("side", tree.path)
    Checkout(tree.path, main.environ).write("new.txt", "new\n")
    main.git("worktree", "remove", sandbox.home / "side")
    service.merge(tree, "Add", service.changes(tree).stamp)
    service.remove(tree)
    assert main.git("show", "side:new.txt") == "new"
    assert not Path(tree.path).exists()


def test_no_commit_and_no_repository(service, main, sandbox):
    with pytest.raises(OkamiError, match="not in a git checkout"):
        service.create(str(sandbox.home), "T", "k")
    main.git("init", sandbox.home / "empty")
    with pytest.raises(OkamiError, match="no commit yet"):
        service.create(str(sandbox.home / "empty"), "T", "k")


def test_an_old_git_is_named(main):
    old = main.write("old-git", "#!/bin/sh\necho git version 2.34.1\n")
    old.chmod(0o755)
    service = Worktrees(LocalHost(main.environ), "", lambda name: str(old))
    with pytest.raises(OkamiError, match=r"needs git 2\.38.*2\.34\.1"):
        service.create(str(main.path), "T", "k")


def test_an_earlier_attempt_is_adopted(service, main, tree, agent):
    agent.write("kept.txt", "kept")
    assert service.create(str(main.path), "Fix the poem", "k1") == tree
    assert agent.read("kept.txt") == "kept"
    main.git("branch", "okami/t-k2")
    assert Path(service.create(str(main.path), "T", "k2").path, "poem.txt").exists()


def test_a_checkout_that_was_cut_short_is_completed(service, main, sandbox):
    path = sandbox.data / "worktrees" / "t-k" / "my shop"
    options = "--no-checkout", "--lock", "--reason=initializing"
    main.git("worktree", "add", *options, "-b", "okami/t-k", path)
    main.write(".git/worktrees/my-shop/index.lock", "")
    tree = service.create(str(main.path), "T", "k")
    assert service.changes(tree).files == ()
    service.remove(tree)


def test_many_at_once(service, main):
    main.write(".env", "A=1")

    def work(key):
        tree = service.create(str(main.path), "T", key, [".env"])
        Path(tree.path, key).write_text(key)
        service.merge(tree, key, service.changes(tree).stamp)
        service.remove(tree)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, "abcdef"))
    assert [main.read(key) for key in "abcdef"] == list("abcdef")
    assert main.git("branch") == "* main"


def test_copies_stay_out_of_diffs_and_commits(service, main, sandbox):
    (sandbox.home / ".config/git").mkdir(parents=True)
    (sandbox.home / ".config/git/ignore").write_text("*.swp")
    main.write(".env", "KEY=1").chmod(0o600)
    main.write("bin/[a] run.log", "ignored").chmod(0o755)
    (main.path / ".env.outside").symlink_to(sandbox.home / ".gitconfig")
    settings = main.read(".git/config")
    tree = service.create(str(main.path), "T", "k", [".env*", "**/*.log", "poem.txt", "absent"])
    agent = Checkout(tree.path, main.environ)
    assert tree.copied == (".env", "bin/[a] run.log")
    assert [(agent.path / name).stat().st_mode & 0o777 for name in tree.copied] == [0o600, 0o755]
    assert not (agent.path / ".env.outside").exists()
    assert service.changes(tree).files == ()
    assert not service.leftovers(tree)
    assert "?? .env\n" in main.git("status", "--short")

    agent.write("editor.swp", "")
    agent.commit("one.txt", "1")
    agent.write(".gitignore", "!.env\n*.log\n")
    agent.write(".env", "KEY=2")
    service.merge(tree, "Work", service.changes(tree).stamp)
    assert main.git("diff", "--name-only", tree.base_commit).split() == [".gitignore", "one.txt"]
    assert service.leftovers(tree) == Leftovers(files=(".env",))
    service.remove(tree, service.leftovers(tree))
    assert main.read(".git/config") == settings


def test_a_copy_that_the_agent_forced_into_a_commit_stops_the_merge(service, main):
    main.write(".env", "KEY=1")
    tree = service.create(str(main.path), "T", "k", [".env"])
    agent = Checkout(tree.path, main.environ)
    agent.git("add", "--force", ".env")
    agent.commit("one.txt", "1")
    changes = service.changes(tree)
    assert [file.path for file in changes.files] == ["one.txt"]
    with pytest.raises(OkamiError, match=r"only copied for it: \.env"):
        service.merge(tree, "Work", changes.stamp)


@pytest.mark.parametrize("pattern", ["../.gitconfig", "/etc/*", "src/../../x", "~/.env"])
def test_patterns_outside_are_refused_before_anything_is_made(service, main, pattern):
    with pytest.raises(InvalidInputError, match="not a path inside"):
        service.create(str(main.path), "T", "k", [pattern])
    assert main.git("branch") == "* main"


@pytest.mark.parametrize("between", ["status", "worktree prune"])
def test_restore(service, main, between):
    main.write(".env", "KEY=1")
    tree = service.create(str(main.path), "T", "k", [".env"])
    agent = Checkout(tree.path, main.environ)
    agent.commit("one.txt", "1")
    shutil.rmtree(agent.path.parent)
    main.git(*between.split())
    with pytest.raises(OkamiError, match="is gone"):
        service.changes(tree)
    service.restore(tree)
    service.restore(tree)
    assert [agent.read(name) for name in ("one.txt", ".env", "poem.txt")] == ["1", "KEY=1", POEM]
    assert agent.git("status", "--short") == ""


def test_restore_keeps_detached_commits(service, tree, agent):
    agent.git("checkout", "--detach")
    agent.commit("one.txt", "1")
    shutil.rmtree(agent.path)
    service.restore(tree)
    assert agent.read("one.txt") == "1"


def test_restore_without_a_branch(service, main, tree):
    main.git("worktree", "remove", tree.path)
    main.git("branch", "-D", tree.branch)
    with pytest.raises(OkamiError, match="are gone"):
        service.restore(tree)
