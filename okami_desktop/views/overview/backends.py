"""Overview's switch between our own page and each backend's. Built once there is a backend."""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout

from okami_desktop.domain.backends import BackendState
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Select
from okami_desktop.ui.layout import SPACE, row
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, View

if TYPE_CHECKING:
    from okami_desktop.views.backends.dashboard import Dashboard


class SourceSwitch(View):
    """Put its `strips` above the pages."""

    changed = Signal()

    def __init__(self, context: Context, pages: QStackedLayout) -> None:
        super().__init__(context)
        self._context, self._pages = context, pages
        self._names: list[str] = []
        self._chosen: str | None = None  # Empty for our own page, and None until the user chooses.
        self.select = Select[str](_("Source"), [("", _("This Okami"))], self.choose)
        self.select.setMinimumWidth(190)
        self.setLayout(row(self.select))
        self.strips = Strips(
            context, "agents", only=lambda _state: not pages.currentIndex(), gap_below=SPACE
        )
        pages.currentChanged.connect(self.strips.refresh)

    @cached_property
    def dashboard(self) -> "Dashboard":
        from okami_desktop.views.backends.dashboard import Dashboard

        self._pages.addWidget(page := Dashboard(self._context))
        return page

    def offer(self, states: tuple[BackendState, ...]) -> None:
        self._names = [state.name for state in states]
        theirs = ((name, _("Backend: {name}").format(name=name)) for name in self._names)
        self.select.set_options([("", _("This Okami")), *theirs])
        self.setVisible(bool(states))

    def choose(self, name: str) -> None:
        self._chosen = name
        self.changed.emit()

    def page(self, *, is_bare: bool) -> "Dashboard | None":
        """None for our own. With nothing of our own to show, the first backend fills the view."""
        name = self._names[0] if self._chosen is None and is_bare and self._names else self._chosen
        self.select.select(name or "")
        if name is None or name not in self._names:
            return None
        if name != self.dashboard.name:
            self.dashboard.show_backend(name)
        return self.dashboard
