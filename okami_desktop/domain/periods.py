"""Calendar arithmetic in the user's time zone. A zone of None is the system's own."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.usage import Grouping
from okami_desktop.i18n import _

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
# Every UTC offset in use is a multiple of this, so one set of buckets serves any zone.
QUARTER_MS = 15 * MINUTE_MS
LATEST_MS = 200_000 * DAY_MS  # Far beyond any real record, and safe for every platform's clock.

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Zone = tzinfo | None


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    """A recorded time without an offset is UTC."""
    since = moment - (_EPOCH if moment.tzinfo else _EPOCH.replace(tzinfo=None))
    at_ms = since.days * DAY_MS + since.seconds * 1000 + since.microseconds // 1000
    if not 0 <= at_ms < LATEST_MS:
        raise ValueError(f"time out of range: {moment.isoformat()}")
    return at_ms


def local(at_ms: int, zone: Zone) -> datetime:
    return datetime.fromtimestamp(at_ms / 1000, zone)


def iso(at_ms: int) -> str:
    return local(at_ms, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def find_zone(name: str) -> Zone:
    if name.lower() in ("", "local"):
        return None
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return ZoneInfo(known)
    message = _("Unknown time zone “{name}”. Use a name such as UTC or America/Sao_Paulo.")
    raise InvalidInputError(message.format(name=name))


def parse_day(text: str, today: date) -> date:
    """Year first only: 01/02/2027 means different days to different people."""
    word = text.strip().lower()
    if word in ("today", "yesterday"):
        return today - timedelta(days=word == "yesterday")
    try:
        if back := re.fullmatch(r"(\d{1,4})d", word):
            return today - timedelta(days=int(back[1]))
        parts = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", word)
        parts = parts or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", word)
        if parts:
            return date(*map(int, parts.groups()))
    except ValueError:
        pass
    message = _("“{text}” is not a date. Write YYYY-MM-DD, today, yesterday or 7d (days ago).")
    raise InvalidInputError(message.format(text=text))


def parse_range(since: str | None, until: str | None, zone: Zone) -> tuple[int | None, int | None]:
    """From the start of one day to the end of another. None leaves that side open."""
    today = local(now_ms(), zone).date()
    first = None if since is None else parse_day(since, today)
    last = None if until is None else parse_day(until, today)
    if first and last and first > last:
        raise InvalidInputError(_("--since is later than --until."))
    start_ms = day_start_ms(first, zone) if first else None
    return start_ms, days_ms(last, last, zone)[1] if last else None


def day_start_ms(day: date, zone: Zone) -> int:
    day = min(max(day, date(1970, 1, 2)), date(2500, 1, 1))
    return round(datetime(day.year, day.month, day.day, tzinfo=zone).timestamp() * 1000)


def days_ms(first: date, last: date, zone: Zone) -> tuple[int, int]:
    """From the start of one day to the end of another."""
    return day_start_ms(first, zone), day_start_ms(min(last, date(2500, 1, 1)) + timedelta(1), zone)


def last_days_ms(count: int, zone: Zone) -> tuple[int, int]:
    today = local(now_ms(), zone).date()
    return days_ms(today - timedelta(days=count - 1), today, zone)


def month_days(day: date) -> tuple[date, date]:
    first = day.replace(day=1)
    return first, (first + timedelta(days=32)).replace(day=1) - timedelta(days=1)


def period_key(at_ms: int, by: Grouping, zone: Zone) -> str:
    """A week is named after its Monday."""
    moment = local(at_ms, zone)
    day = moment.date()
    if by is Grouping.HOUR:
        return f"{day.isoformat()}T{moment.hour:02}"
    if by is Grouping.WEEK:
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if by is Grouping.MONTH else 10]


def period_start(key: str) -> datetime:
    return datetime.fromisoformat(f"{key}-01" if len(key) == 7 else key)


def period_ms(key: str, by: Grouping, zone: Zone) -> tuple[int, int]:
    start = period_start(key).replace(tzinfo=zone)
    if by is Grouping.HOUR:
        # The hour that repeats when clocks go back runs to the end of its second pass.
        return round(start.timestamp() * 1000), round(
            start.replace(minute=59, fold=1).timestamp() * 1000 + MINUTE_MS
        )
    first = start.date()
    if by is Grouping.MONTH:
        return days_ms(*month_days(first), zone)
    return days_ms(first, first + timedelta(days=6 if by is Grouping.WEEK else 0), zone)


def period_keys(start_ms: int, end_ms: int, by: Grouping, zone: Zone) -> Iterator[str]:
    """Every period that the range touches, so that a chart shows the empty ones too."""
    while start_ms < end_ms:
        key = period_key(start_ms, by, zone)
        yield key
        start_ms = max(period_ms(key, by, zone)[1], start_ms + QUARTER_MS)
