"""When the owner is killed or quits: nothing that was shown is lost, and no process stays."""

import asyncio
import json
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Choices, Mode, Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.tasks import Column
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.hosts.children import MARK_VARIABLE
from tests.real_clis.rig import call, say
from tests.sandbox import ROOT, eventually
from tests.tasks.owner import owning_rig, running_in

# The first one leaves its session and its parent, and the second its environment too.
DAEMONS = "(setsid sleep 301 >/dev/null 2>&1 &); (setsid env -i sleep 302 >/dev/null 2>&1 &)"
DAEMON = DAEMONS.partition(";")[0]


def bash(command):
    return call("Bash", {"command": command})


@contextmanager
def started(*argv, **options):
    with subprocess.Popen(argv, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def bystander(rig):
    """A process that another Okami, long gone, started."""
    with started("sleep", "300", cwd=rig.box.home, env={MARK_VARIABLE: "1-1/1"}) as process:
        yield
        assert process.poll() is None


@pytest.fixture
def owner(rig, bystander):
    """In a process of its own."""
    argv = sys.executable, "-m", "tests.tasks.owner"
    with started(*argv, cwd=ROOT, env=rig.environ, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"open\n"
        yield psutil.Process(process.pid)
    for process in psutil.process_iter(["cwd"]):  # What a test that fails leaves behind.
        if process.info["cwd"] == str(rig.project):
            process.kill()


def follow(rig, text, until):
    """Begin a task, and return its id with the entries that were shown up to a condition."""
    order = {"text": text, "folder": str(rig.project), "agent": rig.kind, "mode": "skip"}
    news, shown = call_owner(rig.box.folder, "task.begin", order=order), {}
    while not until(news, shown):
        assert not news.get("ending"), news
        news = call_owner(rig.box.folder, "task.follow", cursor=news["cursor"], timeout_s=90)
        shown |= {(entry[0], entry[4]): entry[3] for entry in news["entries"]}
    return news["cursor"]["task_id"], shown


def has_call(_news, shown):
    return any(role == Role.TOOL_CALL for role, _ref in shown)


async def sleeping(rig, *seconds):
    await eventually(lambda: all(["sleep", each] in running_in(rig.project) for each in seconds))


async def recorded(rig):
    """The CLI writes its own file a moment after it has begun."""
    await eventually(lambda: "Remember me" in str([rig.box.said(s.id) for s in rig.sessions()]))


async def assert_recovered(rig, task_id, shown):
    async with owning_rig(rig) as real:
        assert not running_in(rig.project)
        task = real.tasks.cards[task_id].task
        assert real.outcomes(task_id) == [task.outcome] == [Outcome.INTERRUPTED]
        assert (task.column, task.failure.fault) == (Column.BLOCKED, Fault.CRASH)
        stored = {(e.role, e.ref): e.text for e in real.tasks.book.store.messages(task_id, 0)[1]}
        assert all(stored[key].startswith(text) for key, text in shown.items())
        after = await real.turn(task_id, say("Back"))
        assert (after.summary, after.sessions) == ("Back", task.sessions)
        assert "Remember me" in json.dumps(rig.bodies()[-1])


async def test_killed_in_the_middle_of_an_answer(rig, owner):
    task_id, shown = follow(rig, "Remember me FAKE_SLOW", lambda _, shown: "tick1" in str(shown))
    owner.kill()
    owner.wait()
    await eventually(lambda: not running_in(rig.project))
    await assert_recovered(rig, task_id, shown)


async def test_killed_in_the_middle_of_a_tool(rig, owner):
    task_id, shown = follow(rig, "Remember me " + bash(f"{DAEMONS}; sleep 303"), has_call)
    await sleeping(rig, "301", "302", "303")
    await recorded(rig)
    owner.kill()
    owner.wait()
    await eventually(lambda: not running_in(rig.project))
    await assert_recovered(rig, task_id, shown)


@pytest.mark.parametrize("is_over", [False, True])
async def test_killed_together_with_the_keeper(rig, owner, is_over):
    text = "Remember me " + bash(DAEMON + "; sleep 303" * (not is_over))
    task_id, shown = follow(rig, text, lambda *s: s[0].get("ending") if is_over else has_call(*s))
    await sleeping(rig, "301", *["303"] * (not is_over))
    await recorded(rig)
    (keeper,) = owner.children()
    owner.suspend()
    keeper.kill()
    owner.kill()
    owner.wait()
    await sleeping(rig, "301")
    if is_over:
        async with owning_rig(rig):
            await eventually(lambda: not running_in(rig.project))
    else:
        await assert_recovered(rig, task_id, shown)


async def test_the_keeper_alone_is_killed(real, rig, bystander):
    task_id = real.add(bash(f"{DAEMON}; sleep 303"), choices=Choices(Mode.SKIP))
    await sleeping(rig, "301", "303")
    psutil.Process(real.tasks.cards[task_id].live.pid).kill()
    assert (await real.settled(task_id)).failure.fault is Fault.DIED
    assert not running_in(rig.project)


async def test_a_clean_quit(rig, bystander):
    async with owning_rig(rig) as real:
        idle = real.add(bash(DAEMON), choices=Choices(Mode.SKIP))
        busy = real.add("Remember me " + bash(f"{DAEMONS}; sleep 303"), choices=Choices(Mode.SKIP))
        asking = real.add("FAKE_WRITE")
        await asyncio.gather(real.settled(idle), sleeping(rig, "302", "303"), real.asked(asking))
        shown = {(e.role, e.ref): e.text for e in real.tasks.book.store.messages(busy, 0)[1]}
    assert not running_in(rig.project)
    assert not (rig.project / "hello.txt").exists()
    await assert_recovered(rig, busy, shown)
