"""Times whole processes and weighs process trees."""

import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Command:
    """A program with the only environment that it gets."""

    argv: list[str | Path]
    environ: dict[str, str]

    def __add__(self, words: str) -> "Command":
        return Command([*self.argv, *words.split()], self.environ)

    def start(self, **options) -> subprocess.Popen:
        return subprocess.Popen(self.argv, env=self.environ, stdin=subprocess.DEVNULL, **options)

    def run(self) -> tuple[float, str]:
        """Seconds from start to exit, and what it printed."""
        started = time.perf_counter()
        process = self.start(stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        output, errors = process.communicate()
        elapsed_s = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"{self.argv} failed:\n{errors}")
        return elapsed_s, output

    def peak_mb(self) -> float:
        """A run of its own, since sampling takes time from the program."""
        with tempfile.TemporaryFile() as output:
            process = self.start(stdout=output, stderr=output)
            peak = 0.0
            while process.poll() is None:
                peak = max(peak, tree_mb(process.pid))
                time.sleep(0.005)
        return peak


def probe_environ(work: Path, display: str) -> dict[str, str]:
    """The scratch folder links to this package, so that the checkout's own source stays unseen."""
    link = work / "benchmarks"
    if not link.exists():
        link.symlink_to(Path(__file__).parent)
    return {"DISPLAY": display, "PYTHONPATH": str(work)}


def tree(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def tree_mb(pid: int) -> float:
    """Resident memory added up, so pages that processes share count once for each."""
    total = 0
    for process in tree(pid):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def folder_mb(path: Path) -> float:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file()) / 1e6


def take_turns(rounds: int, **contestants) -> dict[str, float]:
    """The median of each one's figures. Taking turns spreads the machine's moods evenly."""
    figures = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, measure in contestants.items():
            figures[name].append(measure())
    return {name: statistics.median(values) for name, values in figures.items()}
