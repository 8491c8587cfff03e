"""Events on a real store, with a scripted agent as their receiver."""

import shutil
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from okami_desktop.domain.errors import ConflictError
from okami_desktop.domain.events import SECOND, USER, Firing, Hold, NewTask, Result, When
from okami_desktop.domain.team import Hire
from okami_desktop.domain.usage import Usage
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from okami_desktop.runtime.terminals.service import Terminals
from tests.api.served import client, served, serving, without_agents
from tests.sandbox import eventually
from tests.scheduler.conftest import Desk
from tests.tasks.owner import configure
from tests.terminals.rig import Tmux

MINUTELY = When(every_ns=60 * SECOND)


def has(result):
    return lambda event: event.last and event.last.result is result


async def test_an_event_fires_by_itself_and_then_nothing_is_left_to_wake_for(desk):
    task = desk.idle_task()
    assert desk.scheduler.nap_s() is None
    when = When(time.time_ns() + SECOND // 10)
    await desk.scheduler.post("ci", task, "say built", when)
    await desk.saying(task, "built")
    await desk.drained()
    (fired,) = desk.scheduler.deliveries.value
    assert fired.last.at_ns >= when.at_ns and fired.last.result is Result.DONE
    assert desk.heard(task)[0].startswith("[Event from ci, due ")
    assert desk.scheduler.nap_s() is None


async def test_all_that_came_due_while_it_was_busy_goes_as_one_turn(desk, tmp_path):
    task = desk.add(f"until {tmp_path / 'go'}")
    series = await desk.scheduler.post("ci", task, "say tick", MINUTELY)
    single = await desk.scheduler.post("bob", task, "say once")
    desk.jump(61)
    desk.jump(600)
    await desk.event(single.id, lambda event: event.hold is Hold.BUSY)
    (tmp_path / "go").touch()
    series = await desk.event(series.id, has(Result.DONE))
    assert desk.said(task) == ["oncetick"] and desk.heard(task)[1].count(", late") == 2
    assert series.last.is_late and (series.due_ns - series.created_ns) == 12 * 60 * SECOND
    desk.jump(-3600)
    assert desk.scheduler.agenda[series.id].owed_ns is None


async def test_only_a_real_draft_holds_an_event(desk):
    task, signs = desk.idle_task(), desk.runtime.service(Signs)
    signs.note_draft(task, "Wait a")
    event = await desk.scheduler.post("ci", task, "say now")
    await desk.event(event.id, lambda event: event.hold is Hold.TYPING)
    signs.note_draft(task, " W a ")
    await desk.saying(task, "now")


async def test_the_assistant_is_made_on_first_use_and_waits_at_the_spend_cap(desk):
    await desk.scheduler.post("ci", "ea", "say hello")
    await desk.drained()
    task = desk.teams.find("ea").task_id
    assert desk.heard(task)[0].endswith("say hello")
    spender = await desk.teams.spawn(Hire(agent="scripted"))  # With no session to count anew.
    desk.tasks.book.change_card(spender.task_id, usage=Usage(cost_usd=25))
    event = await desk.scheduler.post("ci", task, "say again")
    assert (await desk.event(event.id, lambda event: event.hold is Hold.CAP)).receiver == "ea"
    settings = desk.runtime.settings.value
    desk.runtime.settings.set(replace(settings, team=replace(settings.team, max_spend_usd=50)))
    await desk.saying(task, "again")


async def test_a_failure_stays_and_a_failing_series_piles_nothing_up(desk):
    task = desk.idle_task(agent="crashing")
    event = await desk.scheduler.post("ci", task, "say hi", MINUTELY)
    for _turn in range(3):
        desk.jump(60)
        assert "no luck" in (await desk.event(event.id, has(Result.FAILED))).failure
    assert len(desk.tasks.book[task].task.queue) == 1 and len(desk.outcomes(task)) == 3
    desk.tasks.edit(task, agent="scripted")
    await desk.scheduler.run_now(event.id)
    await desk.event(event.id, has(Result.DONE))
    assert desk.said(task) == ["hi"]


async def test_a_series_of_tasks_never_overlaps(desk, sandbox, tmp_path):
    new = NewTask("scripted", str(sandbox.home), isolates=False)
    event = await desk.scheduler.post(USER, "", f"until {tmp_path / 'go'}", MINUTELY, starts=new)
    for _turn in range(3):
        desk.jump(60)
    assert desk.scheduler.agenda[event.id].hold is Hold.OVERLAP and len(desk.tasks.book.cards) == 1
    (tmp_path / "go").touch()
    await desk.event(event.id, lambda event: event.owed_ns is None and has(Result.DONE)(event))
    assert len(desk.tasks.book.cards) == 2


async def test_events_go_with_a_killed_member_or_a_deleted_task(desk):
    task = desk.idle_task()
    await desk.teams.spawn(Hire(name="w", agent="scripted"))
    for sender, receiver in (("ci", "w"), ("w", task), ("ci", task)):
        await desk.scheduler.post(sender, receiver, "say hi", MINUTELY)
    await desk.teams.kill("w")
    assert [(e.sender, e.receiver) for e in desk.scheduler.events.value] == [("ci", task)]
    await desk.tasks.delete(task)
    assert desk.scheduler.events.value == ()


async def test_a_task_resumes_when_its_limit_resets_and_messages_wait_for_that(desk):
    scheduler, task = desk.scheduler, desk.add("say done", agent="limited")
    ended_ms = (await desk.settled(task)).ended_ms
    at_ns = await scheduler.limit_resets_ns(task)
    assert at_ns == (ended_ms + 121 * 60_000) * 10**6
    await scheduler.resume_at(task, at_ns)
    await scheduler.resume_at(task, at_ns)
    message = await scheduler.post("ci", task, "say more")
    await desk.event(message.id, lambda event: event.hold is Hold.LIMIT)
    assert len(scheduler.events.value) == 2
    desk.tasks.edit(task, agent="scripted")
    desk.jump(122 * 60)
    await desk.drained()
    assert desk.said(task) == ["done", "more"]
    with pytest.raises(ConflictError):
        await scheduler.resume_at(task, at_ns)


async def test_a_booked_resume_lapses_when_the_user_retries_first(desk):
    task = desk.add("say done", agent="limited")
    await desk.settled(task)
    await desk.scheduler.resume_at(task, time.time_ns() + 600 * SECOND)
    desk.tasks.start(task)
    await desk.drained()


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
async def test_a_terminal_agent_gets_its_event_once(desk, sandbox):
    terminals = desk.runtime.service(Terminals)
    try:
        await terminals.start("log", "echo ready; cat > heard.txt", str(sandbox.home))
        event = await desk.scheduler.post(USER, "log", "the lighthouse")
        await desk.event(event.id, has(Result.DONE))
        await eventually(lambda: "lighthouse" in (sandbox.home / "heard.txt").read_text())
        assert (sandbox.home / "heard.txt").read_text().count("[Event from user") == 1
    finally:
        Tmux(sandbox).crash()


async def test_events_fire_once_across_a_kill(sandbox):
    configure(sandbox)
    environ, store = without_agents(sandbox), TaskStore(sandbox.folder.state)
    async with served(environ) as api:
        task = Desk(api, sandbox.home).idle_task()
        cut_off = await api.runtime.service(Scheduler).post(USER, task, "say never", MINUTELY)
    sending = replace(cut_off, last=Firing(1, Result.SENDING))
    with closing(store):
        store.write(Batch(documents={f"event:{cut_off.id}": sending, "event:x": "damaged"}))
    with serving(environ) as process:
        async with client(process.url) as api:
            for number in range(30):
                body = {"sender": "ci", "receiver": task, "payload": f"number {number}."}
                await api("POST", "/api/events", body | {"delay_s": number % 3 / 20})
        process.kill()
    async with served(environ) as api:
        desk = Desk(api, sandbox.home)
        await eventually(lambda: len(desk.scheduler.events.value))
        await desk.event(cut_off.id, lambda event: "may not have arrived" in event.failure)
        await desk.scheduler.cancel(cut_off.id)
        await eventually(lambda: not any(e.is_pending for e in desk.scheduler.events.value))
        await desk.turn(task, "say over")
        heard = "".join(desk.heard(task))
    assert [heard.count(f"number {number}.") for number in range(30)] == [1] * 30
    assert api.failures == ["1 scheduled event is damaged and was left out."]
