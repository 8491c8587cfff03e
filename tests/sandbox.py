"""A scratch home and data folder. Nothing in the tests may touch the real ones."""

import asyncio
import json
import os
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.domain.usage import Grouping, Usage, UsageFilter
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.local import LocalHost

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
# The variable names another `okami` to start, such as the bundle's.
OKAMI = [*filter(None, [os.environ.get("OKAMI_UNDER_TEST")])] or [
    sys.executable,
    "-m",
    "okami_desktop",
]
# For `doctor`, which would otherwise start any agent CLI that this machine has.
NO_AGENTS = {f"OKAMI_{kind.upper()}_COMMAND": "true" for kind in KINDS}
# The Cron view would otherwise read this machine's own crontab and timers.
NO_SCHEDULERS = {"OKAMI_CRONTAB_COMMAND": "true", "OKAMI_SYSTEMCTL_COMMAND": "true"}
TOKEN_KINDS = ("input", "output", "cache_read", "cache_write")


class Sandbox:
    def __init__(self, path: Path):
        self.home, self.data = path / "home", path / "data"
        self.home.mkdir(parents=True)
        self.environ = {
            "HOME": str(self.home),
            "OKAMI_DATA_DIR": str(self.data),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/false",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            **NO_SCHEDULERS,
        }

    @cached_property
    def folder(self) -> DataFolder:
        return DataFolder(str(self.data))

    @cached_property
    def history(self) -> History:
        return History(self.folder.history, LocalHost(self.environ), Prices({}))

    def run(self, *arguments: str, **environ: str) -> subprocess.CompletedProcess[str]:
        """Run the okami command."""
        return subprocess.run(
            [*OKAMI, *arguments],
            env=self.environ | environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    def json(self, *arguments: str, **environ: str):
        done = self.run(*arguments, "--json", **environ)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def current(self) -> History:
        """The history, caught up with the files."""
        self.history.catch_up()
        return self.history

    def totals(self, **where) -> Usage:
        return self.current().usage(UsageFilter(**where), Grouping.AGENT).totals

    def outputs(self, by: str = "session", zone=None) -> dict[str, int]:
        """Output tokens by group. Tests give each request its own figure, to tell them apart."""
        rows = self.current().usage(UsageFilter(), Grouping(by), zone).rows
        return {row.key: row.usage.output for row in rows}

    def said(self, session_id: str) -> list[str]:
        return [step.entry.text for step in self.current().sessions.transcript(session_id).steps]

    def found(self, text: str = "", **where) -> set[str]:
        page = self.current().sessions.page(SessionFilter(text, **where), None)
        return {hit.session.id for hit in page.hits}

    def skipped(self) -> int:
        return sum(source.skipped_lines for source in self.current().health())

    def close(self) -> None:
        if "history" in self.__dict__:
            self.history.close()
        if (socket := self.data / "tmux.sock").exists():  # It is made to outlive Okami.
            subprocess.run(["tmux", "-S", socket, "kill-server"], capture_output=True)


def tokens(usage: Usage) -> dict[str, int]:
    return {kind: getattr(usage, kind) for kind in TOKEN_KINDS}


def wait_until(condition, timeout_s: float = 30):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)
    return result


async def eventually(condition, timeout_s: float = 20):
    async with asyncio.timeout(timeout_s):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result
