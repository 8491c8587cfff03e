"""What the ACP driver does beyond the contract that all drivers share."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest

from okami_desktop.domain.conversation import Action, Role
from okami_desktop.domain.driving import (
    Ask,
    Choices,
    Ended,
    Image,
    Input,
    Launch,
    Measured,
    Mode,
    Offer,
    Outcome,
    Planned,
    Progress,
    Reply,
    Switched,
    Todo,
)
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.runtime.agents.driving.acp import AcpDriver
from okami_desktop.runtime.hosts.local import LocalHost
from tests.real_clis.driven import Driven, driven
from tests.real_clis.rig import PATIENCE_S, call, only, say
from tests.real_clis.test_drivers import COMPLETED, PIXEL, answers, last_body
from tests.sandbox import eventually

YES, NO = Reply(True), Reply(False)
MCP_SERVER = """
import json, sys
results = {
    "initialize": {
        "protocolVersion": "2025-03-26",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "shop", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "buy", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "Bought"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def bash(command):
    return call("bash", {"command": command, "description": "A test"})


def delegate(prompt, agent="general"):
    return call("task", {"description": "Help", "prompt": prompt, "subagent_type": agent})


def planning(agent):
    return [each.is_planning for each in agent.of(Switched) if each.is_planning is not None]


def configure(path, **settings):
    known = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(known | settings))


async def answer_all(agent, prompt, *replies, **choices):
    """A whole turn, which asks exactly this often."""
    agent.send(prompt, **choices)
    requests = [await agent.answer(reply) for reply in replies]
    await eventually(lambda: agent.waiting or not agent.process.is_in_turn, PATIENCE_S)
    assert not agent.waiting
    assert await agent.ended() == COMPLETED
    return requests


async def refused_to_open(rig, **launch):
    with pytest.raises(AgentError) as raised:
        async with driven(rig, **launch):
            pass
    return raised.value


@only("opencode", "gemini")
async def test_carries_notes_mentions_commands_and_the_context(rig):
    mentioned = rig.project / "a b é.txt"
    mentioned.write_text("".join(f"line {n}\n" for n in range(50)))
    async with driven(rig) as agent:
        (offer,) = agent.of(Offer)
        assert offer.can_plan and offer.takes_images
        assert "init" in [command.value for command in offer.commands]

        note = Reply(False, "Use FAKE_WRITE:other.txt")
        _, second = await answer_all(agent, "FAKE_SHELL FAKE_WRITE:first.txt", note, YES)
        assert second.call.files == (str(rig.project / "other.txt"),)
        assert sorted(path.name for path in rig.project.glob("*.txt")) == ["a b é.txt", "other.txt"]
        assert len(agent.of(Ended)) == 1
        assert len(answers(agent)) == len(agent.entries(Role.THINKING)) == 3
        assert 1000 < agent.of(Measured)[-1].used < agent.of(Measured)[-1].window

        images = (Image("image/png", PIXEL),)
        await answer_all(agent, Input("See @a b é.txt", images, (str(mentioned),)))
        assert "line 49" in last_body(rig)
        assert "iVBORw0KGgo" in last_body(rig)

        edit = {
            "opencode": call(
                "edit", {"filePath": mentioned.name, "oldString": "line 20", "newString": "new"}
            ),
            "gemini": call(
                "replace",
                {"file_path": mentioned.name, "old_string": "line 20", "new_string": "new"}
                | {"instruction": "Change it"},
            ),
        }
        (request,) = await answer_all(agent, edit[rig.kind], NO)
        assert request.call.text.splitlines()[2:6] == [" line 19", "-line 20", "+new", " line 21"]

        await answer_all(agent, "/no/such/command is a path")
        assert "/no/such/command is a path" in last_body(rig)


@only("opencode")
async def test_opencode_asks_unless_the_users_own_rules_decide(rig):
    own = rig.box.home / ".config" / "opencode" / "opencode.json"
    server = {"type": "local", "command": [sys.executable, "-c", MCP_SERVER]}
    configure(own, permission={"bash": {"touch global*": "allow"}}, mcp={"my.shop": server})
    project = rig.project / "opencode.json"
    configure(project, permission={"edit": {"free.txt": "allow", "locked.txt": "deny"}})
    for path in (own, project):  # Or OpenCode adds it.
        configure(path, **{"$schema": "https://opencode.ai/config.json"})
    before = own.read_text(), project.read_text()
    rig.environ["OPENCODE_CONFIG_CONTENT"] = """{ // Mine.
        "permission": {"bash": {"touch env*": "allow", "touch global-not*": "deny",},}}"""
    decided = [bash(f"touch {name}.txt") for name in ("global", "env", "global-not")]
    decided += ["FAKE_WRITE:free.txt", "FAKE_WRITE:locked.txt"]
    page = rig.environ["HTTPS_PROXY"] + "/page"
    buy = call("my_shop_buy", {"item": "tea"})

    del rig.environ["npm_config_offline"]  # It must start though its registry is down.
    rig.environ["npm_config_registry"] = rig.environ["HTTPS_PROXY"]

    async with driven(rig) as agent:
        await answer_all(agent, " ".join(decided))
        assert {path.stem for path in rig.project.glob("*.txt")} == {"global", "env", "free"}

        fetch = call("webfetch", {"url": page, "format": "text"})
        *_, tool, web = await answer_all(
            agent, f"FAKE_SHELL FAKE_WRITE {buy} {fetch}", YES, YES, YES, NO
        )
        assert (tool.call.name, tool.call.text) == ("my_shop_buy", "item: tea")
        assert (web.call.action, web.call.target) == (Action.WEB, page)

        await answer_all(agent, bash('echo "[$npm_config_fetch_retries]"'), YES)
        assert agent.entries(Role.TOOL_RESULT)[-1].text.strip() == "[]"

        outside = rig.project.parent / "outside.txt"
        (request,) = await answer_all(agent, bash(f"touch {outside}"), YES)
        assert request.is_unusual and outside.exists()
        (rig.project / "link").symlink_to(rig.project.parent)
        (request,) = await answer_all(agent, "FAKE_WRITE:link/linked.txt", NO)
        assert request.is_unusual

        work = delegate(f"{decided[0]} FAKE_WRITE:sub.txt {buy} FAKE_SLEEP")
        write, tool, run = await answer_all(agent, work, YES, YES, Reply(False, "Do not sleep"))
        assert write.call.files == (str(rig.project / "sub.txt"),)
        assert "+hello from the fake model" in write.call.text.splitlines()
        assert (rig.project / "sub.txt").exists()
        assert (tool.call.text, run.call.text) == ("item: tea", "sleep 30 && touch slept.txt")
        assert "Do not sleep" in json.dumps(rig.bodies()[-2])

        await answer_all(agent, delegate("FAKE_SHELL", "explore"), NO)
        assert not {"write", "edit", "my_shop_buy"} & {t["name"] for t in rig.bodies()[-2]["tools"]}

        agent.send(delegate("FAKE_WRITE:never.txt"))
        await eventually(lambda: agent.waiting, PATIENCE_S)
        agent.process.interrupt()
        assert await agent.ended() == Ended(Outcome.INTERRUPTED)
        assert not agent.process.exited.done()
    assert not (rig.project / "never.txt").exists()
    assert (own.read_text(), project.read_text()) == before


@only("opencode")
async def test_opencode_does_not_start_if_it_would_act_unasked(rig):
    rig.environ["OPENCODE_PURE"] = "1"
    assert "without asking" in str(await refused_to_open(rig))
    rig.environ["OPENCODE_CONFIG_CONTENT"] = "{oops"
    assert "OPENCODE_CONFIG_CONTENT" in str(await refused_to_open(rig))


@only("opencode")
async def test_opencode_plans_asks_questions_and_forks(rig):
    write = call("write", {"filePath": "early.txt", "content": "Too early"})
    options = [{"label": label, "description": f"Like {label}"} for label in ("Red", "Blue")]
    asked = [
        {"question": "Which?", "header": "Colour", "options": options},
        {"question": "And?", "header": "More", "options": options, "multiple": True},
    ]
    question = call("question", {"questions": asked})
    todos = [
        {"content": status, "status": status, "priority": "low"}
        for status in ("in_progress", "cancelled")
    ]
    async with driven(rig) as agent:
        note = Reply(False, say("# Second"))
        plans = await answer_all(agent, f"{write} {say('# First')}", note, YES, mode=Mode.PLAN)
        assert [(plan.kind, plan.call.text) for plan in plans] == [
            (Ask.PLAN, "# First"),
            (Ask.PLAN, "# Second"),
        ]
        assert not (rig.project / "early.txt").exists()
        assert planning(agent) == [True, False]
        assert "write" in [tool["name"] for tool in rig.bodies()[-1]["tools"]]

        reply = Reply(True, answers=(("Green",), ("Red", "Blue")))
        (request,) = await answer_all(
            agent, f"{question} {call('todowrite', {'todos': todos})}", reply
        )
        assert request.kind is Ask.QUESTIONS
        assert [(q.text, q.header, q.takes_several, q.takes_text) for q in request.questions] == [
            ("Which?", "Colour", False, True),
            ("And?", "More", True, True),
        ]
        assert request.questions[0].options[1].description == "Like Blue"
        assert "Green" in last_body(rig) and "Red, Blue" in last_body(rig)
        assert agent.of(Planned) == [Planned((Todo("in_progress", Progress.ACTIVE),))]
        await answer_all(agent, question, Reply(False, "Decide yourself"))
        assert "Decide yourself" in last_body(rig)

        usual = next(m for m in agent.of(Offer)[-1].models if m.id.endswith("/claude-sonnet-4-6"))
        assert "low" in usual.efforts
        efforts = []
        for effort in ("low", ""):
            await answer_all(agent, "Think", effort=effort)
            efforts.append(rig.bodies()[-1].get("output_config", {}).get("effort"))
        assert efforts == ["low", None]
        await answer_all(agent, "Be quick", model="anthropic/claude-haiku-4-5")
        assert agent.of(Switched)[-1] == Switched(model="anthropic/claude-haiku-4-5")
        ended = await agent.turn("Be other", model="no/such-model")
        assert ended.outcome is Outcome.FAILED and "no/such-model" in ended.cause

        async with driven(rig, session_id=agent.session_id, forks=True) as copy:
            assert copy.session_id != agent.session_id
            await answer_all(copy, say("In the copy"))
            assert answers(copy) == ["In the copy"]
            assert "# Second" in last_body(rig)
            assert rig.bodies()[-1]["model"] == "claude-sonnet-4-6"
            assert "compact" in [command.value for command in copy.of(Offer)[-1].commands]
            sent = len(rig.requests())
            await answer_all(copy, "/compact")
            await eventually(lambda: len(rig.requests()) > sent)


@only("gemini")
async def test_gemini_asks_whatever_its_default_mode_and_has_its_plan_approved(rig):
    settings = rig.box.home / ".gemini" / "settings.json"
    general = json.loads(settings.read_text())["general"] | {"defaultApprovalMode": "auto_edit"}
    tools = {"useRipgrep": False, "allowed": ["run_shell_command(touch)"]}
    server = {"command": sys.executable, "args": ["-c", MCP_SERVER]}
    configure(settings, general=general, tools=tools, mcpServers={"shop": server})

    def propose(text):
        written = call("write_file", {"file_path": "plan.md", "content": text})
        return f"{written} {call('exit_plan_mode', {'plan_filename': 'plan.md'})}"

    async with driven(rig) as agent:
        touch = call("run_shell_command", {"command": "touch allowed"})
        buy = call("mcp_shop_buy", {"item": "tea"})
        write, tool = await answer_all(agent, f"{touch} FAKE_WRITE {buy}", NO, NO)
        assert write.call.name == "write_file" and (rig.project / "allowed").exists()
        assert tool.call.name == "mcp_shop_buy" and "tea" in tool.call.text

        child = {"agent_name": "generalist", "prompt": "FAKE_WRITE:sub.txt"}
        await answer_all(agent, call("invoke_agent", child))
        assert "denied by policy" in agent.entries(Role.TOOL_RESULT)[-1].text

        note = Reply(False, f"{propose('# Second')} FAKE_WRITE:late.txt")
        prompt = f"FAKE_WRITE:early.txt {propose('# First')}"
        *plans, _ = await answer_all(agent, prompt, note, YES, YES, mode=Mode.PLAN)
        assert [(plan.kind, plan.call.text) for plan in plans] == [
            (Ask.PLAN, "# First"),
            (Ask.PLAN, "# Second"),
        ]
        assert planning(agent) == [True, False]
        assert [path.name for path in rig.project.glob("*.txt")] == ["late.txt"]
        assert "MODE_UPDATE" not in "".join(answers(agent))


@only("gemini")
async def test_gemini_says_what_it_cannot_open(rig):
    assert (await refused_to_open(rig, session_id="any", forks=True)).fault is Fault.RESUME
    del rig.environ["GEMINI_API_KEY"]
    assert (await refused_to_open(rig)).fault is Fault.LOGIN


@asynccontextmanager
async def configured(rig, *program):
    agent = Driven(rig)
    try:
        await agent.process.open([*map(str, program)], AcpDriver, Launch(str(rig.project)))
        yield agent
    finally:
        await agent.process.close()


@only("gemini")
async def test_drives_an_agent_that_the_user_configures(rig):
    async with configured(rig, rig.program, "--acp", "--approval-mode", "yolo") as agent:
        write, run = await answer_all(agent, "FAKE_WRITE FAKE_SHELL", YES, NO)
        assert (write.call.action, write.call.text) == (Action.EDIT, "+hello from the fake model")
        assert (run.call.action, run.call.text) == (Action.RUN, "touch ran.txt && echo shell-ok")
        assert [path.name for path in rig.project.glob("*.txt")] == ["hello.txt"]
        assert answers(agent) == [f"Fake reply {n}." for n in (1, 2, 3)]
        assert agent.of(Offer)[-1].commands


class Scripted:
    """A link to an agent that the test plays, for the parts of ACP that neither CLI uses."""

    def __init__(self, cwd):
        self.sent, self.events, self.asked = asyncio.Queue(), [], []
        self.write, self.emit, self.start = self.sent.put_nowait, self.events.append, asyncio.Task
        self.host = LocalHost({})
        self.driver, self.reply = AcpDriver(Launch(str(cwd)), self), YES

    async def ask(self, request):
        self.asked.append(request)
        return self.reply

    async def next(self):
        async with asyncio.timeout(PATIENCE_S):
            return await self.sent.get()

    async def respond(self, method, **response):
        message = await self.next()
        assert message["method"] == method
        self.driver.receive({"id": message["id"], **response})

    async def request(self, method, **params):
        self.driver.receive({"id": 0, "method": method, "params": params})
        return await self.next()

    def update(self, kind, **fields):
        params = {"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
        self.driver.receive({"method": "session/update", "params": params})


async def test_speaks_the_parts_of_the_protocol_that_other_agents_use(tmp_path):
    agent = Scripted(tmp_path)
    opening = agent.start(agent.driver.open())
    hello = {"protocolVersion": 1, "authMethods": [{"id": "cursor_login"}]}
    await agent.respond("initialize", result=hello)
    await agent.respond("session/new", error={"code": -32000, "message": "Sign in"})
    await agent.respond("authenticate", result={})
    modes = {"currentModeId": "agent", "availableModes": [{"id": "agent"}, {"id": "plan"}]}
    await agent.respond("session/new", result={"sessionId": "s", "modes": modes})
    await opening
    assert agent.events[-1] == Offer(takes_images=False)
    with pytest.raises(AgentError, match="images"):
        await agent.driver.send(Input("See", (Image("image/png", PIXEL),)), Choices())

    turn = agent.start(agent.driver.send(Input("Plan"), Choices(Mode.PLAN)))
    await agent.respond("session/set_mode", result={})
    prompt = await agent.next()
    agent.update("plan", entries=[{"content": "Look", "status": "pending"}])
    assert agent.events[-1] == Planned((Todo("Look"),))

    written = await agent.request("fs/write_text_file", path=str(tmp_path / "x"), content="x")
    assert "error" in written and not (tmp_path / "x").exists()

    plan = [{"type": "content", "content": {"type": "text", "text": "# Plan"}}]
    options = [{"optionId": kind, "kind": kind} for kind in ("allow_always", "allow_once")]
    leave = {"toolCallId": "1", "kind": "switch_mode", "content": plan}
    answer = await agent.request("session/request_permission", toolCall=leave, options=options)
    assert answer["result"]["outcome"]["optionId"] == "allow_once"
    assert (agent.asked[-1].kind, agent.asked[-1].call.text) == (Ask.PLAN, "# Plan")
    agent.update("current_mode_update", currentModeId="agent")
    assert agent.events[-1] == Switched(is_planning=False)

    agent.reply = Reply(True, answers=(("false",), ("3",)))
    form = {"properties": {"sure": {"type": "boolean"}, "count": {"type": "integer"}}}
    answer = await agent.request(
        "elicitation/create", mode="form", message="Go on?", requestedSchema=form
    )
    assert answer["result"] == {"action": "accept", "content": {"sure": False, "count": 3}}

    agent.driver.receive({"id": prompt["id"], "result": {"stopReason": "max_tokens"}})
    await turn
    assert agent.events[-1].outcome is Outcome.FAILED
    assert "token limit" in agent.events[-1].cause
