"""The Hosts page."""

from operator import attrgetter

from PySide6.QtCore import Qt

from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row, split
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span
from okami_desktop.views.base import Context, ItemPlace, Place, View, header
from okami_desktop.views.hosts.detail import HostDetail, link_span
from okami_desktop.views.hosts.dialog import edit_host
from okami_desktop.views.hosts.steps import latency_text


class HostsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._wanted = LOCAL
        self.add = Button(_("Add a host"), self._add, icon_name="plus")
        self.add.setEnabled(not self.runtime.is_demo)
        self.list = RowList[HostState](_("Hosts"), attrgetter("name"), self._describe, 58)
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.list.chosen.connect(lambda state: self._choose(state.name))
        self.detail = HostDetail(context)
        advice = _(
            "Add a server by its ssh-config name, and its agents, history and files appear beside "
            "these. It needs only python3; nothing is installed there."
        )
        self._advice = Label(advice, "small", "mute", wrap=True)
        foot = column(self._advice, margins=(20, 0, 20, 20))
        left = Surface(column(header(_("Hosts"), STRETCH, self.add), (self.list, 1), foot, gap=0))
        left.setMinimumWidth(300)
        self.detail.setMinimumWidth(560)
        self.setLayout(row(split(left, self.detail)))
        self.setFocusProxy(self.list)
        self.follow(self.runtime.hosts.states, self._show)
        self.follow(self.runtime.monitor.board, lambda _board: self.list.viewport().update())
        self.follow(self.runtime.minute, lambda _minute: self.list.viewport().update())

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace):
            self._choose(place.key or place.host)

    def place(self) -> Place:
        return ItemPlace(host=self._wanted)

    def _choose(self, name: str) -> None:
        self._wanted = name
        self._show(self.runtime.hosts.states.value)

    def _show(self, states: tuple[HostState, ...]) -> None:
        state = next((each for each in states if each.name == self._wanted), states[0])
        self.list.show_records(states, Message(""))
        self.list.select(state.name, reveal=False)
        self.detail.show_state(state)
        self._advice.setVisible(len(states) == 1)

    def _describe(self, state: HostState) -> Row:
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

    def _add(self) -> None:
        async def add() -> None:
            if name := await edit_host(self):
                self._choose(name)

        self.runtime.background.start(add())
