"""Runs the real app and acts on it from inside, printing one figure a line.

python -m benchmarks.probe SCENARIO, one from here or MODULE.NAME such as agent_probe.crowd
"""

import asyncio
import gc
import os
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path


def say(name: str, value: float) -> None:
    print(name, value, flush=True)


async def until(condition) -> None:
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.001)


class Stalls:
    """The longest time for which the UI thread did not come back to its event loop."""

    def __init__(self) -> None:
        from PySide6.QtCore import Qt, QTimer

        self._last, self._longest_s = time.perf_counter(), 0.0
        self._timer = QTimer(timerType=Qt.TimerType.PreciseTimer, interval=2, timeout=self._beat)
        self._timer.start()

    def _beat(self) -> None:
        now = time.perf_counter()
        self._last, self._longest_s = now, max(self._longest_s, now - self._last)

    async def during(self, name: str, *actions, rest_s: float = 0.25) -> None:
        await asyncio.sleep(0.01)
        self._longest_s = 0.0
        for action in actions:
            action()
            await asyncio.sleep(rest_s)
        say(name, self._longest_s * 1000)

    def stop(self) -> None:
        self._timer.stop()


async def launch(window) -> None:
    from PySide6.QtCore import QEvent, QObject, QTimer

    painted = asyncio.Event()

    def report() -> None:
        say("painted", time.time())
        painted.set()

    class FirstPaint(QObject):
        def eventFilter(self, watched, event) -> bool:
            if event.type() is QEvent.Type.Paint and watched.figure:
                watched.removeEventFilter(self)
                QTimer.singleShot(0, report)  # Once the whole frame is out.
            return False

    window.view.today.cost.installEventFilter(FirstPaint(window))
    await painted.wait()
    await until(lambda: window.runtime.monitor.board.value)
    window.repaint()
    say("live", time.time())


async def work(window, stalls: Stalls, first_rest_s: float, rest_s: float) -> None:
    from functools import partial

    from PySide6.QtTest import QTest

    visits = [partial(window.open_view, view) for view in ("usage", "sessions", "cli", "overview")]
    await stalls.during("first_visit", *visits[:3], rest_s=first_rest_s)
    await stalls.during("switch", visits[3], *visits, rest_s=rest_s)
    usage, sessions = window.body.views["usage"], window.body.views["sessions"]
    buttons = [
        usage.ranges.buttons["all"],
        *usage.groupings.buttons.values(),
        usage.measure.buttons["tokens"],
    ]
    agent = sessions.finder.agent
    choices = [lambda i=i: (agent.setCurrentIndex(i), agent.activated.emit(i)) for i in (1, 2, 0)]
    await stalls.during(
        "filter", visits[0], *(b.click for b in buttons), visits[1], *choices, rest_s=rest_s
    )
    keys = [
        partial(QTest.keyClicks, sessions.finder.search, key) for key in "the lighthouse foo_bar()"
    ]
    await stalls.during("keystroke", *keys, sessions.finder.search.clear, rest_s=0.08)


async def use(window) -> None:
    from benchmarks import live_session
    from okami_desktop.views.base import SessionPlace

    await until(lambda: window.runtime.follower.is_caught_up.value)
    stalls = Stalls()
    await work(window, stalls, 1.5, 0.25)
    reader = window.view.inspector.reader
    await stalls.during(
        "long_session",
        lambda: window.open_view("sessions", SessionPlace(live_session.SESSION)),
        rest_s=2,
    )
    assert len(reader.sheet.blocks) >= live_session.MESSAGES
    await stalls.during(
        "scroll", *[lambda: reader.scroll_by(-700)] * 20, reader.scroll_to_end, rest_s=0.05
    )
    stalls.stop()
    for number in range(9):
        word, started = f"marker{os.getpid()}x{number}", time.perf_counter()
        live_session.append(Path.home(), word)
        await until(lambda word=word: word in reader.sheet.blocks[-1].text)
        reader.viewport().repaint()
        say("append", (time.perf_counter() - started) * 1000)
        await asyncio.sleep(0.4)
    window.open_view("overview")
    say("idle", 0)
    await asyncio.Event().wait()


async def index(window) -> None:
    follower = window.runtime.follower
    await until(lambda: follower.progress.value)
    await work(window, Stalls(), 0.4, 0.06)
    await until(lambda: follower.is_caught_up.value)


def main() -> None:
    from okami_desktop.app.preflight import check_display
    from okami_desktop.cli.main import console
    from okami_desktop.runtime import system

    module, _dot, name = sys.argv[1].rpartition(".")
    scenario = getattr(import_module(f"benchmarks.{module}"), name) if module else globals()[name]
    gc.disable()
    system.limit_memory_pools()
    check_display()  # As in a real start, before the window's modules are imported.
    from okami_desktop.app.window import MainWindow

    async def play(window: MainWindow) -> None:
        try:
            await scenario(window)
        except Exception:
            traceback.print_exc()
        finally:
            window.quit_app()

    def build(window: MainWindow, *arguments, build=MainWindow.__init__) -> None:
        build(window, *arguments)
        window.play = asyncio.ensure_future(play(window))

    MainWindow.__init__ = build
    sys.argv[1:] = ["--view", "overview"]
    gc.enable()
    sys.exit(console())


if __name__ == "__main__":
    main()
