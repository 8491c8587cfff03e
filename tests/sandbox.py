"""A scratch home and data folder. Nothing in the tests may touch the real ones."""

import json
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.local import LocalHost

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
OKAMI = [sys.executable, "-m", "okami_desktop"]


class Sandbox:
    def __init__(self, path: Path):
        self.home, self.data = path / "home", path / "data"
        self.home.mkdir()
        self.environ = {
            "HOME": str(self.home),
            "OKAMI_DATA_DIR": str(self.data),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/false",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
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

    def close(self) -> None:
        if "history" in self.__dict__:
            self.history.close()
