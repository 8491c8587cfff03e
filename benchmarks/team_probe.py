"""The scenario in which the members of a team write to each other."""

import asyncio
import json
import os
import re
import time

from benchmarks.probe import say

REST_S = 0.1
COLD_STARTS = 3


async def talk(window) -> None:
    from okami_desktop.domain.team import Hire
    from okami_desktop.runtime.observable import changes_of
    from okami_desktop.runtime.teams.service import Teams

    tasks, teams = window.runtime.tasks, window.runtime.service(Teams)
    await teams.spawn(Hire(name="child", parent="ea"))
    claude = await teams.spawn(Hire(name="claude", agent="claude"))

    async def send(name: str, text: str) -> float:
        """Returns when it was sent, once all are idle again."""
        sent_ms = time.time() * 1000
        with changes_of(teams.members) as changed:
            await teams.message(name, text)
            while any(each.health != "idle" for each in teams.roster.now().values()):
                async with asyncio.timeout(60):
                    await changed.wait()
                changed.clear()
        await asyncio.sleep(REST_S)
        return sent_ms

    async def clock_ms(name: str) -> float:
        return float(re.findall(r"\bt(\d{13}\S*)", await teams.read(name, 5))[-1])

    def tool(tool_name: str, **arguments: str) -> str:
        return f"tool {tool_name} {json.dumps(arguments)}"

    for name in ("ea", "child"):
        await send(name, "clock")
    for _ in range(int(os.environ["MESSAGES"])):
        sent_ms = await send("ea", "clock")
        say("user", await clock_ms("ea") - sent_ms)
        await send("child", "clock\n" + tool("message_agent", name="ea", text="clock"))
        say("agent", await clock_ms("ea") - await clock_ms("child"))
        # The result holds the time at which it was said, and has the parent tell its own.
        await send("ea", tool("message_agent", name="child", text="say clock\\n\nclock"))
        say("result", await clock_ms("ea") - await clock_ms("child"))
    for name in ["cold"] * COLD_STARTS + ["warm"] * 10:
        if name == "cold":
            await tasks.crew.dismiss(claude.task_id)
        sent_ms = await send("claude", "FAKE_TICKS:1")
        say(name, await clock_ms("claude") - sent_ms)
