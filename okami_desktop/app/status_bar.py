"""The line at the bottom: indexing, live agents and today's cost."""

from typing import Any

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent

from okami_desktop.domain.hosts import Link
from okami_desktop.domain.status import Status
from okami_desktop.i18n import _
from okami_desktop.runtime.api.standing import Listener
from okami_desktop.runtime.backends.service import Backends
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


def outage_span(runtime: Runtime) -> Span:
    """Empty while every host and backend is up."""
    down = [state.name for state in runtime.outages if state.link is Link.DOWN]
    down += (state.name for state in runtime.service(Backends).states.value if state.fault)
    if len(down) > 1:
        words = _("{count} hosts are down").format(count=len(down))
    elif down:
        words = _("{host} is down").format(host=down[0])
    else:
        return Span("")
    return Span(words, "danger", "small", "circle-alert")


def api_spans(listener: Listener) -> list[Span]:
    """None while it is off."""
    if listener.failure.value:
        return [Span(_("The API is not running"), "danger", "small", "circle-alert")]
    address = listener.url.value.partition("//")[2]
    return [Span(f"API {address}", "mute", "small", "server")] if address else []


class StatusBar(Follows):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        self._runtime, self._share = runtime, 0.0
        self.line = TextLine()
        self.setLayout(row(self.line, margins=(14, 2, 20, 0)))
        self.setFixedHeight(28)
        follower, monitor = runtime.follower, runtime.monitor
        self._listener = runtime.service(Listener)
        sources: list[Event[Any]] = [follower.progress, follower.failure, follower.is_caught_up]
        for source in (
            *sources,
            monitor.board,
            monitor.outlook,
            runtime.hosts.states,
            runtime.syncs,
            runtime.service(Backends).states,
            self._listener.url,
            self._listener.failure,
        ):
            self.follow(source, self._refresh)

    def _refresh(self, _value: object) -> None:
        follower, share = self._runtime.follower, 0.0
        outages, syncs = self._runtime.outages, self._runtime.syncs.value
        reading = [each for each in syncs.values() if each.progress]
        failed = next((each for each in syncs.values() if each.failure), None)
        is_current = all(
            name in syncs and syncs[name].is_caught_up for name in self._runtime.hosts.names[1:]
        )
        down = outage_span(self._runtime)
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
        elif reading:
            steps = [each.progress for each in reading if each.progress]
            share = sum(s.done_bytes for s in steps) / (sum(s.total_bytes for s in steps) or 1)
            words = _("Reading history from {hosts}").format(
                hosts=", ".join(r.host for r in reading)
            )
            state = [
                Span(f"{words} {formats.percent(share)}", "text", "small", "refresh-cw", "orange"),
                Span(_("totals are still partial"), "mute", "small"),
            ]
        elif failed:
            words = _("{host} is not being updated").format(host=failed.host)
            state = [
                Span(words, "danger", "small", "circle-alert"),
                Span(failed.failure, "mute", "small"),
            ]
        elif down.text:
            state = [Span(_("the latest history and agents there are unknown"), "mute", "small")]
        elif outages:
            words = _("Connecting to {host}").format(host=", ".join(each.name for each in outages))
            state = [Span(words, "mute", "small", "refresh-cw")]
        elif follower.is_caught_up.value and is_current:
            state = [Span(_("Up to date"), "mute", "small", "check", "success")]
        else:
            state = [Span(_("Checking for new history"), "mute", "small", "refresh-cw")]
        right = api_spans(self._listener) + summary(self._runtime)
        self.line.show_spans([down] * bool(down.text) + state, right)
        if share != self._share:
            self._share = share
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("rail"))
            paint_meter(
                painter, QRect(0, 0, self.width(), 2 if self._share else 1), self._share, "orange"
            )
