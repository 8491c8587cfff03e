import asyncio
import io

import pytest
from PIL import Image

from okami_desktop.domain.desktop_control import DisplayError, Keyboard, Limits, why_unsupported
from okami_desktop.domain.driving import Choices, Mode, Reply
from okami_desktop.domain.errors import ConflictError, ForbiddenError
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.domain.team import Hire
from okami_desktop.runtime.api.agent_tools import computer
from okami_desktop.runtime.api.tooling import Use
from okami_desktop.runtime.desktop_control import service
from okami_desktop.runtime.teams.service import Teams
from tests.api.served import client, served, serving
from tests.sandbox import eventually

LOCK, MOVE = "/api/computer/lock", {"action": "move", "x": 5, "y": 5}
KEY = Keyboard(action="type", text="k")


def start(api, sandbox, text, mode=Mode.ASK):
    task = Task(
        agent="scripted",
        project=str(sandbox.home),
        isolates=False,
        brief=Prompt(text),
        choices=Choices(mode),
    )
    return api.runtime.tasks.create(task, start=True)


async def test_nothing_works_before_the_grant_and_one_agent_holds_it_after(api, monkeypatch):
    assert await api.get("/api/computer/status") == {
        **dict.fromkeys(("available", "xdotool", "screenshot"), True),
        "granted": False,
        "held_by": None,
        "screen_size": {"width": 1200, "height": 800},
    }
    for reply in (
        await api.act("lock"),
        await api.act("screenshot"),
        await api.act("mouse", **MOVE),
        await api.act("keyboard", action="key", text="a"),
        await api("GET", "/api/computer/screen-size"),
        await api("GET", "/api/computer/mouse-position"),
    ):
        assert reply.problem == (403, "NOT_GRANTED")

    await api.control.grant()
    assert (await api.act("mouse", **MOVE)).problem == (412, "NOT_LOCKED")
    assert (await api.act("lock")).body == {"status": "acquired", "held_by": "ana"}
    assert (await api.act("lock")).body == {"status": "already_held", "held_by": "ana"}
    assert (await api.act("lock", agent="bo")).problem == (409, "LOCK_HELD")
    assert (await api.act("screenshot", agent="bo")).problem == (409, "LOCK_HELD")
    assert (await api("DELETE", LOCK, {"agent": "bo"})).status == 403
    assert (await api("DELETE", LOCK, {"agent": "ana"})).body == {"status": "released"}
    assert (await api("DELETE", LOCK, {"agent": "ana"})).body == {"status": "not_held"}

    await api.act("lock")
    typing = asyncio.ensure_future(api.act("keyboard", action="type", text="a" * 60))
    await eventually(lambda: api.control.deeds.value)
    monkeypatch.setattr(service, "LEASE_S", 0.05)
    await api.act("lock")
    assert (await typing).status == 200  # An action outlasts the lease.
    await eventually(lambda: api.control.holder.value is None)
    assert (await api.act("lock", agent="bo")).body["status"] == "acquired"
    await api("POST", "/api/computer/stop")
    assert (await api.act("lock")).problem == (403, "NOT_GRANTED")


async def test_a_killed_agent_stops_typing_and_loses_the_lock(api, desk, sandbox):
    await api.control.grant()
    teams = api.runtime.service(Teams)
    await teams.spawn(Hire(name="clerk", task="wait", agent="scripted", folder=str(sandbox.home)))
    use = Use(api.runtime, teams.find("clerk").task_id)
    picture = await computer.desktop_screenshot(use, Limits(max_width=600))
    assert Image.open(io.BytesIO(picture.png)).size == (600, 400) and "2.0000" in picture.caption
    typing = asyncio.ensure_future(
        computer.desktop_keyboard(use, Keyboard(action="type", text="a" * 4000))
    )
    await eventually(lambda: desk.notepad.text)
    assert "clerk holds" in (await api.act("lock")).body["error"]["message"]
    await teams.kill("clerk")
    with pytest.raises(ConflictError, match="was stopped"):
        await typing
    assert (await api.act("lock")).body["status"] == "acquired"


async def test_no_input_while_a_request_waits_or_from_an_agent_that_plans(held, desk, sandbox):
    tasks = held.runtime.tasks
    typing = asyncio.ensure_future(held.act("keyboard", action="type", text="a" * 4000))
    await eventually(lambda: desk.notepad.text)
    asker = start(held, sandbox, "run rm -r build")
    assert (await typing).problem == (409, "REQUEST_WAITING")
    assert (await held.act("mouse", **MOVE)).problem == (409, "REQUEST_WAITING")
    assert (await held.act("screenshot")).status == 200
    tasks.approvals.answer(asker, tasks.book[asker].live.requests[0].id, Reply(False))
    await eventually(lambda: not tasks.cards[asker].live.requests)
    assert (await held.act("mouse", **MOVE)).status == 200

    await held("DELETE", LOCK, {"agent": "ana"})
    with pytest.raises(ForbiddenError, match="planning"):
        await computer.desktop_keyboard(
            Use(held.runtime, start(held, sandbox, "wait", Mode.PLAN)), KEY
        )


@pytest.mark.parametrize(
    ("platform", "environ", "words"),
    [
        ("linux", {"DISPLAY": ":0", "WAYLAND_DISPLAY": "wayland-0"}, "Wayland"),
        ("linux", {"DISPLAY": ":0", "XDG_SESSION_TYPE": "wayland"}, "Wayland"),
        ("linux", {}, "DISPLAY is not set"),
        ("darwin", {"DISPLAY": ":0"}, "only on Linux"),
        ("win32", {}, "only on Linux"),
    ],
)
def test_other_display_systems_are_named(platform, environ, words):
    assert words in why_unsupported(platform, environ)


@pytest.mark.parametrize(
    ("environ", "words"),
    [({"WAYLAND_DISPLAY": "w"}, "Wayland"), ({"DISPLAY": "none"}, "Cannot use")],
)
async def test_without_a_usable_display_it_cannot_be_granted(sandbox, environ, words):
    async with served(sandbox.environ | environ) as api:
        status = await api.get("/api/computer/status")
        assert not status["available"] and words in status["reason"]
        with pytest.raises(DisplayError, match=words):
            await api.runtime.service(service.DesktopControl).grant()
        assert (await api("POST", LOCK, {"agent": "ana"})).problem == (403, "NOT_GRANTED")


async def test_serve_grants_it_by_a_flag_and_prints_each_action(sandbox, desk, capfd):
    environ = sandbox.environ | {"DISPLAY": desk.display}
    with serving(environ, "--port", "0", "--desktop-control") as server:
        async with client(server.url) as api:
            await api("POST", LOCK, {"agent": "ana"})
            assert (await api("POST", "/api/computer/mouse", {"agent": "ana"} | MOVE)).status == 200
    assert "ana: Move to 5, 5" in capfd.readouterr().err
