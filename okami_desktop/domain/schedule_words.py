"""A schedule in plain words."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, time
from itertools import groupby, product

from okami_desktop.domain.periods import DAY_MS, HOUR_MS, MINUTE_MS
from okami_desktop.domain.schedule import Calendar, Cron, Delay, Interval, Once, Trigger
from okami_desktop.domain.schedule_pattern import Pattern, Values
from okami_desktop.i18n import N_, _, ngettext

Clock = Callable[[time], str]
Day = Callable[[datetime], str]
MOST_TIMES_NAMED = 4
MOST_HOURS_NAMED = 12
_WEEKDAYS = (
    *(N_("Monday"), N_("Tuesday"), N_("Wednesday"), N_("Thursday")),
    *(N_("Friday"), N_("Saturday"), N_("Sunday")),
)
_MONTHS = (
    *(N_("January"), N_("February"), N_("March"), N_("April"), N_("May"), N_("June")),
    *(N_("July"), N_("August"), N_("September"), N_("October"), N_("November"), N_("December")),
)
_DELAYS = {
    "OnActiveSec": N_("{length} after the timer starts"),
    "OnBootSec": N_("{length} after the computer starts"),
    "OnStartupSec": N_("{length} after systemd starts"),
    "OnUnitActiveSec": N_("{length} after its last run began"),
    "OnUnitInactiveSec": N_("{length} after its last run ended"),
}


def describe(
    triggers: Iterable[Trigger],
    clock: Clock = lambda at: f"{at:%H:%M}",
    day: Day = lambda at: str(at.date()),
) -> str:
    words = "; ".join(_trigger(trigger, clock, day) for trigger in triggers)
    return words[:1].upper() + words[1:]


def _trigger(trigger: Trigger, clock: Clock, day: Day) -> str:
    match trigger:
        case Cron(pattern=pattern) | Calendar(pattern):
            return _pattern(pattern, clock)
        case Delay("OnBootSec", 0):
            return _("when the computer starts")
        case Delay(since, length_ms):
            return _(_DELAYS[since]).format(length=_length(length_ms))
        case Interval(length_ms):
            return _("at intervals of {length}").format(length=_length(length_ms))
        case Once(datetime() as at):
            words = _("once, on {day} at {time}").format(day=day(at), time=clock(at.time()))
            return words + f" ({at.tzname()})" * bool(at.tzinfo)
    return _("once, in {length}").format(length=_length(trigger.after_ms))


def _pattern(pattern: Pattern, clock: Clock) -> str:
    dates = _dates(pattern)
    if _names_times(pattern.minutes, pattern.hours):
        times = [clock(time(*each)) for each in product(pattern.hours, pattern.minutes)]
        parts = [_("at {times}").format(times=_list(times))]
        if not (pattern.days or pattern.weekdays):
            dates.insert(0, _("every day"))
    else:
        parts = _repeats(pattern.minutes, pattern.hours, clock)
    if step := _step(pattern.seconds, 60):
        every = _("every {count} seconds").format(count=step) if step > 1 else _("every second")
        parts = [every] if parts == [_("every minute")] else [every, *parts]
    elif pattern.seconds != (0,):
        parts.append(_("at second {seconds}").format(seconds=_spans(pattern.seconds)))
    return ", ".join(parts + dates) + f" ({pattern.zone})" * bool(pattern.zone)


def _names_times(minutes: Values, hours: Values) -> bool:
    """Also where “every hour” would mislead, as for 0 */5."""
    is_uneven = not _step(hours, 24) and hours[-1] - hours[0] >= len(hours)
    most = MOST_HOURS_NAMED if is_uneven and len(minutes) == 1 else MOST_TIMES_NAMED
    return len(hours) * len(minutes) <= most


def _repeats(minutes: Values, hours: Values, clock: Clock) -> list[str]:
    hour_step, parts = _step(hours, 24), []
    if step := _step(minutes, 60):
        parts = [_("every {count} minutes").format(count=step) if step > 1 else _("every minute")]
    elif len(minutes) == 1 and hour_step > 1:
        parts, hour_step = [_("every {count} hours").format(count=hour_step)], 1
    else:
        parts = [_("every hour")]
    if not step and minutes != (0,):
        parts.append(_("at minute {minutes}").format(minutes=_spans(minutes)))
    if hour_step == 1:
        return parts
    if hours[-1] - hours[0] == len(hours) - 1:
        first, last = clock(time(hours[0], minutes[0])), clock(time(hours[-1], minutes[-1]))
        return [*parts, _("from {first} to {last}").format(first=first, last=last)]
    return [*parts, _("in hours {hours}").format(hours=_spans(hours))]


def _dates(pattern: Pattern) -> list[str]:
    days = weekdays = months = years = ""
    if pattern.days == (-1,):
        days = _("on the last day of the month")
    elif pattern.days and pattern.days[0] < 0:
        from_end = _spans(sorted(-day for day in pattern.days))
        days = _("on day {days} from the end of the month").format(days=from_end)
    elif pattern.days:
        days = _("on day {days} of the month").format(days=_spans(pattern.days))
    if pattern.weekdays:
        names = _spans(pattern.weekdays, lambda day: _(_WEEKDAYS[day]))
        words = _("on {weekdays}")
        if days:
            words = _("and also on {weekdays}") if pattern.either_day else _("if it is {weekdays}")
        weekdays = words.format(weekdays=names)
    if pattern.months:
        names = _spans(pattern.months, lambda month: _(_MONTHS[month - 1]))
        months = _("in {months}").format(months=names)
    if pattern.years:
        years = _("in {years}").format(years=_spans(pattern.years))
    return [part for part in (days, weekdays, months, years) if part]


def _step(values: Values, cycle: int) -> int:
    """Zero unless the gaps are all equal, also around the end of the cycle: */7 is uneven."""
    step = cycle // len(values)
    is_even = len(values) > 1 and step * len(values) == cycle
    return step if is_even and values == tuple(range(0, cycle, step)) else 0


def _spans(values: Sequence[int], name: Callable[[int], str] = str) -> str:
    parts = []
    for _offset, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _index, value in pairs]
        span = _("{first} to {last}").format(first=names[0], last=names[-1])
        parts += [span] if len(names) > 2 else names
    return _list(parts)


def _list(parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return _("{others} and {last}").format(others=", ".join(parts[:-1]), last=parts[-1])


def _length(length_ms: int) -> str:
    if length_ms and length_ms % DAY_MS == 0:
        words = ngettext("{count} day", "{count} days", count := length_ms // DAY_MS)
    elif length_ms and length_ms % HOUR_MS == 0:
        words = ngettext("{count} hour", "{count} hours", count := length_ms // HOUR_MS)
    elif length_ms and length_ms % MINUTE_MS == 0:
        words = ngettext("{count} minute", "{count} minutes", count := length_ms // MINUTE_MS)
    else:
        words = ngettext("{count} second", "{count} seconds", count := round(length_ms / 1000))
    return words.format(count=count)
