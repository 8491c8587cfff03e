"""A usage report as JSON data and as CSV."""

import csv
import io
import re

from okami_desktop.domain.usage import Usage, UsageReport

FIELDS = ("input", "output", "cache_read", "cache_write", "cost_usd", "unpriced_tokens")


def usage_fields(usage: Usage) -> dict[str, float]:
    # Rounding hides the order in which floats were added, which differs from run to run.
    return {name: round(getattr(usage, name), 8) for name in FIELDS}


def report_data(report: UsageReport) -> dict[str, object]:
    rows = [{"key": row.key, **usage_fields(row.usage)} for row in report.rows]
    return {"totals": usage_fields(report.totals), "rows": rows}


def report_csv(report: UsageReport) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(("key", *FIELDS))
    for row in report.rows:
        figures = usage_fields(row.usage) | {"cost_usd": f"{row.usage.cost_usd:.8f}"}
        writer.writerow((_as_text(row.key), *figures.values()))
    return out.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a branch named =cmd() as a formula."""
    return f"'{cell}" if re.match(r"[\s\x00-\x1f\x7f-\x9f]*[=+@-]", cell) else cell
