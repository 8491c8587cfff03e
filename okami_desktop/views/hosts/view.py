"""The Hosts page."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from okami_desktop.domain.backends import BackendState, key_of
from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span
from okami_desktop.views.backends.rows import backend_row
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.hosts.detail import HostDetail, link_span
from okami_desktop.views.hosts.dialog import edit_host
from okami_desktop.views.hosts.steps import latency_text

if TYPE_CHECKING:
    from okami_desktop.views.backends.detail import BackendDetail

Entry = HostState | BackendState


class HostsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._wanted, self._context = LOCAL, context
        self._backends = self.runtime.service(Backends)
        self.add = Button(_("Add a host"), lambda: self._add(edit_host), icon_name="plus")
        self.add_backend = Button(
            _("Add a backend"), lambda: self._add(_add_backend), icon_name="plus"
        )
        for button in (self.add, self.add_backend):
            button.setEnabled(not self.runtime.is_demo)
            button.setToolTip(
                _("The demo contacts nothing and stores no keys.") * self.runtime.is_demo
            )
        self.list = RowList[Entry](_("Hosts"), _key, self._describe, 58)
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.list.chosen.connect(lambda state: self._choose(_key(state)))
        self.detail = HostDetail(context)
        advice = _(
            "Add a server by its ssh-config name, and its agents, history and files appear beside "
            "these. It needs only python3; nothing is installed there."
        )
        advice += "\n\n" + _(
            "Or add a backend by its URL: another Okami, or any server that speaks the state "
            "contract."
        )
        self._advice = Label(advice, "small", "mute", wrap=True)
        foot = column(self._advice, margins=(20, 0, 20, 20))
        adding = row(self.add, self.add_backend, STRETCH, gap=6, margins=(20, 0, 8, 12))
        left = Surface(column(header(_("Hosts"), STRETCH), adding, (self.list, 1), foot, gap=0))
        left.setMinimumWidth(max(330, left.minimumSizeHint().width()))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.detail)
        self._pages.setMinimumWidth(540)
        self.setLayout(row(split(left, self._pages)))
        self.setFocusProxy(self.list)
        self.follow(self.runtime.hosts.states, self._show)
        self.follow(self._backends.states, self._show)
        self.follow(self.runtime.monitor.board, lambda _board: self.list.viewport().update())
        self.follow(self.runtime.minute, lambda _minute: self.list.viewport().update())

    @cached_property
    def backend(self) -> "BackendDetail":
        from okami_desktop.views.backends.detail import BackendDetail

        self._pages.addWidget(page := BackendDetail(self._context))
        return page

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace):
            self._choose(place.key or place.host)

    def place(self) -> Place:
        return ItemPlace(host=self._wanted)

    def _choose(self, name: str) -> None:
        self._wanted = name
        self._show()

    def _show(self, _change: object = None) -> None:
        states: list[Entry] = [*self.runtime.hosts.states.value, *self._backends.states.value]
        state = next((each for each in states if _key(each) == self._wanted), states[0])
        self.list.show_records(states, Message(""))
        self.list.select(_key(state), reveal=False)
        if isinstance(state, HostState):
            self.detail.show_state(state)
        else:
            self.backend.show_state(state)
        self._pages.setCurrentWidget(self.detail if isinstance(state, HostState) else self.backend)
        self._advice.setVisible(len(states) == 1)

    def _describe(self, state: Entry) -> Row:
        if isinstance(state, BackendState):
            return backend_row(state, self.runtime.zone)
        count = sum(each.session.host == state.name for each in self.runtime.monitor.known.agents)
        live = ngettext("{count} live agent", "{count} live agents", count).format(count=count)
        figures = [Span(live * bool(count), "soft", "small")]
        if state.link is Link.UP:
            figures.append(Span(latency_text(state.latency_ms), "mute", "mono"))
        elif state.seen_ms:
            figures = [Span(formats.age(state.seen_ms, self.runtime.zone), "mute", "small")]
        is_remote = state.name != LOCAL
        lines = [
            Line([Span(host_label(state.name), style="strong")], [link_span(state)] * is_remote),
            Line([Span(state.target or self.runtime.host.home, "mute", "mono")], figures),
        ]
        return Row(lines, "server" if is_remote else "laptop", "soft", hint=state.cause)

    def _add(self, ask: Callable[[View], Awaitable[str]]) -> None:
        async def add() -> None:
            if key := await ask(self):
                self._choose(key)

        self.runtime.background.start(add())


async def _add_backend(view: View) -> str:
    from okami_desktop.views.backends.dialog import edit_backend

    name = await edit_backend(view)
    return name and key_of(name)


def _key(state: Entry) -> str:
    return state.name if isinstance(state, HostState) else key_of(state.name)
