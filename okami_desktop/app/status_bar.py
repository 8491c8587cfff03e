"""The line at the bottom: indexing, live agents and today's cost."""

from typing import Any

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent

from okami_desktop.domain.status import Status
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event
from okami_desktop.ui import formats, theme
from okami_desktop.ui.layout import row
from okami_desktop.ui.row_list import paint_meter
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import STATUS_LOOKS
from okami_desktop.views.base import Follows


def summary(runtime: Runtime) -> list[Span]:
    """Also the tray's tooltip."""
    board, outlook, spans = runtime.monitor.board.value, runtime.monitor.outlook.value, []
    for status, words in (
        (Status.WAITING, _("{count} waiting")),
        (Status.WORKING, _("{count} working")),
    ):
        if count := sum(agent.status is status for agent in (board.agents if board else ())):
            icon, tone = STATUS_LOOKS[status]
            spans.append(Span(words.format(count=count), "soft", "small", icon, tone))
    if outlook:
        spans.append(
            Span(_("Today {cost}").format(cost=formats.cost(outlook.today)), "soft", "small")
        )
    return spans


class StatusBar(Follows):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self._runtime, self._share = runtime, 0.0
        self.line = TextLine()
        self.setLayout(row(self.line, margins=(14, 2, 20, 0)))
        self.setFixedHeight(28)
        follower, monitor = runtime.follower, runtime.monitor
        sources: list[Event[Any]] = [follower.progress, follower.failure, follower.is_caught_up]
        for source in (*sources, monitor.board, monitor.outlook):
            self.follow(source, self._refresh)

    def _refresh(self, _value: object) -> None:
        follower, share = self._runtime.follower, 0.0
        if progress := follower.progress.value:
            share = progress.done_bytes / (progress.total_bytes or 1)
            note = (
                _("totals are still partial")
                if progress.stage == "usage"
                else _("totals are ready; search is still partial")
            )
            state = [
                Span(
                    f"{progress.label} {formats.percent(share)}",
                    "text",
                    "small",
                    "refresh-cw",
                    "orange",
                ),
                Span(note, "mute", "small"),
            ]
        elif follower.failure.value:
            state = [Span(_("History is not being updated"), "danger", "small", "circle-alert")]
        elif follower.is_caught_up.value:
            state = [Span(_("Up to date"), "mute", "small", "check", "success")]
        else:
            state = [Span(_("Checking for new history"), "mute", "small", "refresh-cw")]
        self.line.show_spans(state, summary(self._runtime))
        if share != self._share:
            self._share = share
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("rail"))
            paint_meter(
                painter, QRect(0, 0, self.width(), 2 if self._share else 1), self._share, "orange"
            )
