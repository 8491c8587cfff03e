"""Scenarios with SSH hosts, for benchmarks.probe."""

import asyncio
import os
import time
from pathlib import Path

from benchmarks import live_session
from benchmarks.probe import Stalls, say, until, work


def _is_caught_up(runtime) -> bool:
    syncs = runtime.syncs.value.values()
    return sum(each.is_caught_up for each in syncs) == len(runtime.settings.value.hosts)


async def follow(window) -> None:
    from okami_desktop.views.base import SessionPlace

    await until(lambda: _is_caught_up(window.runtime))
    window.open_view("sessions", SessionPlace(live_session.SESSION))
    reader = window.view.inspector.reader
    await until(lambda: len(reader.sheet.blocks) >= live_session.MESSAGES)
    for number in range(9):
        await asyncio.sleep(0.6)
        word, started = f"marker{os.getpid()}x{number}", time.perf_counter()
        live_session.append(Path(os.environ["REMOTE_HOME"]), word)
        await until(lambda word=word: word in reader.sheet.blocks[-1].text)
        reader.viewport().repaint()
        say("append", (time.perf_counter() - started) * 1000)
    window.open_view("overview")
    say("idle", 0)
    await asyncio.Event().wait()


async def crowd(window) -> None:
    """All hosts come up at once, each with a first sync to do."""
    runtime, started = window.runtime, time.perf_counter()
    await until(lambda: runtime.monitor.board.value)
    stalls = Stalls()
    while not _is_caught_up(runtime):
        await stalls.during("syncing", lambda: None)
    say("synced", time.perf_counter() - started)
    await work(window, stalls, 1.5, 0.25)
