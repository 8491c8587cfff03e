"""The left of Office: cards for the live agents, and the past tasks below them."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from okami_desktop.domain.search import fold
from okami_desktop.domain.status import LiveAgent
from okami_desktop.domain.tasks import Card
from okami_desktop.domain.terminals import Terminal
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats, theme
from okami_desktop.ui.controls import SearchField
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.menus import pop_up
from okami_desktop.ui.records import RowState
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import STATUS_LOOKS
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, TaskPlace, View
from okami_desktop.views.office import rows

if TYPE_CHECKING:
    from okami_desktop.domain.backends import Theirs
    from okami_desktop.domain.contract import Agent

    Anyone = LiveAgent | Terminal | Theirs[Agent]

CARD_HEIGHT = 90
PAST_HEIGHT = 52
LIVE_SHARE = 0.6


class AgentCards(RowList["Anyone"]):
    """Each row is a framed card, in the colour of its state if it needs the user."""

    def paint_row(self, painter: QPainter, area: QRect, record: "Anyone", state: RowState) -> None:
        frame, tone = area.adjusted(12, 0, -12, -6), self._describe(record).tone
        is_waiting = tone == "warning"
        edge = theme.blend("warning", "card", 0.5) if is_waiting else theme.color("line")
        if state.is_selected:
            edge = theme.fill("cyan") if self.hasFocus() else theme.color("mute")
        inside = theme.color("raised" if state.is_selected or state.is_hovered else "card")
        painter.fillRect(frame, edge)
        painter.fillRect(frame.adjusted(1, 1, -1, -1), inside)
        if is_waiting:
            painter.fillRect(frame.adjusted(1, 1, -1, -1), theme.fill("warning", 0.07))
        accent = theme.fill(tone)
        painter.fillRect(frame.x(), frame.y(), 3, frame.height(), accent)
        self.paint_record(painter, frame, record)


class Roster(View):
    chosen = Signal(object)  # A place, or a live agent that was started elsewhere.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tasks, self._chosen = self.runtime.tasks, ""
        self._live_ids: set[str] = set()
        self.terminals: list[Terminal] = []
        self._backends = self.runtime.service(Backends)
        self.live = AgentCards(_("Live agents"), _key, self._agent_row, CARD_HEIGHT, ruled=False)
        self.past = RowList[Card](_("Past tasks"), attrgetter("id"), self._past_row, PAST_HEIGHT)
        self.search = SearchField(_("Search past tasks"))
        self.archived = QCheckBox(_("Archived"))
        self._past_title = TextLine()
        past_head = column(
            row((self._past_title, 1), self.archived), self.search, gap=4, margins=(14, 8, 14, 10)
        )
        box = column(
            Strips(context, "agents", gap_below=8),
            self.live,
            Surface(past_head, sides="t"),
            (self.past, 1),
            gap=0,
            margins=(0, 10, 0, 0),
        )
        self.setLayout(box)
        self.setFocusProxy(self.live)
        for each in (self.live, self.past):
            each.keeps_selection = True
            each.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            each.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            each.customContextMenuRequested.connect(partial(self._open_menu, each))
        self.live.chosen.connect(self._choose_agent)
        self.past.chosen.connect(lambda card: self.chosen.emit(TaskPlace(card.id)))
        self.search.textChanged.connect(self._show_past)
        self.archived.toggled.connect(self._show_past)
        self.follow(self.runtime.monitor.board, lambda _board: self._show_live())
        self.follow(self._backends.states, lambda _states: self._show_live())
        self.follow(self._tasks.is_open, lambda _is_open: self._show_past())
        self.follow(self._tasks.changed, self._tasks_changed)
        self.follow(self.runtime.minute, lambda _minute: self.past.viewport().update())

    @property
    def everyone(self) -> "list[Anyone]":
        """An agent that runs in one of our terminals shows as that terminal."""
        inside = {terminal.session_id for terminal in self.terminals}
        agents = (
            each for each in self.runtime.monitor.known.agents if each.session.id not in inside
        )
        return [*agents, *self.terminals, *self._backends.agents]

    def show_terminals(self, terminals: list[Terminal]) -> None:
        self.terminals = terminals
        if self.isVisible():
            self._show_live()

    def select(self, key: str, *, reveal: bool = True) -> None:
        """By a task's id, a session's, a terminal's name or the key of a backend's agent."""
        self._chosen = key
        self.live.select(key, reveal=reveal)
        self.past.select(key, reveal=reveal)
        self.setFocusProxy(self.past if self.past.current else self.live)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _agent_row(self, agent: "Anyone") -> Row:
        if isinstance(agent, LiveAgent):
            found = rows.agent_row(agent, self.runtime.monitor.known, self._tasks.cards)
            return found._replace(tone=STATUS_LOOKS[agent.status][1])
        if isinstance(agent, Terminal):
            return rows.terminal_row(agent, self.runtime.monitor.known)
        return rows.backend_row(agent)

    def _past_row(self, card: Card) -> Row:
        return rows.past_row(card, self.runtime.zone)

    def _show_live(self) -> None:
        if (board := self.runtime.monitor.board.value) is None:
            return
        empty = Message(_("No agent is running"), _("Start one here, or in any terminal."), "bot")
        self.live.show_records(self.everyone, empty)
        self.live.select(self._chosen, reveal=False)
        if any(terminal.session_id for terminal in self.terminals):
            self.live.viewport().update()
        self._fit()
        if self._live_ids != (ids := set(map(_key, board.agents))):
            self._live_ids = ids
            self._show_past()

    def _tasks_changed(self, task_ids: frozenset[str]) -> None:
        if task_ids <= self._live_ids:
            self.live.viewport().update()
        else:
            self._show_past()

    def _show_past(self) -> None:
        if not self._tasks.is_open.value:
            return
        words, wants_archived = fold(self.search.text()).split(), self.archived.isChecked()
        cards = [
            card
            for card in self._tasks.cards.values()
            if card.task.is_archived == wants_archived
            and card.id not in self._live_ids
            and (rows.holds(card.task, words) if words else rows.is_past(card.task))
        ]
        cards.sort(key=lambda card: -card.task.updated_ms)
        empty = Message(
            _("No past tasks"), _("Tasks stay here after their agent has left."), "clock"
        )
        if words:
            empty = Message(
                _("No task matches"), _("Sessions searches all that was said."), "search"
            )
        self.past.show_records(cards, empty)
        self._past_title.show_spans(_heading(_("Past tasks"), len(cards)))
        self.select(self._chosen, reveal=False)

    def _fit(self) -> None:
        most = max(round(self.height() * LIVE_SHARE) - 30, CARD_HEIGHT)
        self.live.setFixedHeight(min(len(self.live.records) * CARD_HEIGHT or 120, most) + 6)

    def _choose_agent(self, agent: "Anyone") -> None:
        if isinstance(agent, LiveAgent):
            self.chosen.emit(TaskPlace(agent.task_id) if agent.task_id else agent)
        else:
            self.chosen.emit(ItemPlace(_key(agent)))

    def _open_menu(self, clicked: QWidget, at: QPoint) -> None:
        from okami_desktop.views.task.actions import task_menu

        if self._chosen in self._tasks.cards:
            pop_up(self, task_menu(self, self._chosen), clicked.mapToGlobal(at))


def _key(agent: "Anyone") -> str:
    if isinstance(agent, LiveAgent):
        return agent.task_id or agent.session.id
    return agent.name if isinstance(agent, Terminal) else agent.key


def _heading(title: str, count: int) -> list[Span]:
    return [
        Span(title, "soft", "caption"),
        Span(formats.number(count) if count else "", "mute", "small"),
    ]
