"""The probe's scenario for terminal agents."""

import asyncio
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.probe import Stalls, say, until

SIZE = 10_000_000
CROWD = 50
REST_S = 15
SHELL = "PS1='$ ' HISTFILE= exec bash --norc --noprofile"


def write_floods() -> None:
    line = "{:07} compiled src/shop/orders.py in 12 ms, with no warnings and nothing left to do\n"
    count = SIZE // len(line.format(0)) + 1
    (Path.home() / "plain").write_text("".join(map(line.format, range(count))))
    with (Path.home() / "coloured").open("w") as file:
        for row in range(SIZE // 3000):
            cells = (
                f"\x1b[38;2;{n % 251};{n % 241};{n % 239};48;2;{n % 61};{n % 59};{n % 53}m{n % 10}"
                for n in range(row * 120, row * 120 + 120)
            )
            file.write("".join(cells) + "\x1b[m\n")


async def at_rest(socket: str) -> float:
    found = psutil.process_iter(["cmdline"])
    processes = [psutil.Process(), *(p for p in found if socket in (p.info["cmdline"] or ()))]
    assert len(processes) == 5, "the app, the server, and its client with a shell and a keeper"

    def spent_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before_s = spent_s()
    await asyncio.sleep(REST_S)  # In which all turn from running to idle.
    return 100 * (spent_s() - before_s) / REST_S


async def use(window) -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from okami_desktop.runtime.terminals.service import Terminals
    from okami_desktop.views.base import ItemPlace

    async def timed(work) -> float:
        started = time.perf_counter()
        await work
        return (time.perf_counter() - started) * 1000

    await until(lambda: window.runtime.follower.is_caught_up.value)
    await asyncio.to_thread(write_floods)
    terminals = window.runtime.service(Terminals)
    for number in range(CROWD):
        say("start", await timed(terminals.start(f"t{number}", SHELL, "~")))
    window.open_view("office")
    await asyncio.sleep(2)
    stalls = Stalls()
    await stalls.during("open", partial(window.open_view, "office", ItemPlace("t0")), rest_s=1.5)
    stalls.stop()
    view = window.view.terminal.terminal
    view.setFocus()
    say("quiet", await at_rest(terminals.agents.value["t0"].attach_command.split()[2]))

    def last_line() -> str:
        return next(filter(None, reversed(view.lines())), "")

    async def press(key, expected: str, modifier=Qt.KeyboardModifier.NoModifier) -> None:
        QTest.keyClick(view, key, modifier)
        await until(lambda: last_line() == expected)
        view.viewport().repaint()

    interrupt = partial(press, Qt.Key.Key_C, "$", Qt.KeyboardModifier.ControlModifier)
    for count in range(1, 16):
        say("echo", await timed(press("x", "$ " + "x" * count)))
        await asyncio.sleep(0.1)
    await interrupt()
    for number in range(1, 10):
        say("deliver", await timed(terminals.deliver(f"t{number}", "echo hello")))
    stalls = Stalls()

    async def flood(name: str) -> None:
        await stalls.during("rest")
        await terminals.send("t0", f"cat {name}; echo end of {name}", enter=True)
        say(f"{name}_s", await timed(until(lambda: f"end of {name}" in view.lines())) / 1000)
        await asyncio.sleep(0.3)
        say(name, stalls._longest_s * 1000)

    await flood("plain")
    bar = view.verticalScrollBar()
    ups = [partial(view.scroll_by, -30)] * 20
    await stalls.during("scroll", *ups, *[partial(bar.setValue, 0)] * 10, rest_s=0.05)
    await until(lambda: view.top == 0)
    view.scroll_to_end()
    for _time in range(5):
        await terminals.send("t0", "yes flood", enter=True)
        await until(lambda: "flood" in view.lines()[-3:])
        await asyncio.sleep(0.5)
        say("interrupt", await timed(interrupt()))
    await flood("coloured")
