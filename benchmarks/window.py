"""The window, on a virtual X display."""

import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks import live_session, report
from benchmarks.agentsview_server import seconds_until_found, serving
from benchmarks.field import Field
from benchmarks.measure import Command, probe_environ, take_turns, tree, tree_mb
from tools.virtual_display import virtual_display

STALLS = {
    "first_visit": "a view's first visit",
    "switch": "view switch",
    "filter": "filter",
    "keystroke": "keystroke",
    "long_session": "opening a 5,000-message session",
    "scroll": "scrolling it",
}


def compare(field: Field, rounds: int, peers: list[str], idle_s: int) -> None:
    with virtual_display() as display, _with_live_session(field):
        python = Command(
            field.python.argv, field.python.environ | probe_environ(field.work, display)
        )
        probe = python + "-P -m benchmarks.probe"
        field.empty("okami")
        while_indexing, _ = _figures(probe + "index")
        launches = take_turns(
            rounds,
            okami=lambda: _launch_s(probe + "launch"),
            bare_PySide6=lambda: _launch_s(python + "-P -m benchmarks.bare_window"),
        )
        report.line("Launch to painted Overview", "s", **launches)
        live = take_turns(rounds, okami=lambda: _launch_s(probe + "launch", "live"))
        report.line("Launch to live status on it", "s", **live)
        figures, (cpu_percent, memory_mb) = _figures(probe + "use", idle_s)
        rivals = {"agentsview": _agentsview_append_ms(field)} if "agentsview" in peers else {}
    report.line("Appended line to visible", "ms", statistics.median(figures["append"]), **rivals)
    for name, what in STALLS.items():
        report.line(f"Longest stall: {what}", "ms", max(figures[name]))
        if name in while_indexing:
            report.line(f"Longest stall: {what}, while indexing", "ms", max(while_indexing[name]))
    report.line("Idle after all of that: share of a core", "%", cpu_percent)
    report.line("Idle after all of that: memory", "MB", memory_mb)


@contextmanager
def _with_live_session(field: Field) -> Iterator[None]:
    live_session.write(field.home)
    try:
        yield
    finally:
        live_session.path(field.home).unlink()


def _launch_s(command: Command, moment: str = "painted") -> float:
    started = time.time()
    return float(dict(map(str.split, command.run()[1].splitlines()))[moment]) - started


def _figures(
    command: Command, idle_s: int = 0
) -> tuple[dict[str, list[float]], tuple[float, float]]:
    figures, idle = defaultdict(list), (0.0, 0.0)
    with command.start(stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            name, value = line.split()
            figures[name].append(float(value))
            if name == "idle":
                idle = _idle(process.pid, idle_s)
                process.terminate()
    if process.returncode or "keystroke" not in figures or (idle_s and "idle" not in figures):
        raise SystemExit("The window's scenario did not finish; see okami.log in its data folder.")
    return figures, idle


def _idle(pid: int, length_s: int) -> tuple[float, float]:
    def cpu_s(processes: list[psutil.Process]) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    time.sleep(2)
    before = cpu_s(tree(pid))
    time.sleep(length_s)
    return 100 * (cpu_s(tree(pid)) - before) / length_s, tree_mb(pid)


def _agentsview_append_ms(field: Field) -> float:
    """To its search API. Its page in a browser would add to that."""
    times = []
    with serving(field) as search:
        for number in range(6):
            live_session.append(field.home, word := f"rival{time.time_ns()}x{number}")
            times.append(seconds_until_found(search, word) * 1000)
            time.sleep(6)  # Rests past its own rate limit, which is in its favour.
    return statistics.median(times[1:])
