"""A usage report as JSON data and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TypedDict, cast

from okami_desktop.domain.periods import iso
from okami_desktop.domain.usage import Grouping, RequestRow, Usage, UsageReport


class UsageData(TypedDict):
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost_usd: float
    unpriced_tokens: int


class UsageRowData(UsageData):
    key: str


class ReportData(TypedDict):
    totals: UsageData
    rows: list[UsageRowData]


FIELDS = tuple(UsageData.__annotations__)


def usage_fields(usage: Usage) -> UsageData:
    # Rounding hides the order in which floats were added, which differs from run to run.
    return cast(UsageData, {name: round(getattr(usage, name), 8) for name in FIELDS})


def report_data(report: UsageReport) -> ReportData:
    rows: list[UsageRowData] = [{"key": row.key, **usage_fields(row.usage)} for row in report.rows]
    return {"totals": usage_fields(report.totals), "rows": rows}


def report_csv(report: UsageReport) -> str:
    """An id alone says little, so sessions also have their agent and title."""
    labels = ("agent", "title") if report.by is Grouping.SESSION else ()
    rows = ((row.key, row.usage, [getattr(row, name) for name in labels]) for row in report.rows)
    return _csv("key", labels, rows)


def requests_csv(requests: Iterable[RequestRow]) -> str:
    rows = ((iso(each.at_ms), each.usage, [each.model, each.session]) for each in requests)
    return _csv("time", ("model", "session"), rows)


def _csv(key: str, labels: Sequence[str], rows: Iterable[tuple[str, Usage, list[str]]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow((key, *FIELDS, *labels))
    for first, usage, last in rows:
        figures = {**usage_fields(usage), "cost_usd": f"{usage.cost_usd:.8f}"}
        writer.writerow((_as_text(first), *figures.values(), *map(_as_text, last)))
    return out.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a branch named =cmd() as a formula."""
    return f"'{cell}" if re.match(r"[\s\x00-\x1f\x7f-\x9f]*[=+@-]", cell) else cell
