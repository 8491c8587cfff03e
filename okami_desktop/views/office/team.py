"""The left of Office, for the team: how it stands, its tree, what it keeps, and its spend."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.events import MS
from okami_desktop.domain.team import health_label
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.ui.controls import Button
from okami_desktop.ui.countdown import Ticker
from okami_desktop.ui.layout import column, row
from okami_desktop.ui.menus import pop_up
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import GAP, TextLine, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.office.spend import SpendBar
from okami_desktop.views.office.team_panels import Panels
from okami_desktop.views.office.tree import (
    HEALTH_LOOKS,
    Tree,
    health_span,
    member_place,
    nodes,
)

if TYPE_CHECKING:
    from okami_desktop.views.office.commands import Commands


class TeamPane(View):
    chosen = Signal(object)  # A place.

    def __init__(self, context: Context, commands: "Commands") -> None:
        super().__init__(context)
        self._teams, self._commands, self._chosen = self.runtime.service(Teams), commands, ""
        self._events = self.runtime.service(Signs).events
        self._terminals = self.runtime.service(Terminals).agents
        self.summary, self.tree = TextLine(), Tree()
        self.goal = Button(_("New goal"), commands.give_goal, "chip", icon_name="target", hint="G")
        self.panels, self.spend = Panels(context, commands), SpendBar(context)
        top = row((self.summary, 1), self.goal, margins=(15, 8, 14, 6))
        self.setLayout(column(top, (self.tree, 5), (self.panels, 2), self.spend, gap=0))
        self.setFocusProxy(self.tree)
        self.tree.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._open_menu)
        self.tree.chosen.connect(lambda node: self.chosen.emit(member_place(node.member)))
        self._ticker = Ticker(self, self._tick)
        tasks, teams = self.runtime.tasks, self._teams
        sources: list[Event[Any]] = [teams.members, teams.spending, tasks.changed, tasks.is_open]
        for source in (*sources, self._events):
            self.follow(source, lambda _news: self._refresh())
        self.follow(self.runtime.monitor.board, self._board_changed)
        self.follow(self._terminals, self._board_changed)
        self.runtime.background.start(self._teams.open())

    @property
    def lists(self) -> list[QWidget]:
        return [self.tree, self.panels.current]

    def select(self, key: str) -> None:
        """By a task's id, or a terminal's name."""
        self._chosen = key
        self.tree.select(key)

    def _refresh(self) -> None:
        if not self.runtime.tasks.is_open.value:
            return
        members = self._teams.members.value
        pending = [each for each in self._events.value if each.is_pending]
        live = {each.session.id: each for each in self.runtime.monitor.known.agents}
        terminals = self._terminals.value.values()
        inside = {t.name: live[t.session_id] for t in terminals if t.session_id in live}
        is_at_cap = self._teams.spending.value.is_at_cap
        shown = nodes(members, self.runtime.tasks.cards, pending, is_at_cap, inside)
        advice = _("Give the assistant a goal. It splits the work among agents, who show here.")
        self.tree.show_records(shown, Message(_("No team yet"), advice, "network"))
        self.tree.select(self._chosen, reveal=False)
        self._ticker.count_to((node.event.next_ns or 0) // MS for node in shown if node.event)
        self._sum_up()

    def _board_changed(self, _news: object) -> None:
        if any(each.session_id for each in self._terminals.value.values()):
            self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sum_up()

    def _sum_up(self) -> None:
        """Where the words do not all fit, the least urgent give theirs up."""
        counts = Counter(member.health for member in self._teams.members.value.values())
        found = [health for health in HEALTH_LOOKS if counts[health]]
        spans = [health_span(each, f"{health_label(each)} {counts[each]}") for each in found]
        whole = "  ".join(span.text for span in spans)
        for index in reversed(range(len(found))):
            if sum(span.width() + GAP for span in spans) > self.summary.width():
                spans[index] = health_span(found[index], str(counts[found[index]]))
        self.summary.show_spans(spans)
        self.summary.setAccessibleName(whole)
        self.summary.setToolTip(tooltip(whole))

    def _tick(self) -> None:
        self._refresh()
        self.tree.viewport().update()

    def _open_menu(self, at: QPoint) -> None:
        if node := self.tree.current:
            pop_up(self, self._commands.member_menu(node.member), self.tree.mapToGlobal(at))
