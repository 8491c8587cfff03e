"""Reads files and databases for Okami."""

import os
from collections.abc import Iterator
from typing import Any

from okami_desktop.runtime.hosts import files
from okami_desktop.runtime.hosts.ssh.helper import frames
from okami_desktop.runtime.hosts.ssh.helper.peer import Call

EDGE_BYTES = 1024  # Of a file's start and before an offset, by which a reader knows it again.
SMALL_BYTES = 16 * 1024
PART_BYTES = 128 * 1024


def read(call: Call, path: str) -> None:
    with open(path, "rb") as file:
        call.reply_data = file.read()


def open_file(call: Call, path: str) -> tuple[int, bool]:
    """Its inode and first bytes, and whether those are all."""
    file = call.hold(open(path, "rb"))  # noqa: SIM115
    found = os.fstat(file.fileno())
    wanted = SMALL_BYTES if found.st_size < SMALL_BYTES else EDGE_BYTES
    call.reply_data = os.pread(file.fileno(), wanted, 0)
    return found.st_ino, len(call.reply_data) < wanted


def read_range(call: Call, opened: Call, offset: int, size: int) -> None:
    call.reply_data = os.pread(opened.held.fileno(), size, offset)


def size(call: Call, opened: Call) -> int:
    return os.fstat(opened.held.fileno()).st_size


def prefetch(call: Call, ranges: list[tuple[str, int]], window: int) -> None:
    """Each file ends with a last part, or with None if Okami has to ask for it the usual way."""
    for index, (path, offset) in enumerate(ranges):
        try:
            for part, data in _parts(path, offset):
                if not call.stream([index, part], data, window):
                    return
        except (OSError, ValueError):
            call.stream([index, None], b"", window)


def _parts(path: str, offset: int) -> Iterator[tuple[list[int], bytes]]:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as file:
        descriptor = file.fileno()
        inode = os.fstat(descriptor).st_ino
        if offset > 2 * EDGE_BYTES:
            yield [inode, 0, False], os.pread(descriptor, EDGE_BYTES, 0)
            offset -= EDGE_BYTES
        else:
            offset = 0
        is_last = False
        while not is_last:
            data = os.pread(descriptor, PART_BYTES, offset)
            is_last = len(data) < PART_BYTES
            yield [inode, offset, is_last], data
            offset += len(data)


def open_database(call: Call, path: str) -> None:
    call.hold(files.database(path))


def query(call: Call, opened: Call) -> Any:
    sql, parameters = frames.unpack_values(call.data)
    call.reply_data = frames.pack_values(list(opened.held.execute(sql, parameters)))
