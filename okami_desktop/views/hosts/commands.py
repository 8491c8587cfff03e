"""Runs an allowlisted command on a host, and shows what it printed."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit

from okami_desktop.i18n import _
from okami_desktop.runtime.allowlist import Allowed, Result, allowed_on, run_allowed
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button, Select
from okami_desktop.ui.layout import Card, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.views.base import Context, View


class Commands(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._host = ""
        self._lister, self._runner = (
            Loader(self, self.runtime.background, self._fail) for _ in "ab"
        )
        self.choice = Select[Allowed | None](_("Command"), [(None, "")])
        self.run = Button(_("Run"), self._run, icon_name="play")
        self.output = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.output.setAccessibleName(_("Output"))
        self.output.setPlaceholderText(
            _("What the command prints shows here, with secrets masked.")
        )
        self.output.setFont(theme.font("mono"))
        self.output.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.output.setMinimumHeight(90)
        body = column(row((self.choice, 1), self.run), (self.output, 1), margins=(14, 0, 14, 14))
        self.card = Card(_("Commands"), body)
        self.setLayout(column(self.card))

    def show_host(self, name: str, *, is_up: bool) -> None:
        if name != self._host:
            self._host = name
            self._runner.drop()
            self.output.clear()
        self.card.set_note(_("from a fixed list"))
        self._lister.drop()
        self._offer([], _("Looking for agents…") if is_up else _("The host is not connected"))
        if is_up and not self.runtime.is_demo:
            hosts, settings = self.runtime.hosts, self.runtime.settings.value
            none = _("No agent is installed here")
            show = partial(self._offer, when_empty=none)
            self._lister.load(lambda: allowed_on(hosts.get(name), settings), show)
        elif is_up:
            self._offer([], _("The demo runs no command"))

    def _offer(self, commands: list[Allowed], when_empty: str) -> None:
        self.choice.set_options([(each, each.line) for each in commands] or [(None, when_empty)])
        for part in (self.choice, self.run):
            part.setEnabled(bool(commands))

    def _run(self) -> None:
        hosts, settings, name = self.runtime.hosts, self.runtime.settings.value, self._host
        if command := self.choice.value:
            self.card.set_note(_("running {command}").format(command=command.line), "cyan")
            self._runner.load(
                lambda: run_allowed(hosts.get(name), settings, command),
                partial(self._show, command),
                drop_earlier=True,
            )

    def _show(self, command: Allowed, result: Result) -> None:
        note = _("{command} ended with status {code}").format(
            command=command.line, code=result.code
        )
        self.card.set_note(note, "danger" * bool(result.code))
        self.output.setPlainText(result.text)

    def _fail(self, cause: str) -> None:
        self.card.set_note(_("Failed"), "danger")
        self.output.setPlainText(cause)
