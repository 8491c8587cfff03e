"""One terminal agent: how it stands, the way to it from a shell, and its terminal."""

from collections.abc import Coroutine
from typing import Any

from PySide6.QtCore import Signal

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.terminals import Health, Terminal
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Banner
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.loading import load
from okami_desktop.views.terminal.screen import AgentScreen
from okami_desktop.views.terminal.words import fact_spans, health_span


class TerminalInspector(View):
    closed = Signal()  # Its terminal is gone.
    left = Signal()  # By Ctrl+\, to the Kill button. Move the keyboard on from there if you like.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.name = ""
        self._terminals = self.runtime.service(Terminals)
        self.title, self.facts, self.status = TextLine(height=28), TextLine(), TextLine(height=28)
        self.terminal = AgentScreen(self.runtime.background)
        self.restart = Button(_("Run again"), self._restart, icon_name="rotate-ccw")
        self.kill = Button(_("Kill"), self.ask_to_kill, icon_name="power")
        self.attach_line = TextLine()
        self.attach = Button(_("Copy attach command"), self._copy_attach, "ghost", icon_name="copy")
        self.ignore_draft = Button(_("Not a draft"), self._ignore_draft, "ghost")
        self.to_end = Button(
            _("Back to the end"), self.terminal.scroll_to_end, "ghost", icon_name="arrow-down"
        )
        self.outage = Banner("danger", "circle-alert")
        head = column(
            row((self.title, 1), self.restart, self.kill, gap=6),
            self.facts,
            row((self.attach_line, 1), self.attach),
            gap=2,
            margins=(22, 14, 16, 6),
        )
        foot = row((self.status, 1), self.ignore_draft, self.to_end, margins=(12, 1, 12, 0))
        self.setLayout(
            column(
                Surface(head, sides="b"),
                self.outage,
                (self.terminal, 1),
                Surface(foot, "rail", "t"),
                gap=0,
            )
        )
        self.setFocusProxy(self.terminal)
        self.terminal.left.connect(self._leave)
        self.terminal.focus_changed.connect(self._refresh)
        self.terminal.scrolled.connect(self._refresh)
        self.follow(self._terminals.agents, self._refresh)

    def open_terminal(self, name: str) -> None:
        self.name = name
        self._refresh()

    def ask_to_kill(self) -> None:
        async def kill(terminal: Terminal) -> None:
            parents = {each.parent for each in self._terminals.agents.value.values()}
            if terminal.health.is_over and terminal.name not in parents:
                await self._terminals.kill(terminal.name)
            else:
                await (await load("views.task.killing")).kill_member(self, terminal.name)

        if self.terminal.agent:
            self._attempt(kill(self.terminal.agent.terminal))

    def _refresh(self, _news: object = None) -> None:
        if self.name not in self._terminals.agents.value:
            self.terminal.show_agent(None)
            if self.name and self._terminals.is_open.value:
                self.name = ""
                self.closed.emit()
            return
        agent = self._terminals.agent(self.name)
        self.terminal.show_agent(agent)
        terminal = agent.terminal
        is_over = terminal.health.is_over
        self.title.show_spans([Span(terminal.name, style="heading")])
        self.facts.show_spans([health_span(terminal), *fact_spans(terminal)])
        self.facts.setToolTip(tooltip(f"{terminal.command}\n{terminal.cwd}".strip()))
        self.restart.setVisible(is_over)
        self.kill.set_title(_("Remove") if is_over else _("Kill"))
        attach_command = "" if is_over else terminal.attach_command
        self.attach_line.show_spans([Span(attach_command, "mute", "mono", is_path=True)])
        self.attach_line.setToolTip(tooltip(attach_command))
        for part in (self.attach_line, self.attach):
            part.setVisible(bool(attach_command))
        titles = {Health.LOST: _("This is the last screen seen"), Health.UNKNOWN: _("Out of reach")}
        self.outage.say(titles.get(terminal.health, "") * bool(terminal.cause), terminal.cause)
        self.ignore_draft.setVisible(terminal.has_draft)
        self.to_end.setVisible(self.terminal.is_scrolled)
        self.status.show_spans(_notes(terminal), self._key_hints(terminal))

    def _key_hints(self, terminal: Terminal) -> list[Span]:
        if not (terminal.health.is_live and self.terminal.hasFocus()):
            return []
        return [Span(_("Ctrl+\\ leaves the terminal"), "mute", "small")]

    def _leave(self) -> None:
        self.kill.setFocus()
        self.left.emit()

    def _copy_attach(self) -> None:
        if self.terminal.agent:
            command = self.terminal.agent.terminal.attach_command
            self.copy(command, _("Copied. Run it in a shell; Ctrl+B then D detaches."))

    def _ignore_draft(self) -> None:
        if self.terminal.agent:
            self.terminal.agent.ignore_draft()

    def _restart(self) -> None:
        self._attempt(self._terminals.restart(self.name))
        self.terminal.setFocus()

    def _attempt(self, work: Coroutine[Any, Any, object]) -> None:
        async def attempt() -> None:
            try:
                await work
            except OkamiError as error:
                self.shell.toast(str(error), "danger")

        self.runtime.background.start(attempt())


def _notes(terminal: Terminal) -> list[Span]:
    notes = []
    if terminal.has_draft and terminal.held:
        words = ngettext(
            "{count} message waits for your draft",
            "{count} messages wait for your draft",
            terminal.held,
        )
        notes.append(Span(words.format(count=terminal.held), "warning", "small", "hourglass"))
    elif terminal.has_draft:
        notes.append(Span(_("Messages wait while you have a draft"), "mute", "small", "pencil"))
    if terminal.is_attached:
        notes.append(Span(_("A shell is attached"), "soft", "small", "link", "mute"))
    if terminal.error_hint:
        words = _("Possible error: {line}").format(line=terminal.error_hint)
        notes.append(Span(words, "soft", "small", "triangle-alert", "warning"))
    return notes
