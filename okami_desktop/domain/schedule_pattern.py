"""The moments that a cron expression or a systemd calendar event stands for."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import product

from cronsim import CronSim, CronSimError
from msgspec import Struct

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import Zone, find_zone
from okami_desktop.i18n import N_, _

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LAST_YEAR = 2199
_CRON_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CALENDAR_NICKNAMES = {
    "minutely": "*:*",
    "hourly": "*:0",
    "daily": "0:0",
    "weekly": "Mon",
    "monthly": "*-1",
    "quarterly": "1,4,7,10-1",
    "semiannually": "1,7-1",
    "yearly": "1-1",
    "annually": "1-1",
}
_CRON_FIELDS = {
    "minute": N_("The minute, “{text}”, must be from 0 to 59."),
    "hour": N_("The hour, “{text}”, must be from 0 to 23."),
    "day-of-month": N_("The day, “{text}”, must be from 1 to 31, and exist in the month."),
    "month": N_("The month, “{text}”, must be from 1 to 12, or a name such as jan."),
    "day-of-week": N_("The weekday, “{text}”, must be from 0 to 7, or a name such as mon."),
}
_CRON_VALUES: dict[str, tuple[range, list[str]]] = {
    "minute": (range(60), []),
    "hour": (range(24), []),
    "day-of-month": (range(1, 32), []),
    "month": (range(1, 13), list(MONTHS)),
    "day-of-week": (range(8), [day[:3] for day in (WEEKDAYS[-1], *WEEKDAYS[:-1])]),
}
# cronsim also takes L, W, # and 5/10, which cron refuses or reads in another way.
_VALUE = r"(?:[0-9]+|(?!lw|[0-9]*l\b)[a-z]{3})"
_TERM = rf"(?:(?:\*|{_VALUE}-{_VALUE})(?:/[0-9]+)?|{_VALUE})"
_CRON_FIELD = re.compile(rf"{_TERM}(?:,{_TERM})*", re.IGNORECASE)
_CALENDAR = re.compile(
    r"(?:(?P<weekdays>[a-z][a-z,.-]*) )?"
    r"(?:(?:(?P<years>[\d*,./]+)-)?(?P<months>[\d*,./]+)(?P<sign>[-~])(?P<days>[\d*,./]+) )?"
    r"(?:(?P<hours>[\d*,./]+):(?P<minutes>[\d*,./]+)(?::(?P<seconds>[\d*,./]+))? )?",
    re.IGNORECASE | re.ASCII,
)

Values = tuple[int, ...]


class Pattern(Struct, frozen=True):
    """Each field is sorted. A date field that is empty allows any value."""

    seconds: Values
    minutes: Values
    hours: Values
    days: Values  # -1 is the last of the month.
    months: Values
    weekdays: Values  # Monday is 0.
    years: Values = ()
    either_day: bool = False  # Cron's rule: the day of the month or the weekday is enough.
    zone: str = ""

    def falls_on(self, day: date) -> bool:
        from_end = day.day - monthrange(day.year, day.month)[1] - 1
        return (
            (not self.days or day.day in self.days or from_end in self.days)
            and (not self.weekdays or day.weekday() in self.weekdays)
            and (not self.months or day.month in self.months)
        )


def cron_fields(text: str) -> str:
    return _CRON_NICKNAMES.get(text.lower(), text)


def read_cron(text: str) -> Pattern:
    fields = cron_fields(text).split()
    if len(fields) != len(_CRON_FIELDS):
        raise InvalidInputError(
            _("Write five fields: minute, hour, day, month and weekday. For example: 30 8 * * 1-5")
        )
    by_name = dict(zip(_CRON_FIELDS, fields, strict=True))
    for field in fields:
        if not _CRON_FIELD.fullmatch(field):
            message = _("Cron cannot read “{text}”. Use *, 5, 1-5, 1,15, */10 or 5-55/10.")
            raise InvalidInputError(message.format(text=field))
    try:
        cron = CronSim(" ".join(fields), datetime.now(UTC))
    except CronSimError as error:
        name = str(error).split()[-1]
        _refuse_backward_range(name, by_name[name])
        raise InvalidInputError(_(_CRON_FIELDS[name]).format(text=by_name[name])) from error
    days = _unless_all(cron.days, 31)
    weekdays = _unless_all({(day - 1) % 7 for day in cron.weekdays if isinstance(day, int)}, 7)
    if not cron.day_and and not (days and weekdays):
        days = weekdays = ()
    minutes, hours = tuple(sorted(cron.minutes)), tuple(sorted(cron.hours))
    months = _unless_all(cron.months, 12)
    return Pattern((0,), minutes, hours, days, months, weekdays, (), not cron.day_and)


def _refuse_backward_range(name: str, field: str) -> None:
    """Such as sat-sun: to cron, Sunday is day 0."""
    values, names = _CRON_VALUES[name]
    for first, last in re.findall(r"(\w+)-(\w+)", field.lower()):
        start, end = (
            int(each) if each.isdigit() else values[names.index(each)] if each in names else -1
            for each in (first, last)
        )
        if start in values and end in values and start > end:
            right = f"{start}-{values[-1]},{values[0]}-{end}"
            if name == "day-of-week":
                right = f"{start}-7" + f",1-{end}" * bool(end)
            message = _("Cron cannot count from {first} round to {last}. Write {right} instead.")
            right = re.sub(r"\b(\d+)-\1\b", r"\1", right)
            raise InvalidInputError(message.format(first=first, last=last, right=right))


def read_calendar(text: str) -> Pattern:
    """systemd's OnCalendar, without fractions of a second."""
    words, zone = text.split(), ""
    if len(words) > 1 and words[-1][0].isalpha():
        zone = str(find_zone(words.pop()) or "")
    plain = " ".join(words)
    try:
        parts = _CALENDAR.fullmatch(_CALENDAR_NICKNAMES.get(plain.lower(), plain) + " ")
        if parts is None:
            raise ValueError(text)
        from_end = parts["sign"] == "~" and parts["days"] != "*"
        days = _values(parts["days"] or "*", 1, 28 if from_end else 31, downward=from_end)
        years = parts["years"] or "*"
        return Pattern(
            _values(parts["seconds"] or "0", 0, 59),
            _values(parts["minutes"] or "0", 0, 59),
            _values(parts["hours"] or "0", 0, 23),
            _unless_all({-day if from_end else day for day in days}, 31),
            _unless_all(set(_values(parts["months"] or "*", 1, 12)), 12),
            _unless_all(_weekdays(parts["weekdays"] or "mon..sun"), 7),
            () if years == "*" else _values(years, 1970, LAST_YEAR),
            zone=zone,
        )
    except ValueError as error:
        message = _("“{text}” is not a calendar event. For example: Mon..Fri *-*-* 08:30")
        raise InvalidInputError(message.format(text=text)) from error


def calendar_runs(pattern: Pattern, after: datetime) -> Iterator[datetime]:
    """A time that the clocks skip is left out, and one that they repeat counts once."""
    zone: Zone = find_zone(pattern.zone) if pattern.zone else after.tzinfo
    start = (after.astimezone(zone) if zone else after).replace(tzinfo=None)
    for year in pattern.years or range(start.year, LAST_YEAR + 1):
        day = max(date(year, 1, 1), start.date())
        while day.year == year:
            if pattern.falls_on(day):
                for clock in product(pattern.hours, pattern.minutes, pattern.seconds):
                    if (wall := datetime.combine(day, time(*clock))) > start:
                        run = datetime.fromtimestamp(wall.replace(tzinfo=zone).timestamp(), zone)
                        if run.replace(tzinfo=None) == wall:
                            yield run
            day += timedelta(days=1)


def _unless_all(values: set[int], count: int) -> Values:
    return () if len(values) == count else tuple(sorted(values))


def _values(text: str, least: int, most: int, *, downward: bool = False) -> Values:
    if text == "*":
        return tuple(range(least, most + 1))
    values: set[int] = set()
    for term in text.split(","):
        span, repeats, every = term.partition("/")
        start, is_range, end = span.partition("..")
        first, step = int(start), int(every) if repeats else 1
        last = int(end) if is_range else first
        if repeats and not is_range:
            last, step = (least, -step) if downward else (most, step)
            if not least <= first + step <= most:
                raise ValueError(term)
        elif not first <= last <= most:
            raise ValueError(term)
        if not least <= first <= most:
            raise ValueError(term)
        values.update(range(first, last + (1 if step > 0 else -1), step))
    return tuple(sorted(values))


def _weekdays(text: str) -> set[int]:
    names = [*WEEKDAYS, *(name[:3] for name in WEEKDAYS)]
    days: set[int] = set()
    for term in text.lower().removesuffix(",").split(","):
        ends = [names.index(name) % 7 for name in re.split(r"\.\.|-", term, maxsplit=1)]
        if ends[0] > ends[-1]:
            raise ValueError(term)
        days.update(range(ends[0], ends[-1] + 1))
    return days
