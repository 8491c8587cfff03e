"""The Office page."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from okami_desktop.domain.status import LiveAgent
from okami_desktop.ui.layout import row, split
from okami_desktop.views.base import Context, Place, SessionPlace, TaskPlace, View
from okami_desktop.views.office.roster import Roster
from okami_desktop.views.office.start_page import StartPage

if TYPE_CHECKING:
    from okami_desktop.views.office.outsider import Outsider
    from okami_desktop.views.task.inspector import TaskInspector


class OfficeView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.roster = Roster(context, self._new_task)
        self.roster.task_chosen.connect(self._open_task)
        self.roster.agent_chosen.connect(self._open_outsider)
        for records in (self.roster.live, self.roster.past):
            records.opened.connect(lambda: self.setFocus())
        self._pages = QStackedWidget()
        self.roster.setMinimumWidth(330)
        self._pages.setMinimumWidth(520)
        self.setLayout(row(split(self.roster, self._pages)))
        # A moment later: with the list, it would make too long a stall.
        QTimer.singleShot(1, self, lambda: None if self._pages.count() else self._new_task())
        QShortcut(QKeySequence.StandardKey.Find, self, self.roster.search.setFocus)

    @cached_property
    def start_page(self) -> StartPage:
        self._pages.addWidget(page := StartPage(self._context))
        page.started.connect(lambda task_id: self.go_to(TaskPlace(task_id)))
        return page

    @cached_property
    def inspector(self) -> "TaskInspector":
        from okami_desktop.views.task.inspector import TaskInspector

        self._pages.addWidget(page := TaskInspector(self._context))
        page.closed.connect(self._new_task)
        return page

    @cached_property
    def outsider(self) -> "Outsider":
        from okami_desktop.views.office.outsider import Outsider

        self._pages.addWidget(page := Outsider(self._context))
        return page

    def go_to(self, place: Place) -> None:
        if isinstance(place, TaskPlace) and place.task_id:
            self._open_task(place.task_id, place.tab)
        elif isinstance(place, SessionPlace):
            for agent in self.runtime.monitor.known.agents:
                if agent.session.id == place.session_id:
                    self._open_outsider(agent)
        else:
            self._show(self.start_page, "")
        if self.isVisible():
            self.setFocus()

    def place(self) -> Place | None:
        page = self._pages.currentWidget()
        return page.place() if isinstance(page, View) else None

    def _new_task(self) -> None:
        self.go_to(TaskPlace())

    def _open_task(self, task_id: str, tab: str = "") -> None:
        self.inspector.open_task(task_id, tab)
        self._show(self.inspector, task_id)

    def _open_outsider(self, agent: LiveAgent) -> None:
        self.outsider.open_agent(agent)
        self._show(self.outsider, agent.session.id)

    def _show(self, page: View, key: str) -> None:
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)
        self.roster.select(key)
