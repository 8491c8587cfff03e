"""Serves Okami's requests, each in a thread of its own, until the link ends or falls silent."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts import files, programs
from okami_desktop.runtime.hosts.ssh.helper import frames, processes, reading
from okami_desktop.runtime.hosts.ssh.helper.children import Child
from okami_desktop.runtime.hosts.ssh.helper.peer import ENCODING, Call, Outbox, in_background
from okami_desktop.runtime.hosts.ssh.helper.watching import Watch

READ_BYTES = 1 << 18
NOT_INHERITED = (*programs.OWN_TOKENS, "_", "PWD", "OLDPWD", "SHLVL")

PLAIN: dict[str, Callable[..., Any]] = {
    "stats": lambda paths: [files.info(path) for path in paths],
    "is_folder": os.path.isdir,
    "real_path": os.path.realpath,
    "names": files.names,
    "walk": lambda path, suffixes, part: list(files.walk(path, tuple(suffixes), part)),
    "copy": files.copy,
    "make_folder": files.make_folder,
    "remove": files.remove,
    "lock_holders": files.lock_holders,
    "process": processes.get,
    "processes": processes.named,
    "children": processes.children,
    "processes_in": processes.working_in,
    "ping": lambda: None,
}
# These get the call itself.
WITH_CALL: dict[str, Callable[..., Any]] = {
    "read": reading.read,
    "open": reading.open_file,
    "prefetch": reading.prefetch,
    "database": reading.open_database,
    "write": lambda call, path, like: files.write(path, call.data, like),
    "watch": lambda call: call.hold(closing(Watch(call.notify))) and None,
}
# And these also the earlier call whose number comes first.
ON_HELD: dict[str, Callable[..., Any]] = {
    "range": reading.read_range,
    "size": reading.size,
    "query": reading.query,
    "follow": lambda call, opened, paths: opened.held.follow(paths),
    "input": lambda call, opened: opened.held.write(call.data),
    "output": lambda call, opened, window: opened.held.send_output(call, window),
    "wait": lambda call, opened, kept: opened.held.wait(call, kept),
    "end": lambda call, opened: opened.held.close(),
}
LASTING = ("open", "database", "watch", "spawn", "prefetch", "output")  # Until they are released.
ATTENDED = ("write", "copy", "run", "wait")  # Seen through to their end, even without Okami.


class Server:
    def __init__(self, keeper: str, outbox: Outbox) -> None:
        self._keeper, self._outbox = keeper, outbox
        self._lasting: dict[int, Call] = {}
        self._silence_s = 60.0
        self._own: dict[str, Callable[..., Any]] = {
            "hello": self._hello,
            "which": lambda call, program: self._programs.which(program),
            "run": self._run,
            "spawn": self._spawn,
            **WITH_CALL,
        }

    def serve(self, link: int, data: bytes) -> None:
        buffer = bytearray()
        try:
            while data:
                buffer += data
                # Only a whole frame is acted on, so a cut cannot save half a file.
                for header, payload in frames.unpack(buffer, ENCODING):
                    self._take(Call(self._outbox, header[0], payload), header[1], header[2:])
                is_alive = select.select([link], [], [], self._silence_s)[0]
                data = os.read(link, READ_BYTES) if is_alive else b""
        finally:
            for call in self._lasting.values():
                call.release()

    def _take(self, call: Call, operation: str, arguments: list[Any]) -> None:
        """What is done here is done in order."""
        if operation in ("credit", "release", "pids"):
            opened = self._lasting.get(call.number)
            if opened and operation == "credit":
                opened.credit(*arguments)
            elif opened and operation == "pids":
                opened.held.pids = arguments
            elif opened:
                in_background(self._lasting.pop(call.number).release)
            return
        if operation in LASTING:
            self._lasting[call.number] = call
        if operation in ON_HELD:
            arguments[0] = self._lasting.get(arguments[0])
        work = call, operation, arguments
        try:
            threading.Thread(
                target=self._answer, args=work, daemon=operation not in ATTENDED
            ).start()
        except RuntimeError as error:  # The host allows no more threads.
            self._fail(call, error)

    def _answer(self, call: Call, operation: str, arguments: list[Any]) -> None:
        try:
            if operation in PLAIN:
                value = PLAIN[operation](*arguments)
            else:
                value = (self._own.get(operation) or ON_HELD[operation])(call, *arguments)
            self._outbox.put(call.number, frames.DONE, value, call.reply_data)
        except Exception as error:
            self._fail(call, error)

    def _fail(self, call: Call, error: Exception) -> None:
        if isinstance(error, OSError) and error.errno:
            details = [error.errno, error.strerror, error.filename and str(error.filename)]
        else:
            details = [str(error) or type(error).__name__]
        self._outbox.put(call.number, frames.FAILED, [type(error).__name__, details])

    def _hello(self, call: Call, beat_s: float, silence_s: float) -> tuple[str, dict[str, str]]:
        self._silence_s = silence_s
        in_background(self._beat, beat_s)
        environ = _terminal_environ()
        self._programs = programs.Programs(environ, environ["HOME"], is_in_terminal=True)
        with suppress(OSError):
            os.chdir(environ["HOME"])
        found, version = os.uname(), sys.version.split()[0]
        return f"{found.sysname} {found.machine}, Python {version}", environ

    def _beat(self, beat_s: float) -> None:
        """Unasked, since a question may be queued behind a long upload."""
        while True:
            time.sleep(beat_s)
            self._outbox.put(0, frames.NOTICE)

    def _run(
        self, call: Call, argv: list[str], timeout_s: float, cwd: str, environ: dict[str, str]
    ) -> tuple[int, str]:
        output = self._programs.run(argv, timeout_s, cwd, environ, call.data)
        call.reply_data = output.data
        return output.code, os.fsdecode(output.errors.encode())

    def _spawn(
        self, call: Call, argv: list[str], cwd: str, environ: dict[str, str], variable: str
    ) -> int:
        child = Child(self._keeper, argv, cwd, {**self._programs.environ(), **environ}, variable)
        call.hold(closing(child))
        return child.pid


def _terminal_environ() -> dict[str, str]:
    """A command over SSH misses what the profiles of an interactive login set."""
    environ = dict(os.environ)
    shell = environ.get("SHELL") or system.login_shell()
    # Profiles print noise, hence the markers.
    script = "echo; echo OKAMI_BEGIN; /usr/bin/env -0; echo OKAMI_END\n"
    # csh is a login shell only with no other argument.
    argv = [shell, "-l"] if shell.endswith("csh") else [shell, "-i", "-l", "-c", script]
    with suppress(OSError):
        # A profile that hands over to another shell leaves the script on stdin to that one.
        output = programs.run(argv, environ, programs.SHELL_TIMEOUT_S, None, script.encode())
        block = os.fsdecode(output.data).partition("OKAMI_BEGIN\n")[2].partition("\0OKAMI_END")
        if block[1]:
            environ = dict(processes.variables(block[0]))
    environ["HOME"] = os.path.normpath(environ.get("HOME") or os.path.expanduser("~"))
    return {name: value for name, value in environ.items() if name not in NOT_INHERITED}


def main(keeper: str) -> None:
    # Reading the script may have taken the first request along.
    first = sys.stdin.buffer.read1(READ_BYTES)  # type: ignore[union-attr]
    link, answers = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nothing, descriptor)
    try:
        Server(keeper, Outbox(answers)).serve(link, first)
    finally:
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
    os._exit(0)  # Python's own way out would wait for a frozen link to take what is buffered.
