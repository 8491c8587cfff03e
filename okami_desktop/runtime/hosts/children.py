"""Long-running programs on this machine, which never outlive Okami."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from io import BufferedReader
from itertools import count
from typing import IO, cast

import psutil

from okami_desktop.runtime import system

KEEPER = os.path.join(os.path.dirname(__file__), "keeper.py")
ERRORS_KEPT_BYTES = 8000
# Inherited by all that a child starts, so that what survives even its keeper can be found.
# It holds the mark of the Okami process, a slash and the child's number.
MARK_VARIABLE = "OKAMI_STARTED_BY"
DYING_S = 2

_numbers = count(1)


class LocalChild:
    def __init__(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> None:
        watched, held = os.pipe()
        self._lifeline = open(held, "wb")  # noqa: SIM115  It stays open until `end`.
        self._label = new_label()
        # A bundle has no Python to run a script with, so its entry point runs the keeper.
        script = ["--keep"] if getattr(sys, "frozen", False) else ["-IS", KEEPER]
        keeper = [] if system.WINDOWS else [sys.executable, *script, str(watched)]
        try:
            self._process = subprocess.Popen(
                [*keeper, *argv],
                cwd=cwd,
                env={**environ, "PWD": cwd, MARK_VARIABLE: self._label},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[watched] if keeper else [],
                start_new_session=True,
                creationflags=system.NO_CONSOLE,
            )
        except BaseException:
            self._lifeline.close()
            raise
        finally:
            os.close(watched)
        self.pid = self._process.pid
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(BufferedReader, self._process.stdout)
        self._errors = b""
        self._listener = threading.Thread(target=self._keep_errors, daemon=True)
        self._sweeper = threading.Thread(target=self._sweep, daemon=True)
        self._listener.start()
        self._sweeper.start()

    def errors(self) -> str:
        return self._errors.decode(errors="replace")

    def end(self) -> None:
        self._lifeline.close()
        if system.WINDOWS and self._process.poll() is None:
            with suppress(psutil.Error):
                _kill_tree(psutil.Process(self.pid))

    def wait(self) -> int:
        self._sweeper.join()
        self._lifeline.close()
        self._listener.join(1)
        return self._process.wait()

    def _sweep(self) -> None:
        """The keeper itself may have been killed, and only on Linux can it adopt orphans."""
        if self._process.wait() < 0 or not system.LINUX:
            _end_labelled(lambda label: label == self._label)

    def _keep_errors(self) -> None:
        with cast(BufferedReader, self._process.stderr) as stream:
            while data := stream.read1():
                self._errors = (self._errors + data)[-ERRORS_KEPT_BYTES:]


def own_mark() -> str:
    return _mark(os.getpid())


def new_label() -> str:
    return f"{own_mark()}/{next(_numbers)}"


def is_alive(mark: str) -> bool:
    with suppress(psutil.Error, ValueError):
        pid = int(mark.partition("-")[0])
        return _mark(pid) == mark and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _mark(pid: int) -> str:
    return f"{pid}-{system.start_ticks(pid) or round(psutil.Process(pid).create_time())}"


@lru_cache(maxsize=1024)
def is_ours(pid: int, started_ms: int) -> bool:
    """Whether it descends from a child of this process. The start keeps the answers apart."""
    return _label_of(pid).startswith(own_mark() + "/")


def end_marked(marks: Container[str]) -> None:
    """End what earlier Okamis started. A process id would not do: it is given out again."""

    def is_orphan(label: str) -> bool:
        mark = label.partition("/")[0]
        return mark in marks and not is_alive(mark)

    _end_labelled(is_orphan)


def _end_labelled(matches: Callable[[str], bool]) -> None:
    """Returns once they are gone, with any that they started meanwhile."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    deadline = time.monotonic() + DYING_S
    while time.monotonic() < deadline:
        found = [pid for pid in psutil.pids() if pid not in ours and matches(_label_of(pid))]
        if not found:
            return
        for pid in found:
            with suppress(psutil.Error):
                _kill_tree(psutil.Process(pid))
        time.sleep(0.01)


def _label_of(pid: int) -> str:
    with suppress(psutil.Error, OSError, ValueError):
        return psutil.Process(pid).environ().get(MARK_VARIABLE, "")
    return ""


def _kill_tree(root: psutil.Process) -> None:
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            process.kill()
