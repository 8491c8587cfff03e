"""What every driver promises, on each real CLI. Starting one is slow, so a test checks much."""

import json
import uuid
from contextlib import suppress

import psutil
import pytest

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.driving import (
    Ask,
    Ended,
    Image,
    Input,
    Offer,
    Outcome,
    Reply,
    Streamed,
)
from okami_desktop.domain.faults import AgentError, Fault, recognise
from tests.real_clis.driven import driven
from tests.real_clis.rig import PATIENCE_S, say
from tests.sandbox import eventually

COMPLETED = Ended(Outcome.COMPLETED)
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR4"
    "2mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
# A part of the id of an offered model that the test's server provides.
OTHER_MODEL = {
    "claude": "haiku",
    "codex": "gpt",
    "opencode": "anthropic/claude-haiku",
    "gemini": "flash",
}


def answers(agent):
    return [entry.text for entry in agent.entries(Role.ANSWER)]


def last_body(rig):
    return json.dumps(rig.bodies()[-1], ensure_ascii=False)


async def last_model(rig):
    """The server logs a request only after it has answered."""

    def logged():
        return [request for request in rig.requests() if request["tools"]]

    await eventually(lambda: len(logged()) == len(rig.bodies()))
    return logged()[-1]["model"]


def is_sleeping(agent):
    children = []
    with suppress(psutil.NoSuchProcess):  # It is being restarted.
        children = psutil.Process(agent.process.pid).children(recursive=True)
    for child in children:
        with suppress(psutil.Error):
            if child.cmdline() == ["sleep", "30"]:
                return True
    return False


async def test_streams_and_resumes_with_any_prompt_and_model(rig):
    async with driven(rig) as first:
        assert first.of(Offer)
        assert not rig.requests()
        assert await first.turn("Olá " + say("Um <b>café</b> ☕")) == COMPLETED
        assert answers(first) == ["Um <b>café</b> ☕"]
        assert Role.ANSWER in {event.role for event in first.of(Streamed)}
        assert not first.entries(Role.PROMPT)
        usual = await last_model(rig)
    assert [session.id for session in rig.sessions()] == [first.session_id]

    async with driven(rig, session_id=first.session_id) as second:
        assert await second.turn("Again " + say("Dois")) == COMPLETED
        assert second.session_id == first.session_id
        assert "Um <b>café</b> ☕" in last_body(rig)
        assert answers(second) == ["Dois"]
        assert not second.entries(Role.PROMPT)
        refs = [{(e.role, e.ref) for e in agent.of(Streamed)} for agent in (first, second)]
        assert not refs[0] & refs[1]

        offered = [model.id for model in second.of(Offer)[-1].models]
        other = next(m for m in offered if OTHER_MODEL[rig.kind] in m and not m.endswith(usual))
        picture = Input("Look at this", (Image("image/png", PIXEL),))
        assert await second.turn(picture, model=other) == COMPLETED
        assert "iVBORw0KGgo" in last_body(rig)
        chosen = await last_model(rig)
        assert chosen != usual
        assert OTHER_MODEL[rig.kind].rpartition("/")[2] in chosen

        long = "--help " + "word " * 60_000 + "end"
        assert await second.turn(long) == COMPLETED
        assert long in last_body(rig)
        assert await last_model(rig) == usual
        assert len(second.of(Ended)) == 3


async def test_asks_before_it_writes_or_runs(rig):
    async with driven(rig) as agent:
        agent.send("FAKE_WRITE:yes.txt FAKE_SHELL")
        await eventually(lambda: agent.waiting, PATIENCE_S)
        assert not (rig.project / "yes.txt").exists()
        write, run = await agent.answer(Reply(True)), await agent.answer(Reply(True))
        assert await agent.ended() == COMPLETED

        assert (write.kind, write.call.action) == (Ask.PERMISSION, Action.EDIT)
        assert "+hello from the fake model" in write.call.text.splitlines()
        assert [rig.project / path for path in write.call.files] == [rig.project / "yes.txt"]
        assert (run.kind, run.call.action) == (Ask.PERMISSION, Action.RUN)
        assert run.call.text == "touch ran.txt && echo shell-ok"
        assert not write.is_unusual
        assert (rig.project / "yes.txt").read_text() == "hello from the fake model\n"
        assert (rig.project / "ran.txt").exists()
        calls, results = agent.entries(Role.TOOL_CALL), agent.entries(Role.TOOL_RESULT)
        assert [call.action for call in calls] == [Action.EDIT, Action.RUN]
        assert [(each.ref, each.failed) for each in results] == [(c.ref, False) for c in calls]
        assert "shell-ok" in results[1].text

        (rig.project / "ran.txt").unlink()
        for prompt in ("FAKE_WRITE:no.txt", "FAKE_SHELL"):
            agent.send(prompt)
            await agent.answer(Reply(False))
            assert (await agent.ended()).outcome is not Outcome.FAILED
            assert agent.entries(Role.TOOL_RESULT)[-1].failed
        assert not (rig.project / "no.txt").exists()
        assert not (rig.project / "ran.txt").exists()


async def test_is_interrupted_at_any_point_and_goes_on(rig):
    async def interrupt():
        agent.process.interrupt()
        assert await agent.ended() == Ended(Outcome.INTERRUPTED)
        assert not agent.process.exited.done()

    async with driven(rig) as agent:
        agent.send("FAKE_SLOW")
        await eventually(lambda: "tick0" in "".join(answers(agent)), PATIENCE_S)
        await interrupt()

        agent.send("FAKE_WRITE:never.txt")
        await eventually(lambda: agent.waiting, PATIENCE_S)
        await interrupt()
        assert not agent.waiting

        agent.send("FAKE_SLEEP")
        await agent.answer(Reply(True))
        await eventually(lambda: is_sleeping(agent), PATIENCE_S)
        await interrupt()
        await eventually(lambda: not is_sleeping(agent))

        assert await agent.turn(say("Still here")) == COMPLETED
        assert answers(agent)[-1] == "Still here"
        assert len(agent.of(Ended)) == 4
        assert not (rig.project / "never.txt").exists()


async def test_names_the_fault_of_a_refused_turn_and_goes_on(rig):
    async with driven(rig) as agent:
        for prompt, fault in (("FAKE_429", Fault.RATE_LIMIT), ("FAKE_401", Fault.LOGIN)):
            ended = await agent.turn(prompt)
            assert ended.outcome is Outcome.FAILED
            assert ended.cause
            assert (ended.fault or recognise(ended.cause)) is fault
        assert not answers(agent)
        assert await agent.turn(say("Back")) == COMPLETED


async def test_an_unknown_session_cannot_be_resumed(rig):
    with pytest.raises(AgentError) as raised:
        async with driven(rig, session_id=str(uuid.UUID(int=7, version=4))):
            pass
    assert raised.value.fault is Fault.RESUME
    assert not rig.requests()
