"""One backend's Overview: its figures, agents, activity and health, apart from our own."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import attrgetter, itemgetter

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSplitter

from okami_desktop.domain.backends import BackendState, Theirs, key_of
from okami_desktop.domain.contract import Agent, State
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import PAGE_MARGINS, SPACE, Card, Scrolling, column
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.small_chart import SmallChart
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.views.backends import figures, words
from okami_desktop.views.backends.agent_page import AgentPage
from okami_desktop.views.backends.flow import Flow
from okami_desktop.views.backends.metrics import Metrics
from okami_desktop.views.backends.rows import agent_row
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, View

AGENT_WIDTH = 440
CARD_WIDTH, CARD_HEIGHT = 290, 220
SECTIONS = (
    *("status", "metrics", "agents", "activity", "liveEvents", "overview", "models"),
    *("tokenSeries", "hermes.analytics"),
)


class Rows(RowList[tuple[int, Row]]):
    """Of things that have no id, and lead nowhere."""

    def __init__(
        self,
        name: str,
        height: int,
        read: Callable[[BackendState, State], list[Row]],
        *sections: str,
    ) -> None:
        super().__init__(name, itemgetter(0), itemgetter(1), height, ruled=height > 40)
        self.is_clickable, self._read, self._sections = False, read, sections

    def show_from(self, source: BackendState, state: State) -> None:
        empty = words.nothing_from(source, *self._sections)
        self.show_records(list(enumerate(self._read(source, state))), empty)


class Dashboard(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.name, self._context, self._backends = "", context, self.runtime.service(Backends)
        self.strips = Strips(context, *SECTIONS, only=lambda state: state.name == self.name)
        self.status, self.metrics = TextLine(), Metrics(self._open_backend)
        self.agents = RowList[Theirs[Agent]](_("Agents"), attrgetter("key"), agent_row, 70)
        self.agents.opened.connect(lambda theirs: self.open_agent(theirs.key))
        self.activity = Rows(_("Activity"), 50, figures.activity_rows, "activity", "liveEvents")
        self.incidents = Rows(_("Incidents"), 50, figures.incident_rows, "overview.incidents")
        self.health = Rows(
            _("Services and queues"),
            34,
            figures.health_rows,
            "overview.serviceHealth",
            "overview.queue",
        )
        self.models = Rows(_("Model mix"), 38, figures.model_rows, "models")
        self.chart = SmallChart(_("Tokens"))
        self._chart_card = Card(_("Tokens"), self.chart)
        lists = self.agents, self.activity, self.incidents, self.models, self.health
        cards = [Card(each.accessibleName(), each) for each in lists]
        cards.insert(3, self._chart_card)
        for card in cards:
            card.setMinimumHeight(CARD_HEIGHT)
        grid = Flow(CARD_WIDTH, 3)
        grid.hold(cards)
        page = column(self.status, self.metrics, (grid, 1), gap=SPACE)
        page.setContentsMargins(*PAGE_MARGINS)
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(Scrolling(page))
        self.setLayout(column(self.strips, (self._splitter, 1), gap=6))
        self.follow(self._backends.states, lambda _states: self._show())

    @cached_property
    def agent(self) -> AgentPage:
        close = Button("", self.close_agent, "ghost", icon_name="x", hint=_("Close"))
        self._splitter.addWidget(page := AgentPage(self._context, close, has_strips=False))
        page.setMinimumWidth(360)
        page.hide()
        return page

    def show_backend(self, name: str) -> None:
        if name != self.name:
            self.name = name
            self.close_agent()
        self._show()
        self.strips.refresh()

    def open_agent(self, key: str) -> None:
        self.agent.open_agent(key)
        self.agents.keeps_selection = True
        self.agents.select(key)
        if self.agent.isHidden():
            self.agent.show()
            self._splitter.setSizes([self.width() - AGENT_WIDTH, AGENT_WIDTH])
        self.agent.setFocus()

    def close_agent(self) -> None:
        self.agents.keeps_selection = False
        if "agent" in vars(self):
            self.agent.hide()

    def place(self) -> ItemPlace:
        return self.agent.place() if self.agents.keeps_selection else ItemPlace(key_of(self.name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_agent()
            self.agents.setFocus()
        else:
            event.ignore()

    def _show(self) -> None:
        if (source := self._backends.get(self.name)) is None:
            return
        state = source.contents.state if source.contents else State()
        facts: Sequence[Span] = [
            words.source_span(source),
            words.standing_span(source),
            Span(words.own_status(source) * (not source.is_unhealthy), "soft", "small"),
        ]
        self.status.show_spans(facts, [words.read_only_span()])
        self.metrics.show_metrics(state.metrics)
        agents = [each for each in self._backends.agents if each.source is source]
        self.agents.show_records(agents, words.nothing_from(source, "agents"))
        for rows in (self.activity, self.incidents, self.health, self.models):
            rows.show_from(source, state)
        bars, note = figures.token_bars(state, self.runtime.zone)
        self.chart.show_bars(bars, words.nothing_from(source, "tokenSeries"))
        self._chart_card.set_note(note * bool(bars.labels))

    def _open_backend(self) -> None:
        self.shell.open_view("hermes", ItemPlace(key_of(self.name)))
