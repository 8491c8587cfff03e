"""The pixel office with a crowd in it."""

import shutil
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks import report
from benchmarks.measure import Command, probe_environ
from tools.virtual_display import virtual_display

FIGURES = {
    "open": ("First visit to the office on screen", "ms"),
    "open_50": ("The same with 50 agents", "ms"),
    "cpu_50": ("CPU with 50 agents", "% of a core"),
    "frame_50": ("Time between frames while anyone walks, 50 agents", "ms"),
    "cpu_200": ("CPU with 200 agents", "% of a core"),
    "frame_200": ("Time between frames while anyone walks, 200 agents", "ms"),
    "stall_200": ("Longest stall with 200 agents", "ms"),
    "cpu_hidden": ("CPU with 200 agents and the window hidden", "% of a core"),
    "cpu_rest": ("CPU with 50 idle agents", "% of a core"),
    "memory_early": ("Memory after 15 simulated minutes of comings and goings", "MB"),
    "memory_late": ("Memory after 75", "MB"),
}


def compare(work: Path, python: Path, rounds: int) -> None:
    figures = defaultdict(list)
    folder = work / "pixel"
    with virtual_display() as display:
        environ = {"HOME": str(folder / "home"), "OKAMI_DATA_DIR": str(folder / "data")}
        environ |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | probe_environ(work, display)
        for scenario in [*["open_empty", "open_busy"] * min(rounds, 3), "crowds", "hour"]:
            shutil.rmtree(folder, ignore_errors=True)
            (folder / "home").mkdir(parents=True)
            probe = Command([python], environ) + f"-P -m benchmarks.probe pixel_probe.{scenario}"
            for name, value in map(str.split, probe.run()[1].splitlines()):
                figures[name].append(float(value))
    if missing := FIGURES.keys() - figures.keys():
        raise SystemExit(f"The scenarios did not give {sorted(missing)}.")
    for name, (what, unit) in FIGURES.items():
        report.line(what, unit, statistics.median(figures[name]))
