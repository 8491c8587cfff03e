"""What was said in a session, in one shape for every agent kind."""

import re
from collections.abc import Iterable
from enum import IntEnum, StrEnum

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.secrets import mask
from okami_desktop.i18n import _


class Role(IntEnum):
    PROMPT = 0
    ANSWER = 1
    THINKING = 2
    TOOL_CALL = 3
    TOOL_RESULT = 4
    NOTICE = 5


class Action(StrEnum):
    """What a tool does, whatever its agent calls it."""

    OTHER = ""
    RUN = "run"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    WEB = "web"
    DELEGATE = "delegate"
    ASK = "ask"
    PLAN = "plan"


class Notice(StrEnum):
    ERROR = "error"
    INTERRUPTED = "interrupted"
    COMPACTED = "compacted"
    COMMAND = "command"
    FORKED = "forked"
    REWOUND = "rewound"
    INFO = "info"


class Entry(Struct, array_like=True, gc=False):
    """One step of a conversation. Stored by position: add fields at the end, with a default."""

    role: Role
    at_ms: int
    position: int  # Where its source holds it.
    text: str  # For a tool call: the command, diff or arguments.
    ref: str = ""  # The agent's own id. A call and its result share one.
    name: str = ""  # The tool's name, or the kind of notice.
    action: Action = Action.OTHER
    target: str = ""  # The file, pattern or address that a tool works on.
    files: tuple[str, ...] = ()  # Those that a call edits.
    failed: bool = False
    omitted: int = 0  # Characters of a tool's output that only the source file holds.

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for every record of one step; the latest record wins."""
        return (self.role, self.ref) if self.ref else (self.role, self.at_ms, self.name, self.text)

    @property
    def headline(self) -> str:
        return gist(self.text) if self.role is Role.THINKING else one_line(self.target or self.text)

    def masked(self) -> "Entry":
        text, target = mask(self.text), mask(self.target)
        unchanged = text == self.text and target == self.target
        return self if unchanged else replace(self, text=text, target=target)


class Step(Struct, frozen=True, gc=False):
    """An entry as it is read: a tool call comes with its result, once there is one."""

    entry: Entry
    result: Entry | None = None

    @property
    def failed(self) -> bool:
        return self.entry.failed or (self.result is not None and self.result.failed)


def to_steps(entries: Iterable[Entry]) -> list[Step]:
    latest = {entry.identity: entry for entry in entries}
    return [
        Step(entry, latest.get((Role.TOOL_RESULT, entry.ref)))
        if entry.role is Role.TOOL_CALL
        else Step(entry)
        for entry in latest.values()
        if entry.role is not Role.TOOL_RESULT
    ]


def printable(text: str) -> str:
    """Without the colour codes and other controls that terminal output is full of."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def one_line(text: str, limit: int = 160) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def gist(markdown: str) -> str:
    """The start of an answer on one line, without its marks."""
    return one_line(re.sub(r"`+|\*\*|^#+ |^[-*>] ", "", markdown[:1000], flags=re.MULTILINE))


def notice_label(entry: Entry) -> str:
    labels: dict[str, str] = {
        Notice.ERROR: _("Error"),
        Notice.INTERRUPTED: _("Interrupted"),
        Notice.COMPACTED: _("Conversation compacted"),
        Notice.COMMAND: _("Command"),
        Notice.FORKED: _("Forked from"),
        Notice.REWOUND: _("Rewound to an earlier turn"),
    }
    return labels.get(entry.name, _("Note"))
