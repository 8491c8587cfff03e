"""Terminal agents: any command, run in tmux so that it outlives the app."""

import re
from collections.abc import Container, Iterable
from enum import StrEnum
from itertools import count

from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.i18n import _

NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
# The assistant, and the senders that are no agent. Killing one would take their events with it.
RESERVED_NAMES = ("ea", "okami", "client", "user", "slack")
LAST_OUTPUT_LENGTH = 80
HINT_LINES = 20
_STYLES = re.compile(r"\x1b\[[\d;:]*m|\x1b\].*?\x1b\\|[\x0e\x0f]")


class Health(StrEnum):
    RUNNING = "running"  # Its screen changed within `idle_warning`.
    IDLE = "idle"  # Done, waiting or stuck: a screen does not tell which.
    ENDED = "ended"
    LOST = "lost"  # Its tmux server or session went away.
    UNKNOWN = "unknown"  # Not reached: `cause` says why.

    @property
    def is_live(self) -> bool:
        return self in (Health.RUNNING, Health.IDLE)

    @property
    def is_over(self) -> bool:
        return self in (Health.ENDED, Health.LOST)


class Terminal(Struct, frozen=True):
    """Secrets are masked in all of its text."""

    name: str
    command: str  # Empty is the user's shell.
    cwd: str
    host: str = LOCAL
    parent: str = ""
    created_ms: int = 0
    health: Health = Health.UNKNOWN
    cause: str = ""
    exit_code: int | None = None  # Or the negative of the signal that killed it.
    changed_ms: int = 0  # When its screen last changed.
    last_output: str = ""
    error_hint: str = ""  # The latest line that holds one of the error patterns.
    attach_command: str = ""  # For a shell on this machine.
    is_attached: bool = False  # From a shell.
    session_id: str = ""  # Of the agent CLI that runs in it, where that is known.
    has_draft: bool = False
    held: int = 0  # Deliveries that wait for the draft.

    @property
    def has_failed(self) -> bool:
        return self.health is Health.LOST or bool(self.exit_code)


class Mouse(StrEnum):
    """What the program wants to hear of."""

    NONE = "none"
    CLICKS = "clicks"
    DRAGS = "drags"
    MOVES = "moves"


class Screen(Struct, frozen=True):
    """What tmux shows at one moment."""

    columns: int = 80
    # Rows with their colour sequences. A style lasts to the end of its page.
    pages: tuple[tuple[str, ...], ...] = ()
    text: str = ""  # The same, plain, with wrapped rows joined.
    cursor: tuple[int, int] = (0, 0)  # Column and row, in the last page.
    shows_cursor: bool = False
    above: int = 0  # Rows of scrollback before the first page.
    is_alternate: bool = False
    mouse: Mouse = Mouse.NONE
    has_sgr_mouse: bool = False
    joins_emoji: bool = False  # With its selector or skin tone, an emoji takes two cells.


class Key(Struct, frozen=True):
    """By tmux's name, such as C-Up. Its bytes depend on modes that only tmux knows."""

    name: str


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise InvalidInputError(_("A name has 1 to 64 letters, digits, dashes or underscores."))
    if name.lower() in RESERVED_NAMES:
        raise InvalidInputError(name_taken(name))


def name_taken(name: str) -> str:
    return _("The name {name} is taken. Choose another.").format(name=name)


def free_name(command: str, taken: Container[str]) -> str:
    """After the program: claude, then claude-2."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "", program_of(command))[:40] or "shell"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken and name.lower() not in RESERVED_NAMES)


def program_of(command: str) -> str:
    words = (word for word in command.split() if "=" not in word and word not in ("env", "exec"))
    return next(words, "").strip("'\"").rpartition("/")[2].partition(".")[0]


def without_styles(row: str) -> str:
    return _STYLES.sub("", row)


def last_output(text: str) -> str:
    """Rules, boxes and bare prompts say nothing."""
    lines = (line for line in reversed(text.splitlines()) if any(map(str.isalnum, line)))
    return _shortened(next(lines, ""))


def error_hint(text: str, patterns: Iterable[str]) -> str:
    wanted = [pattern.casefold() for pattern in patterns if pattern.strip()]
    for line in reversed(text.rstrip().splitlines()[-HINT_LINES:]):
        if any(pattern in line.casefold() for pattern in wanted):
            return _shortened(line)
    return ""


def _shortened(line: str) -> str:
    return " ".join(line.split())[:LAST_OUTPUT_LENGTH]
