"""What only Codex's driver does. test_drivers.py has what every driver promises."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from okami_desktop.domain.conversation import Action, Notice, Role
from okami_desktop.domain.driving import (
    Ask,
    Choices,
    Ended,
    Measured,
    Mode,
    Offer,
    Opened,
    Outcome,
    Planned,
    Progress,
    Reply,
    Switched,
    Todo,
    Woke,
)
from okami_desktop.domain.faults import AgentError, Fault, recognise
from tests.real_clis import mcp_shop
from tests.real_clis.driven import driven
from tests.real_clis.rig import PATIENCE_S, call, only, say
from tests.sandbox import eventually

pytestmark = only("codex")

COMPLETED, INTERRUPTED = Ended(Outcome.COMPLETED), Ended(Outcome.INTERRUPTED)
YES = Reply(True)
NEWER_MODEL = "gpt-6.2-sol"  # It calls tools from scripts, and has other subagents and questions.


def configure(rig, first="", last="", without=()):
    path = rig.box.home / ".codex" / "config.toml"
    kept = [line for line in path.read_text().splitlines() if not line.startswith(without)]
    path.write_text("\n".join([first, *kept, last]))
    return path


def namespaced(namespace, name, arguments):
    """Calls a tool that the model would first have to search for."""
    tool = {"namespace": namespace, "name": name, "args": arguments}
    return "FAKE_CALL:" + json.dumps(tool).encode().hex()


def texts(agent, role):
    return [entry.text for entry in agent.entries(role)]


def heard(rig, back=1):
    return json.dumps(rig.bodies()[-back]["input"], ensure_ascii=False)


def sleepers(agent):
    found = set()
    for child in psutil.Process(agent.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found.update(child.cmdline()[1:] if child.name() == "sleep" else ())
    return found


async def test_a_plan_is_revised_refused_and_carried_out(rig):
    def plan(text):
        return say(f"<proposed_plan>\n{text}\n</proposed_plan>")

    def mode():
        return heard(rig).rpartition("<collaboration_mode># ")[2][:30]

    options = [{"label": name, "description": f"Use {name}"} for name in ("Tea", "Coffee")]
    question = {"id": "drink", "header": "Drink", "question": "Which?", "options": options}
    async with driven(rig) as agent:
        asks = call("request_user_input", {"questions": [question]})
        agent.send(f"{asks} {plan('# One')}", mode=Mode.PLAN)
        (asked,) = (await agent.answer(Reply(True, answers=(("Coffee",),)))).questions
        assert (asked.text, asked.header, asked.takes_text) == ("Which?", "Drink", True)
        assert [option.description for option in asked.options] == ["Use Tea", "Use Coffee"]
        first = await agent.answer(Reply(False, note=plan("# Two")))
        second = await agent.answer(Reply(False))
        assert await agent.ended() == COMPLETED
        assert (first.kind, first.call.text, second.call.text) == (Ask.PLAN, "# One\n", "# Two\n")
        assert r"{\"drink\":{\"answers\":[\"Coffee\"]}}" in heard(rig)
        assert "Plan Mode" in mode()

        agent.send(plan("# Three"), mode=Mode.PLAN)
        await eventually(lambda: agent.waiting, PATIENCE_S)
        agent.process.interrupt()
        assert await agent.ended() == INTERRUPTED
        assert Switched(is_planning=False) not in agent.events

        agent.send(plan("# Four"), mode=Mode.PLAN)
        await agent.answer(YES)
        assert await agent.ended() == COMPLETED
        assert Switched(is_planning=False) in agent.events
        assert "Implement the plan." in heard(rig)
        assert "Default" in mode()
        assert len(agent.of(Ended)) == 3
        assert not agent.of(Woke)


async def test_requests_show_exactly_what_would_happen(rig):
    configure(rig, first="features.request_permissions_tool = true", without=("features",))
    old, new = rig.project / "old.txt", rig.project.parent / "new.txt"
    old.write_text("one\n")
    patch = f"*** Update File: old.txt\n*** Move to: {new}\n@@\n-one\n+two\n*** Add File: b\n+bee"
    tricky = "echo \"it's $HOME\" `id` \\\\ '\\n' # é!\nexit 3"
    steps = [
        call("apply_patch", f"*** Begin Patch\n{patch}\n*** End Patch"),
        call("exec_command", {"cmd": tricky}),
        call("exec_command", {"cmd": "ls", "workdir": str(rig.box.home)}),
        call("request_permissions", {"permissions": {"network": {"enabled": True}}}),
        "FAKE_SHELL",
    ]
    async with driven(rig) as agent:
        agent.send(" ".join(steps))
        edit, run, elsewhere, network = [await agent.answer(YES) for _ in range(4)]
        await agent.answer(Reply(False, note="Use make instead"))
        assert await agent.ended() == COMPLETED

    assert set(edit.call.files) == {str(old), str(new), str(rig.project / "b")}
    assert {"-one", "+two", "+bee"} < set(edit.call.text.splitlines())
    assert edit.is_unusual
    assert new.read_text() == "two\n"
    assert (run.call.text, run.is_unusual) == (tricky, False)
    assert elsewhere.is_unusual
    assert str(rig.box.home) in elsewhere.reason
    assert network.is_unusual
    assert "network" in network.call.text
    assert r"\"network\":{\"enabled\":true}" in heard(rig)
    assert "Use make instead" in heard(rig)
    assert "Use make instead" not in heard(rig, back=2)
    assert [result.failed for result in agent.entries(Role.TOOL_RESULT)] == [0, 1, 0, 1]

    def looks(entries):
        return [
            (e.ref, e.name, e.action, set(e.files), sorted(e.text.split("\n"))) for e in entries
        ]

    (session,) = rig.sessions()
    steps = rig.box.history.sessions.transcript(session.id).steps
    kept = [step.entry for step in steps if step.entry.role is Role.TOOL_CALL]
    assert looks(agent.entries(Role.TOOL_CALL)[:3]) == looks(kept[:3])


@pytest.mark.parametrize(
    ("setting", "sandbox"),
    [("", "read-only"), ('sandbox_mode = "workspace-write"', "workspace-write")],
)
async def test_a_fresh_worktree_works_with_the_users_sandbox_and_config(rig, setting, sandbox):
    config = configure(
        rig, f'{setting}\napprovals_reviewer = "auto_review"', without=("sandbox_mode", "projects")
    )
    before = config.read_text()
    git = ["git", "-C", rig.project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in ("commit -qm Start --allow-empty", "worktree add -q ../tree"):
        subprocess.run([*git, *words.split()], env=rig.environ, check=True)
    rig.project = rig.project.parent / "tree"
    leave = {"cmd": "true", "sandbox_permissions": "require_escalated", "justification": "Why"}
    async with driven(rig) as agent:
        agent.send(f"FAKE_WRITE FAKE_SHELL {call('exec_command', leave)}")
        asked = [await agent.answer(YES) for _ in range(3)]
        assert await agent.ended() == COMPLETED
    assert [(r.is_unusual, r.reason) for r in asked] == [(False, ""), (False, ""), (True, "Why")]
    assert {path.name for path in rig.project.iterdir()} == {".git", "hello.txt", "ran.txt"}
    assert f"`sandbox_mode` is `{sandbox}`" in heard(rig)
    assert config.read_text() == before


async def test_mcp_tools_are_approved_and_their_forms_filled_in(rig):
    server = f"command = {json.dumps(sys.executable)}\nargs = [{json.dumps(mcp_shop.__file__)}]"
    configure(rig, last=f"[mcp_servers.shop]\nrequired = true\n{server}")
    order = namespaced("mcp__shop", "order", {"item": "tea"})
    async with driven(rig) as agent:
        agent.send(f"{order} {order}")
        tool = await agent.answer(YES)
        form = await agent.answer(Reply(True, answers=(("many",), ("true",), ("L",))))
        again = await agent.answer(Reply(True, answers=(("2",), ("true",), ("L",))))
        await agent.answer(Reply(False))
        assert await agent.ended() == COMPLETED
    assert (tool.kind, tool.call.name, tool.call.text) == (
        Ask.PERMISSION,
        "shop.order",
        "item: tea",
    )
    assert [[o.value for o in q.options] for q in form.questions] == [
        [],
        ["true", "false"],
        ["S", "L"],
    ]
    assert "“many” is not a whole number" in again.reason
    filled, refused = agent.entries(Role.TOOL_RESULT)
    assert json.loads(filled.text)["content"] == {"count": 2, "gift": True, "size": "L"}
    assert (filled.failed, refused.failed) == (False, True)


async def test_a_turn_waits_for_its_subagent_which_asks_and_is_stopped(rig):
    def spawn(task):
        return namespaced("multi_agent_v1", "spawn_agent", {"message": task})

    async with driven(rig) as agent:
        agent.send(f"{spawn('FAKE_WRITE ' + say('From the child'))} {say('From the parent')}")
        await eventually(lambda: "From the parent" in texts(agent, Role.ANSWER), PATIENCE_S)
        assert "+hello from the fake model" in (await agent.answer(YES)).call.text
        assert await agent.ended() == COMPLETED
        assert (rig.project / "hello.txt").exists()
        assert "From the child" not in texts(agent, Role.ANSWER)
        assert [each.action for each in agent.entries(Role.TOOL_CALL)] == [Action.DELEGATE]

        agent.send(call("exec_command", {"cmd": "sleep 99", "yield_time_ms": 250}))
        await agent.answer(YES)
        assert await agent.ended() == COMPLETED
        agent.send(spawn("FAKE_SLEEP"))
        await agent.answer(YES)
        await eventually(lambda: sleepers(agent) == {"30", "99"}, PATIENCE_S)
        agent.process.interrupt()
        assert await agent.ended() == INTERRUPTED
        await eventually(lambda: sleepers(agent) == {"99"})


async def test_a_newer_model_delegates_and_asks_in_passing(rig):
    asks = call("request_user_input_async", {"questions": [{"title": "Which?", "options": ["A"]}]})
    async with driven(rig, choices=Choices(model=NEWER_MODEL)) as agent:
        agent.send(f"FAKE_AGENT FAKE_SHELL {asks} {say('Done')}", model=NEWER_MODEL)
        assert (await agent.answer(YES)).call.text == "touch ran.txt && echo shell-ok"
        await eventually(lambda: "Done" in texts(agent, Role.ANSWER), PATIENCE_S)
        request = await agent.answer(Reply(True, answers=((say("Thanks"),),)))
        assert await agent.ended() == COMPLETED
    assert (request.kind, request.questions[0].options[0].value) == (Ask.QUESTIONS, "A")
    assert texts(agent, Role.ANSWER)[-1] == "Thanks"
    assert [each.action for each in agent.entries(Role.TOOL_CALL)] == [Action.DELEGATE, Action.RUN]
    assert len(agent.of(Ended)) == 1


async def test_commands_skills_todos_and_the_context_meter(rig):
    configure(rig, first="tools.update_plan.enabled = true")
    skill = rig.project / ".agents" / "skills" / "brew" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: brew\ndescription: Make tea\n---\nWarm the pot first.\n")
    steps = [{"step": "Boil", "status": "in_progress"}, {"step": "Pour", "status": "pending"}]
    async with driven(rig) as agent:
        offered = {each.value: each.description for each in agent.of(Offer)[-1].commands}
        assert {"compact", "review"} < set(offered)
        assert offered["brew"] == "Make tea"
        assert not agent.of(Opened)

        assert await agent.turn(f"/brew {call('update_plan', {'plan': steps})}") == COMPLETED
        assert "Warm the pot first." in heard(rig)
        assert agent.of(Planned) == [Planned((Todo("Boil", Progress.ACTIVE), Todo("Pour")))]
        assert "Weighing the request." in texts(agent, Role.THINKING)
        assert agent.of(Measured)[-1] == Measured(1210, 258_400)  # The server's second request.

        assert (await agent.turn("/compact but keep this")).fault is Fault.SETUP
        assert await agent.turn("/compact") == COMPLETED
        assert Notice.COMPACTED in [each.name for each in agent.entries(Role.NOTICE)]

        assert await agent.turn(f"/review {say('Looks fine')}", model=NEWER_MODEL) == COMPLETED
        assert rig.bodies()[-1]["model"] == NEWER_MODEL
        assert texts(agent, Role.ANSWER).count("Looks fine") == 1
        assert await agent.turn("/review") == COMPLETED
        assert await agent.turn("/etc/hosts is a file") == COMPLETED
        assert "/etc/hosts is a file" in heard(rig)


async def test_choices_go_back_to_the_default_in_a_fork_of_an_open_thread(rig):
    def used():
        body = rig.bodies()[-1]
        return body["model"], body["reasoning"]["effort"]

    async with driven(rig) as first:
        assert "high" in {m.id: m.efforts for m in first.of(Offer)[-1].models}[NEWER_MODEL]
        for effort, expected in (("high", "high"), ("", "medium")):
            await first.turn("Hello", effort=effort)
            assert used() == ("gpt-5.5", expected)
        await first.turn("Hello", model=NEWER_MODEL, effort="high")
        assert used() == (NEWER_MODEL, "high")
        assert first.of(Switched)[-1].model == NEWER_MODEL

        with pytest.raises(AgentError, match="active writer") as raised:
            async with driven(rig, session_id=first.session_id):
                pass
        assert raised.value.fault is Fault.RESUME

        async with driven(rig, session_id=first.session_id, forks=True) as fork:
            assert fork.session_id != first.session_id
            fork.send("FAKE_SHELL")
            await fork.answer(YES)
            assert await fork.ended() == COMPLETED
            assert used() == ("gpt-5.5", "medium")
            assert fork.of(Switched)[-1].model == "gpt-5.5"
            assert "Hello" in heard(rig)


async def test_is_interrupted_before_the_turn_starts_and_while_it_reconnects(rig):
    configure(rig, last="stream_max_retries = 9", without=("stream_max_retries",))

    def retries():
        return [text for text in texts(agent, Role.NOTICE) if "Reconnecting" in text]

    async with driven(rig) as agent:
        for prompt in ("FAKE_SLOW", "/review FAKE_SLOW"):
            agent.send(prompt)
            agent.process.interrupt()
            assert await agent.ended() == INTERRUPTED
        agent.send("FAKE_500")
        await eventually(lambda: any("2/9" in text for text in retries()), PATIENCE_S)
        agent.process.interrupt()
        assert await agent.ended() == INTERRUPTED
        assert len(retries()) == 1
        assert await agent.turn("Hello") == COMPLETED


async def test_a_missing_key_and_a_broken_config_are_named(rig):
    del rig.environ["FAKE_KEY"]
    async with driven(rig) as agent:
        for prompt in ("Hello", "/compact", "/review"):
            ended = await agent.turn(prompt)
            assert "FAKE_KEY" in ended.cause, prompt
            assert (ended.fault or recognise(ended.cause)) is Fault.LOGIN
    configure(rig, first="model = = 1")
    with pytest.raises(AgentError, match=r"config\.toml") as raised:
        async with driven(rig, session_id=agent.session_id):
            pass
    assert raised.value.fault is not Fault.RESUME


async def test_messages_that_the_fake_model_cannot_cause(rig):
    """They are made up here, in the shapes of the app-server's own schema."""
    async with driven(rig) as agent:
        await agent.turn("Hello")
        written, about = [], {"threadId": agent.session_id, "turnId": "t"}
        agent.process.write = written.append

        def receive(method, number=None, **params):
            agent.process._receive({"id": number, "method": method, "params": about | params})

        receive("turn/started", turn={"id": "t"})
        assert agent.of(Woke)
        receive("item/completed", item={"type": "webSearch", "id": "w", "query": "tea"})
        (search,) = agent.entries(Role.TOOL_CALL)
        assert (search.action, search.target) == (Action.WEB, "tea")

        network = {"host": "example.com", "protocol": "https"}
        receive(
            "item/commandExecution/requestApproval", 7, itemId="c", networkApprovalContext=network
        )
        ((request, _),) = await eventually(lambda: agent.waiting)
        assert request.is_unusual
        assert "example.com" in request.reason
        receive("serverRequest/resolved", requestId=7)
        await eventually(lambda: not agent.waiting)

        receive("item/tool/call", 8)
        (refusal,) = await eventually(lambda: written)
        assert (refusal["id"], refusal["error"]["code"]) == (8, -32601)

        error = {"message": "Come back at noon.", "codexErrorInfo": "usageLimitExceeded"}
        receive("turn/completed", turn={"id": "t", "status": "failed", "error": error})
        assert await agent.ended() == Ended(Outcome.FAILED, "Come back at noon.", Fault.RATE_LIMIT)
