"""Chooses the host that a view shows, and says when that host is down."""

from PySide6.QtCore import Signal

from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Select
from okami_desktop.ui.layout import row
from okami_desktop.ui.states import Banner
from okami_desktop.ui.vocabulary import outage_words
from okami_desktop.views.base import Context, View


class HostPicker(View):
    """Takes no room while there is only this machine. Put its `outage` strip into the page."""

    changed = Signal()  # Another host was chosen, or the chosen one came up or went down.

    def __init__(self, context: Context, host: str = LOCAL) -> None:
        super().__init__(context)
        self.host, self._link = host, Link.UP
        self.select = Select[str](_("Host"), [(host, host_label(host))], self.choose)
        self.select.setMinimumWidth(150)
        self.outage = Banner("danger", "circle-alert")
        self.setLayout(row(self.select))
        self.follow(self.runtime.hosts.states, self._show)

    def choose(self, host: str) -> None:
        if host != self.host:
            self.host = host
            self._link = self._state().link
            self._show(self.runtime.hosts.states.value)
            self.changed.emit()

    def _state(self) -> HostState:
        states = self.runtime.hosts.states.value
        return next((each for each in states if each.name == self.host), states[0])

    def _show(self, states: tuple[HostState, ...]) -> None:
        state, before = self._state(), (self.host, self._link)
        self.host, self._link = state.name, state.link
        self.select.set_options((each.name, host_label(each.name)) for each in states)
        self.select.select(self.host)
        self.select.setVisible(len(states) > 1)
        if self.outage.parentWidget():
            self.outage.say(*outage_words(state, self.runtime.zone))
        if (self.host, self._link) != before:
            self.changed.emit()
