"""How complete the history is, and what is wrong with it."""

from msgspec import Struct


class Problem(Struct, frozen=True):
    message: str
    fix: str


class SkippedLine(Struct, frozen=True):
    line: int | None
    reason: str


class DamagedSource(Struct, frozen=True):
    agent: str
    path: str
    error: str  # Why it could not be read at all; empty if only some lines were skipped.
    skipped_lines: int
    examples: list[SkippedLine]


class SourceHealth(Struct, frozen=True):
    """One agent kind's history on one host."""

    agent: str
    host: str
    paths: list[str]
    files: int = 0
    size_bytes: int = 0
    deleted_files: int = 0  # Gone from disk, kept in the store.
    unreadable: int = 0
    skipped_lines: int = 0
    sessions: int = 0
    updated_ms: int | None = None


class Progress(Struct, frozen=True):
    """How far indexing has come. Totals are ready after the first stage, search after both."""

    stage: str
    done_bytes: int
    total_bytes: int
