"""Totals, and the requests behind them."""

import re
import sqlite3
from bisect import bisect_left
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec.structs import asdict

from okami_desktop.domain.periods import QUARTER_MS, Zone, period_key, period_ms
from okami_desktop.domain.usage import (
    Grouping,
    Origin,
    PlanLimit,
    RequestRow,
    Usage,
    UsageFilter,
    UsageReport,
    UsageRow,
    total,
)
from okami_desktop.runtime.history.prices import Prices

SUMS = ", ".join(f"sum(b.{name})" for name in Usage.__struct_fields__)
# Subagents count under the session at the top of their tree.
_BUCKETS = "bucket b JOIN session s ON s.id = b.session JOIN session top ON top.id = s.root"
_COLUMNS = {
    "agent": "top.agent",
    "model": "b.model",
    "project": "top.project",
    "branch": "b.branch",
    "host": "top.host",
    "session": "top.native_id",
}
_CONDITIONS = {
    "start_ms": "b.at_ms >= :start_ms",
    "end_ms": "b.at_ms < :end_ms",
    **{name: f"{column} = :{name}" for name, column in _COLUMNS.items()},
}


def _select(db: sqlite3.Connection, columns: str, where: UsageFilter, rest: str) -> sqlite3.Cursor:
    values = asdict(where)
    conditions = [sql for name, sql in _CONDITIONS.items() if values[name] is not None]
    test = " AND ".join(["1", *conditions])
    tables = _BUCKETS if re.search(r"\b(s|top)\.", columns + test) else "bucket b"
    return db.execute(f"SELECT {columns} FROM {tables} WHERE {test} {rest}", values)


def usage_report(
    db: sqlite3.Connection, where: UsageFilter, by: Grouping, zone: Zone
) -> UsageReport:
    """Periods come oldest first, anything else dearest first."""
    if by.is_period:
        found = _select(db, f"b.at_ms, {SUMS}", where, "GROUP BY 1 ORDER BY 1").fetchall()
        rows = [UsageRow(*period) for period in _by_period(found, by, zone).items()]
    else:
        labels = "top.title, top.agent" if by is Grouping.SESSION else "'', ''"
        found = _select(db, f"{_COLUMNS[by]}, {labels}, {SUMS}", where, "GROUP BY 1").fetchall()
        rows = [UsageRow(key, Usage(*sums), title, agent) for key, title, agent, *sums in found]
        rows.sort(key=lambda row: (-row.usage.cost_usd, -row.usage.tokens, row.key))
    return UsageReport(by, total(row.usage for row in rows), rows)


def usage_series(
    db: sqlite3.Connection, where: UsageFilter, by: Grouping, zone: Zone
) -> dict[str, dict[str, Usage]]:
    """Each agent kind's usage in each period."""
    found = _select(db, f"top.agent, b.at_ms, {SUMS}", where, "GROUP BY 1, 2 ORDER BY 1, 2")
    return {
        agent: _by_period([row[1:] for row in rows], by, zone)
        for agent, rows in groupby(found, itemgetter(0))
    }


def _by_period(quarters: list[Any], by: Grouping, zone: Zone) -> dict[str, Usage]:
    """Adds up rows of a time and the fields of Usage, which come in order of time."""
    periods: dict[str, Usage] = {}
    start = 0
    while start < len(quarters):
        key = period_key(quarters[start][0], by, zone)
        end = bisect_left(quarters, period_ms(key, by, zone)[1], start + 1, key=itemgetter(0))
        _times, *columns = zip(*quarters[start:end], strict=True)
        periods[key], start = total([periods.get(key, Usage()), Usage(*map(sum, columns))]), end
    return periods


def usage_span(db: sqlite3.Connection, where: UsageFilter) -> tuple[int, int] | None:
    first_ms, last_ms = _select(db, "min(b.at_ms), max(b.at_ms)", where, "").fetchone()
    return None if first_ms is None else (first_ms, last_ms + QUARTER_MS)


def request_rows(db: sqlite3.Connection, where: UsageFilter, prices: Prices) -> list[RequestRow]:
    from okami_desktop.runtime.history.packing import unpack_requests

    rows = []
    for page, session in _select(db, "DISTINCT b.page, s.native_id", where, "").fetchall():
        data, host, agent, path = db.execute(
            """SELECT data, host, agent, path FROM page
               LEFT JOIN source ON source.id = page.source AND NOT gone WHERE page.id = ?""",
            (page,),
        ).fetchone()
        for request in unpack_requests(data):
            if (
                where.model in (None, request.model)
                and where.branch in (None, request.branch)
                and (where.start_ms is None or request.at_ms >= where.start_ms)
                and (where.end_ms is None or request.at_ms < where.end_ms)
            ):
                usage = prices.list.price([request])
                origin = Origin(host, agent, path, request.position) if path else None
                rows.append(
                    RequestRow(request.key, request.at_ms, request.model, usage, session, origin)
                )
    return sorted(rows, key=lambda row: row.at_ms)


def plan_limits(db: sqlite3.Connection) -> list[PlanLimit]:
    """The newest reading of each, from whichever host."""
    sql = f"""SELECT {", ".join(PlanLimit.__struct_fields__)}, max(seen_at_ms) FROM plan_limit
              GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""
    return [PlanLimit(*row[:-1]) for row in db.execute(sql)]
