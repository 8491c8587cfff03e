"""Real agent CLIs, bare and driven by Okami, against the loopback model."""

import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import report
from benchmarks.agent_probe import AGENTS, fill_board
from benchmarks.measure import probe_environ, take_turns
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig
from tools.virtual_display import virtual_display

# The model streams 50 pieces a second.
TURNS = {"an instant reply": "FAKE_TICKS:1", "a 2 s reply": "FAKE_TICKS:100"}
STALLS = {
    "first_visit": "first visit to Kanban and Office",
    "starting": "starting the agents",
    "office": "watching one in Office",
    "typing": "typing a message",
    "switch": "view switch",
    "board": "moving about the board",
    "filter": "filtering the board",
    "stopping": "stopping the agents",
}


def compare(work: Path, rounds: int, kinds: list[str]) -> None:
    with virtual_display() as display:
        for kind in kinds:
            with _rig(kind) as rig:
                _compare_turns(work, rig, display, rounds)
        with _rig("claude") as rig:
            _crowd(work, rig, display)


@contextmanager
def _rig(kind: str) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, closing(Rig(Path(folder), CLIS[kind])) as rig:
        yield rig


def _probe(work: Path, rig: Rig, display: str, scenario: str) -> subprocess.Popen:
    return subprocess.Popen(
        [work / "venv/bin/python", "-P", "-m", "benchmarks.probe", f"agent_probe.{scenario}"],
        env=rig.environ | probe_environ(work, display),
        cwd=rig.project,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def _until_last_word(argv: list, rig: Rig, **environ: str) -> float:
    """The time that a command then takes to exit is left out."""
    started = last = time.perf_counter()
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, env=rig.environ | environ, cwd=rig.project, **options) as process:
        while data := process.stdout.read1():
            last = time.perf_counter() if data.strip() else last
    if process.returncode or last == started:
        raise SystemExit(f"{argv} failed")
    return last - started


def _compare_turns(work: Path, rig: Rig, display: str, rounds: int) -> None:
    """The bare CLI has a home of its own, or the window would be reading its history meanwhile."""
    with _probe(work, rig, display, "turns") as window, _rig(rig.kind) as bare:
        mode = {"claude": ["-p"], "gemini": ["-p"]}.get(rig.kind, [rig.cli.one_turn])
        for name, prompt in TURNS.items():
            later = []

            def in_window(prompt=prompt, later=later) -> float:
                print(rig.kind, prompt, file=window.stdin, flush=True)
                first_s, second_s = map(float, window.stdout.readline().split())
                later.append(second_s)
                return first_s

            run = [work / "venv/bin/okami", "run", "--agent", rig.kind, prompt]
            contestants = {
                "window": in_window,
                "run": lambda run=run: _until_last_word(run, bare),
                "bare": lambda prompt=prompt: _until_last_word([bare.program, *mode, prompt], bare),
            }
            take_turns(1, **contestants)  # A CLI sets up its home at its first start.
            found = take_turns(rounds, **contestants)
            for what, seconds in (
                ("first turn in the window", found["window"]),
                ("later turn in the window", statistics.median(later)),
                ("okami run", found["run"]),
            ):
                report.line(f"{rig.kind}, {name}: {what}", "s", seconds, bare_CLI=found["bare"])


def _crowd(work: Path, rig: Rig, display: str) -> None:
    fill_board(rig.box.folder.state, str(rig.project))
    Path(rig.box.folder.settings).write_text(f"[tasks]\nparallel_runs = {AGENTS}\n")
    figures = defaultdict(list)
    with _probe(work, rig, display, "crowd") as window:
        for name, value in map(str.split, window.stdout):
            figures[name].append(float(value))
    if "done" not in figures:
        raise SystemExit(f"The scenario did not finish:\n{Path(rig.box.folder.log).read_text()}")
    for name, what in (("alone", "one agent"), ("among_many", f"{AGENTS} agents")):
        delays = sorted(figures[name])
        for label, share in (("median", 0.5), ("99th percentile", 0.99), ("longest", 1)):
            delay = delays[round(share * (len(delays) - 1))]
            report.line(f"Model to screen, {what}: {label}", "ms", delay)
    for name, what in STALLS.items():
        report.line(f"Longest stall: {what}", "ms", max(figures[name]))
    report.line(f"Okami's share of a core, {AGENTS} agents streaming", "%", figures["cpu"][0])
