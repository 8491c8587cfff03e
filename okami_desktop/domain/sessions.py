"""Sessions: conversations that an agent CLI recorded, whoever started them."""

import re
from enum import StrEnum

from msgspec import Struct

from okami_desktop.domain.conversation import Step
from okami_desktop.domain.usage import Usage
from okami_desktop.i18n import _


class Turn(StrEnum):
    """How a session's latest turn stands in its transcript."""

    NONE = ""
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Session(Struct, frozen=True):
    row: int  # In the store.
    id: str  # The agent's own.
    agent: str
    host: str
    project: str
    branch: str
    title: str
    started_ms: int
    updated_ms: int  # For a top-level session, its subagents' activity included.
    turn: Turn
    turn_ms: int
    parent_row: int | None
    usage: Usage = Usage()  # Subagents included.

    @property
    def name(self) -> str:
        return self.title or _("Untitled session")


class Snippet(Struct, frozen=True):
    text: str
    marks: tuple[tuple[int, int], ...]  # Start and end of each match in the text.
    session: str  # The session that holds the match, which may be a subagent.
    at_ms: int


class SessionFilter(Struct, frozen=True):
    """None means any."""

    text: str = ""
    conversation_only: bool = False
    as_you_type: bool = False  # The last word may be unfinished.
    agent: str | None = None
    project: str | None = None
    since_ms: int | None = None
    rows: frozenset[int] | None = None
    host: str | None = None


class SessionHit(Struct, frozen=True):
    session: Session
    snippet: Snippet | None = None


class SessionPage(Struct, frozen=True):
    total: int
    hits: list[SessionHit]


class Transcript(Struct, frozen=True):
    session: Session
    steps: list[Step]
    subagents: list[Session]
    paths: list[str]  # The files that still hold it.


def base_name(path: str) -> str:
    """The last part of a path from any system, since history travels between them."""
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1] or path
