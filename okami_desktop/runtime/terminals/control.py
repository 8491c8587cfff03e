"""tmux's control mode: commands in, their answers and notifications out."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Child
from okami_desktop.runtime.observable import call_on

Command = Sequence[str]
Answer = list[str]
CHOICE = "if-shell"  # Give it two branches of one command each, which answers too.

_ESCAPES = {code: f"\\{code:03o}" for code in (*range(1, 32), 127, *b'\\"$~')} | {0: ""}


class TmuxError(OkamiError):
    """tmux refused a command, or is gone."""


class _Batch(NamedTuple):
    size: int
    answers: list[Answer]
    done: "asyncio.Future[list[Answer]]"


def spell(*commands: Command) -> str:
    """As one line, in which no word can be taken for anything but text."""
    return " ; ".join(
        " ".join(f'"{word.translate(_ESCAPES)}"' for word in command) for command in commands
    )


class Control:
    """Use it on the event loop. Its pipes have a thread each, since a host's streams block."""

    def __init__(self, child: Child, on_notice: Callable[[list[str]], None]) -> None:
        self.closed = asyncio.Event()
        self._child, self._on_notice = child, on_notice
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[_Batch] = deque()
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()
        self._cause = ""
        threading.Thread(target=self._read, name="tmux-read", daemon=True).start()
        threading.Thread(target=self._write, name="tmux-write", daemon=True).start()

    def ask(self, *commands: Command) -> "asyncio.Future[list[Answer]]":
        """Sent at once, and run with no output of any program in between. Raises TmuxError."""
        size = sum(2 if command[0] == CHOICE else 1 for command in commands)
        batch = _Batch(size, [], self._loop.create_future())
        batch.done.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._waiting.append(batch)
        if self.closed.is_set():
            self._finish(self._cause)
        else:
            self._outgoing.put(spell(*commands).encode(errors="replace") + b"\n")
        return batch.done

    def close(self, cause: str = "") -> None:
        if not self.closed.is_set():
            self._cause = cause or _("The connection ended")
            self.closed.set()
            self._outgoing.put(b"")
            self._child.end()
            while self._waiting:
                self._finish(self._cause)
            self._on_notice(["%exit"])

    def _take(self, answer: Answer, is_error: bool) -> None:
        if not self._waiting:
            return
        batch = self._waiting[0]
        batch.answers.append(answer)
        if is_error:  # tmux drops the rest of the line.
            self._finish(" ".join(answer) or "error")
        elif len(batch.answers) == batch.size:
            self._finish("")

    def _finish(self, cause: str) -> None:
        batch = self._waiting.popleft()
        if batch.done.done():
            return
        if cause:
            batch.done.set_exception(TmuxError(_("tmux failed: {cause}.").format(cause=cause)))
        else:
            batch.done.set_result(batch.answers)

    def _read(self) -> None:
        with self._child.stdout as stream:
            lines = (line.removesuffix(b"\n").decode(errors="replace") for line in stream)
            for line in lines:
                kind, _space, stamp = line.partition(" ")
                if kind != "%begin":
                    call_on(self._loop, self._on_notice, line.split(" "))
                    continue
                # With the stamp, a screen that shows "%end" does not end its own answer.
                answer, ends = [], (f"%end {stamp}", f"%error {stamp}")
                while (line := next(lines, ends[1])) not in ends:
                    answer.append(line)
                if stamp.endswith(" 1"):  # The others answer the command line, or a hook.
                    call_on(self._loop, self._take, answer, line == ends[1])
        self._child.end()
        self._child.wait()
        call_on(self._loop, self.close, self._child.errors().strip().rstrip("."))

    def _write(self) -> None:
        with suppress(OSError), self._child.stdin as stream:
            while data := self._outgoing.get():
                stream.write(data)
                if self._outgoing.empty():  # On another host, each flush is a round trip.
                    stream.flush()
