"""One log, of which a stretch is held in memory. Blocks."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from okami_desktop.domain import logs_parsing as parsing
from okami_desktop.domain.logs import Level, LogLine, Source
from okami_desktop.domain.logs_parsing import LONGEST, Record
from okami_desktop.domain.periods import LATEST_MS, Zone, now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.runtime.hosts.base import FileInfo, Host

MARGIN = 2 * LONGEST + 2  # Read round a page, so that no record is cut at its edge.
SETTLED_MS = 1000  # After this long, a line that lacks its end is taken as it is.

_SPANS = re.compile(r"(?:[\w./-]+(?:\{[^{}]*\})?:)+ ")
_serials = count()


class LogFile:
    """`lines` are the records that start from `low` up to `high`. It is replaced, never changed."""

    PAGE = 128_000
    SEARCH_PAGE = 1_000_000

    def __init__(self, source: Source, info: FileInfo, zone: Zone) -> None:
        self.source, self.info, self._zone = source, info, zone
        self.error = ""
        self.is_open = False
        self._forget()

    def _forget(self) -> None:
        self.lines: Sequence[LogLine] = ()
        self.low = self.high = 0
        self.is_unfinished = False  # Its last line is held back, and wants another look.
        self._serial, self._seen = next(_serials), (0, b"")
        self._grown = "", 0

    @property
    def has_older(self) -> bool:
        return not self.error and bool(self.low if self.is_open else self.info.size)

    @property
    def frontier_ms(self) -> int:
        """No line that is still to be loaded is newer than this."""
        return self.lines[0].at_ms if self.lines else self.info.mtime_ns // 1_000_000

    def end(self, host: Host) -> int:
        return self.info.size

    def read_newer(self, host: Host) -> None:
        """In a flood it skips to the end; what it skips can be loaded as older lines."""
        end, (at, seen) = self.end(host), self._seen
        is_same = end >= self.high and (not seen or self._bytes(host, at, at + len(seen)) == seen)
        if not self.is_open or not is_same or end - self.high > 2 * self.PAGE:
            self._forget()
            self.low = self.high = max(end - self.PAGE, 0)
        # The last record is read again, since it may have grown.
        is_near = self.lines and self.high - self.lines[-1].position < self.PAGE
        low = self.lines[-1].position if is_near else self.high
        kept = self.lines[:-1] if is_near else self.lines
        end = self._finished_end(host, low, end)
        records = self._records(host, low, end, end)
        self.lines = [*kept, *self._lines(records, self.info.mtime_ns // 1_000_000)]
        self.high, self.is_open = end, True

    def read_older(self, host: Host) -> None:
        if not self.is_open:
            self.read_newer(host)
            return
        low = max(self.low - self.PAGE, 0)
        records = self._records(host, low, self.low, self.high)
        self.lines, self.low = [*self._lines(records, self.frontier_ms), *self.lines], low

    def scan(self, host: Host, words: Sequence[str]) -> Iterator[tuple[float, list[LogLine]]]:
        """From the end: the share done, and the next lines that may hold the words."""
        # Only letters and digits are sure to be spelled in the file as they are shown.
        hints = re.findall(r"[a-z0-9]+", " ".join(words))
        end, latest_ms = self.end(host), self.info.mtime_ns // 1_000_000
        for high in range(end, 0, -self.SEARCH_PAGE):
            low = max(high - self.SEARCH_PAGE, 0)
            yield 1 - low / end, self._lines(self._records(host, low, high, end, hints), latest_ms)

    def drop(self, number: int, *, oldest: bool) -> None:
        if number >= len(self.lines):
            self._forget()
            self.is_open = False
        elif oldest:
            self.lines = self.lines[number:]
            self.low = self.lines[0].position
        else:
            self.high, self.lines = self.lines[-number].position, self.lines[:-number]

    def mask_again(self) -> None:
        self.lines = [replace(line, text=mask(line.text)) for line in self.lines]

    def _bytes(self, host: Host, low: int, high: int) -> bytes:
        with host.open(self.info.path) as file:
            file.seek(low)
            return file.read(high - low)

    def _finished_end(self, host: Host, low: int, end: int) -> int:
        """Before a half-written line, in which half a secret would go unrecognised."""
        start = max(end - LONGEST, 0)
        last = self._bytes(host, start, end)
        self._seen = end - len(last[-200:]), last[-200:]
        if self._grown[0] != self.info.stamp:
            self._grown = self.info.stamp, now_ms()
        changed_ms = min(self._grown[1], self.info.mtime_ns // 1_000_000)
        self.is_unfinished = last[-1:] not in b"\n" and now_ms() - changed_ms < SETTLED_MS
        return max(start + last.rfind(b"\n") + 1, low) if self.is_unfinished else end

    def _records(
        self, host: Host, low: int, high: int, end: int, hints: Sequence[str] = ()
    ) -> Iterator[tuple[int, Record]]:
        start = max(low - MARGIN, 0)
        data = self._bytes(host, start, min(high + MARGIN, end))
        lowered = data.lower() if hints else b""
        if not all(hint.encode() in lowered for hint in hints):
            return
        skipped = len(re.split(rb"[\r\n]", data, maxsplit=1)[0]) if start else 0
        for offset, lines in parsing.split(data[skipped:], start + skipped):
            if offset >= high:
                return
            if offset >= low and all(hint in "\n".join(lines).lower() for hint in hints):
                yield offset, parsing.read(lines, self._zone)

    def _lines(self, records: Iterator[tuple[int, Record]], latest_ms: int) -> list[LogLine]:
        """A record without a time is put just before the next one that has one."""
        lines = []
        for position, record in reversed(list(records)):
            latest_ms, failure = record.at_ms or latest_ms, 0
            if record.level >= Level.WARNING:
                failure = hash(
                    (self.source, record.level, record.logger, parsing.gist(record.text))
                )
            key, has_time = hash((self._serial, position)), record.at_ms is not None
            place = self.source, self.info.path, position
            said = record.level, record.logger, record.text
            lines.append(LogLine(key, *place, latest_ms, has_time, *said, failure))
        return lines[::-1]


class LogTable(LogFile):
    """Codex logs to SQLite. Positions are the rows' ids."""

    PAGE = 500
    SEARCH_PAGE = 2000

    def end(self, host: Host) -> int:
        with host.database(self.info.path) as db:
            ((self._first, last),) = db.execute(
                "SELECT ifnull((SELECT min(id) FROM logs), 0),"
                " ifnull((SELECT max(id) FROM logs) + 1, 0)"
            )
        return int(last)

    @property
    def has_older(self) -> bool:
        return super().has_older and not (self.is_open and self.low <= self._first)

    def _finished_end(self, host: Host, low: int, end: int) -> int:
        return end

    def _records(
        self, host: Host, low: int, high: int, end: int, hints: Sequence[str] = ()
    ) -> Iterator[tuple[int, Record]]:
        if high <= self._first:  # Codex deletes old rows.
            return
        sql = "SELECT id, ts * 1000 + ts_nanos / 1000000, level, target,"
        sql += " substr(ifnull(feedback_log_body, ''), 1, ?) AS body FROM logs"
        sql += " WHERE id >= ? AND id < ?" + " AND target || body LIKE ?" * len(hints)
        with host.database(self.info.path) as db:
            values = [LONGEST, low, high, *(f"%{hint}%" for hint in hints)]
            rows = list(db.execute(sql + " ORDER BY id", values))
        for position, at_ms, level, target, body in rows:
            text = parsing.tidy(str(body))
            text = parsing.shortened(text) if len(body) >= LONGEST else text
            if (spans := _SPANS.match(text)) and "{" in spans[0]:  # They would bury the message.
                text = f"{text[spans.end() :]}\n{spans[0][:-2]}"
            time = at_ms if isinstance(at_ms, int) and 0 < at_ms < LATEST_MS else None
            yield position, parsing.record(time, str(level), str(target), text)
