"""Requests, their totals, and the questions asked about them."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import astuple, replace


class Request(Struct, array_like=True, gc=False):
    """One model call. Input excludes cached tokens; output includes reasoning.

    Stored by position: add fields at the end, with a default.
    """

    key: int  # The same in every file that repeats the call.
    at_ms: int
    position: int  # Where its source holds it.
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int = 0  # A part of cache_write.
    branch: str = ""
    service_tier: str = ""
    web_searches: int = 0
    copied: bool = False  # The record itself says that another session made the call.
    provider: str = ""
    estimate_usd: float = 0.0  # The agent's own, for a model with no list price. Zero is unknown.

    def absorb(self, other: "Request") -> None:
        """Keep the largest figures: a streamed reply is recorded again as it grows."""
        if other.input > self.input:
            self.input = other.input
        if other.output > self.output:
            self.output = other.output
        if other.cache_read > self.cache_read:
            self.cache_read = other.cache_read
        if other.cache_write > self.cache_write:
            self.cache_write = other.cache_write
        if other.cache_write_1h > self.cache_write_1h:
            self.cache_write_1h = other.cache_write_1h
        if other.web_searches > self.web_searches:
            self.web_searches = other.web_searches
        self.service_tier = self.service_tier or other.service_tier


class Usage(Struct, frozen=True, gc=False):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost_usd: float = 0.0
    unpriced_tokens: int = 0
    requests: int = 0
    saved_usd: float = 0.0  # Against sending every cached token as plain input.

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write

    @property
    def is_unpriced(self) -> bool:
        return 0 < self.unpriced_tokens == self.tokens

    @property
    def cache_hit_share(self) -> float | None:
        context = self.input + self.cache_read + self.cache_write
        return self.cache_read / context if context else None


def total(parts: Iterable[Usage]) -> Usage:
    return Usage(*map(sum, zip(*map(astuple, parts), strict=True)))


class Grouping(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    AGENT = "agent"
    MODEL = "model"
    PROJECT = "project"
    BRANCH = "branch"
    HOST = "host"
    SESSION = "session"

    @property
    def is_period(self) -> bool:
        return self in (Grouping.HOUR, Grouping.DAY, Grouping.WEEK, Grouping.MONTH)


class UsageFilter(Struct, frozen=True):
    """None means any. The range includes its start and excludes its end."""

    start_ms: int | None = None
    end_ms: int | None = None
    agent: str | None = None
    model: str | None = None
    project: str | None = None
    branch: str | None = None
    host: str | None = None
    session: str | None = None

    def within(self, start_ms: int, end_ms: int) -> "UsageFilter":
        return replace(
            self,
            start_ms=start_ms if self.start_ms is None else max(start_ms, self.start_ms),
            end_ms=end_ms if self.end_ms is None else min(end_ms, self.end_ms),
        )


class UsageRow(Struct, frozen=True):
    key: str
    usage: Usage
    title: str = ""  # Sessions only.
    agent: str = ""  # Sessions only.


class UsageReport(Struct, frozen=True):
    by: Grouping
    totals: Usage
    rows: list[UsageRow]


class Origin(Struct, frozen=True):
    """The place in an agent's own files that a figure came from."""

    host: str
    agent: str
    path: str
    position: int


class RequestRow(Struct, frozen=True):
    key: int
    at_ms: int
    model: str
    usage: Usage
    session: str  # The session that made it, which may be a subagent.
    origin: Origin | None  # None once the file is gone or was rewritten without it.


class SourceRecord(Struct, frozen=True):
    """A record as its agent wrote it. Database rows have no line."""

    path: str
    line: int | None
    text: str


class PlanLimit(Struct, frozen=True):
    agent: str
    name: str  # Tells limits of the same length apart; empty for a plan's main ones.
    window_minutes: int
    used_percent: float
    resets_at_ms: int | None
    seen_at_ms: int

    @property
    def ends_at_ms(self) -> int:
        """Without a recorded reset, the latest that its window can end."""
        return self.resets_at_ms or self.seen_at_ms + self.window_minutes * 60_000

    def is_current(self, now_ms: int) -> bool:
        """After its window has reset, a reading says nothing about the present."""
        return now_ms < self.ends_at_ms
