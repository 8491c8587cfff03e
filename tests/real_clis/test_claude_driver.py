"""What only Claude Code's driver does, on the real CLI."""

import json
import re
import sys

from okami_desktop.domain.conversation import Notice, Role
from okami_desktop.domain.driving import (
    Ask,
    Choices,
    Ended,
    Measured,
    Mode,
    Offer,
    Opened,
    Option,
    Outcome,
    Planned,
    Progress,
    Question,
    Reply,
    Said,
    Switched,
    Todo,
    Woke,
)
from okami_desktop.domain.faults import Fault
from tests.real_clis.driven import driven
from tests.real_clis.rig import PATIENCE_S, call, only, say
from tests.real_clis.test_drivers import COMPLETED, answers, last_body
from tests.sandbox import eventually

pytestmark = only("claude")

WITH_TODOS = "claude-sonnet-4-6"  # The CLI gives its newest models no to-do tools.
# An MCP server whose one tool first asks the user for something, and returns what came of that.
ELICITING = """
import json, sys
def write(**fields): print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)
for message in map(json.loads, sys.stdin):
    method, number = message.get("method"), message.get("id")
    if method == "initialize":
        write(id=number, result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                                 "serverInfo": {"name": "form", "version": "1"}})
    elif method == "tools/list":
        write(id=number, result={"tools": [{"name": "fill", "inputSchema": {"type": "object"}}]})
    elif method == "tools/call":
        waiting = number
        write(id="form", method="elicitation/create", params={
            "message": "Name?", "requestedSchema": {"type": "object", "properties": {}}})
    elif number == "form":
        write(id=waiting, result={"content": [{"type": "text", "text": json.dumps(message)}]})
    elif number is not None:
        write(id=number, error={"code": -32601, "message": "unknown"})
"""


def configure(rig, **settings):
    (rig.box.home / ".claude").mkdir(exist_ok=True)
    (rig.box.home / ".claude" / "settings.json").write_text(json.dumps(settings))


def bash(command, **more):
    return call("Bash", {"command": command, **more})


def write(path, content="new\n"):
    return call("Write", {"file_path": str(path), "content": content})


def subagent(prompt):
    return call("Agent", {"description": "Help", "prompt": prompt, "subagent_type": "claude"})


def notices(agent, kind):
    return [entry.text for entry in agent.entries(Role.NOTICE) if entry.name == kind]


def planning(agent):
    return [each.is_planning for each in agent.of(Switched) if each.is_planning is not None]


async def refused(agent, prompt, note="", **choices):
    agent.send(prompt, **choices)
    request = await agent.answer(Reply(False, note))
    assert await agent.ended() == COMPLETED
    return request


async def test_offers_and_switches_models_and_efforts(rig):
    def sent():
        return rig.bodies()[-1]["model"], rig.bodies()[-1]["output_config"]["effort"]

    configure(rig, model="claude-sonnet-4-6", effortLevel="low")
    async with driven(rig, choices=Choices(model="opus", effort="max")) as agent:
        (offer,) = agent.of(Offer)
        assert "max" in next(model for model in offer.models if model.id == "opus").efforts
        commands = {each.value: each.description for each in offer.commands}
        assert commands["compact"] and commands["cost"]
        assert not agent.of(Opened)

        await agent.turn("One", model="opus", effort="max")
        assert "opus" in sent()[0] and sent()[1] == "max"
        await agent.turn("Two")
        assert sent() == ("claude-sonnet-4-6", "low")
        assert agent.of(Switched)[-1] == Switched(model="claude-sonnet-4-6")
        await agent.turn("Three", effort="high")
        assert sent() == ("claude-sonnet-4-6", "high")
        await agent.turn("Four", effort="high")
        assert agent.entries(Role.THINKING)[-1].text == "Weighing the request."

        await eventually(lambda: rig.requests()[-1]["prompt"] == "Four")
        assert sum(not request["tools"] for request in rig.requests()) <= 1
        usage = rig.requests()[-1]["usage"]
        assert agent.of(Measured)[-1] == Measured(sum(usage.values()) - usage["reasoning"], 200_000)


async def test_a_long_first_turn_learns_its_window_and_a_stop_can_come_at_once(rig):
    async with driven(rig, choices=Choices(model=WITH_TODOS)) as agent:
        for choices in ({"model": WITH_TODOS}, {"model": WITH_TODOS, "effort": "low"}):
            agent.send("FAKE_SLOW", **choices)
            agent.process.interrupt()
            assert await agent.ended() == Ended(Outcome.INTERRUPTED)
        agent.send("FAKE_SLOW", model=WITH_TODOS)
        await eventually(lambda: any(each.window == 200_000 for each in agent.of(Measured)))
        assert agent.process.is_in_turn
        assert not agent.of(Woke)


async def test_slash_commands_mentions_and_forks(rig):
    (rig.project / "notes.txt").write_text("marmalade")
    async with driven(rig) as agent:
        await agent.turn("Read @notes.txt " + say("Hello"))
        assert "marmalade" in last_body(rig)
        first = agent.session_id
        for command in ("/cost", "/context", "/compact"):
            assert await agent.turn(command) == COMPLETED
        hello, cost, context = answers(agent)
        assert hello == "Hello"
        assert cost.startswith("```\n") and "Total duration" in cost
        assert context.startswith("## Context Usage")
        assert notices(agent, Notice.COMPACTED) == [""]

        async with driven(rig, session_id=first, forks=True) as fork:
            assert await fork.turn("Go on") == COMPLETED
            assert "Fake summary" in last_body(rig)
            assert first not in [each.session_id for each in fork.of(Opened)]

        assert await agent.turn("/clear") == COMPLETED
        assert agent.session_id not in (first, fork.session_id)
        assert len(agent.of(Opened)) == 2
        assert agent.of(Measured)[-1].used == 0


async def test_tells_unusual_requests_from_usual_ones(rig):
    verdict = {"hookEventName": "PreToolUse", "permissionDecision": "ask"}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': verdict})}'"}
    configure(
        rig,
        permissions={"ask": ["Bash(echo ruled*)"]},
        hooks={"PreToolUse": [{"matcher": "NotebookEdit|WebSearch", "hooks": [hook]}]},
    )
    (rig.project / "old.txt").write_text("kept\nlost\n")
    (rig.project / "way-out").symlink_to(rig.box.home)
    usual = [bash("touch a"), bash("make"), bash("make && make check"), write("a")]
    unusual = [
        *map(write, ("../a", "way-out/a", ".git/hooks/a")),
        *map(bash, ("touch ../a", "touch a && touch ../a", "echo ruled", "make && echo ruled")),
        call("WebSearch", {"query": "okami"}),
    ]
    async with driven(rig) as agent:
        found = [(await refused(agent, prompt)).is_unusual for prompt in usual + unusual]
        assert found == [False] * len(usual) + [True] * len(unusual)

        request = await refused(agent, write("old.txt", "kept\nnew\n"), "Use another name")
        assert request.call.text == " kept\n-lost\n+new"
        assert request.reason == "This replaces a file that exists."
        assert "Use another name" in last_body(rig)

        reads = call("Read", {"file_path": "old.txt"}), bash("git status")
        assert await agent.turn(" ".join(reads)) == COMPLETED
        assert [each.failed for each in agent.entries(Role.TOOL_RESULT)[-2:]] == [False, False]


async def test_plans_until_the_plan_is_approved(rig):
    leave = call("ExitPlanMode", {})
    async with driven(rig, choices=Choices(Mode.PLAN)) as agent:
        assert (await refused(agent, "FAKE_WRITE", mode=Mode.PLAN)).is_unusual
        assert (await refused(agent, "FAKE_SHELL", mode=Mode.PLAN)).kind is Ask.PERMISSION
        path = re.search(r'/[^\s"]*/plans/[\w-]+\.md', last_body(rig))[0]
        prompt = f"{write(path, '# Plan')} {leave}"
        request = await refused(agent, prompt, "Add tests", mode=Mode.PLAN)
        assert (request.kind, request.call.text) == (Ask.PLAN, "# Plan")
        assert "Add tests" in last_body(rig)
        assert planning(agent) == []

        agent.send(f"{leave} FAKE_WRITE", mode=Mode.PLAN)
        assert (await agent.answer(Reply(True))).kind is Ask.PLAN
        assert not (await agent.answer(Reply(False))).is_unusual
        await agent.ended()
        await agent.turn(call("EnterPlanMode", {}))
        assert planning(agent) == [False, True]

        for mode in (Mode.SKIP, Mode.PLAN, Mode.ASK):
            request = await refused(agent, "FAKE_WRITE", mode=mode)
            assert request.is_unusual == (mode is Mode.PLAN)
        assert planning(agent) == [False, True]


async def test_questions_are_answered(rig):
    options = [{"label": name, "description": f"Use {name}"} for name in ("Qt", "Tk")]
    questions = [
        {"question": text, "header": "Kit", "options": options, "multiSelect": several}
        for text, several in (("Which?", True), ("And then?", False))
    ]
    async with driven(rig) as agent:
        agent.send(call("AskUserQuestion", {"questions": questions}))
        request = await agent.answer(Reply(True, answers=(("Qt", "Tk"), ("My own",))))
        assert await agent.ended() == COMPLETED
    offered = (Option("Qt", "Qt", "Use Qt"), Option("Tk", "Tk", "Use Tk"))
    assert request.kind is Ask.QUESTIONS
    assert request.questions[0] == Question("Which?", offered, "Kit", takes_several=True)
    (result,) = agent.entries(Role.TOOL_RESULT)
    assert '"Which?"="Qt, Tk"' in result.text and '"And then?"="My own"' in result.text


async def test_the_todo_list_is_followed_across_processes(rig):
    async def shows(agent, *todos):
        await eventually(lambda: agent.of(Planned)[-1:] == [Planned(todos)])

    def update(number, status):
        return call("TaskUpdate", {"taskId": str(number), "status": status})

    choices = Choices(model=WITH_TODOS)
    create = [call("TaskCreate", {"subject": name, "description": name}) for name in "AB"]
    async with driven(rig, choices=choices) as first:
        await first.turn(" ".join([*create, update(1, "in_progress")]), model=WITH_TODOS)
        await shows(first, Todo("A", Progress.ACTIVE), Todo("B"))
    async with driven(rig, choices=choices, session_id=first.session_id) as second:
        await shows(second, Todo("A", Progress.ACTIVE), Todo("B"))
        await second.turn(f"{update(2, 'deleted')} {update(1, 'completed')}", model=WITH_TODOS)
        await shows(second, Todo("A", Progress.DONE))

    rig.environ["CLAUDE_CODE_ENABLE_TASKS"] = "0"
    todos = [{"content": "C", "status": "in_progress", "activeForm": "Doing C"}]
    async with driven(rig, choices=choices) as third:
        await third.turn(call("TodoWrite", {"todos": todos}), model=WITH_TODOS)
        await shows(third, Todo("C", Progress.ACTIVE))


async def test_a_turn_waits_for_subagents_and_a_background_command_wakes_another(rig):
    async with driven(rig) as agent:
        agent.send(f"{subagent('FAKE_SHELL')} {say('Started')}")
        await eventually(lambda: "Started" in answers(agent), PATIENCE_S)
        assert "touch ran.txt" in (await agent.answer(Reply(True))).call.text
        assert await agent.ended() == COMPLETED
        assert (rig.project / "ran.txt").exists()
        assert [each.name for each in agent.entries(Role.TOOL_CALL)] == ["Agent"]
        assert len(answers(agent)) == 3
        assert not agent.of(Woke)

        agent.send(f"{subagent('FAKE_WRITE')} {say('Again')}")
        await eventually(lambda: agent.waiting and "Again" in answers(agent), PATIENCE_S)
        agent.process.interrupt()
        assert await agent.ended() == Ended(Outcome.INTERRUPTED)
        assert not agent.process.exited.done()

        agent.send(bash("until [ -e go ]; do sleep 0.05; done; touch x", run_in_background=True))
        await agent.answer(Reply(True))
        assert await agent.ended() == COMPLETED
        assert not agent.of(Woke)
        (rig.project / "go").touch()
        await eventually(lambda: len(agent.of(Ended)) == 4, PATIENCE_S)
        assert len(agent.of(Woke)) == 1
        assert "completed" in notices(agent, Notice.INFO)[-1]


async def test_a_request_that_a_hook_answers_first_is_withdrawn(rig):
    verdict = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    output = json.dumps({"hookSpecificOutput": verdict})
    hook = {"type": "command", "command": f"until [ -e go ]; do sleep 0.05; done; echo '{output}'"}
    configure(rig, hooks={"PermissionRequest": [{"hooks": [hook]}]})
    async with driven(rig) as agent:
        agent.send("FAKE_WRITE")
        await eventually(lambda: agent.waiting, PATIENCE_S)
        (rig.project / "go").touch()
        assert await agent.ended() == COMPLETED
        assert not agent.waiting


async def test_a_request_of_another_kind_is_refused_at_once(rig):
    server = {"command": sys.executable, "args": ["-c", ELICITING], "alwaysLoad": True}
    (rig.project / ".mcp.json").write_text(json.dumps({"mcpServers": {"form": server}}))
    configure(rig, enableAllProjectMcpServers=True)
    async with driven(rig) as agent:
        agent.send(call("mcp__form__fill", {}))
        await agent.answer(Reply(True))
        assert await agent.ended() == COMPLETED
        assert '"cancel"' in agent.entries(Role.TOOL_RESULT)[-1].text


async def test_retries_share_one_notice(rig):
    rig.environ["CLAUDE_CODE_MAX_RETRIES"] = "2"
    async with driven(rig) as agent:
        ended = await agent.turn("FAKE_429")
    assert (ended.fault, "Fake error 429" in ended.cause) == (Fault.RATE_LIMIT, True)
    assert len(agent.of(Said)) == 2
    assert notices(agent, Notice.INFO) == ["The request failed (429 rate limit). Retry 2 of 2."]


async def test_being_signed_out_is_named(rig):
    del rig.environ["ANTHROPIC_API_KEY"]
    async with driven(rig) as agent:
        ended = await agent.turn("Hello")
    assert ended == Ended(Outcome.FAILED, "Not logged in · Please run /login", Fault.LOGIN)
    assert not agent.of(Said)
