"""How long a message takes to reach an idle agent, in the real window."""

import statistics
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks import report
from benchmarks.measure import Command, probe_environ
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig
from tests.teams.team import set_up
from tools.virtual_display import virtual_display

MESSAGES_A_ROUND = 10
FIGURES = {
    "user": "Message to an idle agent, from the user",
    "agent": "Message to an idle agent, from another through okami mcp",
    "result": "A child's last word to its idle parent",
    "warm": "Message to the model's first word, idle Claude Code",
    "cold": "Message to the model's first word, Claude Code not running",
}


def compare(work: Path, python: Path, rounds: int) -> None:
    """The first three are timed by a scripted agent, as it reads its prompt."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(Path(folder), CLAUDE)) as rig,
        virtual_display() as display,
    ):
        rig.box.data.mkdir()
        set_up(rig.box)
        environ = rig.environ | probe_environ(work, display)
        environ["MESSAGES"] = str(rounds * MESSAGES_A_ROUND)
        output = (Command([python], environ) + "-P -m benchmarks.probe team_probe.talk").run()[1]
    figures = defaultdict(list)
    for name, value in map(str.split, output.splitlines()):
        figures[name].append(float(value))
    if figures.keys() != FIGURES.keys():
        raise SystemExit(f"The scenario did not finish after:\n{output}")
    for name, what in FIGURES.items():
        report.line(f"{what}: median", "ms", statistics.median(figures[name]))
        report.line(f"{what}: longest", "ms", max(figures[name]))
