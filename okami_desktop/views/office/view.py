"""The Office page."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedLayout, QStackedWidget
from shiboken6 import isValid

from okami_desktop.domain.backends import backend_of
from okami_desktop.domain.status import LiveAgent
from okami_desktop.domain.tasks import Prompt
from okami_desktop.domain.terminals import Terminal
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.menus import pop_up
from okami_desktop.views.base import (
    Context,
    ItemPlace,
    Place,
    SessionPlace,
    TaskPlace,
    View,
    header,
)
from okami_desktop.views.office.roster import Roster
from okami_desktop.views.office.rows import counted
from okami_desktop.views.task.loading import load

if TYPE_CHECKING:
    from okami_desktop.views.backends.agent_page import AgentPage
    from okami_desktop.views.office.commands import Commands
    from okami_desktop.views.office.goal_page import GoalPage
    from okami_desktop.views.office.outsider import Outsider
    from okami_desktop.views.office.start_page import StartPage
    from okami_desktop.views.office.team import TeamPane
    from okami_desktop.views.task.inspector import TaskInspector
    from okami_desktop.views.terminal.inspector import TerminalInspector

_CHORD = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
GOAL = TaskPlace("", "goal")


class OfficeView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.context, self.chosen = context, ""  # The key of what the inspector shows.
        self.roster = Roster(context)
        self.new = Button(_("New task"), self._new_task, icon_name="plus", hint="Ctrl+N")
        self.more = Button("", self._offer_more, icon_name="chevron-down", hint=_("Start more"))
        titles = {"agents": _("Agents"), "team": _("Team")}
        self.tabs = Segments[str](titles.items(), self._enter_tab, "tab")
        keys = Button(
            "", self.shell.open_shortcuts, "ghost", icon_name="keyboard", hint=_("Keys (?)")
        )
        self._lists, self._pages = QStackedLayout(), QStackedWidget()
        top = header(_("Office"), STRETCH, row(self.new, self.more, gap=4))
        tabs = Surface(row(self.tabs, STRETCH, keys, margins=(20, 0, 14, 0)), sides="b")
        self.side = Surface(column(top, tabs, (self._lists, 1), gap=0))
        self._lists.addWidget(self.roster)
        self.roster.chosen.connect(self.open)
        for records in (self.roster.live, self.roster.past):
            records.opened.connect(lambda: self.setFocus())
        self.side.setMinimumWidth(384)
        self._pages.setMinimumWidth(520)
        self.setLayout(row(split(self.side, self._pages)))
        self.runtime.background.start(self._show_first_page())
        QShortcut(QKeySequence.StandardKey.Find, self, self._search)
        self._counts = 0, 0
        self.follow(self.runtime.monitor.board, self._count)
        self.follow(self.runtime.service(Backends).states, self._count)
        self.follow(self.runtime.tasks.changed, self._count)
        self.runtime.background.start(self._follow_terminals())

    @cached_property
    def commands(self) -> "Commands":
        from okami_desktop.views.office.commands import Commands

        return Commands(self)

    @cached_property
    def team(self) -> "TeamPane":
        from okami_desktop.views.office.team import TeamPane

        self._lists.addWidget(pane := TeamPane(self.context, self.commands))
        pane.chosen.connect(self.open)
        pane.tree.opened.connect(lambda: self.setFocus())
        pane.select(self.chosen)
        return pane

    @cached_property
    def start_page(self) -> "StartPage":
        from okami_desktop.views.office.start_page import StartPage

        self._pages.addWidget(page := StartPage(self.context))
        page.started.connect(lambda task_id: self.go_to(TaskPlace(task_id)))
        page.switched.connect(lambda: self._switch(page, self.goal_page, GOAL))
        return page

    @cached_property
    def goal_page(self) -> "GoalPage":
        from okami_desktop.views.office.goal_page import GoalPage

        self._pages.addWidget(page := GoalPage(self.context))
        page.started.connect(lambda task_id: self.go_to(TaskPlace(task_id)))
        page.switched.connect(lambda: self._switch(page, self.start_page, TaskPlace()))
        return page

    @cached_property
    def inspector(self) -> "TaskInspector":
        from okami_desktop.views.task.inspector import TaskInspector

        self._pages.addWidget(page := TaskInspector(self.context))
        page.closed.connect(self._page_closed)
        return page

    @cached_property
    def outsider(self) -> "Outsider":
        from okami_desktop.views.office.outsider import Outsider

        self._pages.addWidget(page := Outsider(self.context))
        return page

    @cached_property
    def terminal(self) -> "TerminalInspector":
        from okami_desktop.views.terminal.inspector import TerminalInspector

        self._pages.addWidget(page := TerminalInspector(self.context))
        page.closed.connect(self._page_closed)
        page.left.connect(self.focus_list)
        return page

    @cached_property
    def backend_page(self) -> "AgentPage":
        from okami_desktop.views.backends.agent_page import AgentPage

        self._pages.addWidget(page := AgentPage(self.context))
        return page

    def go_to(self, place: Place) -> None:
        """A member opens beside its tree. A terminal is in both lists, so the list stays."""
        if isinstance(place, TaskPlace):
            card = self.runtime.tasks.book.cards.get(place.task_id)
            self.show_tab("team" if place == GOAL or (card and card.task.is_member) else "agents")
        elif not isinstance(place, ItemPlace) or backend_of(place.key):
            self.show_tab("agents")
        self.open(place)
        if self.isVisible():
            self.setFocus()

    def place(self) -> Place | None:
        page = self._pages.currentWidget()
        if page is vars(self).get("terminal"):
            # By its session, so that no alert tells of what the user is watching.
            inside = (t.session_id for t in self.roster.terminals if t.name == self.chosen)
            return SessionPlace(found) if (found := next(inside, "")) else ItemPlace(self.chosen)
        return page.place() if isinstance(page, View) else None

    def inputs(self) -> list[Input]:
        return [self.tabs, self.roster.search, self.roster.archived]

    def show_tab(self, tab: str) -> None:
        self.tabs.select(tab)
        if tab == "team" and "team" not in vars(self):
            self.runtime.background.start(self._show_first_team())
        else:
            self._lists.setCurrentWidget(self._list)

    def focus_list(self) -> None:
        self._lists.setCurrentWidget(self._list)
        self._list.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Only what no text box or terminal has taken gets here. Letters count on the left."""
        focus, is_chord = self.focusWidget(), bool(event.modifiers() & _CHORD)
        if is_chord and event.key() == Qt.Key.Key_Backslash:
            self.focus_list()
        elif is_chord or focus is self.roster.search or not self.side.isAncestorOf(focus):
            event.ignore()
        else:
            event.setAccepted(self.commands.take_key(event))

    @property
    def _list(self) -> View:
        return self.team if self.tabs.value == "team" else self.roster

    async def _show_first_page(self) -> None:
        """A moment after the list: together they would be a stall."""
        await load("views.office.start_page")
        if isValid(self) and not self._pages.count() and self.tabs.value == "agents":
            self._new_task()

    async def _show_first_team(self) -> None:
        await load("views.office.team")
        if isValid(self):
            self._lists.setCurrentWidget(self._list)

    def _enter_tab(self, tab: str) -> None:
        async def enter() -> None:
            if tab == "team":
                await self._show_first_team()
                await load("views.office.goal_page")
            if isValid(self) and self.tabs.value == tab:
                self.show_tab(tab)
                if not self.chosen:
                    self.open(self._first_place() if tab == "team" else TaskPlace())
                (self._list if self.chosen else self).setFocus()

        self.runtime.background.start(enter())

    def _first_place(self) -> TaskPlace:
        cards = self.runtime.tasks.cards.values()
        return next((TaskPlace(card.id) for card in cards if card.task.is_assistant), GOAL)

    def _switch(self, old: "StartPage", new: "StartPage", place: Place) -> None:
        """What was written comes along, unless the other box holds a draft."""
        self.go_to(place)
        if not new.box.prompt:
            new.take(old.box.hand_over(lambda: old.box.prompt) or Prompt())

    def _search(self) -> None:
        self.show_tab("agents")
        self.roster.search.setFocus()

    def _new_task(self) -> None:
        self.go_to(TaskPlace())

    def _page_closed(self) -> None:
        had_list = self.side.isAncestorOf(self.focusWidget())
        self.open(GOAL if self.tabs.value == "team" else TaskPlace())
        (self._list if had_list else self).setFocus()

    def _offer_more(self) -> None:
        pop_up(self.more, self.commands.starters())

    async def _follow_terminals(self) -> None:
        """Its module is small, and with no terminals the service does nothing."""
        module = await load("runtime.terminals.service")
        if isValid(self):
            agents = self.runtime.service(module.Terminals).agents
            self.follow(agents, self._show_terminals)
            if self.isVisible():
                self._while_visible.callback(agents.subscribe(self._show_terminals))

    def _show_terminals(self, terminals: dict[str, Terminal]) -> None:
        if terminals and not self.roster.terminals:  # So that the first look at one is no stall.
            self.runtime.background.start(load("views.terminal.inspector"))
        self.roster.show_terminals(list(terminals.values()))
        self._count()

    def _count(self, _news: object = None) -> None:
        members = sum(card.task.is_member for card in self.runtime.tasks.cards.values())
        counts = len(self.roster.everyone), members + len(self.roster.terminals)
        if counts[1] and not self._counts[1]:
            self.runtime.background.start(load("views.office.team"))
        if counts != self._counts:
            self._counts = counts
            self.tabs.buttons["agents"].set_title(counted(_("Agents"), counts[0]))
            self.tabs.buttons["team"].set_title(counted(_("Team"), counts[1]))

    def open(self, place: Place | LiveAgent) -> None:
        if isinstance(place, SessionPlace):
            agents = self.runtime.monitor.known.agents
            for agent in (each for each in agents if each.session.id == place.session_id):
                self.open(agent)
        elif isinstance(place, LiveAgent) and (name := self._terminal_of(place)):
            self.open(ItemPlace(name))
        elif isinstance(place, LiveAgent):
            self.outsider.open_agent(place)
            self._show(self.outsider, place.session.id)
        elif isinstance(place, TaskPlace) and place.task_id:
            self.inspector.open_task(place.task_id, place.tab)
            self._show(self.inspector, place.task_id)
        elif isinstance(place, ItemPlace) and backend_of(place.key):
            self.backend_page.open_agent(place.key)
            self._show(self.backend_page, place.key)
        elif isinstance(place, ItemPlace) and place.key:
            self._show(self.terminal, place.key)
            self.terminal.open_terminal(place.key)
        else:
            self._show(self.goal_page if place == GOAL else self.start_page, "")

    def _terminal_of(self, agent: LiveAgent) -> str:
        from okami_desktop.runtime.terminals.service import Terminals

        terminals = self.runtime.service(Terminals).agents.value.values()
        return next((each.name for each in terminals if each.session_id == agent.session.id), "")

    def _show(self, page: View, key: str) -> None:
        self.chosen = key
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)
        self.roster.select(key)
        if "team" in vars(self):
            self.team.select(key)
