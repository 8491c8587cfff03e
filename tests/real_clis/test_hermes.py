"""Real Hermes behind its driver. It starts slowly, so a test checks much."""

import shutil

import pytest

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.driving import Choices, Ended, Image, Input, Offer, Outcome, Reply
from okami_desktop.domain.faults import AgentError, Fault, recognise
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.status import Status
from okami_desktop.runtime.agents.hermes import driver
from okami_desktop.runtime.hermes.status import read_status
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.tools import find_tools
from tests.real_clis.driven import driven
from tests.real_clis.rig import PATIENCE_S, PINS, call, only, say
from tests.real_clis.test_drivers import COMPLETED, PIXEL, answers, is_sleeping, last_body
from tests.real_clis.test_history import billed
from tests.sandbox import NO_AGENTS, eventually, tokens, wait_until

OURS = {"OKAMI_HERMES_COMMAND": "hermes"}
REMOVE = call("terminal", {"command": "rm -rf build"})


@only("hermes")
async def test_asks_stops_resumes_and_is_counted(rig, monkeypatch):
    settings = (rig.box.home / ".hermes" / "config.yaml").read_bytes()
    (rig.project / "build").mkdir()
    async with driven(rig) as agent:
        assert await agent.turn(say("Error <b>café</b> ☕")) == COMPLETED
        assert answers(agent) == ["Error <b>café</b> ☕"]
        assert await agent.turn("/version") == COMPLETED

        agent.send(f"FAKE_WRITE:yes.txt FAKE_SHELL {REMOVE} FAKE_WRITE:no.txt")
        write, run = await agent.answer(Reply(True)), await agent.answer(Reply(False))
        await agent.answer(Reply(False))
        assert await agent.ended() == COMPLETED
        assert (write.call.action, write.call.text) == (Action.EDIT, "+hello from the fake model")
        assert (run.call.action, run.call.text) == (Action.RUN, "rm -rf build")
        calls, results = agent.entries(Role.TOOL_CALL), agent.entries(Role.TOOL_RESULT)
        assert [calls[0].ref, calls[2].ref] == [write.call.ref, run.call.ref]
        assert calls[1].text == "touch ran.txt && echo shell-ok"  # Unasked, as each card says.
        failed = {each.ref: each.failed for each in results}
        assert [failed[each.ref] for each in calls] == [False, False, True, True]
        assert {path.name for path in rig.project.iterdir()} == {
            ".git",
            "build",
            "yes.txt",
            "ran.txt",
        }
        # In its default mode, it would have asked the model about the command.
        assert not [each for each in rig.requests() if "following command" in each["prompt"]]

    def counted_all():
        return tokens(rig.box.totals()) == billed(rig.requests())

    await eventually(counted_all)
    assert rig.box.totals().is_unpriced
    assert [session.id for session in rig.sessions()] == [agent.session_id]
    assert (rig.box.home / ".hermes" / "config.yaml").read_bytes() == settings

    async def interrupt():
        second.process.interrupt()
        assert await second.ended() == Ended(Outcome.INTERRUPTED)

    async with driven(rig, session_id=agent.session_id) as second:
        assert await second.turn(Input(say("Dois"), (Image("image/png", PIXEL),))) == COMPLETED
        assert answers(second) == ["Dois"]
        assert "café" in last_body(rig) and "iVBORw0KGgo" in last_body(rig)
        second.send("FAKE_SLOW")
        await eventually(lambda: "tick0" in "".join(answers(second)))
        await interrupt()

        # The scripted model repeats the call only if the approval's text tells it to.
        monkeypatch.setattr(driver, "APPROVED", REMOVE)
        monkeypatch.setattr(driver, "PATIENCE_S", 0)
        asked = len(rig.bodies())
        second.send(REMOVE)
        await eventually(lambda: second.waiting and not second.process._driver._is_prompting)
        assert (len(rig.bodies()), (rig.project / "build").exists()) == (asked + 1, True)
        await second.answer(Reply(True))
        assert await second.ended() == COMPLETED
        assert not (rig.project / "build").exists()

        monkeypatch.undo()
        second.send("FAKE_WRITE:never.txt")
        await eventually(lambda: second.waiting)
        await interrupt()
        second.send("FAKE_SLEEP")
        await eventually(lambda: is_sleeping(second))
        await interrupt()
        await eventually(lambda: not is_sleeping(second))
        assert not (rig.project / "never.txt").exists()


@only("hermes")
async def test_failures_look_like_failures(rig):
    root = rig.box.home / ".hermes"
    shutil.copytree(root, root / "profiles" / "coder")
    (root / "active_profile").write_text("gone\n")
    with pytest.raises(AgentError, match="no profile named gone"):
        async with driven(rig):
            pass
    async with driven(rig, choices=Choices(model="profile/coder")) as agent:
        offered = [model.id for model in agent.of(Offer)[-1].models]
        assert offered[:2] == ["profile/default", "profile/coder"]
        assert "belongs to the profile coder" in (await agent.turn("Hi", model=offered[0])).cause
        for prompt, fault in (("FAKE_429", Fault.RATE_LIMIT), ("FAKE_401", Fault.LOGIN)):
            ended = await agent.turn(prompt)
            assert (ended.outcome, recognise(ended.cause)) == (Outcome.FAILED, fault)
            assert not answers(agent)
            assert await agent.turn("/reset") == COMPLETED  # Or it sends the failed prompt again.
            agent.events.clear()
        assert (await agent.turn("FAKE_SHELL FAKE_400")).outcome is Outcome.FAILED
        assert await agent.turn(say("Back"), model="profile/coder") == COMPLETED
    assert list(root.rglob("state.db")) == [root / "profiles" / "coder" / "state.db"]
    with pytest.raises(AgentError) as raised:
        async with driven(rig, session_id="unknown"):
            pass
    assert raised.value.fault is Fault.RESUME


@only("hermes")
def test_a_chat_in_a_terminal_is_live_until_it_is_killed(rig):
    rig.start_turn("FAKE_SLEEP", "-p", "default")
    board = rig.wait_for(lambda board: any(a.step and a.step.entry.name for a in board.agents))
    (agent,) = board.agents
    assert (agent.status, agent.step.entry.action) == (Status.WORKING, Action.RUN)
    assert agent.session.project == str(rig.project)
    rig.kill_all()
    assert not rig.board().agents
    (tool,) = [
        t
        for t in find_tools(LocalHost(NO_AGENTS | rig.environ | OURS), Settings())
        if t.id == "hermes"
    ]
    assert f"=={tool.version}\n" in PINS.with_name("requirements.txt").read_text()


@only("hermes")
def test_a_gateway_runs_until_it_is_killed(rig):
    def gateway():
        return read_status(LocalHost(rig.environ)).profiles[0].gateway

    process = rig.start("-p", "default", "gateway", "run")
    wait_until(lambda: gateway() and gateway().active_agents == 0, PATIENCE_S)
    assert gateway().pid == process.pid
    rig.kill_all()
    assert (rig.box.home / ".hermes" / "gateway.pid").exists()
    assert gateway() is None
