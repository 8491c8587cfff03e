"""An hour of the real window with 20 real agents, which are killed at random, and so is it.

    python -m benchmarks.soak [--minutes 60] [--kills 100]

In the first half only agents and their keepers are killed, so that one process's memory can be
followed. What counts as shown is what the tasks' streams gave, which is what the views get.
"""

import argparse
import asyncio
import random
import socket
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import aiohttp
import psutil

from tests.api.served import TOKEN, client
from tests.api.test_tasks import has_ended, new_task
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig
from tests.sandbox import OKAMI
from tools.virtual_display import virtual_display

AGENTS = 20
SETTINGS = f"[tasks]\nparallel_runs = {AGENTS}\n[api]\nenabled = true\n"
DYING_S = 10
GONE = aiohttp.ClientError, ConnectionError, AttributeError  # The last at the end of a stream.


class Soak:
    def __init__(self, rig: Rig, environ: dict[str, str], api) -> None:
        self._rig, self._environ, self._api = rig, environ, api
        self.shown: dict[tuple[str, str], str] = {}
        self.counts, self.lost, self.left = Counter(), set(), []

    async def open(self) -> None:
        self.app = psutil.Popen([*OKAMI, "--view", "office"], env=self._environ)
        async with asyncio.timeout(60):
            while True:
                with suppress(*GONE):
                    return await self._api.get("/api/tasks", messages="false")
                await asyncio.sleep(0.1)

    async def keep_busy(self, task: str) -> None:
        while True:
            with suppress(*GONE):
                async with self._api.stream(f"{task}/events") as events:
                    while True:
                        await self._api("POST", f"{task}/messages", {"content": "FAKE_SLOW"})
                        await self._follow_run(task, events)
            await asyncio.sleep(0.2)

    async def _follow_run(self, task: str, events) -> None:
        while not has_ended(frame := await events.next()):
            if frame.event == "message" and (frame.data["pending"] or frame.data["role"] == "user"):
                self.shown[task, frame.data["id"]] = frame.data["content"]
        self.counts[f"runs {frame.data['status']}"] += 1

    async def kill(self, chance: random.Random, app_too: bool) -> None:
        if app_too and chance.random() < 0.5:
            self.counts["kills of the app"] += 1
            await self.end(psutil.Process.kill)
            await self.open()
            await self.check()
        else:
            async with asyncio.timeout(60):
                while not (family := self.app.children(recursive=True)):
                    await asyncio.sleep(0.1)
            self.counts["kills of an agent or its keeper"] += 1
            with suppress(psutil.NoSuchProcess):
                chance.choice(family).kill()

    async def end(self, how) -> None:
        family = self.app.children(recursive=True)
        how(self.app)
        await asyncio.to_thread(self.app.wait)
        deadline = time.monotonic() + DYING_S
        while (alive := self._running(family)) and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        self.left += alive

    def _running(self, family: list[psutil.Process]) -> list[psutil.Process]:
        """Those that worked in the project too, since an orphan is nobody's child."""
        return [
            each
            for each in psutil.process_iter(["cwd", "status"])
            if each.info["status"] != psutil.STATUS_ZOMBIE
            and (each in family or each.info["cwd"] == str(self._rig.project))
        ]

    async def check(self) -> None:
        shown = dict(self.shown)
        tasks = (await self._api.get("/api/tasks"))["tasks"]
        kept = {message["id"]: message["content"] for t in tasks for message in t["messages"]}
        self.lost |= {
            key for (_task, key), text in shown.items() if not kept.get(key, "").startswith(text)
        }


async def soak(rig: Rig, display: str, minutes: float, kills: int) -> bool:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path(rig.box.folder.settings).write_text(SETTINGS)
    own = {"DISPLAY": display, "OKAMI_API_TOKEN": TOKEN, "OKAMI_API_PORT": str(port)}
    chance, memory = random.Random(1), []
    async with client(f"http://127.0.0.1:{port}") as api:
        await (run := Soak(rig, rig.environ | own, api)).open()
        try:
            tasks = [await new_task(api, rig.project, agent=rig.kind) for _each in range(AGENTS)]
            busy = [asyncio.ensure_future(run.keep_busy(task)) for task in tasks]
            started = time.monotonic()
            for number, share in enumerate(sorted(chance.random() for _each in range(kills))):
                await asyncio.sleep(started + share * minutes * 60 - time.monotonic())
                if share < 0.5:
                    memory.append((share * minutes, run.app.memory_info().rss / 1e6))
                for each in filter(asyncio.Task.done, busy):
                    each.result()
                await run.kill(chance, app_too=share >= 0.5)
                print(f"{number + 1} kills", end="\r", file=sys.stderr)
            await asyncio.sleep(started + minutes * 60 - time.monotonic())
            for each in busy:
                each.cancel()
            await run.check()
        finally:
            await run.end(psutil.Process.terminate)
    samples = (f"{size:.0f} MB at {minute:.0f} min" for minute, size in [*memory[::8], memory[-1]])
    log = Path(rig.box.folder.log).read_text()
    print(*(f"{count} {name}" for name, count in sorted(run.counts.items())), sep=", ")
    print(f"{len(run.shown)} messages shown, {len(run.lost)} lost; {len(run.left)} processes left")
    print("Memory:", ", ".join(samples), f"\nLog: {log or 'empty'}")
    return not (run.lost or run.left or log)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--kills", type=int, default=100)
    options = parser.parse_args()
    with (
        virtual_display() as display,
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(Path(folder), CLIS["claude"])) as rig,
    ):
        sys.exit(not asyncio.run(soak(rig, display, options.minutes, options.kills)))
