"""When a job runs: each scheduler's way of writing it, and the runs that follow from it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from itertools import count, islice

from cronsim import CronSim
from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import DAY_MS, HOUR_MS, MINUTE_MS, Zone, local
from okami_desktop.domain.schedule_pattern import (
    LAST_YEAR,
    Pattern,
    calendar_runs,
    cron_fields,
    read_calendar,
    read_cron,
)
from okami_desktop.i18n import _

NEXT_RUNS = 5
LONGEST_SCHEDULE = 500
LONGEST_WAIT_MS = 3650 * DAY_MS
SHORTEST_REPEAT_MS = 10_000
DELAYS = ("OnActiveSec", "OnBootSec", "OnStartupSec", "OnUnitActiveSec", "OnUnitInactiveSec")
_UNITS_MS = {
    name: length_ms
    for names, length_ms in (
        (("ms", "msec"), 1),
        (("", "s", "sec", "second", "seconds"), 1000),
        (("m", "min", "minute", "minutes"), MINUTE_MS),
        (("h", "hr", "hour", "hours"), HOUR_MS),
        (("d", "day", "days"), DAY_MS),
        (("w", "week", "weeks"), 7 * DAY_MS),
        (("month", "months"), 2_629_800_000),
        (("y", "year", "years"), 31_557_600_000),
    )
    for name in names
}
_HERMES_LENGTH = re.compile(
    r"(every )?([0-9]{1,6}) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.IGNORECASE
)


class TooOftenError(InvalidInputError):
    def __init__(self) -> None:
        super().__init__(_("An event can repeat every 10 seconds at most."))


class Dialect(StrEnum):
    CRON = "cron"
    TIMER = "timer"  # Triggers with semicolons between them.
    HERMES = "hermes"
    EVENT = "event"  # Okami's own.


class Cron(Struct, frozen=True):
    text: str
    pattern: Pattern


class Calendar(Struct, frozen=True):
    pattern: Pattern


class Delay(Struct, frozen=True):
    """Counted from an event whose time we do not know."""

    since: str  # One of DELAYS.
    length_ms: int


class Interval(Struct, frozen=True):
    length_ms: int


class Once(Struct, frozen=True):
    at: datetime | None = None
    after_ms: int = 0


Trigger = Cron | Calendar | Delay | Interval | Once


class _SystemZone(tzinfo):
    """cronsim knows of daylight saving only in a time that has a zone."""

    def utcoffset(self, at: datetime | None) -> timedelta | None:
        return at.replace(tzinfo=None).astimezone().utcoffset() if at else None

    def fromutc(self, at: datetime) -> datetime:
        wall = datetime.fromtimestamp(at.replace(tzinfo=UTC).timestamp(), None)  # noqa: DTZ006
        return wall.replace(tzinfo=self)

    def dst(self, at: datetime | None) -> None:
        return None

    def tzname(self, at: datetime | None) -> None:
        return None


def read_schedule(dialect: Dialect, text: str) -> list[Trigger]:
    """Raises InvalidInputError, which says what to change."""
    text = " ".join(text.split())
    if not text.strip("; "):
        raise InvalidInputError(_("Write a schedule, or choose a preset."))
    if len(text) > LONGEST_SCHEDULE:
        raise InvalidInputError(_("This schedule is too long."))
    if dialect is Dialect.TIMER:
        return [_timer_trigger(setting) for setting in timer_settings(text)]
    if dialect is Dialect.HERMES:
        return [_hermes_trigger(text)]
    if dialect is Dialect.EVENT:
        return [_event_trigger(text)]
    if text.lower() == "@reboot":
        return [Delay("OnBootSec", 0)]
    return [Cron(cron_fields(text), read_cron(text))]


def timer_settings(text: str) -> list[str]:
    """The lines of a unit file that say the same."""
    parts = filter(None, (" ".join(part.split()) for part in text.split(";")))
    return [part if "=" in part else f"OnCalendar={part}" for part in parts]


def next_runs(triggers: Iterable[Trigger], zone: Zone, now_ms: int, due_ms: int = 0) -> list[int]:
    """An interval counts from the run that is due, if the scheduler has named one."""
    runs = {
        run
        for trigger in triggers
        for run in islice(runs_after(trigger, zone, now_ms, due_ms), NEXT_RUNS)
    }
    return sorted(runs)[:NEXT_RUNS]


def runs_after(trigger: Trigger, zone: Zone, now_ms: int, due_ms: int = 0) -> Iterator[int]:
    now = local(now_ms, zone)
    match trigger:
        case Cron(text):
            now = local(now_ms, zone or _SystemZone())
            yield from (run for run in map(_ms, CronSim(text, now)) if run > now_ms)
        case Calendar(pattern):
            yield from (run for run in map(_ms, calendar_runs(pattern, now)) if run > now_ms)
        case Interval(length_ms) if not due_ms or due_ms > now_ms:
            yield from count(due_ms or now_ms + length_ms, length_ms)
        case Once(None, after_ms):
            yield now_ms + after_ms
        case Once(datetime() as at) if (run := _ms(at.replace(tzinfo=at.tzinfo or zone))) > now_ms:
            yield run


def _ms(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def _timer_trigger(setting: str) -> Trigger:
    name, _equals, value = (part.strip() for part in setting.partition("="))
    if name == "OnCalendar":
        return Calendar(read_calendar(value))
    if name not in DELAYS or (length_ms := read_length(value)) is None:
        message = _("“{text}” is not a timer's trigger. For example: OnBootSec=15min")
        raise InvalidInputError(message.format(text=setting))
    return Delay(name, length_ms)


def read_length(text: str) -> int | None:
    """Such as 90s or 1h 30min, in milliseconds."""
    term = r"([0-9]{1,9}(?:\.[0-9]+)?)(?![0-9.]) ?([a-z]*) ?"
    terms = re.findall(term, text)
    if not terms or re.sub(term, "", text) or any(unit not in _UNITS_MS for _n, unit in terms):
        return None
    return round(sum(float(amount) * _UNITS_MS[unit] for amount, unit in terms))


def _event_trigger(text: str) -> Trigger:
    found = re.fullmatch(r"(every |in )?([0-9][0-9a-z. ]*[a-z]|[a-z]+)", text.lower())
    if found and (length_ms := read_length(re.sub("^(?=[a-z])", "1", found[2]))) is not None:
        if length_ms > LONGEST_WAIT_MS:
            raise InvalidInputError(_("An event can wait for ten years at most."))
        if found[1] != "every ":
            return Once(after_ms=length_ms)
        if length_ms < SHORTEST_REPEAT_MS:
            raise TooOftenError
        return Interval(length_ms)
    if once := _once(text):
        return once
    if text.startswith(("@", "*")) or (text.count(" ") > 1 and text[0].isdigit()):
        # At the end of a range, Sunday is the seventh day.
        text = re.sub(r"(?i)-(?:sun|0)\b(?=\S*$)", "-7", text)
        return Cron(cron_fields(text), read_cron(text))
    raise InvalidInputError(
        _("Write five cron fields, “every 15m”, “in 2h”, or a date such as 2027-04-01 09:00.")
    )


def _once(text: str) -> Once | None:
    with suppress(ValueError):
        if re.match(r"\d{4}-", text) and (at := datetime.fromisoformat(text)).year > 1970:
            return Once(at) if at.year <= LAST_YEAR else None
    return None


def _hermes_trigger(text: str) -> Trigger:
    if found := _HERMES_LENGTH.fullmatch(text):
        length_ms = int(found[2]) * _UNITS_MS[found[3][0].lower()]
        if 0 < length_ms <= LONGEST_WAIT_MS:
            return Interval(length_ms) if found[1] else Once(after_ms=length_ms)
    elif re.fullmatch(r"[0-9*,/ -]+", text) and text.count(" ") > 1:
        read_cron(text)
        # Unlike cron, Hermes takes the day or the weekday as enough also where one is */n.
        minute, hour, day, month, weekday = text.split()
        text = f"{minute} {hour} {day.replace('*/', '1-31/')} {month} "
        text += weekday.replace("*/", "0-6/")
        return Cron(text, read_cron(text))
    elif once := _once(text):
        return once
    raise InvalidInputError(
        _("Hermes takes five cron fields in numbers, “every 6h”, or a date and time to run once.")
    )
