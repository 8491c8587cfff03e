"""When the rate limit that stopped an agent resets."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import Zone, find_zone, local
from okami_desktop.domain.schedule import read_length
from okami_desktop.domain.schedule_pattern import MONTHS
from okami_desktop.domain.usage import PlanLimit

FULL_PERCENT = 99
_LEAD = r"(?:resets?|try again|retry)"
_STAMP = re.compile(r"limit reached\|(\d{10})\b")
_LENGTH = re.compile(rf"{_LEAD} (?:in|after) ((?:[0-9][0-9.]* ?[a-z]+[ ,]*(?:and )?)+)", re.I)
_CLOCK = re.compile(
    rf"{_LEAD} (?:at |on )?"
    rf"(?:(?P<month>{'|'.join(MONTHS)})[a-z]* (?P<day>\d\d?)[a-z]*,? "
    r"(?:(?P<year>\d{4}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?"
    r"(?: \((?P<zone>[\w/+-]+)\))?",
    re.I,
)


def reset_ms(cause: str, failed_ms: int, limits: Iterable[PlanLimit]) -> int | None:
    """By the agent's own words, else by its plan's full limits. None if neither tells."""
    full = (each.resets_at_ms or 0 for each in limits if each.used_percent >= FULL_PERCENT)
    by_plan = max((at_ms for at_ms in full if at_ms > failed_ms), default=None)
    if found := _STAMP.search(cause):
        return int(found[1]) * 1000
    if (found := _LENGTH.search(cause)) and (
        length_ms := read_length(re.sub(r",|\band ", "", found[1].lower()))
    ):
        return failed_ms + length_ms
    with suppress(ValueError, InvalidInputError):
        if found := _CLOCK.search(cause):
            return _next_time(found, local(failed_ms, _zone(found)))
    return by_plan


def _zone(found: re.Match[str]) -> Zone:
    """A CLI that names none means the system's, whatever the settings say."""
    return find_zone(found["zone"] or "")


def _next_time(found: re.Match[str], failed: datetime) -> int:
    hour, half = int(found["hour"]), (found["half"] or "").lower()
    hour = hour % 12 + 12 * (half == "pm") if half else hour
    failed = failed.replace(second=0, microsecond=0)
    at = failed.replace(hour=hour, minute=int(found["minute"] or 0))
    if found["month"]:
        month = MONTHS.index(found["month"].lower()) + 1
        at = at.replace(int(found["year"] or at.year), month, int(found["day"]))
    if at < failed and not found["year"]:
        at = at.replace(year=at.year + 1) if found["month"] else at + timedelta(days=1)
    return round(at.timestamp() * 1000)
