"""Okami's end of the link to a helper: many calls at once, from any thread."""

import itertools
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.ssh.helper import frames

CALL_TIMEOUT_S = 120.0
SLOWEST_BYTES_PER_S = 10_000
LOST, CLOSED = "lost", "closed"
ERRORS: dict[str, type[Exception]] = {"TimeoutError": TimeoutError, "ValueError": ValueError}


class Request:
    """A call under way. Those that open or stream something have to be released."""

    def __init__(self, channel: "Channel", number: int) -> None:
        self.channel, self.number = channel, number
        self.arrived: SimpleQueue[tuple[str, Any, bytes]] = SimpleQueue()
        self._taken_bytes = 0

    def next(self, timeout_s: float | None) -> tuple[str, Any, bytes]:
        try:
            kind, value, data = frame = self.arrived.get(timeout=timeout_s)
        except Empty:
            message = _("{host} gave no answer within {seconds:.0f} s.")
            raise HostDownError(message.format(host=self.channel.name, seconds=timeout_s)) from None
        if kind in (LOST, CLOSED, frames.FAILED):
            self.arrived.put(frame)  # For whoever asks again.
        if kind == LOST:
            raise HostDownError(self.channel.cause)
        if kind == frames.FAILED:
            raise ERRORS.get(value[0], OSError)(*value[1])
        return kind, value, data

    def result(self, extra_s: float = 0) -> tuple[Any, bytes]:
        return self.next(CALL_TIMEOUT_S + extra_s)[1:]

    def part(self, window: int, timeout_s: float | None) -> tuple[Any, bytes]:
        """The next of a stream, which makes room for more."""
        kind, value, data = self.next(timeout_s)
        while kind == frames.DONE:  # It overtakes the parts.
            kind, value, data = self.next(timeout_s)
        self._taken_bytes += len(data) + frames.FRAME_COST
        if self._taken_bytes >= window // 4:
            self.tell("credit", self._taken_bytes)
            self._taken_bytes = 0
        return value, data

    def tell(self, operation: str, *arguments: Any) -> None:
        """Neither waits nor raises."""
        self.channel.send([self.number, operation, *arguments])

    def release(self) -> None:
        self.forget()
        self.tell("release")
        self.arrived.put((CLOSED, None, b""))

    def forget(self) -> None:
        self.channel.requests.pop(self.number, None)


class Channel:
    def __init__(self, name: str, write: Callable[[bytes], None]) -> None:
        self.name = name
        self.requests: dict[int, Request] = {}
        self.cause = ""  # Why it is lost.
        self.lost = threading.Event()
        self.heard_at = time.time()
        self._write = write
        self._numbers = itertools.count(1)
        self._buffer = bytearray()

    def ask(self, operation: str, *arguments: Any, data: bytes = b"") -> Request:
        request = Request(self, next(self._numbers))
        frame = frames.pack([request.number, operation, *arguments], data, "utf-8")
        self.requests[request.number] = request
        self.check()  # After it is listed, so that a loss cannot fall between the two.
        self._write(frame)
        return request

    def call(
        self, operation: str, *arguments: Any, data: bytes = b"", extra_s: float = 0
    ) -> tuple[Any, bytes]:
        request = self.ask(operation, *arguments, data=data)
        try:
            return request.result(extra_s + len(data) / SLOWEST_BYTES_PER_S)
        finally:
            request.forget()

    def open(self, operation: str, *arguments: Any) -> tuple[Request, Any, bytes]:
        request = self.ask(operation, *arguments)
        try:
            return request, *request.result()
        except BaseException:
            request.release()
            raise

    def check(self) -> None:
        if self.cause:
            raise HostDownError(self.cause)

    def send(self, header: list[Any]) -> None:
        if not self.cause:
            self._write(frames.pack(header, b"", "utf-8"))

    def receive(self, data: bytes) -> None:
        """Raises ValueError if it is not from the helper."""
        self.heard_at = time.time()
        self._buffer += data
        for (number, kind, value), payload in frames.unpack(self._buffer, "utf-8"):
            if request := self.requests.get(number):
                request.arrived.put((kind, value, payload))

    def lose(self, cause: str) -> None:
        self.cause = self.cause or cause
        for request in self.requests.copy().values():
            request.arrived.put((LOST, None, b""))
        self.lost.set()
