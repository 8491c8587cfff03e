"""Long-running programs on an SSH host. They share its one link, and end with it."""

import io
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.hosts.children import ERRORS_KEPT_BYTES, MARK_VARIABLE, new_label
from okami_desktop.runtime.hosts.ssh.channel import Channel, Request
from okami_desktop.runtime.hosts.ssh.helper import frames

OUTPUT_BYTES = 256 * 1024  # Under way at most, so that a flood holds nothing else up.
HUNG_UP = -1  # SIGHUP


class RemoteChild:
    """A lost link looks like the program's death: its output ends, and `errors` gives the cause."""

    def __init__(
        self, channel: Channel, argv: Sequence[str], cwd: str, environ: Mapping[str, str]
    ) -> None:
        labelled = {**environ, MARK_VARIABLE: new_label()}
        self._opened, pid, _ = channel.open("spawn", list(argv), cwd, labelled, MARK_VARIABLE)
        self.pid: int = pid
        self._channel, number = channel, self._opened.number
        self._errors, self._code = "", HUNG_UP
        self.stdin: IO[bytes] = io.BufferedWriter(_Input(channel, number))
        output = _Output(channel.ask("output", number, OUTPUT_BYTES))
        self.stdout: io.BufferedReader = io.BufferedReader(output)
        waiting = channel.ask("wait", number, ERRORS_KEPT_BYTES)
        self._waiter = threading.Thread(target=self._follow, args=(waiting,), daemon=True)
        self._waiter.start()

    def errors(self) -> str:
        return readable(self._errors)

    def end(self) -> None:
        with suppress(HostDownError):
            self._channel.ask("end", self._opened.number).forget()

    def wait(self) -> int:
        self._waiter.join()
        return self._code

    def _follow(self, waiting: Request) -> None:
        try:
            while (frame := waiting.next(None))[0] == frames.NOTICE:
                self._errors = frame[1]
            self._code, self._errors = frame[1]
        except OSError as error:
            self._errors = str(error)
        waiting.forget()
        self._opened.release()


class _Input(io.RawIOBase):
    def __init__(self, channel: Channel, number: int) -> None:
        self._ask: Callable[[bytes], Request] = lambda data: channel.ask("input", number, data=data)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        """Like a pipe, it waits for as long as the program reads nothing."""
        piece = bytes(data[:OUTPUT_BYTES])
        request = self._ask(piece)
        try:
            request.next(None)
        except HostDownError:
            raise
        except (OSError, ValueError) as error:
            raise BrokenPipeError(*error.args) from error
        finally:
            request.forget()
        return len(piece)

    def close(self) -> None:
        if not self.closed:
            with suppress(HostDownError):
                self._ask(b"").forget()
        super().close()


class _Output(io.RawIOBase):
    def __init__(self, request: Request) -> None:
        self._request = request
        self._rest = b""
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest and not self._has_ended:
            with suppress(HostDownError):
                self._rest = self._request.part(OUTPUT_BYTES, None)[1]
            self._has_ended = not self._rest
        piece, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        if not self.closed:
            self._request.release()
        super().close()


def readable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")
