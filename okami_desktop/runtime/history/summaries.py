"""Figures about the present that several views and the alerts share. Blocks."""

from collections.abc import Hashable
from datetime import timedelta
from functools import lru_cache

from msgspec import Struct

from okami_desktop.domain import periods
from okami_desktop.domain.outlook import PACE_MS, Outlook, forecast
from okami_desktop.domain.periods import Zone, last_days_ms
from okami_desktop.domain.usage import Grouping, Usage, UsageFilter
from okami_desktop.runtime.history.service import History


class TwoDays(Struct, frozen=True):
    today: Usage
    yesterday: Usage
    yesterday_so_far: Usage  # Up to this time of day, to the quarter of an hour.
    hours_today: list[Usage]
    hours_yesterday: list[Usage]


def read_outlook(history: History, zone: Zone, now_ms: int) -> Outlook:
    """Many a change to the agents' files adds nothing to the store, and then nothing is read."""
    return _outlook(history, history.version(), zone, now_ms)


@lru_cache(maxsize=1)
def _outlook(history: History, _version: Hashable, zone: Zone, now_ms: int) -> Outlook:
    today = periods.local(now_ms, zone).date()
    day, month = (
        periods.days_ms(today, today, zone),
        periods.days_ms(*periods.month_days(today), zone),
    )
    so_far = history.usage(UsageFilter(*month), Grouping.AGENT).totals
    by_agent = history.usage(UsageFilter(*last_days_ms(30, zone)), Grouping.AGENT)
    # A history younger than the usual window has a pace over its own length.
    start_ms = now_ms - PACE_MS
    if not history.span(UsageFilter(None, start_ms)):
        start_ms = (history.span(UsageFilter()) or (now_ms,))[0]
    recent = history.usage(UsageFilter(start_ms, now_ms + 1), Grouping.AGENT).totals
    return Outlook(
        history.usage(UsageFilter(*day), Grouping.AGENT).totals,
        so_far,
        {row.key: row.usage for row in by_agent.rows},
        forecast(so_far.cost_usd, recent.cost_usd, now_ms - start_ms, month[1] - now_ms),
        day[1],
        month[1],
    )


def read_two_days(history: History, zone: Zone, now_ms: int) -> TwoDays:
    now = periods.local(now_ms, zone)
    then = now - timedelta(days=1)
    reports = [
        history.usage(UsageFilter(*periods.days_ms(day, day, zone)), Grouping.HOUR, zone)
        for day in (now.date(), then.date())
    ]
    by_hour = [{int(row.key[-2:]): row.usage for row in report.rows} for report in reports]
    today, yesterday = ([hours.get(hour, Usage()) for hour in range(24)] for hours in by_hour)
    so_far = UsageFilter(
        periods.day_start_ms(then.date(), zone), round(then.timestamp() * 1000) + 1
    )
    earlier = history.usage(so_far, Grouping.AGENT).totals
    return TwoDays(reports[0].totals, reports[1].totals, earlier, today, yesterday)
