"""Reads an append-only JSON Lines file from where the last read stopped."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Any, ClassVar

import msgspec
from msgspec import Raw, Struct, msgpack
from xxhash import xxh3_64_intdigest

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.usage import SourceRecord
from okami_desktop.runtime.agents.archive import Archive
from okami_desktop.runtime.agents.reading import Reading, SessionRef
from okami_desktop.runtime.agents.records import BAD_RECORD, decoder, repair, skip
from okami_desktop.runtime.hosts.base import FileInfo, Host

BLOCK_BYTES = 256 * 1024  # Stays in the CPU's cache.
LARGEST_SPARE_BYTES = 16 * BLOCK_BYTES
PIECE_BYTES = 8_000_000
MAX_LINE_BYTES = 128 * 1024 * 1024
SAMPLE_BYTES = 256
NEWLINE = ord("\n")


class State(Struct, array_like=True):
    """What a parser carries from one read of a file to the next. Add fields at the end."""

    session: SessionRef = msgspec.field(default_factory=SessionRef)
    at_ms: int = 0  # The latest time seen, for records that have none.


class _AnyObject(Struct):
    pass


class Parser(ABC):
    """Turns one file's records into a Reading."""

    state_type: ClassVar[type[State]] = State
    decode: Callable[[bytes | bytearray], Any]
    types: ClassVar[tuple[str, ...] | None] = None  # Records of other types may have any shape.
    checks_every_line: ClassVar[bool] = False  # So that each broken line is counted.
    # Recognises, from its first bytes, a line that is surely of no use. Most bytes are in those.
    is_irrelevant: Callable[[bytes | bytearray, int, int], object] = re.compile(b"(?!)").match
    needs_every_line = False  # While set, no line is passed over.

    def __init__(self, host: Host, source: FileInfo, state: Any) -> None:
        self.host, self.source, self.state = host, source, state
        self.out = Reading()
        self._kept: list[tuple[bytes | bytearray, int]] = []
        state.at_ms = state.at_ms or source.mtime_ns // 1_000_000

    @abstractmethod
    def handle(self, record: Any, position: int) -> None: ...

    def peek(self, data: bytes) -> None:
        """Sees each line first, for as long as `needs_every_line` is set."""
        raise NotImplementedError

    def sift(self, block: bytes | bytearray, size: int, position: int) -> int:
        """Set aside the relevant lines in a block's first bytes. Returns where whole lines end.

        The hottest loop of all: an irrelevant line is never copied or decoded.
        """
        find, is_irrelevant, checks = block.find, self.is_irrelevant, self.checks_every_line
        keep, start = self._kept.append, 0
        while self.needs_every_line and (end := find(NEWLINE, start, size) + 1):
            with suppress(*BAD_RECORD):
                self.peek(bytes(block[start:end]))
            keep((block[start:end], position + start))
            self.parse_kept()
            start = end
        while end := find(NEWLINE, start, size) + 1:
            if not is_irrelevant(block, start, end) or (checks and not _is_json(block[start:end])):
                keep((block[start:end], position + start))
            start = end
        return start

    def parse_kept(self) -> None:
        """Many lines in one go: sifting flushes the CPU's cache, and decoding depends on it."""
        decode, handle = self.decode, self.handle
        for line, position in self._kept:
            try:
                handle(decode(line), position)
            except BAD_RECORD:
                self.recover(bytes(line), position)
        self._kept.clear()

    def take(self) -> Reading:
        self.parse_kept()
        reading, self.out = self.out, Reading()
        reading.session = self.state.session if self.state.session.id else None
        return reading

    def recover(self, line: bytes, position: int) -> None:
        """The slow path, for a line that the strict decoder refused."""
        if not line.decode("utf-8-sig", "replace").strip():
            return
        try:
            repaired = repair(line)
            matters = self.types is None or json.loads(repaired).get("type") in self.types
            with suppress(*(() if matters else BAD_RECORD)):
                self.handle(self.decode(repaired), position)
        except BAD_RECORD as error:
            skip(self.out, position, error)


class _Cursor(Struct, array_like=True):
    state: Raw
    offset: int
    size: int
    mtime_ns: int
    inode: int
    head: int  # Checksums of the file's first bytes and of those before the offset.
    tail: int
    tail_bytes: int


_check_syntax = decoder(_AnyObject)
_spare_blocks: list[bytearray] = []  # Fresh memory costs more than the read that fills it.


def _is_json(line: bytes | bytearray) -> bool:
    try:
        _check_syntax(line)
    except BAD_RECORD:
        return False
    return True


def read_lines(
    parser_type: type[Parser], host: Host, source: FileInfo, stored: bytes
) -> Iterator[Reading]:
    with open_plain(host, source.path) as file:
        head = file.peek(SAMPLE_BYTES)[:SAMPLE_BYTES]
        cursor = msgpack.decode(stored, type=_Cursor) if stored else None
        resumed = _resume(file, source, cursor, head) if cursor else None
        if cursor and resumed is not None:
            state = msgpack.decode(cursor.state, type=parser_type.state_type)
            start, restarted = cursor.offset, False
        else:
            state, start, restarted = parser_type.state_type(), 0, bool(stored)
        parser = parser_type(host, source, state)
        for position, tail, finished in _parse_pieces(file, parser, start, resumed or b""):
            reading = parser.take()
            reading.cursor = msgpack.encode(
                _Cursor(
                    Raw(msgpack.encode(state)),
                    position,
                    source.size,
                    source.mtime_ns,
                    source.inode,
                    xxh3_64_intdigest(head[:position]),
                    xxh3_64_intdigest(tail),
                    len(tail),
                )
            )
            reading.read_bytes, reading.finished = position - start, finished
            reading.restarted, restarted, start = restarted, False, position
            yield reading


def resume_offset(source: FileInfo, stored: bytes) -> int:
    """From where `read_lines` needs the file, besides its head, unless it proves to be another."""
    if not stored or not source.path.lower().endswith((".jsonl", ".record")):
        return 0
    cursor = msgpack.decode(stored, type=_Cursor)
    has_grown = source.size >= cursor.offset and not _is_replaced(source, cursor)
    return cursor.offset - cursor.tail_bytes if has_grown else 0


def parse_whole(parser: Parser) -> None:
    """Show a parser all of its file, for what it remembers rather than for its readings."""
    with open_plain(parser.host, parser.source.path) as file:
        for _ in _parse_pieces(file, parser, 0, b""):
            parser.take()


def _is_replaced(source: FileInfo, cursor: _Cursor) -> bool:
    rewritten = source.size == cursor.size and source.mtime_ns != cursor.mtime_ns
    return rewritten or source.inode != cursor.inode


def _resume(file: BufferedReader, source: FileInfo, cursor: _Cursor, head: bytes) -> bytes | None:
    """Go to the cursor and return the bytes before it, unless the file did more than grow."""
    same_start = xxh3_64_intdigest(head[: cursor.offset]) == cursor.head
    if _is_replaced(source, cursor) or not same_start or not file.seekable():
        return None
    file.seek(cursor.offset - cursor.tail_bytes)
    tail = file.read(cursor.tail_bytes)
    if xxh3_64_intdigest(tail) == cursor.tail:
        return tail
    file.seek(0)
    return None


def _parse_pieces(
    file: BufferedReader, parser: Parser, position: int, tail: bytes
) -> Iterator[tuple[int, bytes, bool]]:
    """Pauses after each piece with the position, the bytes before it, and whether that was all."""
    block = _spare_blocks.pop() if _spare_blocks else bytearray(BLOCK_BYTES)
    held, stop = 0, position + PIECE_BYTES
    # A long line is read in growing steps, so that it is not searched again and again.
    while count := file.readinto(memoryview(block)[held : held + max(held, BLOCK_BYTES)]):
        held += count
        if used := parser.sift(block, held, position):
            position, tail = position + used, bytes(block[max(used - SAMPLE_BYTES, 0) : used])
            held -= used
            view = memoryview(block)
            view[:held] = view[used : used + held]
        elif held == MAX_LINE_BYTES:
            parser.out.skipped.append((position, f"longer than {MAX_LINE_BYTES:,} bytes"))
            position, tail = _pass_line(file, position + held, bytes(block[-SAMPLE_BYTES:]))
            held = 0
        elif held == len(block):
            block = block * 2
        if position >= stop:
            yield position, tail, False
            stop = position + PIECE_BYTES
    # Any other unfinished line waits: its agent is still writing it.
    if held and _is_ended(line := bytes(block[:held])):
        parser.sift(line + b"\n", held + 1, position)
        position, tail = position + held, line[-SAMPLE_BYTES:]
    if len(block) <= LARGEST_SPARE_BYTES:
        _spare_blocks.append(block)
    yield position, tail, True


def _is_ended(line: bytes) -> bool:
    """An editor may save without a final newline; a closed object cannot be half-written."""
    if b"}\r{" in line:
        return True  # Its records are parted by CR alone: report that rather than wait for ever.
    with suppress(*BAD_RECORD):
        return line.rstrip().endswith(b"}") and bool(repair(line))
    return False


def _pass_line(file: BufferedReader, position: int, last: bytes) -> tuple[int, bytes]:
    while last[-1] != NEWLINE and (more := file.readline(PIECE_BYTES)):
        position, last = position + len(more), more
    return position, last[-SAMPLE_BYTES:]


@contextmanager
def open_plain(host: Host, path: str) -> Iterator[BufferedReader]:
    with host.open(path) as file:
        if not path.lower().endswith(".zst"):
            yield file
            return
        yield BufferedReader(archive := Archive(file))
        if archive.is_cut:
            raise OSError("the archive is cut short")


def line_numbers(file: BufferedReader, positions: list[int]) -> Iterator[int]:
    """Advance the file to each position, in ascending order, and give its line number."""
    number, done = 1, 0
    for position in positions:
        while done < position and (block := file.read(min(position - done, PIECE_BYTES))):
            number, done = number + block.count(b"\n"), done + len(block)
        yield number


def line_at(host: Host, path: str, position: int) -> SourceRecord | None:
    with open_plain(host, path) as file:
        (number,) = line_numbers(file, [position])
        text = file.readline(MAX_LINE_BYTES).decode("utf-8-sig", "replace").strip()
    return SourceRecord(path, number, text) if text else None


def entries_at(parser_type: type[Parser], host: Host, path: str, position: int) -> list[Entry]:
    parser = parser_type(host, FileInfo(path, 0, 0, 0), parser_type.state_type())
    with open_plain(host, path) as file:
        if file.seekable():
            file.seek(position)
        else:
            list(line_numbers(file, [position]))
        parser.recover(file.readline(MAX_LINE_BYTES), position)
    return parser.out.entries
