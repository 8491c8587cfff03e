"""The CLIs view's card of hooks: whether each is on, what it changes, and its switch."""

from collections.abc import Callable

from okami_desktop.domain.sessions import base_name
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.hooks.hook import State
from okami_desktop.runtime.hooks.setup import HOOKS, HookStatus
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Card, Surface, column, row
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.ui.vocabulary import agent_span
from okami_desktop.views.base import Context
from okami_desktop.views.hook_offer import HookView, files_changed

ROW_HEIGHT = 52


class HooksCard(HookView):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rows = {kind: HookRow(kind, self._switch) for kind in HOOKS}
        card = Card(_("Hooks"), column(*self.rows.values(), gap=0))
        card.set_note(_("show when a session that you started elsewhere waits for permission"))
        self.setLayout(column(card))

    def reload(self) -> None:
        self._loader.load(self._setup.statuses, self._show)

    def _show(self, statuses: list[HookStatus]) -> None:
        for status in statuses:
            self.rows[status.kind].show_status(status)


class HookRow(Surface):
    def __init__(self, kind: str, switch: Callable[[str, bool, Button], None]) -> None:
        name = TextLine(agent_span(kind, "text", "strong"))
        self.state, self.note, self.files = TextLine(), TextLine(), TextLine(height=18)
        self.install = Button(_("Install"), lambda: switch(kind, True, self.install))
        self.repair = Button(_("Repair"), lambda: switch(kind, True, self.repair), "primary")
        self.remove = Button(_("Remove"), lambda: switch(kind, False, self.remove))
        buttons = self.install, self.repair, self.remove
        for button in buttons:
            button.setAccessibleDescription(agent_name(kind))
            button.hide()
        name.setFixedWidth(142)
        self.state.setFixedWidth(132)
        words = column(self.note, self.files, gap=0, margins=(0, 7, 0, 7))
        super().__init__(
            row(name, self.state, (words, 1), *buttons, margins=(14, 0, 14, 0)), sides="t"
        )
        self.setFixedHeight(ROW_HEIGHT)

    def show_status(self, status: HookStatus) -> None:
        state = status.state
        label, tone, icon = {
            State.OFF: (_("Off"), "mute", "circle"),
            State.ON: (_("On"), "success", "check"),
            State.HELD: (_("Not active yet"), "warning", "hourglass"),
            State.STALE: (_("Needs repair"), "warning", "triangle-alert"),
            State.UNREADABLE: (_("Unreadable"), "danger", "circle-alert"),
        }[state]
        note = status.note or (
            _("Sessions started since it was installed show when they wait.")
            if state is State.ON
            else _("Without it, a permission prompt shows as working.")
        )
        self.state.show_spans([Span(label, tone, "small", icon)])
        self.note.show_spans(
            [Span(note, "soft" if state in (State.OFF, State.ON) else tone, "small")]
        )
        files = [Span(status.path, "mute", "mono", "file-text", is_path=True)]
        if status.backup:
            name = base_name(status.backup)
            files.append(Span(_("backup beside it: {name}").format(name=name), "mute", "small"))
        self.files.show_spans(files)
        self.setToolTip(tooltip("\n".join([note, *files_changed(status)])))
        self.install.setVisible(state in (State.OFF, State.UNREADABLE))
        self.repair.setVisible(state is State.STALE)
        self.remove.setVisible(state in (State.ON, State.HELD, State.STALE))
