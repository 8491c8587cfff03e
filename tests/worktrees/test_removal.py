import shutil
import subprocess

import pytest

from okami_desktop.domain.changes import Leftovers
from okami_desktop.domain.errors import OkamiError


def subjects(leftovers):
    return [commit.partition(" ")[2] for commit in leftovers.commits]


def test_a_clean_worktree_goes_without_a_trace(service, main, tree, agent):
    agent.write("build.log", "ignored")
    service.remove(tree)
    service.remove(tree)
    assert not agent.path.parent.exists()
    assert main.git("branch") == "* main"
    assert len(main.git("worktree", "list").split("\n")) == 1


@pytest.mark.parametrize("detached", [False, True])
def test_unmerged_commits_go_only_when_each_was_listed(service, main, tree, agent, detached):
    agent.commit("one.txt", "1", "First")
    agreed = service.leftovers(tree)
    if detached:
        agent.git("checkout", "--detach")
    agent.commit("two.txt", "2", "Second")
    with pytest.raises(OkamiError, match=r"Second, \w+ First"):
        service.remove(tree)
    with pytest.raises(OkamiError, match=r"lost: \w+ Second\."):
        service.remove(tree, agreed)
    assert agent.read("two.txt") == "2"
    service.remove(tree, service.leftovers(tree))
    assert main.git("branch") == "* main"


def test_untracked_files_go_only_when_each_was_listed(service, tree, agent):
    agent.write("poem.txt", "edited")
    agent.write("new/one.txt", "1")
    agreed = service.leftovers(tree)
    assert agreed == Leftovers(files=("poem.txt", "new/one.txt"))
    agent.write("new/two.txt", "2")
    with pytest.raises(OkamiError, match=r"lost: new/two\.txt\."):
        service.remove(tree, agreed)
    service.remove(tree, service.leftovers(tree))
    assert not agent.path.exists()


def test_commits_count_after_the_folder_was_deleted(service, tree, agent):
    agent.git("checkout", "--detach")
    agent.commit("one.txt", "1", "Only here")
    shutil.rmtree(agent.path)
    assert subjects(service.leftovers(tree)) == ["Only here"]
    with pytest.raises(OkamiError, match="Only here"):
        service.remove(tree)
    service.remove(tree, service.leftovers(tree))
    assert not agent.path.parent.exists()


def test_repositories_within_count(service, main, tree, agent, merge):
    agent.git("init", "inner")
    agent.git("-C", "inner", "commit", "--allow-empty", "-m", "Only here")
    merge()
    agent.git("worktree", "add", "--detach", "nested.log")
    assert service.leftovers(tree) == Leftovers(files=("inner", "nested.log/"))


def test_when_git_refuses_nothing_is_deleted(service, main, tree, agent):
    agent.write("untracked.py", "precious")
    main.git("worktree", "lock", "--reason=on a stick", tree.path)
    with pytest.raises(OkamiError, match="on a stick"):
        service.remove(tree, service.leftovers(tree))
    assert agent.read("untracked.py") == "precious"
    assert tree.branch in main.git("branch")


def test_a_folder_that_git_no_longer_knows_is_left(service, main, tree, agent):
    (agent.path / ".git").unlink()
    agent.git("init", agent.path.parent)
    with pytest.raises(OkamiError, match="not a git worktree"):
        service.remove(tree)
    with pytest.raises(OkamiError, match="no longer knows"):
        service.changes(tree)
    assert (agent.path / "poem.txt").exists()


def test_a_worktree_in_use_is_left(service, tree, agent):
    with subprocess.Popen(["cat"], cwd=agent.path / "src", stdin=subprocess.PIPE) as user:
        with pytest.raises(OkamiError, match=rf"in use by .*\({user.pid}\)"):
            service.remove(tree)
        assert agent.path.exists()
    service.remove(tree)
    assert not agent.path.exists()


def test_without_its_repository(service, main, tree, agent):
    shutil.rmtree(main.path)
    with pytest.raises(OkamiError, match="gone or has moved"):
        service.remove(tree)
    shutil.rmtree(agent.path)
    service.remove(tree)
    assert not agent.path.parent.exists()
