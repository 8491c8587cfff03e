"""One job: when it runs, what it runs, and how it last went."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.events import ScheduledEvent, hold_words
from okami_desktop.domain.hosts import host_label, path_on
from okami_desktop.domain.jobs import Outcome
from okami_desktop.domain.periods import Zone, now_ms
from okami_desktop.domain.schedule import NEXT_RUNS
from okami_desktop.i18n import _
from okami_desktop.runtime.cron.service import SOURCES
from okami_desktop.ui import theme
from okami_desktop.ui.event_words import late_words, result_span, route_words
from okami_desktop.ui.layout import STRETCH, Scrolling, Surface, column, row
from okami_desktop.ui.task_words import mode_spans
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.views.base import HEADER_HEIGHT
from okami_desktop.views.cron.entries import (
    Entry,
    kind_words,
    plain,
    run_words,
    wait_words,
    zone_words,
)


class Runs(Surface):
    """The next runs, under a heading that names their time zone."""

    def __init__(self) -> None:
        self._heading = TextLine()
        self.lines = [TextLine() for _each in range(NEXT_RUNS)]
        super().__init__(column(self._heading, *self.lines, gap=2))

    def show_runs(self, runs: list[int], zone: Zone, otherwise: str) -> None:
        self._heading.show_spans(
            [Span(_("Next runs"), "mute", "caption")], [Span(zone_words(zone), "mute", "small")]
        )
        for index, line in enumerate(self.lines):
            if index < len(runs):
                wait = Span(wait_words(runs[index]), "mute", "small")
                line.show_spans([Span(run_words(runs[index], zone))], [wait])
            else:
                line.show_spans([Span("" if index else otherwise, "mute")])


class Details(Surface):
    def __init__(self, *actions: QWidget) -> None:
        self.heading, self._where, self._schedule = TextLine(height=28), TextLine(), TextLine()
        self.words, self.runs = Label("", "title", wrap=True), Runs()
        self.warning = Label("", "body", "warning", wrap=True)
        self.last, self._what = TextLine(), TextLine()
        self._failure = Label("", "small", "danger", wrap=True)
        self.notes = Label("", "small", "mute", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.command = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.command.setAccessibleName(_("Command"))
        self.command.setFont(theme.font("mono"))
        self.command.setFixedHeight(96)
        bar = Surface(row((self.heading, 1), *actions, margins=(20, 0, 20, 0)), sides="b")
        bar.setFixedHeight(HEADER_HEIGHT)
        body = column(
            column(self.words, self._schedule, self._where, gap=4),
            self.warning,
            column(self._what, self.command, gap=4),
            column(
                TextLine(Span(_("Last run"), "mute", "caption")), self.last, self._failure, gap=2
            ),
            self.runs,
            self.notes,
            STRETCH,
            gap=20,
            margins=(20, 18, 20, 16),
        )
        super().__init__(column(bar, (Scrolling(body), 1), gap=0))

    def show_entry(self, entry: Entry) -> None:
        job, forecast, event = entry.job, entry.forecast, entry.job.event
        source = SOURCES[job.source]
        self.heading.show_spans([Span(plain(job.title), style="heading")])
        self.words.setText(forecast.words or _("No schedule"))
        self._schedule.show_spans([Span(job.schedule, "cyan", "mono")])
        on_host = Span(host_label(job.host), "mute", "small", "server")
        self._where.show_spans(
            [
                Span(kind_words(job), "mute", "small", source.icon),
                *(_route(event, entry.receiver) if event else [on_host]),
            ]
        )
        what = _("Prompt") if source.takes_prompt else _("Command")
        self._what.show_spans([Span(what, "mute", "caption")])
        if self.command.toPlainText() != plain(job.command):
            self.command.setPlainText(plain(job.command))
        outcome = {
            Outcome.OK: Span(_("Succeeded"), "success", "small", "circle-check"),
            Outcome.FAILED: Span(_("Failed"), "danger", "small", "circle-alert"),
        }.get(job.outcome, Span(""))
        last = (
            Span(run_words(job.last_ms, job.zone))
            if job.last_ms
            else Span(_("Not recorded"), "mute")
        )
        late = Span("")
        if event and event.last:
            outcome = result_span(event.last)
            if event.last.is_late:
                late = Span(late_words(event.last), "warning", "small")
        elif event:
            last = Span(_("Not yet"), "mute")
        self.last.show_spans([last, late], [outcome])
        otherwise = _("None") if event else _("No date is known")
        otherwise = _("None while it is paused") if job.is_paused else otherwise
        runs = [run for run in forecast.runs if run > now_ms()]  # Its host may be down for long.
        self.runs.show_runs([] if job.is_paused else runs, job.zone, otherwise)
        held = hold_words(event.hold) if event and event.hold else ""
        for label, texts in (
            (self.warning, [forecast.fault, job.warning, held]),
            (self._failure, [one_line(job.failure, 400)]),
            (self.notes, [job.locked, *job.notes]),
        ):
            label.setText("\n".join(filter(None, texts)))
            label.setVisible(any(texts))


def _route(event: ScheduledEvent, receiver: str) -> list[Span]:
    spans = [Span(route_words(event, receiver), "soft", "small")]
    if starts := event.starts:
        spans += mode_spans(starts.choices.mode)
        spans.append(
            Span(path_on(starts.host, starts.project), "mute", "small", "folder", is_path=True)
        )
    return spans
