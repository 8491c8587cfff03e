"""The rows and the chart of a backend's Overview."""

from collections.abc import Iterable

from okami_desktop.domain import periods
from okami_desktop.domain.backends import BackendState
from okami_desktop.domain.contract import State
from okami_desktop.domain.contract_contents import moment_ms
from okami_desktop.domain.contract_hermes import Bucket, Number
from okami_desktop.domain.periods import Zone
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.chart import Bars, Series
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.rows import word_span
from okami_desktop.views.backends.words import figure, line

MOST_BARS = 60
MOST_ROWS = 100
_SEVERITIES = {"P0": "danger", "P1": "danger", "P2": "warning"}


def activity_rows(_source: BackendState, state: State) -> list[Row]:
    def said(who: str, note: Span, text: str) -> Row:
        return Row([Line([Span(line(text))]), Line([Span(line(who), "mute", "small")], [note])])

    rows = []
    for each in state.activity[:MOST_ROWS]:
        tone = {"ok": "success", "warn": "warning"}.get(each.tone, "soft")
        rows.append(said(each.actor, Span(line(each.status), tone, "small"), each.message))
    return rows + [said(e.time, Span(""), e.message) for e in state.live_events[:MOST_ROWS]]


def incident_rows(_source: BackendState, state: State) -> list[Row]:
    rows = []
    for each in state.overview.incidents[:MOST_ROWS]:
        tone = _SEVERITIES.get(each.severity.upper(), "soft")
        facts = [Span(line(each.severity), tone, "small"), Span(line(each.owner), "mute", "small")]
        eta = [Span(line(each.eta), "mute", "small", "clock")] * bool(each.eta)
        rows.append(Row([Line([Span(line(each.title))]), Line(facts, eta)]))
    return rows


def health_rows(source: BackendState, state: State) -> list[Row]:
    rows = []
    for service in state.overview.service_health[:MOST_ROWS]:
        share = [Span(figure(service.value, "%"), "soft", "mono")] * (service.value is not None)
        status = [word_span(service.status, source)] * bool(service.status)
        rows.append(Row([Line([Span(line(service.name), style="small")], [*status, *share])]))
    for queue in state.overview.queue[:MOST_ROWS]:
        name = Span(line(queue.label), "soft", "small", "list-checks", "mute")
        rows.append(Row([Line([name], [Span(figure(queue.value), "soft", "mono")])]))
    return rows


def model_rows(_source: BackendState, state: State) -> list[Row]:
    return [
        Row(
            [Line([Span(line(name), style="small")], [Span(figure(share, "%"), "text", "mono")])],
            tone="soft",
            meter=None if share is None else share / 100,
        )
        for name, share in ((each.name, each.share) for each in state.models[:MOST_ROWS])
    ]


def token_bars(state: State, zone: Zone) -> tuple[Bars, str]:
    """From the most exact series that it sends, and a note that says which."""
    analytics = state.hermes.analytics
    hours = (analytics.ranges["24h"].points if "24h" in analytics.ranges else ()) or analytics.hours
    has_hours = any(each.tokens or each.input_tokens or each.output_tokens for each in hours)
    if buckets := (hours if has_hours else analytics.days)[-MOST_BARS:]:
        labels = [_label(each, zone) for each in buckets]
        series = [
            Series(_("Output"), "cyan", _heights(each.output_tokens for each in buckets)),
            Series(_("Input"), "orange", _heights(each.input_tokens for each in buckets)),
        ]
        if not any(any(each.values) for each in series):
            series = [Series(_("Tokens"), "magenta", _heights(each.tokens for each in buckets))]
        note = _("by hour") if has_hours else _("by day")
        return Bars(labels, labels, series, formats.compact, _tick), note
    output, given = state.token_series.output, state.token_series.input
    count = min(max(len(output), len(given)), MOST_BARS)
    series = [
        Series(name, tone, _heights(((0,) * count + values)[len(values) :]))
        for name, tone, values in ((_("Output"), "cyan", output), (_("Input"), "orange", given))
    ]
    labels = [str(number + 1) for number in range(count)]
    return Bars(labels, labels, series, figure, _tick), _("oldest first, in its own unit")


def _heights(values: Iterable[Number]) -> list[float]:
    return [max(round(value or 0, 2), 0) for value in values]


def _tick(value: float) -> str:
    return formats.compact(value) if value >= 1000 else figure(value)


def _label(bucket: Bucket, zone: Zone) -> str:
    if "T" in bucket.bucket and (at_ms := moment_ms(bucket.bucket)):
        return formats.clock(periods.local(at_ms, zone))
    return line(bucket.label or bucket.bucket)[:20]
