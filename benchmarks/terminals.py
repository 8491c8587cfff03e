"""Terminal agents: fifty at rest, and one in a flood while the user watches."""

import shutil
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks import report
from benchmarks.measure import Command, probe_environ
from okami_desktop.runtime import system
from tools.virtual_display import virtual_display

FIGURES = {
    "start": ("Starting a terminal agent (median)", "ms"),
    "quiet": ("50 quiet terminal agents: the app, tmux and its client", "% of a core"),
    "echo": ("Key to its echo on screen (median)", "ms"),
    "deliver": ("Message pasted, seen and submitted (median)", "ms"),
    "plain_s": ("10 MB of text: until its end is on screen", "s"),
    "interrupt": ("Ctrl+C in an endless flood to the prompt on screen (median)", "ms"),
    "open": ("Longest stall: first look at a terminal", "ms"),
    "plain": ("Longest stall: 10 MB of text", "ms"),
    "scroll": ("Longest stall: scrolling to the start of a full scrollback", "ms"),
    "coloured": ("Longest stall: 10 MB with a new true colour in each cell", "ms"),
}


def compare(work: Path, python: Path, rounds: int = 1) -> None:
    figures = defaultdict(list)
    for _round in range(min(rounds, 3)):
        for name, value in map(str.split, _probe(work, python).splitlines()):
            figures[name].append(float(value))
    for name, (what, unit) in FIGURES.items():
        report.line(what, unit, statistics.median(figures[name]))


def _probe(work: Path, python: Path) -> str:
    folder = work / "terminals"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "home").mkdir(parents=True)
    data = str(folder / "data")
    environ = {"HOME": str(folder / "home"), "OKAMI_DATA_DIR": data, "SHELL": "/bin/sh"}
    environ |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    try:
        with virtual_display() as display:
            command = Command([python], environ | probe_environ(work, display))
            output = (command + "-P -m benchmarks.probe terminal_probe.use").run()[1]
    finally:
        socket = Path(system.control_address(data)).with_name("tmux.sock")
        subprocess.run(["tmux", "-S", socket, "kill-server"], env=environ, capture_output=True)
    if "coloured" not in output:
        raise SystemExit(f"The scenario did not finish after:\n{output}")
    return output
