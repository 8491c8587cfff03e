"""Stands in for a far host before the readers, so that nothing is fetched twice."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader, RawIOBase
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import Any, cast

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.history.remote.courier import PARCEL_BYTES, Courier, Piece, Range, Rows
from okami_desktop.runtime.hosts.base import FileInfo, Host

IN_MEMORY_BYTES = 32_000_000
SESSION_MARK = "#"
_SELECT = re.compile(r"\s*(SELECT|WITH)\b", re.IGNORECASE)
_path = attrgetter("path")


class Cut(BaseException):
    """The link is lost. No Exception, since readers take any of those for a fault of one file."""


class _Copy:
    """A file's head, and all from an offset on. A large one lies in a nameless file."""

    def __init__(self, folder: str, offset: int) -> None:
        self.offset, self.head = offset, b""
        self.data = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=folder)  # noqa: SIM115
        self.error: OSError | None = None


class Mirror:
    """Lasts for one catch-up. Files and rows are kept for one share of it, listings for all."""

    join, contains, setting, read = Host.join, Host.contains, Host.setting, Host.read

    def __init__(self, host: Host, courier: Courier, folder: str) -> None:
        self.name, self.home, self.separator = host.name, host.home, host.separator
        self.environ = dict(host.environ)
        self.courier, self._folder = courier, folder
        self._answers: dict[tuple[object, ...], Any] = {}
        self._listings: dict[tuple[str, tuple[str, ...]], list[FileInfo]] = {}
        self._copies: dict[str, _Copy] = {}
        self._pieces = deque[Piece]()
        self._rows: dict[tuple[str, str, tuple[Any, ...]], Rows] = {}
        self._unread: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        """Another process brings its own courier."""
        return vars(self) | {"courier": None}

    @property
    def as_host(self) -> Host:
        """It has the part of Host that reads."""
        return cast(Host, self)

    def resolve(self, path: str) -> Any:
        return self._ask("resolve", path)

    def stat(self, path: str) -> Any:
        return self._ask("stat", path)

    def stats(self, paths: Iterable[str]) -> Any:
        return self._ask("stats", tuple(paths))

    def is_folder(self, path: str) -> Any:
        return self._ask("is_folder", path)

    def real_path(self, path: str) -> Any:
        return self._ask("real_path", path)

    def names(self, folder: str) -> Any:
        return self._ask("names", folder)

    def walk(
        self, path: str, suffixes: tuple[str, ...], containing: str = ""
    ) -> Iterator[FileInfo]:
        """What lies below a folder that was listed already comes from that listing."""
        root = path
        while root and (root, suffixes) not in self._listings:
            root = root.rpartition(self.separator)[0]
        if not root and containing:
            return (each for each in self._ask("walk", path, suffixes, containing))
        if not root:
            with _cuts():
                found = cast(list[FileInfo], self.courier.ask("walk", path, suffixes))
            root, self._listings[path, suffixes] = path, sorted(found, key=_path)
        listing = self._listings[root, suffixes]
        start, end = (bisect_left(listing, path + last, key=_path) for last in ("", "\U0010ffff"))
        return (
            FileInfo(each.path, each.size, each.mtime_ns, each.inode, each.error)
            for each in listing[start:end]
            if self.as_host.contains(path, each.path)
            and (each.error or containing in each.path.rpartition(self.separator)[2])
        )

    def open(self, path: str) -> BufferedReader:
        if path not in self._copies:
            self.fetch_whole(path)
        if error := self._copies[path].error:
            raise error
        return BufferedReader(_CopyReader(self, path))

    @contextmanager
    def database(self, path: str) -> Iterator["_View"]:
        yield _View(self, path)

    def order(self, ranges: list[Range]) -> None:
        self._pieces.clear()
        with _cuts():
            self.courier.order(ranges)

    @contextmanager
    def share(self, ranges: list[Range], unread: list[str]) -> Iterator[None]:
        """Hold the next of the ordered ranges. `unread` has the sources that are new to us."""
        self._unread = unread
        try:
            for path, offset in ranges:
                copy = self._copies[path] = _Copy(self._folder, offset)
                if isinstance(piece := self._next_piece(), bytes):
                    copy.head = piece
                    while isinstance(piece := self._next_piece(), bytes):
                        copy.data.write(piece)
                copy.error = piece
            yield
        finally:
            while self._copies:
                self._copies.popitem()[1].data.close()
            self._rows.clear()
        with _cuts():
            self.courier.release()

    def fetch_whole(self, path: str) -> None:
        """What nobody foresaw: a file that was rewritten, or one that another refers to."""
        if earlier := self._copies.get(path):
            earlier.data.close()
        copy = self._copies[path] = _Copy(self._folder, 0)
        try:
            with _cuts():
                while copy.data.write(self.courier.read_at(path, copy.data.tell())) == PARCEL_BYTES:
                    pass
        except OSError as error:
            copy.error = error

    def read_at(self, path: str, position: int, count: int) -> bytes:
        if head := self._copies[path].head[position : position + count]:
            return head
        if position < self._copies[path].offset:
            self.fetch_whole(path)
        copy = self._copies[path]
        if copy.error:
            raise copy.error
        copy.data.seek(position - copy.offset)
        return copy.data.read(count)

    def rows(self, path: str, sql: str, parameters: tuple[Any, ...]) -> Rows:
        """What is asked about one new session will be asked about all: they go in one trip."""
        if (path, sql, parameters) not in self._rows:
            fetch = partial(self._fetch_rows, path, sql)
            if alike := self._alike(path, sql, parameters):
                with suppress(OSError):  # One session's fault is told of that session alone.
                    fetch(alike)
            if (path, sql, parameters) not in self._rows:
                fetch([parameters])
        return self._rows[path, sql, parameters]

    def _alike(self, path: str, sql: str, parameters: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        prefix = path + SESSION_MARK
        sessions = [each.removeprefix(prefix) for each in self._unread if each.startswith(prefix)]
        own = next((value for value in parameters if value in sessions), None)
        if own is None or not _SELECT.match(sql):
            return []
        alike = (tuple(each if v == own else v for v in parameters) for each in sessions)
        return [each for each in alike if (path, sql, each) not in self._rows]

    def _fetch_rows(self, path: str, sql: str, bindings: list[tuple[Any, ...]]) -> None:
        with _cuts():
            found = self.courier.query(path, sql, list(bindings))
        self._rows |= {(path, sql, each): rows for each, rows in zip(bindings, found, strict=True)}

    def _next_piece(self) -> Piece:
        if not self._pieces:
            with _cuts():
                self._pieces.extend(self.courier.take())
        return self._pieces.popleft()

    def _ask(self, *call: Any) -> Any:
        if call not in self._answers:
            with _cuts():
                self._answers[call] = self.courier.ask(*call)
        return self._answers[call]


class _View:
    def __init__(self, mirror: Mirror, path: str) -> None:
        self._mirror, self._path = mirror, path

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Iterator[Any]:
        return iter(self._mirror.rows(self._path, sql, tuple(parameters)))


class _CopyReader(RawIOBase):
    def __init__(self, mirror: Mirror, path: str) -> None:
        self._mirror, self._path, self._position = mirror, path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._mirror.read_at(self._path, self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def _cuts() -> Iterator[None]:
    try:
        yield
    except (HostDownError, TimeoutError) as error:
        raise Cut(str(error)) from error
