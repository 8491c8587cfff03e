"""The routes, and the tools that agents get."""

import pytest

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.errors import ForbiddenError
from okami_desktop.domain.events import Result
from okami_desktop.domain.team import Hire
from okami_desktop.runtime.api.agent_tools import events as tools
from okami_desktop.runtime.api.tooling import Use

FAR = 4_102_444_800_123_456_789  # No float holds it.


async def test_the_queue_over_http(desk):
    api, task = desk.api, desk.idle_task()
    body = {"sender": "ci", "receiver": task, "payload": "say hi"}
    made = await api("POST", "/api/events", body | {"timestamp": FAR, "recurring_ns": 10**10 + 1})
    assert (made.status, made.body["timestamp"]) == (200, FAR)
    (event,) = (await api.get("/api/events", receiver=task))["events"]
    assert event.pop("created_at") > 10**18
    assert event == body | made.body | {"recurring_ns": 10**10 + 1}
    assert (await api.get("/api/events", receiver="ea"))["events"] == []
    by_session = await api(
        "POST", "/api/events", body | {"receiver": "omar-agent-ea", "delay_s": 600}
    )
    (found,) = (await api.get("/api/events", receiver="omar-agent-ea"))["events"]
    assert (found["id"], found["receiver"]) == (by_session.body["id"], "ea")
    await api("DELETE", f"/api/events/{found['id']}")
    for timestamp in ("2100-01-01T02:00:00.123456+02:00", str(FAR - 789)):
        other = await api("POST", "/api/events", body | {"timestamp": timestamp})
        assert other.body["timestamp"] == FAR - 789

    path = f"/api/events/{event['id']}"
    assert (await api("DELETE", path)).body == {"status": "cancelled", "id": event["id"]}
    assert (await api("DELETE", path)).problem == (404, "EVENT_NOT_FOUND")
    unknown = await api("POST", "/api/events", body | {"receiver": "nobody"})
    assert unknown.problem == (404, "AGENT_NOT_FOUND")
    for wrong in (
        {"timestamp": 2**63},
        {"timestamp": 1.8e18 + 0.5, "delay_s": 1},
        {"timestamp": "soon"},
        {"timestamp": "9999-01-01"},
        {"timestamp": "0001-01-01"},
        {"timestamp": 1, "delay_s": 1},
        {"recurring_ns": 10**9},
        {"cron": "* * *"},
        {"cron": "every 5m"},
        {"cron": "* * * * *", "delay_s": 1},
        {"payload": " "},
    ):
        assert (await api("POST", "/api/events", body | wrong)).status == 400, wrong

    assert (await api("POST", "/api/events", body | {"timestamp": 0})).body["timestamp"] == 0
    await desk.saying(task, "hi")
    assert "late" not in desk.heard(task)[0]


async def test_an_agent_schedules_only_within_its_own_reach(desk):
    use = {}
    for name, parent in (("lead", ""), ("left", "lead"), ("right", "lead"), ("leaf", "left")):
        member = await desk.teams.spawn(Hire(name=name, parent=parent, agent="scripted"))
        use[name] = Use(desk.runtime, member.task_id)

    async def book(by, **fields):
        return await tools.schedule_event(use[by], tools.Booking("say hi", delay_s=60, **fields))

    booked = [await book("left", receiver=name) for name in ("", "lead", "leaf")]
    assert [each["receiver"] for each in booked] == ["left", "lead", "leaf"]
    for by, fields in (
        ("left", {"receiver": "right"}),
        ("left", {"receiver": "ea"}),
        ("leaf", {"receiver": "lead"}),
        ("lead", {"receiver": desk.idle_task()}),
        ("left", {"new_worker": tools.Worker(mode=Mode.EDIT)}),
    ):
        with pytest.raises(ForbiddenError):
            await book(by, **fields)
    seen = {name: await tools.list_events(each, tools.Everything()) for name, each in use.items()}
    assert [len(each["events"]) for each in seen.values()] == [3, 3, 0, 1]
    with pytest.raises(ForbiddenError):
        await tools.cancel_event(use["leaf"], tools.Chosen(booked[2]["id"]))
    for each in booked:
        await tools.cancel_event(use["lead"], tools.Chosen(each["id"]))

    desk.tasks.edit(use["lead"].task_id, choices=Choices(Mode.SKIP))
    worker = await book("lead", new_worker=tools.Worker(), every_s=600)
    desk.tasks.edit(use["lead"].task_id, choices=Choices(Mode.ASK))
    desk.jump(60)
    event = await desk.event(worker["id"], lambda e: e.last and e.last.result is Result.DONE)
    member = desk.teams.find(event.last.task_id)
    assert (member.parent, member.mode) == ("lead", Mode.ASK)
