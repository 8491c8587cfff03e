"""How soon after its time an event fires, inside the window."""

import shlex
import shutil
import statistics
from collections import defaultdict
from pathlib import Path

from benchmarks import report
from benchmarks.measure import Command, probe_environ
from tools.virtual_display import virtual_display

AGENT = Path(__file__).parents[1] / "tests" / "tasks" / "scripted_agent.py"
FIGURES = {
    "fired": "An event's time to its turn being queued",
    "answered": "An event's time to an idle agent's stored answer",
    "crowded": "The same, beside 900 other events",
}


def compare(work: Path, python: Path, rounds: int = 1) -> None:
    figures = defaultdict(list)
    for _round in range(min(rounds, 2)):
        for name, value in map(str.split, _probe(work, python).splitlines()):
            figures[name].append(float(value))
    if "idle" not in figures:
        raise SystemExit(f"The scenario did not finish after: {dict(figures)}")
    for name, what in FIGURES.items():
        report.line(f"{what} (median)", "ms", statistics.median(figures[name]))
        report.line(f"{what} (slowest)", "ms", max(figures[name]))
    report.line("CPU while 900 events wait", "%", statistics.median(figures["idle"]))


def _probe(work: Path, python: Path) -> str:
    folder = work / "scheduler"
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("home", "data"):
        (folder / name).mkdir(parents=True)
    agent = shlex.join([str(python), "-IS", str(AGENT)])
    (folder / "data" / "config.toml").write_text(f'[acp_agents]\nscripted = """{agent}"""\n')
    with virtual_display() as display:
        environ = {"HOME": str(folder / "home"), "OKAMI_DATA_DIR": str(folder / "data")}
        environ |= {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | probe_environ(work, display)
        return (Command([python], environ) + "-P -m benchmarks.probe scheduler_probe.use").run()[1]
