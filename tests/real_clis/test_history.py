"""What Okami reads from the files of the real CLIs, against what their model server sent."""

import json
from collections import Counter

from okami_desktop.domain.conversation import Action, Notice, Role
from okami_desktop.domain.sessions import Turn
from okami_desktop.runtime.agents import KINDS
from tests.real_clis.rig import PATIENCE_S, PINS, only

FIRST = "Olá FAKE_WRITE FAKE_SHELL FAKE_AGENT FAKE_WAIT"


def billed(requests):
    used = sum((Counter(request["usage"]) for request in requests), Counter())
    written = used["cache_write_5m"] + used["cache_write_1h"]
    return {key: used[key] for key in ("input", "output", "cache_read")} | {"cache_write": written}


def counted(usage):
    return {key: usage[key] for key in ("input", "output", "cache_read", "cache_write")}


def recorded(rig):
    """Requests without tools ask for a title or a summary, and these runs record none of them."""
    return [request for request in rig.requests() if request["tools"]]


def steps_of(rig, session, role):
    steps = rig.box.history.sessions.transcript(session.id).steps
    return [step for step in steps if step.entry.role is role]


def said(rig, session, role):
    # `opencode run` puts a prompt with spaces in quotes.
    return [step.entry.text.strip('"') for step in steps_of(rig, session, role)]


def answers(requests):
    return [f"Fake reply {int(request['id'].removeprefix('fake'))}." for request in requests]


def resuming(rig, session):
    return KINDS[rig.kind].resume_command(session.id)[1:]


def forking(rig, session):
    if rig.kind == "gemini":
        return ["--session-file", *rig.box.history.sessions.transcript(session.id).paths]
    if rig.kind == "codex":
        return ["fork", session.id]
    return [*resuming(rig, session), "--fork-session" if rig.kind == "claude" else "--fork"]


def test_tools_subagent_resume_and_fork(rig):
    rig.turn(FIRST)
    (session,) = rig.sessions()
    rig.turn("Second", *resuming(rig, session))
    (session,) = rig.sessions()
    requests = recorded(rig)
    own = [request for request in requests if not request["prompt"].startswith("Child")]

    assert (session.project, session.turn) == (str(rig.project), Turn.DONE)
    assert said(rig, session, Role.PROMPT) == [FIRST, "Second"]
    assert said(rig, session, Role.ANSWER) == answers(own)
    assert len(steps_of(rig, session, Role.THINKING)) == len(own)
    calls = steps_of(rig, session, Role.TOOL_CALL)
    assert [call.entry.action for call in calls[:3]] == [Action.EDIT, Action.RUN, Action.DELEGATE]
    assert len(calls) == len(own) - 2
    assert all(call.result and not call.failed for call in calls)
    assert calls[0].entry.text == "+hello from the fake model"
    assert calls[1].entry.text == "touch ran.txt && echo shell-ok"
    assert "shell-ok" in calls[1].result.text
    (child,) = rig.box.history.sessions.transcript(session.id).subagents
    assert said(rig, child, Role.PROMPT) == ["Child task: say hello."]
    assert child.turn is Turn.DONE and "hello" in child.title
    assert child.usage.requests == len(requests) - len(own) == 1

    rig.turn("Third", *forking(rig, session))
    (fork,) = [each for each in rig.sessions() if each.id != session.id]
    *before, last = recorded(rig)
    assert before == requests
    report = rig.box.json("usage", "--by", "session")
    assert counted(report["totals"]) == billed([*before, last])
    assert report["totals"]["unpriced_tokens"] == 0
    by_session = {row["key"]: counted(row) for row in report["rows"]}
    assert by_session == {session.id: billed(before), fork.id: billed([last])}

    doctor = rig.box.json("doctor")
    assert (doctor["skipped_lines"], doctor["damaged"]) == (0, [])
    (tool,) = [tool for tool in doctor["tools"] if tool["id"] == rig.kind]
    pinned = json.loads(PINS.read_text())["dependencies"][KINDS[rig.kind].install.split()[-1]]
    assert (tool["path"], tool["version"]) == (str(rig.program), pinned)


def test_a_refused_request_ends_the_turn_and_costs_nothing(rig):
    assert rig.start_turn("FAKE_400").wait(PATIENCE_S) != 0
    (session,) = rig.sessions()
    # Outside its terminal UI, Gemini CLI only takes the prompt back, and does not say why.
    assert session.turn is (Turn.INTERRUPTED if rig.kind == "gemini" else Turn.FAILED)
    assert session.usage.tokens == 0


@only("gemini")
def test_compression_repeats_nothing(rig):
    prompts = ["Long " * 3000 + "story", "Again", "Again"]
    rig.turn(prompts[0])
    (session,) = rig.sessions()
    rig.turn(prompts[1], *resuming(rig, session))
    (rig.project / ".gemini").mkdir()
    settings = {"model": {"compressionThreshold": 0.0001}}
    (rig.project / ".gemini" / "settings.json").write_text(json.dumps(settings))
    rig.turn(prompts[2], *resuming(rig, session))

    (session,) = rig.sessions()
    assert said(rig, session, Role.PROMPT) == prompts
    assert said(rig, session, Role.ANSWER) == answers(recorded(rig))
    assert [step.entry.name for step in steps_of(rig, session, Role.NOTICE)] == [Notice.COMPACTED]
    assert counted(rig.box.json("usage")["totals"]) == billed(recorded(rig))
