"""The window, with agents on an SSH host."""

import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS, now_ms
from okami_desktop.domain.status import Need, Status
from okami_desktop.domain.tasks import Phase
from okami_desktop.domain.usage import Grouping
from okami_desktop.runtime import core
from okami_desktop.runtime.hosts.ssh import session
from okami_desktop.runtime.owner_loop import QUERY_THREADS
from okami_desktop.runtime.status.board import FIRST_START, read_board
from okami_desktop.runtime.status.evidence import clock_ahead_ms, gather
from okami_desktop.views.office.start_page import StartPage
from tests.sandbox import eventually as until
from tests.tasks.owner import configure, owning
from tests.transcripts import Claude, put
from tests.window.driver import click, click_row, column


def present(log, pid, status):
    record = {"pid": pid, "sessionId": log.id, "cwd": log.cwd, "status": status}
    return put(log.home / f".claude/sessions/{pid}.json", json.dumps(record))


async def test_a_host_is_followed_through_an_outage(server, sandbox, driver):
    Claude(sandbox.home).prompt("Here").reply(1)
    await driver.open("overview")
    runtime, overview = driver.runtime, driver.window.view

    def statuses():
        return [(agent.session.host, agent.status) for agent in runtime.monitor.known.agents]

    def bar():
        return driver.window.body.status.line.accessibleName()

    await until(lambda: "box" in runtime.syncs.value and "Up to date" in bar())
    assert "Up · " in column(overview.hosts)[0]
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE) as process:
        log = Claude(server.home, now_ms()).prompt("Deploy it")
        present(log, process.pid, "busy")
        await until(lambda: statuses() == [("box", Status.WORKING)])
        await until(lambda: "Deploy it" in column(overview.agents)[0])
        assert "box" in column(overview.agents)[0]

        server.stop()
        await until(lambda: statuses() == [] and "box is down" in bar())
        assert "Up to date" not in bar()
        assert "Down · last seen" in column(overview.hosts)[0]
        assert "box" in overview.lacking.text()

        log.at(now_ms()).reply(2)
        present(log, process.pid, "idle")
        server.start()
        runtime.hosts.reconnect("box")
        await until(lambda: statuses() == [("box", Status.IDLE)] and "Up to date" in bar())
        await until(lambda: [need.need for need in runtime.monitor.known.needs] == [Need.FINISHED])
    await until(lambda: statuses() == [])
    assert server.logins == 2

    finder = driver.visit("sessions").finder
    await until(lambda: len(finder.list.records) == 2)
    finder.host.select("box")
    finder.host.activated.emit(finder.host.currentIndex())
    await until(lambda: [hit.session.id for hit in finder.list.records] == [log.id])
    usage = driver.visit("usage")
    click(usage.groupings.buttons[Grouping.HOST])
    await until(lambda: column(usage.groups) == ["box"])
    driver.visit("overview")
    click_row(overview.hosts, 0)
    assert driver.window.view is driver.window.body.views["hermes"]


async def test_a_frozen_host_holds_up_neither_local_work_nor_quitting(server, sandbox, monkeypatch):
    monkeypatch.setattr(session, "BEAT_S", 3600)
    monkeypatch.setattr(core, "PARTING_SILENCE_S", 0.1)
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(QUERY_THREADS))
    configure(sandbox)
    server.add_to(sandbox)
    async with asyncio.timeout(30), owning(sandbox.environ) as owner:
        await owner.settled(owner.add("Hello", host="box", project=str(server.home)))
        await until(lambda: owner.runtime.syncs.value)
        host = owner.runtime.hosts.get("box")
        server.relay.freeze()
        stuck = [loop.run_in_executor(None, host.names, "/") for _ in range(50)]
        await owner.settled(owner.add("Hello"))
        assert not any(each.done() for each in stuck)
    ends = await asyncio.gather(*stuck, return_exceptions=True)
    assert {type(each) for each in ends} == {HostDownError}


async def test_removing_a_host_during_a_run_says_so(server, sandbox):
    configure(sandbox)
    server.add_to(sandbox)
    async with owning(sandbox.environ) as owner:
        runtime, task_id = owner.runtime, owner.add("wait", host="box", project="~")
        await owner.until(task_id, lambda card: card.live.phase is Phase.WORKING)
        await runtime.change_settings(replace(runtime.settings.value, hosts={}))
        assert "box was removed" in (await owner.settled(task_id)).failure.cause


async def test_office_starts_here_while_a_start_on_a_frozen_host_waits(server, sandbox, driver):
    configure(sandbox, '[tasks]\ndefault_agent = "scripted"')
    server.add_to(sandbox)
    await driver.open("office")
    tasks, page = driver.runtime.tasks, driver.window.view.findChild(StartPage)
    await until(lambda: tasks.is_open.value and driver.runtime.syncs.value)
    server.relay.freeze()
    for host in ("box", "local"):
        page.folder.choose_host(host)
        page.folder.field.setText(str(sandbox.home))
        page.box.editor.setPlainText("Hello")
        click(page.start)
        await asyncio.sleep(0)
    await until(lambda: tasks.cards)
    server.relay.thaw()
    await until(lambda: not page._checking)
    assert [card.task.host for card in tasks.cards.values()] == ["local"]


def test_a_clock_that_is_off_makes_no_agent_stale_or_fresh(server, history, tmp_path):
    """Its `date` is two hours off, as are the times that its agents write."""
    host = history.reach("box")
    for hours, minutes_ago, status in ((-2, 1, Status.WORKING), (2, 30, Status.IDLE)):
        put(tmp_path / "bin/date", f'#!/bin/sh\nexec /bin/date -d "{hours} hours" "$@"').chmod(
            0o755
        )
        written_ms = now_ms() + hours * HOUR_MS - minutes_ago * MINUTE_MS
        live, done = (Claude(server.home, written_ms).prompt("Go").reply() for _ in range(2))
        os.utime(present(live, os.getpid(), "busy"), ns=(written_ms * 1_000_000,) * 2)
        history.sync("box")
        remotes = {"box": gather(host, clock_ahead_ms(host))}
        board = read_board(history, {FIRST_START: now_ms() - HOUR_MS}, remotes=remotes)
        assert [(agent.session.id, agent.status) for agent in board.agents] == [(live.id, status)]
        (need,) = [each for each in board.needs if each.session.id == done.id]
        assert round((now_ms() - need.at_ms) / MINUTE_MS) == minutes_ago
