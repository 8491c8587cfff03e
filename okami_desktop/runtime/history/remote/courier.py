"""Fetches from a host in bulk. What it takes and gives is plain data, which can cross a pipe."""

import errno
import os
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from typing import Any

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.agents.lines import SAMPLE_BYTES
from okami_desktop.runtime.hosts.base import Database, Host

PARCEL_BYTES = 1_000_000
FEW_FILES = 8
MOST_PARAMETERS = 400  # An old SQLite takes 999 of them, and 500 parts in a compound query.
_QUOTED_OR_PARAMETER = re.compile(r"'[^']*'|\?(\d*)")

Range = tuple[str, int]  # A file, from an offset to its end.
Piece = bytes | OSError | None  # A file is its head, then its range, then None or an error.
Rows = list[Sequence[Any]]


def _renumbered(sql: str, skipped: int) -> str:
    """With parameters that follow this many others."""
    places = count(1)
    return _QUOTED_OR_PARAMETER.sub(
        lambda m: m[0] if m[1] is None else f"?{skipped + int(m[1] or next(places))}", sql
    )


class Courier:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._pieces: Generator[Piece, None, None] | None = None
        self._views: dict[str, Database] = {}
        self._open_views = ExitStack()

    def ask(self, method: str, *arguments: object) -> object:
        answer = getattr(self._host, method)(*arguments)
        return list(answer) if isinstance(answer, Iterator) else answer

    def read_at(self, path: str, offset: int) -> bytes:
        # Out of the order's sight, or its stream would skip ahead to this file.
        with self._host.prefetch([]), self._host.open(path) as file:
            file.seek(offset)
            return file.read(PARCEL_BYTES)

    def order(self, ranges: list[Range]) -> None:
        """These are streamed ahead, for `take` to hand over in order."""
        self._drop_order()
        self._pieces = self._stream(ranges)

    def take(self) -> list[Piece]:
        parcel, size = [], 0
        for piece in self._pieces or ():
            parcel.append(piece)
            size += len(piece) if isinstance(piece, bytes) else 0
            if size >= PARCEL_BYTES:
                break
        return parcel

    def query(self, path: str, sql: str, bindings: list[Sequence[Any]]) -> list[Rows]:
        """The rows for each set of parameters. Several sets go as one statement."""
        if path not in self._views:
            self._views[path] = self._open_views.enter_context(self._host.database(path))
        db = self._views[path]
        if len(bindings) == 1:
            return [list(db.execute(sql, bindings[0]))]
        found: list[Rows] = [[] for _ in bindings]
        step = max(MOST_PARAMETERS // len(bindings[0]), 1)
        for start in range(0, len(bindings), step):
            numbers = range(len(bindings))[start : start + step]
            union = " UNION ALL ".join(
                f"SELECT {n}, * FROM ({_renumbered(sql, (n - start) * len(bindings[0]))})"
                for n in numbers
            )
            for row in db.execute(union, [value for n in numbers for value in bindings[n]]):
                found[row[0]].append(tuple(row[1:]))
        return found

    def release(self) -> None:
        """An open view of a database keeps its owner from folding in the log."""
        self._views.clear()
        self._open_views.close()

    def close(self) -> None:
        self._drop_order()
        self.release()

    def _drop_order(self) -> None:
        if self._pieces:
            self._pieces.close()

    def _missing(self, paths: list[str]) -> set[str]:
        """Opening a file that is not there costs a round trip each time."""
        with suppress(OSError):
            if len(paths) > FEW_FILES:
                found = zip(paths, self._host.stats(paths), strict=True)
                return {path for path, info in found if info is None}
        return set()

    def _stream(self, ranges: list[Range]) -> Generator[Piece, None, None]:
        with self._host.prefetch(ranges):
            missing = self._missing([path for path, _offset in ranges])
            for path, offset in ranges:
                try:
                    if path in missing:
                        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
                    with self._host.open(path) as file:
                        yield file.read(SAMPLE_BYTES) if offset else b""
                        file.seek(offset)
                        # A read after the end would ask the host whether the file has grown.
                        while len(data := file.read(PARCEL_BYTES)) == PARCEL_BYTES:
                            yield data
                        yield data
                except (HostDownError, TimeoutError):
                    raise
                except OSError as error:
                    yield error
                else:
                    yield None
