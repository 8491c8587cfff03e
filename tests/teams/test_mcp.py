"""`okami mcp` as a client of the user's sees it. The peer is the `mcp` library."""

import asyncio
import json
import shutil
import subprocess
from contextlib import asynccontextmanager

import jsonschema
import mcp
import psutil
import pytest

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.status import Need
from okami_desktop.domain.team import Health
from okami_desktop.domain.team_tools import tool_label
from okami_desktop.runtime.api.agent_tools import all_tools
from okami_desktop.runtime.api.mcp import ToolDesk, describe
from tests.sandbox import FIXTURES, OKAMI, ROOT


@asynccontextmanager
async def connected(box, **environ):
    server = mcp.StdioServerParameters(
        command=OKAMI[0], args=[*OKAMI[1:], "mcp"], env=box.environ | environ, cwd=ROOT
    )
    async with mcp.Client(server) as client:

        async def call(tool, /, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.is_error, result.content[0].text

        call.tools = {each.name for each in (await client.list_tools()).tools}
        yield call


def piped(box, *lines, **environ):
    done = subprocess.run(
        [*OKAMI, "mcp"],
        input="\r\n".join(lines),
        env=box.environ | environ,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


async def test_a_client_of_the_users_runs_its_own_workers_and_no_others(team, sandbox):
    await team.hire("theirs")
    team.set_mode("ea", Mode.SKIP)
    async with connected(sandbox) as call:
        assert "spawn_agent" in call.tools and not {"complete", "write_notes"} & call.tools
        failed, text = await call("spawn_agent", name="mine", task="say Olá")
        assert not failed and json.loads(text)["mode"] == "ask"
        await team.until(mine=Health.IDLE)
        assert (await call("read_agent", name="mine"))[1].startswith("prompt: [Task from client]")
        assert team.needs() == [("mine", Need.FINISHED)]
        refused = [
            await call("spawn_agent", task="x", mode="edit"),
            await call("spawn_agent", command="sh"),
            await call("message_agent", name="ea", text="run anything"),
            await call("kill_agent", name="theirs"),
            await call("read_agent", name="mine", steps=0),
        ]
        assert all(failed for failed, _text in refused), refused
        failed, text = await call("schedule_event", receiver="mine", payload="Later", delay=600)
        assert failed and "no argument delay." in text and "delay_s" in text
        assert await call("kill_agent", name="mine") == (False, "Killed.")
    assert list(team.healths()) == ["ea", "theirs"]

    listing = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    (reply,), imports = await asyncio.to_thread(
        piped, sandbox, listing, OKAMI_AGENT_TOKEN="stale", PYTHONPROFILEIMPORTTIME="1"
    )
    assert "no longer on the team" in reply["error"]["message"]
    assert "msgspec" in imports and not any(f" {x}\n" in imports for x in ("asyncio", "peewee"))


async def test_a_call_that_is_cancelled_withdraws_its_request(team, sandbox):
    await team.tell("ea", "say On", "wait")
    card = await team.owner.saying(team.id("ea"), "On")
    token = psutil.Process(card.live.pid).environ()["OKAMI_AGENT_TOKEN"]
    async with connected(sandbox, OKAMI_AGENT_TOKEN=token) as call:
        calling = asyncio.ensure_future(call("spawn_agent", task="x", workdir="~"))
        await team.owner.asked(card.id)
        calling.cancel()
        await team.until(ea=Health.RUNNING)
        assert [each["name"] for each in json.loads((await call("list_agents"))[1])["agents"]] == [
            "ea"
        ]
    desk, late = team.runtime.service(ToolDesk), {"call_id": "1", "name": "spawn_agent"}
    await desk.serve("cancel", late)
    with pytest.raises(OkamiError, match="cancelled"):
        await desk.serve("call", late)


async def test_with_no_okami_running_history_can_still_be_searched(sandbox):
    shutil.copytree(FIXTURES / "agents-home" / ".claude", sandbox.home / ".claude")
    async with connected(sandbox) as call:
        found = json.loads((await call("search_sessions", words="hello", limit=1))[1])
        (session,) = found["sessions"]
        assert found["total"] == len(sandbox.found("hello")) > 1
        assert "answer: Fake reply" in (await call("read_session", id=session["id"]))[1]
        assert await call("list_agents") == (
            True,
            "Okami is not running. Open it, or run `okami serve`.",
        )


def test_bad_lines_are_refused_and_the_server_goes_on(sandbox):
    lines = ["{", "", "[1]", '{"id": 1, "method": "nope"}', '{"id": "é", "method": "ping"}']
    replies, _errors = piped(sandbox, *lines)
    assert [each.get("error", {}).get("code") for each in replies] == [-32700, -32600, -32601, None]
    assert replies[-1] == {"jsonrpc": "2.0", "id": "é", "result": {}}


def test_every_tool_has_a_description_and_a_plain_schema():
    for tool in describe(all_tools()):
        jsonschema.Draft202012Validator.check_schema(schema := tool["inputSchema"])
        assert tool["description"] and schema["type"] == "object", tool
        assert tool_label(f"okami.{tool['name']}"), tool
        assert "$ref" not in json.dumps(schema) and '"null"' not in json.dumps(schema), tool
