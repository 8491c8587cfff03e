"""Installs the contestants and makes the corpus, all in one scratch folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import Command

ROOT = Path(__file__).parents[1]
NPM_PEERS = ("@ccusage/ccusage-linux-x64@20.0.24", "@tokscale/cli-linux-x64-gnu@4.17.0")
PYPI_PEERS = ("agentsview==0.46.1",)


def install(work: Path) -> None:
    """Okami is installed as a user would have it: from a wheel, without development tools."""
    if not (work / "venv").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
    pip = [work / "venv/bin/pip", "install", "--quiet"]
    subprocess.run([*pip, ROOT, *PYPI_PEERS], check=True, stderr=subprocess.DEVNULL)
    if not (work / "node_modules").exists():
        npm = ["npm", "install", "--silent", "--no-package-lock", "--prefix", work]
        subprocess.run([*npm, *NPM_PEERS], check=True)


def corpus(work: Path, megabytes: int, seed: int) -> Path:
    home = work / f"home-{megabytes}-{seed}"
    if not (home / "expected.json").exists():
        shutil.rmtree(home, ignore_errors=True)
        options = ["--mb", str(megabytes), "--seed", str(seed)]
        subprocess.run([sys.executable, ROOT / "tools/make_corpus.py", home, *options], check=True)
    return home


class Field:
    """One corpus, and each program's command for it."""

    def __init__(self, work: Path, megabytes: int, seed: int) -> None:
        self.work, self.home = work, corpus(work, megabytes, seed)
        self.expected = json.loads((self.home / "expected.json").read_text())
        self.data = {
            "okami": work / "okami-data",
            "agentsview": work / "agentsview-data",
            "tokscale": self.home / ".config/tokscale",
        }
        self.python = Command(
            [work / "venv/bin/python"],
            self._environ(OKAMI_DATA_DIR=str(self.data["okami"]), LANG="C.UTF-8"),
        )
        self.okami = Command([work / "venv/bin/okami"], self.python.environ)
        self.ccusage = Command(
            [self._binary("node_modules/@ccusage/*/bin/ccusage")], self._environ()
        )
        self.tokscale = Command(
            [self._binary("node_modules/@tokscale/*/bin/tokscale")],
            self._environ(TOKSCALE_PRICING_CACHE_ONLY="1"),
        )
        self.agentsview = Command(
            [self._binary("venv/lib/*/site-packages/agentsview/bin/agentsview")],
            self._environ(
                AGENTSVIEW_DATA_DIR=str(self.data["agentsview"]),
                AGENTSVIEW_TELEMETRY_ENABLED="0",
                AGENTSVIEW_DISABLE_UPDATE_CHECK="1",
                AGENTSVIEW_NO_DAEMON="1",
            ),
        )

    def empty(self, program: str) -> None:
        shutil.rmtree(self.data[program], ignore_errors=True)

    def _environ(self, **more: str) -> dict[str, str]:
        return {"HOME": str(self.home), "TZ": "UTC", **more}

    def _binary(self, pattern: str) -> Path:
        """The native binary: a launcher would add its own start-up to the peer's time."""
        path = next(self.work.glob(pattern))
        path.chmod(0o755)
        return path
