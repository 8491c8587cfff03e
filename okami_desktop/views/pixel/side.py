"""The inspector beside the scene: Office's own pages, for the person that was clicked."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout

from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import LiveAgent
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.views.base import Context, ItemPlace, Place, SessionPlace, View

if TYPE_CHECKING:
    from okami_desktop.views.backends.agent_page import AgentPage
    from okami_desktop.views.office.outsider import Outsider
    from okami_desktop.views.sessions.inspector import Inspector
    from okami_desktop.views.task.inspector import TaskInspector
    from okami_desktop.views.terminal.inspector import TerminalInspector


class Side(View):
    closed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context, self._view_id = context, "office"
        self._place: Place = SessionPlace()  # For a page that does not tell its own.
        self.enlarge = Button("", self._enlarge, "ghost", icon_name="external-link")
        self.shut = Button("", self.closed.emit, "ghost", icon_name="x", hint=_("Close"))
        self._pages = QStackedLayout()
        strip = Surface(row(self.enlarge, STRETCH, self.shut, margins=(14, 3, 8, 3)), sides="tb")
        self.setLayout(column(strip, (self._pages, 1), gap=0))
        self.setMinimumWidth(500)

    @cached_property
    def inspector(self) -> "TaskInspector":
        from okami_desktop.views.task.inspector import TaskInspector

        self._pages.addWidget(page := TaskInspector(self._context))
        page.closed.connect(self.closed)
        return page

    @cached_property
    def outsider(self) -> "Outsider":
        from okami_desktop.views.office.outsider import Outsider

        self._pages.addWidget(page := Outsider(self._context))
        return page

    @cached_property
    def past(self) -> "Inspector":
        from okami_desktop.views.sessions.inspector import Inspector

        self._pages.addWidget(page := Inspector(self._context))
        page.setFocusProxy(page.reader)
        return page

    @cached_property
    def theirs(self) -> "AgentPage":
        from okami_desktop.views.backends.agent_page import AgentPage

        self._pages.addWidget(page := AgentPage(self._context))
        return page

    @cached_property
    def terminal(self) -> "TerminalInspector":
        from okami_desktop.views.terminal.inspector import TerminalInspector

        self._pages.addWidget(page := TerminalInspector(self._context))
        page.closed.connect(self.closed)
        return page

    def open_terminal(self, name: str) -> None:
        self._place = ItemPlace(name)
        self.terminal.open_terminal(name)
        self._show(self.terminal, "office")

    def open_theirs(self, key: str) -> None:
        self.theirs.open_agent(key)
        self._show(self.theirs, "office")

    def open_task(self, task_id: str, tab: str = "") -> None:
        self.inspector.open_task(task_id, tab)
        self._show(self.inspector, "office")

    def open_agent(self, agent: LiveAgent) -> None:
        self.outsider.open_agent(agent)
        self._show(self.outsider, "office")

    def open_past(self, top: Session, session_id: str, at_ms: int) -> None:
        """`session_id` is that of `top`, or of one of its subagents."""
        from okami_desktop.ui.transcript.edition import Spotlight

        self._place = SessionPlace(session_id, at_ms)
        self.past.open_session(top, [], Spotlight(session_id, at_ms))
        self._show(self.past, "sessions")

    def place(self) -> Place | None:
        page = self._pages.currentWidget()
        return (page.place() or self._place) if isinstance(page, View) else None

    def _show(self, page: View, view_id: str) -> None:
        self._view_id = view_id
        self.enlarge.set_title(
            _("Open in Office") if view_id == "office" else _("Open in Sessions")
        )
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)

    def _enlarge(self) -> None:
        self.shell.open_view(self._view_id, self.place())
