import asyncio
import json
import os
import threading

import msgspec
from msgspec.structs import replace

from okami_desktop.domain.contract import State
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Plan
from okami_desktop.runtime.api.panel.state import builder, encoding
from okami_desktop.runtime.api.panel.state.builder import StateBuilder
from okami_desktop.runtime.files.service import files_written
from tests.api.panel import MC, SECRET, H, done, leaks, state_where, titles
from tests.sandbox import eventually
from tests.transcripts import SONNET, Claude, put


def is_state(frame):
    return frame.event == "state"


async def test_the_state_has_only_what_was_measured(api, sandbox):
    empty = msgspec.convert(await api.get(f"{MC}/state"), State)
    assert empty.status.healthy and not empty.demo.enabled
    assert empty.models == empty.agents == empty.subscriptions == empty.docs == ()
    assert set(empty.token_series.input) == {0} and not any(empty.kanban.values())

    log = Claude(sandbox.home, now_ms() - 100).prompt(f"Deploy with {SECRET}")
    log.reply(2000, input_tokens=1_000_000).call("Bash", command="make deploy")
    record = {"pid": os.getpid(), "sessionId": log.id, "cwd": log.cwd, "status": "busy"}
    put(sandbox.home / f".claude/sessions/{os.getpid()}.json", json.dumps(record))
    put(sandbox.home / ".claude/debug/a.txt", f"2027-01-02T09:00:00Z [ERROR] no {SECRET}\n")
    plans = (Plan("Max", "claude", 100),)
    await api.runtime.change_settings(replace(api.runtime.settings.value, plans=plans))

    def is_whole(state):
        agents, hermes = state["agents"], state["hermes"]
        is_at_it = agents and "make deploy" in "".join(agents[0]["monitorLines"])
        is_counted = state["models"] and state["subscriptions"]
        is_listed = [each["status"] for each in hermes["sessions"]] == ["active"]
        return is_at_it and is_counted and is_listed and hermes["logLines"]

    sent = await state_where(api, is_whole)
    state = msgspec.convert(sent, State)
    assert not leaks(SECRET, sent)
    [agent], [session], [plan] = state.agents, state.hermes.sessions, state.subscriptions
    assert (agent.id, agent.tool, agent.status) == (log.id, "claude", "working")
    assert (agent.project, agent.progress) == ("shop", None)
    assert (session.model, session.tokens, session.ended_at) == (SONNET, 1_002_000, None)
    assert (session.estimated_cost_usd, session.message_count) == (3.03, None)
    assert [(model.name, model.share) for model in state.models] == [(SONNET, 100)]
    assert (sum(state.token_series.input), sum(state.token_series.output)) == (1000, 2)
    assert {each.tokens for each in state.hermes.analytics.ranges.values()} == {1_002_000}
    assert (plan.weekly_used, plan.utilization, plan.monthly_forecast) == (3.03, 3, None)
    assert {each.label: each.value for each in state.metrics}["Cost in 30 days"] == "$3.03"
    assert state.hermes.log_lines[0].startswith("2027-01-02T09:00:00.000Z ERROR [local/claude] no")


async def test_a_task_is_in_the_state_once_its_write_is_answered(api, sandbox):
    await api.get(f"{MC}/state")
    task = {"cwd": str(sandbox.home), "agent": "scripted", "title": "aaa"}
    path = f"/api/tasks/{(await done(api, 'POST', '/api/tasks', task, 201))['task']['id']}"
    for title in ("bbb", "ccc", "ddd"):  # Of one length, so that only the content tells.
        await done(api, "PATCH", path, {"title": title})
        assert list(filter(None, titles(await api.get(f"{MC}/state")).values())) == [[title]]
    await done(api, "DELETE", path, status=204)
    assert not any(titles(await api.get(f"{MC}/state")).values())


async def test_a_team_member_is_one_agent_under_its_name(api, sandbox):
    await api.get(f"{MC}/state")
    worker = {"name": "scout", "task": "say hello", "backend": "scripted"}
    await done(api, "POST", "/api/agents", worker | {"workdir": str(sandbox.home)})
    agents = (await api.get(f"{MC}/state"))["agents"]
    assistant, scout = sorted(agents, key=lambda each: each["name"])
    assert (scout["name"], scout["tool"], scout["project"]) == ("scout", "scripted", "home")
    assert [each["id"] for each in assistant["subagents"]] == [scout["id"]]
    await done(api, "DELETE", "/api/agents/scout")
    assert not any(each["subagents"] for each in (await api.get(f"{MC}/state"))["agents"])
    await state_where(api, lambda state: [each["name"] for each in state["agents"]] == ["ea"])


async def test_the_demo_says_so_and_runs_nothing(api):
    api.runtime.is_demo = True
    state = await api.get(f"{MC}/state")
    assert state["demo"]["enabled"] and state["status"]["label"] == "Demo"
    assert (await api("POST", f"{H}/command", {"command": "hermes status"})).problem == (
        422,
        "DEMO",
    )


async def test_the_stream_sends_changes_heartbeats_and_errors(api, sandbox, monkeypatch):
    monkeypatch.setenv("OKAMI_STREAM_INTERVAL_MS", "20")
    app = {"name": "Shop", "url": "https://shop.example"}
    await done(api, "PUT", f"{MC}/apps/shop", app)
    await state_where(api, lambda state: any(tool["version"] for tool in state["cliTools"]))
    async with api.stream(f"{MC}/stream") as events:
        first = await events.next()
        assert first.event == "state" and first.data["apps"][0]["name"] == "Shop"
        await done(api, "PUT", f"{MC}/apps/shop", app)  # No real change.
        written_ms = now_ms()
        quiet = await events.until(lambda frame: frame.data.get("t", 0) > written_ms + 50)
        assert {frame.event for frame in quiet} == {"heartbeat"}

        (sandbox.data / "apps.json").write_text("{")
        api.runtime.minute.set(1)
        error = (await events.until(lambda frame: frame.event == "error"))[-1]
        assert "apps.json" in error.data["message"]
        await events.until(lambda frame: frame.event == "error")  # In place of a heartbeat.
        broken = await api.get(f"{MC}/state")
        assert not broken["status"]["healthy"] and broken["apps"] == first.data["apps"]

        put(sandbox.data / "docs" / "Notes.md", "By hand")
        (sandbox.data / "apps.json").unlink()
        await done(api, "PUT", f"{MC}/apps/shop", app | {"name": "Shed"})
        frames = await events.until(
            lambda f: is_state(f) and f.data["status"]["healthy"] and f.data["docs"]
        )
        assert frames[-1].data["apps"][0]["name"] == "Shed"


async def test_clients_share_one_build_off_the_loop_and_none_is_made_unasked(api, monkeypatch):
    threads, encode = [], encoding.encode

    def counted(section):
        if section.apps:
            threads.append(threading.current_thread())
        return encode(section)

    monkeypatch.setattr(encoding, "encode", counted)
    monkeypatch.setattr(builder, "AWAKE_S", 0.3)
    shared = api.runtime.service(StateBuilder)
    await done(api, "PUT", f"{MC}/apps/a", {"url": "a.example"})
    assert not shared.is_awake and not threads
    await asyncio.gather(*(api.get(f"{MC}/state") for _client in range(10)))
    assert len(threads) in (1, 2)  # A new minute makes one more.
    assert threading.current_thread() not in threads

    await eventually(lambda: not shared.is_awake)
    threads.clear()
    await done(api, "PUT", f"{MC}/apps/b", {"url": "b.example"})
    assert not threads and not shared.is_awake
    assert len((await api.get(f"{MC}/state"))["apps"]) == 2


async def test_quitting_at_the_moment_of_a_write_ends_the_builder(api):
    for turns in range(4):
        shared, before = StateBuilder(api.runtime), asyncio.all_tasks()
        await shared.state()  # Some sections now rest before their next build.
        (awake,) = (task for task in asyncio.all_tasks() - before if "_stay_awake" in repr(task))
        api.runtime.service(files_written).emit(None)
        for _turn in range(turns):
            await asyncio.sleep(0)
        awake.cancel()
        await eventually(awake.done)
