import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    agents,
    api,
    bundle,
    commands,
    hosts,
    logs,
    pixel,
    report,
    scheduler,
    sweep,
    team,
    terminals,
    window,
)
from benchmarks.field import ROOT, Field, install

PEERS = ["ccusage", "tokscale", "agentsview"]
ON_A_CORPUS = ["commands", "window", "api", "sweep", "bundle"]
ALONE = {"team": team, "scheduler": scheduler, "terminals": terminals, "pixel": pixel}
PARTS = [*ON_A_CORPUS, "agents", "hosts", "logs", *ALONE]
KINDS = ["claude", "codex", "opencode", "gemini"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Okami beside its peers.")
parser.add_argument("--mb", type=int, nargs="+", default=[100, 1000], help="corpus sizes")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--rounds", type=int, default=7, help="runs of each; the median is shown")
parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument(
    "--kinds", nargs="*", choices=KINDS, default=KINDS, help="CLIs to time turns of"
)
parser.add_argument("--idle", type=int, default=65, metavar="SECONDS")
parser.add_argument("--work", type=Path, default=ROOT / ".bench", help="scratch folder")
options = parser.parse_args()

work = options.work.resolve()
work.mkdir(exist_ok=True)
install(work)
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for megabytes in options.mb if set(options.parts) & set(ON_A_CORPUS) else ():
    field = Field(work, megabytes, options.seed)
    os.sync()
    report.heading(f"{megabytes:,} MB, seed {options.seed}")
    if "commands" in options.parts:
        commands.compare(field, options.rounds, options.peers)
    if "window" in options.parts:
        window.compare(field, options.rounds, options.peers, options.idle)
    if "api" in options.parts:
        api.compare(field, options.rounds, options.peers)
    if "sweep" in options.parts:
        sweep.compare(field, options.rounds)
    if "bundle" in options.parts and bundle.BUNDLE.exists():
        bundle.compare(field, options.rounds)
for name in (name for name in ALONE if name in options.parts):
    report.heading(name.title())
    ALONE[name].compare(work, work / "venv/bin/python", options.rounds)
if "hosts" in options.parts:
    report.heading("SSH hosts, at a round trip of 50 ms")
    hosts.compare(work, work / "venv/bin/python", options.rounds, options.idle)
if "logs" in options.parts:
    report.heading("A log of 1 GB")
    logs.compare(work, work / "venv/bin/python")
if "agents" in options.parts:
    report.heading("Agents")
    agents.compare(work, options.rounds, options.kinds)
