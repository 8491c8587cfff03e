"""Long-running programs, each under a keeper whose lifeline ends with the link."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from okami_desktop.runtime.hosts.ssh.helper import processes
from okami_desktop.runtime.hosts.ssh.helper.peer import Call, in_background

READ_BYTES = 64 * 1024
ERRORS_EVERY_S = 0.2
# The source would fill the screen of whoever lists the host's processes.
RUN_KEEPER = "import os; exec(os.environ.pop('OKAMI_KEEPER'))"


class Child:
    def __init__(
        self, keeper: str, argv: list[str], cwd: str, environ: dict[str, str], variable: str
    ) -> None:
        watched, held = os.pipe()
        self._lifeline = open(held, "wb")  # noqa: SIM115  It stays open until `close`.
        self._variable, self._label = variable, environ[variable]
        try:
            self._process: Any = subprocess.Popen(
                [sys.executable, "-ISc", RUN_KEEPER, str(watched), *argv],
                bufsize=0,
                cwd=cwd,
                env={**environ, "PWD": cwd, "OKAMI_KEEPER": keeper},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[watched],
                start_new_session=True,
            )
        finally:
            os.close(watched)
        self.pid: int = self._process.pid
        self._errors = b""

    def close(self) -> None:
        self._lifeline.close()

    def write(self, data: bytes) -> None:
        """No bytes end its input."""
        if not data:
            self._process.stdin.close()
        rest = memoryview(data)
        while rest:
            rest = rest[self._process.stdin.write(rest) :]

    def send_output(self, call: Call, window: int) -> None:
        with self._process.stdout as output:
            while True:
                data = output.read(READ_BYTES)
                if not call.stream(None, data, window) or not data:
                    return

    def wait(self, call: Call, kept_bytes: int) -> tuple[int, str]:
        listener = in_background(self._keep_errors, kept_bytes)
        in_background(self._report_errors, call, listener)
        code = self._process.wait()
        if code < 0:  # The keeper itself may have been killed.
            self._sweep()
        listener.join(1)
        return code, self._said()

    def _keep_errors(self, kept_bytes: int) -> None:
        with self._process.stderr as stream:
            for data in iter(lambda: stream.read(READ_BYTES), b""):
                self._errors = (self._errors + data)[-kept_bytes:]

    def _report_errors(self, call: Call, listener: Any) -> None:
        reported = b""
        while listener.is_alive():
            time.sleep(ERRORS_EVERY_S)
            if self._errors != reported:
                reported = self._errors
                call.notify(self._said())

    def _said(self) -> str:
        return os.fsdecode(self._errors)

    def _sweep(self) -> None:
        for _ in range(100):
            left = [
                p for p in processes.pids() if processes.label(p, self._variable) == self._label
            ]
            if not left:
                return
            for pid in left:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
