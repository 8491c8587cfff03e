"""The Logs view on a 1 GB log, and in a flood."""

import shutil
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks import report
from benchmarks.log_probe import LOG, block
from benchmarks.measure import Command, probe_environ
from tools.virtual_display import virtual_display

SIZE = 1_000_000_000
FIGURES = {
    "shown": ("First visit to lines on screen", "ms"),
    "append": ("Appended line to visible (median)", "ms"),
    "searched": ("Searching the whole file for its first line", "s"),
    "flooded": ("Written during the flood", "MB"),
    "open": ("Longest stall: first visit", "ms"),
    "older": ("Longest stall: loading older lines up to the bound", "ms"),
    "keystroke": ("Longest stall: typing a filter", "ms"),
    "search": ("Longest stall: searching the whole file", "ms"),
    "unfold": ("Longest stall: unfolding a huge line", "ms"),
    "flood": ("Longest stall: flood", "ms"),
    "memory": ("Memory after all of that", "MB"),
}


def compare(work: Path, python: Path) -> None:
    folder = work / "logs"
    shutil.rmtree(folder, ignore_errors=True)
    (log := folder / "home" / LOG).parent.mkdir(parents=True)
    figures = defaultdict(list)
    try:
        with log.open("w") as file:
            file.write("2020-01-01T00:00:00Z [INFO] the lighthouse\n")
            text = block(100_000)
            file.writelines([text] * (SIZE // len(text) + 1))
        with virtual_display() as display:
            environ = {"HOME": str(folder / "home"), "OKAMI_DATA_DIR": str(folder / "data")}
            environ |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | probe_environ(work, display)
            output = (Command([python], environ) + "-P -m benchmarks.probe log_probe.use").run()[1]
    finally:
        log.unlink()
    for name, value in map(str.split, output.splitlines()):
        figures[name].append(float(value))
    if "memory" not in figures:
        raise SystemExit(f"The scenario did not finish after:\n{output}")
    for name, (what, unit) in FIGURES.items():
        report.line(what, unit, statistics.median(figures[name]))
