"""Long-running programs on this machine, which never outlive Okami."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from typing import IO, cast

import psutil

from okami_desktop.runtime import system

KEEPER = os.path.join(os.path.dirname(__file__), "keeper.py")
ERRORS_KEPT_BYTES = 8000
# Inherited by all that a child starts, so that what survives even its keeper can be found.
MARK_VARIABLE = "OKAMI_STARTED_BY"


class LocalChild:
    def __init__(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> None:
        watched, held = os.pipe()
        self._lifeline = open(held, "wb")  # noqa: SIM115  It stays open until `end`.
        keeper = [] if system.WINDOWS else [sys.executable, "-IS", KEEPER, str(watched)]
        try:
            self._process = subprocess.Popen(
                [*keeper, *argv],
                cwd=cwd,
                env={**environ, "PWD": cwd, MARK_VARIABLE: own_mark()},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[watched] if keeper else [],
                start_new_session=True,
                creationflags=system.NO_CONSOLE,
            )
        finally:
            os.close(watched)
        self.pid = self._process.pid
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(BufferedReader, self._process.stdout)
        self._errors = b""
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._listener.start()

    def errors(self) -> str:
        return self._errors.decode(errors="replace")

    def end(self) -> None:
        self._lifeline.close()
        if system.WINDOWS and self._process.poll() is None:
            with suppress(psutil.Error):
                _kill_tree(psutil.Process(self.pid))

    def wait(self) -> int:
        code = self._process.wait()
        self._lifeline.close()
        self._listener.join(1)
        return code

    def _keep_errors(self) -> None:
        with cast(BufferedReader, self._process.stderr) as stream:
            while data := stream.read1():
                self._errors = (self._errors + data)[-ERRORS_KEPT_BYTES:]


def own_mark() -> str:
    return _mark(os.getpid())


def is_alive(mark: str) -> bool:
    with suppress(psutil.Error, ValueError):
        pid = int(mark.partition("-")[0])
        return _mark(pid) == mark and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _mark(pid: int) -> str:
    return f"{pid}-{system.start_ticks(pid) or round(psutil.Process(pid).create_time())}"


def end_marked(mark: str) -> None:
    """End what an earlier Okami started. A process id would not do: it is given out again."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid not in ours and process.environ().get(MARK_VARIABLE) == mark:
                _kill_tree(process)


def _kill_tree(root: psutil.Process) -> None:
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            process.kill()
