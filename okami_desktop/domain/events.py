"""Scheduled events: what they are, and how time moves them on. Times are integer nanoseconds."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.driving import Choices
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import DAY_MS, Zone, local
from okami_desktop.domain.schedule import (
    SHORTEST_REPEAT_MS,
    Cron,
    Dialect,
    Interval,
    Once,
    TooOftenError,
    read_schedule,
    runs_after,
)
from okami_desktop.i18n import N_, _

MS = 1_000_000
SECOND = 1000 * MS
LATEST_NS = 2**63 - 1
LATE_NS = 5 * SECOND
WRONG_CLOCK_NS = DAY_MS * MS  # A clock that goes back further than this was wrong before.
LONGEST_PAYLOAD = 100_000
USER = "user"  # The sender of what is scheduled in the window.


class When(Struct, frozen=True):
    """With nothing set, now and once."""

    at_ns: int | None = None  # The first time. A series without one begins at its next turn.
    every_ns: int = 0
    cron: str = ""


class NewTask(Struct, frozen=True, omit_defaults=True):
    agent: str
    project: str
    host: str = LOCAL
    choices: Choices = Choices()
    isolates: bool = True
    parent: str = ""  # The id of the task that booked it, whose worker it becomes.


class Result(StrEnum):
    SENDING = "sending"  # Stored first where the delivery cannot be part of the same write.
    SENT = "sent"  # The turn is queued or running.
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"


class Firing(Struct, frozen=True, omit_defaults=True):
    at_ns: int
    result: Result
    lag_ns: int = 0
    cause: str = ""
    task_id: str = ""
    prompt_id: str = ""

    @property
    def is_late(self) -> bool:
        return self.lag_ns > LATE_NS

    @property
    def is_open(self) -> bool:
        return self.result in (Result.SENDING, Result.SENT)


class Hold(StrEnum):
    BUSY = "busy"
    TYPING = "typing"
    CAP = "cap"
    LIMIT = "limit"
    OVERLAP = "overlap"
    AWAY = "away"
    STORE = "store"
    DEMO = "demo"


_HOLDS = {
    Hold.BUSY: N_("Waits until the agent's turn ends"),
    Hold.TYPING: N_("Waits while you type to the agent"),
    Hold.CAP: N_("Waits until the team's spend cap is raised"),
    Hold.LIMIT: N_("Waits until the agent's rate limit resets"),
    Hold.OVERLAP: N_("Waits until the task of its last run ends"),
    Hold.AWAY: N_("Waits until the terminal can be reached"),
    Hold.STORE: N_("Waits until changes can be stored again"),
    Hold.DEMO: N_("The demo delivers nothing"),
}


class ScheduledEvent(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Stored by field name: add fields with a default, and rename none."""

    id: str
    sender: str
    receiver: str = ""  # A member's name, or the id of a task outside the team.
    payload: str = ""
    name: str = ""
    starts: NewTask | None = None  # In place of a receiver.
    resumes: bool = False  # It retries the receiver, which a rate limit stopped.
    created_ns: int = 0

    every_ns: int = 0
    cron: str = ""
    is_paused: bool = False
    due_ns: int | None = None  # The next time that has not come yet.
    owed_ns: int | None = None  # The first time that has come and is not yet delivered.
    reached_ns: int = 0  # The clock when a time last came, which shows if it has gone back.

    last: Firing | None = None
    hold: Hold | None = None  # Why what is owed waits. Not stored.

    @property
    def next_ns(self) -> int | None:
        """None once it is over."""
        return self.due_ns if self.owed_ns is None else self.owed_ns

    @property
    def is_pending(self) -> bool:
        return self.owed_ns is not None or (self.due_ns is not None and not self.is_paused)

    @property
    def repeats(self) -> bool:
        return bool(self.every_ns or self.cron)

    @property
    def failure(self) -> str:
        return self.last.cause if self.last else ""

    def lag_ns(self, now_ns: int) -> int:
        """A time that was past when it was asked for means “now”."""
        return max(now_ns - max(self.owed_ns or 0, self.created_ns), 0)


def hold_words(hold: Hold) -> str:
    return _(_HOLDS[hold])


def read_when(text: str, zone: Zone, now_ns: int) -> When:
    """From a schedule as it is written in Cron."""
    (trigger,) = read_schedule(Dialect.EVENT, text)
    match trigger:
        case Cron(fields):
            return When(cron=fields)
        case Interval(length_ms):
            return When(every_ns=length_ms * MS)
        case Once(None, after_ms):
            return When(now_ns + after_ms * MS)
    if (at_ms := next(runs_after(trigger, zone, now_ns // MS), None)) is None:
        raise InvalidInputError(_("This time has passed. Choose a later one."))
    return When(at_ms * MS)


def read_moment(at: int | str | None, delay_s: float | None, zone: Zone, now_ns: int) -> int | None:
    """From nanoseconds, also as digits, or an ISO time, or a delay."""
    if delay_s is not None:
        if at is not None:
            raise InvalidInputError(_("Give a time or a delay, not both."))
        return now_ns + round(delay_s * SECOND)
    if not isinstance(at, str):
        return at
    if re.fullmatch(r"[0-9]{9,19}", at := at.strip()):
        return int(at)
    try:
        moment = datetime.fromisoformat(at.upper())
        whole = moment.replace(microsecond=0, tzinfo=moment.tzinfo or zone)
        return round(whole.timestamp()) * SECOND + moment.microsecond * 1000
    except (ValueError, OverflowError, OSError) as error:
        message = _("“{text}” is not a time. Write one such as 2027-04-01T09:00:00Z.")
        raise InvalidInputError(message.format(text=at)) from error


def schedule_text(event: ScheduledEvent, zone: Zone) -> str:
    """What `read_when` reads."""
    if event.every_ns:
        units = ("d", 86_400 * SECOND), ("h", 3600 * SECOND), ("m", 60 * SECOND), ("s", SECOND)
        unit, size = next((each for each in units if event.every_ns % each[1] == 0), ("ms", MS))
        return f"every {event.every_ns // size}{unit}"
    at_ns = event.next_ns or event.reached_ns or event.created_ns
    return event.cron or f"{local(at_ns // MS, zone):%Y-%m-%d %H:%M:%S}".removesuffix(":00")


def timed(event: ScheduledEvent, when: When, zone: Zone, now_ns: int) -> ScheduledEvent:
    """The event on a new schedule."""
    if when.cron and (when.every_ns or when.at_ns is not None):
        raise InvalidInputError(_("A cron schedule takes no other time or repeat."))
    if when.every_ns and when.every_ns < SHORTEST_REPEAT_MS * MS:
        raise TooOftenError
    cron = when.cron and _cron_fields(when.cron)
    event = replace(event, every_ns=when.every_ns, cron=cron, owed_ns=None, reached_ns=0)
    if when.at_ns is not None and when.at_ns > now_ns:
        event = replace(event, due_ns=when.at_ns)
    else:
        event = replace(event, due_ns=_following(event, now_ns, zone, now_ns), reached_ns=now_ns)
        if when.at_ns is not None or not event.repeats:
            event = replace(event, owed_ns=now_ns if when.at_ns is None else when.at_ns)
    if event.next_ns is None or not 0 <= event.next_ns <= LATEST_NS:
        raise InvalidInputError(_("Choose a time between the years 1970 and 2262."))
    return event


def moved_on(event: ScheduledEvent, zone: Zone, now_ns: int) -> ScheduledEvent:
    """However many times have come, one delivery is owed, and stays so if the clock goes back."""
    if event.is_paused or event.due_ns is None:
        return event
    if event.due_ns <= now_ns:
        due_ns = _following(event, event.due_ns, zone, now_ns)
        return replace(event, owed_ns=event.next_ns, due_ns=due_ns, reached_ns=now_ns)
    back_ns = event.reached_ns - now_ns
    if event.repeats and back_ns > (WRONG_CLOCK_NS if event.cron else 0):
        return replace(event, due_ns=_following(event, now_ns, zone, now_ns), reached_ns=now_ns)
    return event


def rezoned(event: ScheduledEvent, zone: Zone, now_ns: int) -> ScheduledEvent:
    event = moved_on(event, zone, now_ns)
    return unpaused(event, zone, now_ns) if event.cron and not event.is_paused else event


def paused(event: ScheduledEvent) -> ScheduledEvent:
    due_ns = event.due_ns if event.repeats else event.next_ns
    return replace(event, is_paused=True, due_ns=due_ns, owed_ns=None)


def unpaused(event: ScheduledEvent, zone: Zone, now_ns: int) -> ScheduledEvent:
    """A series passes over what it missed meanwhile. A single event does not."""
    due_ns = event.due_ns
    if due_ns is not None and (event.cron or (event.every_ns and due_ns <= now_ns)):
        due_ns = _following(event, due_ns, zone, max(now_ns, event.reached_ns))
    return replace(event, is_paused=False, due_ns=due_ns)


def in_order(events: Iterable[ScheduledEvent]) -> list[ScheduledEvent]:
    """Those that are over come last."""
    return sorted(events, key=lambda e: (e.next_ns is None, e.next_ns or 0, e.created_ns))


def turn_text(events: Sequence[ScheduledEvent], zone: Zone, now_ns: int) -> str:
    """What the agent reads. A heading inside a payload is quoted: it names no sender."""
    parts = [f"[{len(events)} events]"] * (len(events) > 1)
    for event in events:
        due = f"{local((now_ns - event.lag_ns(now_ns)) // MS, zone):%Y-%m-%d %H:%M:%S}"
        facts = [f"Event from {event.sender}", f"due {due}"]
        facts += ["late"] * (event.lag_ns(now_ns) > LATE_NS)
        facts += [f"repeats {schedule_text(event, zone)}", f"id {event.id}"] * event.repeats
        payload = re.sub(r"(?im)^(?=\W*\[\w+ from )", "> ", event.payload)
        parts.append(f"[{', '.join(facts)}]\n{payload}")
    return "\n\n".join(parts)


def _cron_fields(text: str) -> str:
    (trigger,) = read_schedule(Dialect.EVENT, text)
    if not isinstance(trigger, Cron):
        raise InvalidInputError(_("Write five cron fields, such as: 30 8 * * mon-fri"))
    return trigger.text


def _following(event: ScheduledEvent, from_ns: int, zone: Zone, now_ns: int) -> int | None:
    """An interval counts from when it was due, not from when it fired, so it does not drift."""
    at_ns = None
    if event.every_ns:
        at_ns = now_ns + event.every_ns - (now_ns - from_ns) % event.every_ns
    elif event.cron:
        (trigger,) = read_schedule(Dialect.EVENT, event.cron)
        at_ns = next((at_ms * MS for at_ms in runs_after(trigger, zone, now_ns // MS)), None)
    return at_ns if at_ns is not None and at_ns <= LATEST_NS else None
