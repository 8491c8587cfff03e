"""Files on an SSH host, read with few round trips."""

import errno
import io
import os
from collections.abc import Sequence
from typing import Any

from okami_desktop.runtime.hosts.ssh.channel import CALL_TIMEOUT_S, Channel, Request

FIRST_RANGE_BYTES = 64 * 1024
LONGEST_RANGE_BYTES = 2 * 1024 * 1024
PREFETCH_BYTES = 8 * 1024 * 1024


class Prefetch:
    """One stream of many files, which the host keeps a window ahead of the reader."""

    def __init__(self, channel: Channel, ranges: Sequence[tuple[str, int]]) -> None:
        self._channel = channel
        self._indexes = {path: index for index, (path, _) in reversed(list(enumerate(ranges)))}
        self._request = channel.ask("prefetch", ranges, PREFETCH_BYTES)
        self._index = -1
        self._file: RemoteFile | None = None
        self.is_closed = False

    def open(self, path: str) -> "RemoteFile | None":
        index = self._indexes.get(path, -1)
        # A look at another file, in the middle of one, must not skip all that lies between.
        if index <= self._index or (self._file and not self._file.closed):
            return None
        self._index = index
        if not (first := self.next_part()):
            return None
        self._file = RemoteFile(self._channel, path, *first, prefetch=self)
        return self._file

    def next_part(self) -> tuple[int, int, bool, bytes] | None:
        """Of the current file: its inode, the offset, whether it is the last, and the bytes."""
        while not self.is_closed:
            (index, part), data = self._request.part(PREFETCH_BYTES, CALL_TIMEOUT_S)
            if index == self._index:
                return part and (*part, data)
        return None

    def close(self) -> None:
        self.is_closed = True
        self._request.release()


class RemoteFile(io.RawIOBase):
    """Holds one range of the file. Ranges grow, and are asked for ahead, while reads go on."""

    def __init__(
        self,
        channel: Channel,
        path: str,
        inode: int,
        start: int,
        is_last: bool,
        data: bytes,
        *,
        opened: Request | None = None,
        prefetch: Prefetch | None = None,
    ) -> None:
        self.name = path
        self._channel, self._inode, self._opened = channel, inode, opened
        self._came_by = prefetch
        self._prefetch = None if is_last else prefetch  # While it has more of this file.
        self._start, self._data, self._is_last = start, data, is_last
        self._position = 0
        self._range_bytes = 0
        self._ahead: tuple[int, int, Request] | None = None

    @classmethod
    def open(cls, channel: Channel, path: str) -> "RemoteFile":
        opened, (inode, is_all), data = channel.open("open", path)
        return cls(channel, path, inode, 0, is_all, data, opened=opened)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_CUR:
            offset += self._position
        elif whence == os.SEEK_END:
            offset += self._channel.call("size", self._handle())[0]
        if offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        if not self._holds_position():
            self._fetch(len(buffer))
        offset = self._position - self._start
        piece = memoryview(self._data)[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        if not piece and (not self._came_by or self._came_by.is_closed):
            self._is_last = False  # The next read asks again: the file may have grown.
        return len(piece)

    def close(self) -> None:
        self._drop_ahead()
        if self._opened and not self.closed:
            self._opened.release()
        super().close()

    def _holds_position(self) -> bool:
        return 0 <= self._position - self._start < len(self._data) + self._is_last

    def _fetch(self, wanted: int) -> None:
        while self._prefetch and self._position >= self._start:
            part = self._prefetch.next_part()
            if part:
                _, self._start, self._is_last, self._data = part
            if not part or self._is_last:
                self._prefetch = None
            if self._holds_position():
                return
        goes_on = self._position == self._start + len(self._data) and self._range_bytes > 0
        grown = self._range_bytes * 4 if goes_on else FIRST_RANGE_BYTES
        self._range_bytes = min(max(grown, wanted), LONGEST_RANGE_BYTES)
        if not self._ahead or self._ahead[0] != self._position:
            self._drop_ahead()
        start, size, request = self._ahead or self._ask(self._position)
        self._ahead = self._ask(start + size) if goes_on else None
        try:
            data = request.result()[1]
        finally:
            request.forget()
        self._start, self._data, self._is_last = start, data, len(data) < size
        self._prefetch = None
        if self._is_last:
            self._range_bytes = 0
            self._drop_ahead()

    def _ask(self, start: int) -> tuple[int, int, Request]:
        size = self._range_bytes
        return start, size, self._channel.ask("range", self._handle(), start, size)

    def _drop_ahead(self) -> None:
        if self._ahead:
            self._ahead[2].forget()
            self._ahead = None

    def _handle(self) -> int:
        if not self._opened:  # It came by prefetch, which keeps nothing open.
            opened, (inode, _), _ = self._channel.open("open", self.name)
            if inode != self._inode:
                opened.release()
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.name)
            self._opened = opened
        return self._opened.number
