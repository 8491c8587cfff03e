"""Splits a stream of server-sent events, however its bytes are chunked."""

import codecs
from collections.abc import Iterator


class Frames:
    def __init__(self) -> None:
        self.held_bytes = 0  # Of the frame that is not complete yet.
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._event = ""
        self._is_after_return = False

    def feed(self, chunk: bytes) -> Iterator[tuple[str, bytes]]:
        """Each complete event's name and data."""
        if self._is_after_return:
            chunk = chunk.removeprefix(b"\n")
        self._is_after_return = chunk.endswith(b"\r")
        for piece in chunk.splitlines(keepends=True):
            self._line.append(content := piece.rstrip(b"\r\n"))
            self.held_bytes += len(piece)
            if len(content) < len(piece):
                line, self._line = b"".join(self._line), []
                yield from self._take(line.removeprefix(codecs.BOM_UTF8))

    def _take(self, line: bytes) -> Iterator[tuple[str, bytes]]:
        field, _colon, value = line.partition(b":")
        if field == b"event":
            self._event = value.strip().decode(errors="replace")
        elif field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif not line:
            event, data, self._event, self._data = self._event, self._data, "", []
            if data:
                yield event, b"\n".join(data)
        elif not field:
            yield "", b""  # A comment, which is a sign of life.
        if not self._data:
            self.held_bytes = 0
