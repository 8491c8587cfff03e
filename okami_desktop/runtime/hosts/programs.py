"""Finds and runs programs as the user's terminal would. SSH hosts run it too: see ssh/bundle.py."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Output

SHELL_TIMEOUT_S = 4
# No program that we start inherits these.
OWN_TOKENS = ("OKAMI_API_TOKEN", "OKAMI_BACKEND_PROXY_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")
SCRIPT_RUNNERS = ("node", "bun", "mainthread")  # Recent Node names its process MainThread.


class Programs:
    def __init__(
        self, environ: Mapping[str, str], home: str, *, is_in_terminal: bool = False
    ) -> None:
        self._environ = {k: v for k, v in environ.items() if k not in OWN_TOKENS}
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
        return {**self._environ, "PATH": self._path()}

    def run(
        self,
        argv: Sequence[str],
        timeout_s: float,
        cwd: str | None,
        environ: Mapping[str, str | None],
        stdin: bytes,
    ) -> Output:
        merged = {**self.environ(), **environ}
        kept = {name: value for name, value in merged.items() if value is not None}
        return run(argv, kept, timeout_s, cwd, stdin)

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
            found = re.search(rb"^OKAMI_PATH\n(.*)", output.data, re.MULTILINE)
            if found:
                return os.fsdecode(found[1])
        return ""


def program_name(process_name: str, argv: Callable[[], list[str]]) -> str:
    """What a process is an instance of: its own name, or that of the script that it runs."""
    name = _stem(process_name)
    if not name.startswith(SCRIPT_RUNNERS):
        return name
    words = [word for word in argv() if word and not word.startswith("-")]
    return next((word for word in map(_stem, words[:2]) if word not in SCRIPT_RUNNERS), name)


def _stem(path: str) -> str:
    return os.path.basename(path).lower().lstrip(".").partition(".")[0]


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
        tempfile.TemporaryFile() as errors,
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
        return Output(code, output.read(), errors.read().decode(errors="replace"))
