"""Schedulers that keep their jobs in a scratch folder, never in this machine's own."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from okami_desktop.runtime.cron.service import Jobs
from okami_desktop.runtime.cron.source import Machine
from okami_desktop.runtime.hosts.local import LocalHost

needs_analyze = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
# Where BusyBox lacks its crontab, or we are not root, which alone may choose the folder.
PLAIN_CRONTAB = """
if [ "$1" = - ]; then cat > "$spool/root"
elif [ -e "$spool/root" ]; then cat "$spool/root"
else echo "no crontab for root" >&2; exit 1
fi"""


@functools.cache
def busybox():
    path = shutil.which("busybox")
    if path and os.getuid() == 0 and b"crontab" in subprocess.check_output([path, "--list"]):
        return path
    return None


def script(path: Path, body: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


class ScratchCrontab:
    def __init__(self, folder: Path, data: bytes | None = None):
        self.folder, self.file = folder, folder / "spool" / "root"
        self.file.parent.mkdir(parents=True)
        if data is not None:
            self.file.write_bytes(data)
        self.environ = {"OKAMI_CRONTAB_COMMAND": self.first_do("")}

    def first_do(self, command: str) -> str:
        program = f'exec {busybox()} crontab -c "$spool" "$@"' if busybox() else PLAIN_CRONTAB
        spool = shlex.quote(str(self.file.parent))
        return script(self.folder / "crontab", f"spool={spool}\n{command}\n{program}")


class ScratchSystemd:
    def __init__(self, folder: Path, user_id: int = 1000):
        self.folder = folder
        for scope in ("user", "system"):
            (folder / scope).mkdir(parents=True)
        program = [
            sys.executable,
            "-IS",
            str(Path(__file__).with_name("systemctl.py")),
            str(folder),
        ]
        self.environ = {
            "OKAMI_SYSTEMCTL_COMMAND": script(
                folder / "systemctl", f'exec {shlex.join(program)} "$@"'
            ),
            "OKAMI_ID_COMMAND": script(folder / "id", f"echo {user_id}"),
        }

    def install(self, scope: str, name: str, settings: str):
        (self.folder / scope / f"{name}.timer").write_text(f"[Timer]\n{settings}\n")
        (self.folder / scope / f"{name}.service").write_text("[Service]\nExecStart=/bin/true\n")
        (self.folder / scope / f"{name}.timer.on").touch()


def jobs_on(environ) -> Jobs:
    host = LocalHost(environ)
    return Jobs(lambda _name: Machine(host, {}))
