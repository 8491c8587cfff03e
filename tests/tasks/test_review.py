"""What becomes of a task's work, with the real git and the real Claude Code."""

import shutil
import subprocess
from contextlib import closing

import pytest
from msgspec.structs import replace

from okami_desktop.domain.changes import Leftovers
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.settings import Project
from okami_desktop.domain.tasks import Column, Phase, Prompt
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.tasks.review import Job
from tests.sandbox import eventually
from tests.tasks.reviewing import HELLO, Shop, bash


@pytest.fixture
async def shop(tmp_path):
    with closing(Shop(tmp_path)) as shop:
        shop.runtime = runtime = Runtime(shop.rig.box.folder, LocalHost(shop.rig.environ))
        runtime.start()
        shop.tasks, shop.review = runtime.tasks, runtime.tasks.review
        await eventually(lambda: shop.tasks.is_open.value)
        yield shop
        await runtime.stop()


async def merge(shop, task_id):
    await shop.review.merge(task_id, "Merged", shop.review.changes(shop.task(task_id)).stamp)


def paths(shop, task_id):
    return [file.path for file in shop.review.changes(shop.task(task_id)).files]


async def test_a_card_that_waits_starts_after_the_merge_and_sees_the_work(shop):
    first = await shop.worked({"hello.txt": HELLO})
    second = shop.card(bash("cp hello.txt again.txt"), "Repeat it", waits_for=(first,))
    assert shop.tasks.book[second].live.phase is Phase.HELD
    await merge(shop, first)
    assert (await shop.finished(second)).read("again.txt") == HELLO
    assert paths(shop, second) == ["again.txt"]


async def test_the_cost_of_merged_work_belongs_to_the_project(shop):
    def projects():
        report = shop.runtime.history.usage(UsageFilter(), Grouping.PROJECT)
        return [row.key for row in report.rows]

    await shop.finished(task_id := shop.card(bash("touch new.txt")))
    await eventually(lambda: projects() == [shop.task(task_id).cwd])
    await merge(shop, task_id)
    await eventually(lambda: projects() == [shop.task(task_id).project])


async def test_files_are_copied_and_set_up_but_never_merged(shop):
    shop.main.write(".env", "PORT=1\n")
    link = shop.rig.box.home / "shop"
    link.symlink_to(shop.main.path)
    projects = {"~/shop/": Project((".env",), "cat .env > ready.txt")}
    await shop.runtime.change_settings(replace(shop.runtime.settings.value, projects=projects))
    task_id = shop.card(bash("mv ready.txt seen.txt"))
    await shop.finished(task_id)
    await merge(shop, task_id)
    assert shop.main.read("seen.txt") == "PORT=1\n"
    assert shop.main.git("ls-files").split() == ["poem.txt", "seen.txt"]


async def test_discard_refuses_what_was_not_agreed(shop):
    task_id = await shop.worked({})
    tree = shop.worktree(task_id)
    tree.commit("a.txt", "a", "Add a")
    agreed = await shop.review.leftovers(task_id)
    tree.write("later.txt", "typed after the question")
    for end in (shop.review.discard, shop.tasks.delete):
        with pytest.raises(OkamiError, match=r"would be lost: later\.txt\."):
            await end(task_id, agreed)
    with pytest.raises(OkamiError, match="Add a"):
        await shop.review.discard(task_id, Leftovers())
    assert (tree.read("a.txt"), shop.task(task_id).column) == ("a", Column.REVIEW)
    await shop.review.discard(task_id, await shop.review.leftovers(task_id))
    assert (tree.path.exists(), shop.branches()) == (False, ["trunk"])
    assert (shop.task(task_id).column, shop.review.setback(task_id)) == (Column.BACKLOG, None)


async def test_a_worktree_in_use_outlasts_its_merge(shop):
    task_id = await shop.worked({"a.txt": "a"})
    tree = shop.worktree(task_id)
    with (
        subprocess.Popen(["cat"], cwd=tree.path, stdin=subprocess.PIPE),
        pytest.raises(OkamiError, match=r"is merged, but .* in use by cat"),
    ):
        await merge(shop, task_id)
    assert (shop.main.read("a.txt"), shop.task(task_id).column) == ("a", Column.DONE)
    assert shop.review.setback(task_id).job is Job.REMOVE
    await shop.review.remove_worktree(task_id, None)
    assert not tree.path.exists()


async def test_a_deleted_worktree_comes_back_with_its_commits(shop):
    task_id = await shop.worked({})
    shop.worktree(task_id).commit("a.txt", "a")
    shutil.rmtree(shop.worktree(task_id).path)
    with pytest.raises(OkamiError, match="is gone"):
        paths(shop, task_id)
    await shop.review.restore_worktree(task_id)
    assert paths(shop, task_id) == ["a.txt"]


async def test_only_a_task_without_a_worktree_shows_the_users_own_changes(shop, tmp_path):
    merged = await shop.worked({"a.txt": "a"})
    await merge(shop, merged)
    shop.main.write("mine.txt", "mine")
    assert paths(shop, merged) == paths(shop, shop.card(start=False)) == []
    assert paths(shop, shop.card(start=False, isolates=False)) == ["mine.txt"]
    outside = shop.card(start=False, project=str(shop.rig.box.home))
    assert shop.review.changes(shop.task(outside)) is None
    with pytest.raises(OkamiError, match="does not exist"):
        paths(shop, shop.card(start=False, project=str(tmp_path / "gone")))


async def test_a_late_rival_begins_at_the_same_commit_and_can_free_who_waits(shop):
    first = await shop.worked({"a.txt": "a"}, "FAKE_WRITE")
    waiting = shop.card(start=False, waits_for=(first,))
    shop.main.git("switch", "-c", "elsewhere")
    shop.main.commit("later.txt", "later")
    (rival,) = await shop.review.contest(first, [("claude", "")])
    assert not ((await shop.finished(rival)).path / "later.txt").exists()
    assert shop.review.time_worked_ms(rival) > 0
    await merge(shop, rival)
    assert shop.main.git("show", "trunk:hello.txt") == HELLO.strip()
    assert shop.task(waiting).waits_for == (rival,)


async def test_a_contest_that_is_refused_changes_nothing(shop):
    outside = shop.card(start=False, project=str(shop.rig.box.home))
    fresh, merged = shop.card(start=False), await shop.worked({"a.txt": "a"})
    await merge(shop, merged)
    before = dict(shop.tasks.book.cards)
    for task_id, agent, cause in (
        (outside, "claude", "need a git repository"),
        (fresh, "nobody", "Choose"),
        (merged, "claude", "Write a new card"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            await shop.review.contest(task_id, [("claude", ""), (agent, "")])
    assert shop.tasks.book.cards == before


async def test_done_is_not_enough_for_a_waiting_card_while_the_work_is_unmerged(shop):
    first = await shop.worked({"hello.txt": HELLO})
    second = shop.card(bash("cp hello.txt again.txt"), "Repeat it", waits_for=(first,))
    shop.tasks.move(first, Column.DONE)
    assert shop.tasks.book[second].live.phase is Phase.HELD
    await merge(shop, first)
    assert (await shop.finished(second)).read("again.txt") == HELLO


async def test_a_secret_names_no_branch_and_a_new_title_keeps_the_session(shop):
    secret = "ghp_" + "a1" * 18
    await shop.finished(task_id := shop.card(bash("touch a.txt"), f"Use {secret}"))
    task = shop.task(task_id)
    assert "a1a1" not in task.title + task.worktree.branch + task.worktree.path
    shop.tasks.edit(task_id, title="Another name")
    await merge(shop, task_id)
    shop.tasks.send(task_id, Prompt("More"))
    await shop.finished(task_id)
    assert shop.task(task_id).sessions == task.sessions


async def test_a_resolved_conflict_keeps_the_users_commits_on_the_main_line(shop):
    task_id = await shop.worked({"hello.txt": HELLO})
    shop.main.commit("mine.txt", "mine", "Mine")
    assert await shop.review.resolve_conflicts(task_id) == ()
    await merge(shop, task_id)
    line = shop.main.git("log", "--first-parent", "--format=%s").splitlines()
    assert line[1] == "Mine" and shop.main.read("hello.txt") == HELLO
