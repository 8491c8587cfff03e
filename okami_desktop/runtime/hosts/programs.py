"""Finds and runs this machine's programs as the user's terminal would."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Output

SHELL_TIMEOUT_S = 4


class Programs:
    def __init__(
        self, environ: Mapping[str, str], home: str, *, is_in_terminal: bool = False
    ) -> None:
        self._environ = {k: v for k, v in environ.items() if k != "OKAMI_API_TOKEN"}
        self._home = home
        self._is_in_terminal = is_in_terminal
        self._search_path: str | None = None
        self._asking = threading.Lock()

    def which(self, program: str) -> str | None:
        own = self._environ.get("PATH", os.defpath).split(os.pathsep)
        found = shutil.which(program, path=os.pathsep.join(filter(os.path.isabs, own)))
        return found or shutil.which(program, path=self._path())

    def environ(self) -> dict[str, str]:
        """A terminal's own PATH is left as it is, unless a program was missing from it."""
        if self._is_in_terminal and self._search_path is None:
            return dict(self._environ)
        return self._environ | {"PATH": self._path()}

    def _path(self) -> str:
        """Our own PATH, then what a double-click leaves out: the login shell's and the usual."""
        with self._asking:
            if self._search_path is None:
                own = self._environ.get("PATH", os.defpath)
                folders = [*own.split(os.pathsep), *self._login_path().split(os.pathsep)]
                for pattern in system.USER_PROGRAM_FOLDERS:
                    matches = glob.glob(os.path.join(glob.escape(self._home), pattern))
                    folders += sorted(matches, key=_numbers, reverse=True)
                self._search_path = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
            return self._search_path

    def _login_path(self) -> str:
        shell = self._environ.get("SHELL") or system.login_shell()
        if not shell:
            return ""
        # Profiles print noise, hence the marker; printenv works in every shell's syntax.
        script = "echo; echo OKAMI_PATH; /usr/bin/printenv PATH"
        with suppress(OSError):
            output = run([shell, "-i", "-l", "-c", script], self._environ, SHELL_TIMEOUT_S)
            if found := re.search(r"^OKAMI_PATH\n(.*)", output.text, re.MULTILINE):
                return found[1]
        return ""


def _numbers(folder: str) -> list[int]:
    """As text, v9 would come after v22."""
    return [int(number) for number in re.findall(r"\d+", folder)]


def run(
    argv: Sequence[str],
    environ: Mapping[str, str],
    timeout_s: float,
    cwd: str | None = None,
    stdin: bytes = b"",
) -> Output:
    # A pipe would stay open for as long as any job that a shell profile left running.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile("w+", errors="replace") as errors,
    ):
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            argv,
            cwd=cwd,
            env=environ,
            stdin=given,
            stdout=output,
            stderr=errors,
            start_new_session=True,
            creationflags=system.NO_CONSOLE,
        ) as process:
            try:
                code = process.wait(timeout_s)
            except subprocess.TimeoutExpired:
                system.kill_group(process.pid)
                raise TimeoutError(f"no answer within {timeout_s:g} s") from None
        output.seek(0)
        errors.seek(0)
        return Output(code, output.read(), errors.read())
