"""Log lines of every source in one shape, and the rules that filter and group them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.periods import iso
from okami_desktop.domain.secrets import mask

OKAMI = "okami"  # The agent of our own log.


class Level(IntEnum):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3


class Source(Struct, frozen=True, cache_hash=True, order=True):
    host: str
    agent: str
    profile: str = ""


class LogLine(Struct, frozen=True, gc=False):
    """One record, with the lines that continue it. Its text is masked."""

    key: int
    source: Source
    path: str
    position: int  # A byte offset, or a row's id.
    at_ms: int  # Without a time of its own, one that puts it in order.
    has_time: bool
    level: Level
    logger: str
    text: str
    failure: int = 0  # The same for warnings and errors that differ only in numbers and ids.
    count: int = 1
    first_ms: int = 0  # Of a group.

    @property
    def weight(self) -> int:
        """A long line counts as several against the bound on memory."""
        return 1 + len(self.text) // 600

    @property
    def headline(self) -> str:
        """A traceback says most in its last line."""
        first, _break, rest = self.text.partition("\n")
        if rest and "Traceback (most recent" in self.text:
            return first[:200] + " … " + rest.rpartition("\n")[2][:200]
        return first[:400]


class LogFilter(Struct, frozen=True):
    text: str = ""
    level: Level | None = None
    host: str | None = None
    agent: tuple[str, str] | None = None  # With its profile.
    is_grouped: bool = False

    @property
    def words(self) -> list[str]:
        return self.text.lower().split()

    def takes(self, source: Source) -> bool:
        return self.host in (None, source.host) and self.agent in (
            None,
            (source.agent, source.profile),
        )


class Selection(Struct, frozen=True):
    rows: list[LogLine]
    counts: Counter[Level]  # Of the lines that pass every filter but the level.


def matching(lines: Iterable[LogLine], words: Sequence[str]) -> Iterable[LogLine]:
    if not words:
        return lines
    return (
        line
        for line in lines
        for text in [f"{line.logger} {line.text}".lower()]
        if all(word in text for word in words)
    )


def select(files: Iterable[Sequence[LogLine]], where: LogFilter) -> Selection:
    """Oldest first. A line that two files of a source hold counts once; twice in one, twice."""
    lines: list[LogLine] = []
    most: dict[int, int] = {}
    words = where.words
    for file in files:
        here: dict[int, int] = {}
        for line in matching(file, words):
            if line.has_time:
                same = hash((line.source, line.at_ms, line.level, line.logger, line.text))
                here[same] = times = here.get(same, 0) + 1
                if times <= most.get(same, 0):
                    continue
                most[same] = times
            lines.append(line)
    lines.sort(key=attrgetter("at_ms"))
    counts = Counter(line.level for line in lines)
    if where.level is not None:
        lines = [line for line in lines if line.level is where.level]
    return Selection(_grouped(lines) if where.is_grouped else lines, counts)


def _grouped(lines: list[LogLine]) -> list[LogLine]:
    """A failure that repeats shows once, where it last happened."""
    groups: dict[int, list[LogLine]] = {}
    for line in lines:
        if line.failure:
            groups.setdefault(line.failure, []).append(line)
    return [
        replace(line, key=line.failure, count=len(group), first_ms=group[0].at_ms)
        if group
        else line
        for line in lines
        for group in [groups.get(line.failure)]
        if not group or group[-1] is line
    ]


def as_text(line: LogLine) -> str:
    """Masked once more: a secret may have become known since the line was read."""
    source = "/".join(filter(None, (line.source.host, line.source.agent, line.source.profile)))
    time, logger = iso(line.at_ms) if line.has_time else "-", line.logger and f"{line.logger}: "
    return mask(f"{time} {line.level.name} [{source}] {logger}{line.text}") + "\n"
