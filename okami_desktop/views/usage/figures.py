"""The figures that Usage shows for one place, read in one go. Blocks."""

from msgspec import Struct

from okami_desktop.domain import periods
from okami_desktop.domain.periods import DAY_MS, Zone
from okami_desktop.domain.usage import Grouping, RequestRow, Usage, UsageRow
from okami_desktop.runtime.history.service import History
from okami_desktop.views.base import UsagePlace

MOST_REQUESTS = 20_000
MOST_BARS = 400


class Figures(Struct, frozen=True):
    place: UsagePlace
    totals: Usage
    step: Grouping  # Of the chart.
    keys: list[str]
    series: dict[str, dict[str, Usage]]
    rows: list[UsageRow]
    requests: list[RequestRow] | None  # None if not asked for, or too many to list.
    session_title: str


def read_figures(history: History, place: UsagePlace, zone: Zone) -> Figures:
    where = place.where
    report = history.usage(where, place.by or Grouping.SESSION, zone)
    first_ms, last_ms = history.span(where) or (periods.now_ms(), periods.now_ms() + 1)
    start_ms, end_ms = where.start_ms or first_ms, where.end_ms or last_ms
    if end_ms - start_ms > 3 * 365 * DAY_MS:
        start_ms, end_ms = first_ms, last_ms
    step = _step(end_ms - start_ms)
    is_listed = place.by is None and report.totals.requests <= MOST_REQUESTS
    titled = history.usage(where, Grouping.SESSION).rows if where.session else []
    return Figures(
        place,
        report.totals,
        step,
        list(periods.period_keys(start_ms, end_ms, step, zone))[-MOST_BARS:],
        history.series(where, step, zone),
        report.rows[::-1] if report.by.is_period else report.rows,
        history.requests(where) if is_listed else None,
        titled[0].title if titled else "",
    )


def _step(length_ms: int) -> Grouping:
    for most_days, step in ((2.1, Grouping.HOUR), (100, Grouping.DAY), (550, Grouping.WEEK)):
        if length_ms <= most_days * DAY_MS:
            return step
    return Grouping.MONTH
