"""Scheduled jobs, whichever scheduler runs them."""

import os
import re
from enum import StrEnum

from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.events import NewTask, ScheduledEvent
from okami_desktop.domain.files import InvalidTextError
from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.periods import Zone
from okami_desktop.i18n import _

SALT = os.urandom(16).hex()  # Neither a mask nor an id may help to guess a password.


class JobChangedError(OkamiError):
    def __init__(self) -> None:
        super().__init__(_("This job changed meanwhile, so it was left alone. Look at it again."))


class Outcome(StrEnum):
    UNKNOWN = "unknown"
    OK = "ok"
    FAILED = "failed"


class Job(Struct, frozen=True, kw_only=True):
    """Its texts are masked."""

    host: str
    source: str
    scope: str = ""  # A Hermes profile, or which systemd.
    id: str
    name: str = ""
    command: str  # Or the prompt.
    schedule: str
    zone: Zone
    is_paused: bool = False
    due_ms: int = 0  # The next run, where the scheduler keeps one.
    last_ms: int = 0
    outcome: Outcome = Outcome.UNKNOWN
    failure: str = ""
    notes: tuple[str, ...] = ()
    warning: str = ""  # Why it may not run as its schedule says.
    locked: str = ""  # Why it cannot be changed from here.
    may_delete: bool = True
    event: ScheduledEvent | None = None  # Where the job is one of Okami's own.

    @property
    def key(self) -> str:
        return self.target.key_of(self.id)

    @property
    def target(self) -> "Target":
        return Target(self.host, self.source, self.scope, self.zone)

    @property
    def title(self) -> str:
        return self.name or self.command.partition("\n")[0]


class Draft(Struct, frozen=True):
    schedule: str
    command: str
    name: str = ""
    receiver: str = ""  # Of an event, unless it starts a task.
    starts: NewTask | None = None


class Target(Struct, frozen=True):
    """Somewhere that takes a new job."""

    host: str
    source: str
    scope: str
    zone: Zone

    def key_of(self, job_id: str) -> str:
        return f"{self.host}/{self.source}/{self.scope}/{job_id}"


class Listing(Struct):
    jobs: list[Job] = []
    targets: list[Target] = []
    problems: list[str] = []


def require_one_line(text: str) -> None:
    if re.search(r"[\x00-\x08\x0a-\x1f]", text):
        raise InvalidInputError(_("Write it on one line, without control characters."))


def masked(text: str) -> str:
    """Each mask names its secret, so that an edit may move it."""
    return Masks(SALT).hide(text, ())


def with_secrets(edited: str, original: str) -> str:
    masks = Masks(SALT)
    masks.hide(original, ())
    try:
        return masks.reveal(edited)
    except InvalidTextError as error:
        message = _("A mask stands for no secret of this job. Type the value in its place.")
        raise InvalidInputError(message) from error
