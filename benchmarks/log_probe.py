"""The probe's scenario for the Logs view. Run by itself, it floods the log."""

import asyncio
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.probe import Stalls, say, until

LOG = ".claude/debug/big.txt"
FLOOD_S = 5


def block(count: int) -> str:
    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())
    return "".join(
        f"{now}.{n * 1000 // count:03}Z [{'ERROR' if n % 40 == 0 else 'DEBUG'}] tool call {n}"
        f" of session 7c330fe6 completed in {n % 977}ms\n" + "  at run (cli.js)\n" * (n % 40 == 0)
        for n in range(count)
    )


async def use(window) -> None:
    from PySide6.QtTest import QTest

    await until(lambda: window.runtime.follower.is_caught_up.value)
    await asyncio.sleep(1)
    stalls = Stalls()

    async def timed(name: str, action, condition) -> float:
        await stalls.during("rest")
        started = time.perf_counter()
        action()
        await until(condition)
        elapsed_s = time.perf_counter() - started
        await asyncio.sleep(0.3)
        say(name, stalls._longest_s * 1000)
        return elapsed_s

    def ends_with(word: str) -> bool:
        return any(word in line.text for line in window.view.list.records[-1:])

    def append(text: str) -> None:
        with (Path.home() / LOG).open("a") as file:
            file.write(time.strftime(f"%Y-%m-%dT%H:%M:%S.999Z [INFO] {text}\n", time.gmtime()))

    visit = partial(window.open_view, "logs")
    say("shown", 1000 * await timed("open", visit, partial(ends_with, "tool")))
    view = window.view
    for word in (f"marker{number}" for number in range(5)):
        say("append", 1000 * await timed("rest", partial(append, word), partial(ends_with, word)))
    await stalls.during("older", *[view.load_older] * 20, view.follow_end, rest_s=0.3)
    search = view.filters.search
    keys = [partial(QTest.keyClicks, search, key) for key in "the lighthouse"]
    await stalls.during("keystroke", *keys, rest_s=0.08)
    say("searched", await timed("search", view.search_files, partial(ends_with, "lighthouse")))
    search.clear()
    await timed("rest", lambda: None, partial(ends_with, "marker"))
    await timed("rest", partial(append, "huge " * 10_000), partial(ends_with, "huge"))
    await stalls.during("unfold", partial(view.list.step, len(view.list.records)), view.follow_end)
    flood = await asyncio.to_thread(
        subprocess.Popen, [sys.executable, "-P", "-m", "benchmarks.log_probe"]
    )
    await timed("flood", lambda: None, lambda: flood.poll() is not None)
    await timed("rest", partial(append, "the end"), partial(ends_with, "the end"))
    say("memory", psutil.Process().memory_info().rss / 1e6)


def flood() -> None:
    """Up to 100,000 lines a second."""
    end, written = time.monotonic() + FLOOD_S, 0
    with (Path.home() / LOG).open("a") as file:
        while time.monotonic() < end:
            written += file.write(block(1000))
            file.flush()
            time.sleep(0.01)
    say("flooded", written / 1e6)


if __name__ == "__main__":
    flood()
