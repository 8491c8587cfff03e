"""JSON lines to and from a child process, read and written off the event loop."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from msgspec import json

from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.records import BAD_RECORD, decode_leniently
from okami_desktop.runtime.hosts.base import Child

LONGEST_LINE_BYTES = 64_000_000
READ_BYTES = 32_768
LINGER_S = 0.05
GARBAGE_SHOWN_BYTES = 300

Line = Json | str  # A string is the start of a line that was no JSON object.


class Wire:
    """The callbacks run on the loop. The last one gets the exit status."""

    def __init__(
        self, child: Child, on_line: Callable[[Line], None], on_exit: Callable[[int], None]
    ) -> None:
        self._child, self._on_line, self._on_exit = child, on_line, on_exit
        self.lingers = False  # Set during a delivery, it lets the next lines gather for a moment.
        self._loop = asyncio.get_running_loop()
        self._outbox: SimpleQueue[Json | None] = SimpleQueue()
        self._taken = threading.Semaphore(0)
        for work in (self._read, self._write):
            threading.Thread(target=work, name="agent", daemon=True).start()

    def write(self, message: Json) -> None:
        self._outbox.put(message)

    def end_input(self) -> None:
        self._outbox.put(None)

    def _write(self) -> None:
        with suppress(OSError), self._child.stdin as stdin:  # The reader reports the exit.
            while (message := self._outbox.get()) is not None:
                stdin.write(json.encode(message) + b"\n")
                stdin.flush()

    def _read(self) -> None:
        with suppress(RuntimeError), self._child.stdout:  # The loop has closed.
            for lines in split_lines(iter(partial(self._child.stdout.read1, READ_BYTES), b"")):
                self._loop.call_soon_threadsafe(self._deliver, [*map(_decode, lines)])
                self._taken.acquire()  # An agent that floods us waits, and memory stays flat.
                if self.lingers:
                    self.lingers = False
                    time.sleep(LINGER_S)
            self.end_input()
            self._loop.call_soon_threadsafe(self._on_exit, self._child.wait())

    def _deliver(self, lines: list[Line]) -> None:
        try:
            for line in lines:
                self._on_line(line)
        finally:
            self._taken.release()


def split_lines(
    chunks: Iterable[bytes], longest: int = LONGEST_LINE_BYTES
) -> Iterator[list[bytes]]:
    """The lines that each chunk completes, less blank ones. A longer line is cut short."""
    begun = bytearray()
    for chunk in chunks:
        first, *others = chunk.split(b"\n")
        begun += first[: longest - len(begun)]
        if others:
            lines = [bytes(begun), *(line[:longest] for line in others)]
            begun = bytearray(lines.pop())
            yield [line for line in lines if line and not line.isspace()]
    if begun and not begun.isspace():
        yield [bytes(begun)]


def _decode(line: bytes) -> Line:
    with suppress(*BAD_RECORD):
        if isinstance(message := decode_leniently(json.decode, line), dict):
            return message
    return line[:GARBAGE_SHOWN_BYTES].decode(errors="replace").strip()
