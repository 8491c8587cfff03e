"""okami usage"""

from argparse import Namespace

from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.cli.output import print_json, print_table
from okami_desktop.domain import periods
from okami_desktop.domain.conversation import printable
from okami_desktop.domain.usage import Grouping, Usage, UsageFilter, UsageReport
from okami_desktop.domain.usage_export import report_csv, report_data
from okami_desktop.i18n import _


def run(arguments: Namespace) -> int:
    folder, settings = find_settings(arguments)
    zone = periods.find_zone(arguments.timezone or settings.timezone)
    where = UsageFilter(*periods.parse_range(arguments.since, arguments.until, zone))
    with open_history(folder, settings, ["usage"]) as history:
        report = history.usage(where, Grouping(arguments.by), zone)
    if arguments.json:
        print_json(report_data(report))
    elif arguments.csv:
        print(printable(report_csv(report)), end="")
    else:
        _print_report(report)
    return 0


def _print_report(report: UsageReport) -> None:
    if not report.rows:
        print(_("No usage found. `okami doctor` shows where Okami looks."))
        return
    head = report.by.title(), _("Input"), _("Output"), _("Cache read"), _("Cache write"), _("Cost")
    rows = [_cells(_shortened(row.key) or _("(none)"), row.usage) for row in report.rows]
    print_table([head, *rows, _cells(_("Total"), report.totals)], right=range(1, 6))
    print("\n" + _("Cost is the API list price, not what a subscription bills."))
    if tokens := report.totals.unpriced_tokens:
        message = _("+ marks a partial cost: {tokens} tokens are of models with no known price.")
        print(message.format(tokens=f"{tokens:,}"))


def _cells(key: str, usage: Usage) -> tuple[str, ...]:
    cost = f"${usage.cost_usd:,.2f}" + "+" * bool(usage.unpriced_tokens)
    counts = usage.input, usage.output, usage.cache_read, usage.cache_write
    return key, *(f"{count:,}" for count in counts), _("unpriced") if usage.is_unpriced else cost


def _shortened(key: str) -> str:
    return key if len(key) <= 60 else f"{key[:20]}…{key[-39:]}"
