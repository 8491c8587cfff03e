"""The probe's scenarios for the pixel office.

Generated agents are put on the runtime's board, so that the figures hold all that the window does
with them, and none of the reading of their files.
"""

import asyncio
import statistics
import time
from itertools import count, pairwise
from random import Random

import psutil

from benchmarks.probe import Stalls, say, until

NEWS_S = 0.2  # Between two boards.
STEP_S, TURN_S, REST_S, SESSION_S = 4, 90, 30, 300  # The mean length of each.
AGENTS_A_PROJECT = 5
WARM_S, MEASURED_S = 60, 15  # The first is simulated: the figures are for an office left on screen.
SIMULATED_STEP_S = 1.0
KINDS = ("claude", "codex", "opencode", "gemini", "hermes")
TOOLS = ("Edit", "Edit", "Read", "Read", "Grep", "Bash", "Bash")


class Crowd:
    """Agents that work, rest, ask, leave and are replaced by new ones."""

    def __init__(self, runtime, size: int) -> None:
        self._random, self._numbers, self._size = Random(size), count(1), size
        self._board = runtime.monitor.board
        runtime.monitor.publish = lambda: None
        self.agents = [self._newcomer() for _ in range(size)]
        for _ in range(60):
            self.live(2)

    def live(self, elapsed_s: float) -> None:
        from msgspec.structs import replace

        from okami_desktop.domain.status import Board, Status

        chance = self._random.random
        for index, agent in enumerate(self.agents):
            dice = chance() / elapsed_s
            if dice > 1 / STEP_S:
                continue
            if dice < 1 / SESSION_S:
                self.agents[index] = self._newcomer()
            elif agent.status is not Status.WORKING:
                if dice < 1 / REST_S:
                    self.agents[index] = replace(agent, status=Status.WORKING)
            elif dice < 1 / SESSION_S + 1 / TURN_S:
                status = Status.WAITING if chance() < 0.2 else Status.IDLE
                self.agents[index] = replace(agent, status=status)
            else:
                self.agents[index] = replace(agent, step=self._step())
        self._board.set(Board(tuple(self.agents)))

    def rest(self) -> None:
        from msgspec.structs import replace

        from okami_desktop.domain.status import Board, Status

        self._board.set(Board(tuple(replace(each, status=Status.IDLE) for each in self.agents)))

    async def run(self, length_s: float) -> None:
        for _ in range(round(length_s / NEWS_S)):
            await asyncio.sleep(NEWS_S)
            self.live(NEWS_S)

    def _newcomer(self):
        from okami_desktop.domain.sessions import Session, Turn
        from okami_desktop.domain.status import LiveAgent, Presence, Status

        number, kind = next(self._numbers), self._random.choice(KINDS)
        project = f"/srv/project-{self._random.randrange(self._size // AGENTS_A_PROJECT)}"
        name = f"session-{self._size}-{number}"
        # On a host of their own, or the runtime would look for their processes.
        session = Session(0, name, kind, "lab", project, "", name, 0, 0, Turn.OPEN, 0, None)
        return LiveAgent(session, Presence(kind, name, 0, 0), Status.WORKING, self._step())

    def _step(self):
        from okami_desktop.domain.conversation import Step
        from okami_desktop.runtime.agents.tool_calls import tool_call

        tool, file = self._random.choice(TOOLS), f"src/module_{self._random.randrange(9999)}.py"
        arguments = {"command": f"pytest {file}"} if tool == "Bash" else {"file_path": file}
        return Step(tool_call(0, 0, "", tool, arguments))


async def _ready(window) -> None:
    await until(lambda: window.runtime.follower.is_caught_up.value)
    await window.runtime.open_tasks()
    await asyncio.sleep(1)


async def _open(window, people: int) -> float:
    started = time.perf_counter()
    window.open_view("pixel")
    stage = window.view.canvas.stage
    await until(lambda: stage.floor.plan and len(stage.figures) == people)
    window.repaint()
    return (time.perf_counter() - started) * 1000


async def _cpu(work) -> float:
    cpu_s, wall_s = time.process_time(), time.perf_counter()
    await work
    return 100 * (time.process_time() - cpu_s) / (time.perf_counter() - wall_s)


def _skip(canvas, length_s: float) -> None:
    ahead_s = canvas.clock() - time.monotonic() + length_s
    canvas.clock = lambda: time.monotonic() + ahead_s
    canvas.tick()


async def _simulate(view, crowd: Crowd, length_s: float) -> None:
    for _ in range(round(length_s / SIMULATED_STEP_S)):
        crowd.live(SIMULATED_STEP_S)
        view.feed.count_if_due()
        _skip(view.canvas, SIMULATED_STEP_S)
        view.canvas.viewport().repaint()
        await asyncio.sleep(0)


async def open_empty(window) -> None:
    await _ready(window)
    say("open", await _open(window, 0))


async def open_busy(window) -> None:
    await _ready(window)
    Crowd(window.runtime, 50)
    await asyncio.sleep(0.5)
    say("open_50", await _open(window, 50))


async def crowds(window) -> None:
    await _ready(window)
    await _open(window, 0)
    canvas, frames = window.view.canvas, []
    office = canvas.stage.office
    canvas.timer.timeout.connect(lambda: frames.append((time.perf_counter(), bool(office.walkers))))
    for size in (50, 200):
        window.hide()
        crowd = Crowd(window.runtime, size)
        window.show()
        await _simulate(window.view, crowd, WARM_S)
        await crowd.run(1)
        frames.clear()
        say(f"cpu_{size}", await _cpu(crowd.run(MEASURED_S)))
        gaps = [later - at for (at, is_walking), (later, _) in pairwise(frames) if is_walking]
        say(f"frame_{size}", statistics.mean(gaps) * 1000)
    stalls = Stalls()
    await stalls.during("stall_200", *[lambda: crowd.live(NEWS_S)] * 40, rest_s=NEWS_S)
    stalls.stop()
    window.hide()
    await asyncio.sleep(0.5)
    frames.clear()
    say("cpu_hidden", await _cpu(asyncio.sleep(3)))
    await crowd.run(1)
    assert not frames
    Crowd(window.runtime, 50).rest()
    window.show()
    await asyncio.sleep(1)
    for _ in range(3):  # All go to their places, and finish their drinks.
        _skip(canvas, 100)
    await asyncio.sleep(1)
    say("cpu_rest", await _cpu(asyncio.sleep(3)))


async def hour(window) -> None:
    await _ready(window)
    crowd = Crowd(window.runtime, 50)
    await _open(window, 50)
    for name, minutes in (("memory_early", 15), ("memory_late", 60)):
        await _simulate(window.view, crowd, minutes * 60)
        await asyncio.sleep(0.5)
        say(name, psutil.Process().memory_info().rss / 1e6)
