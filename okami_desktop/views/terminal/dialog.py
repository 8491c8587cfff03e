"""Starts a terminal agent."""

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.terminals import free_name
from okami_desktop.i18n import _
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Field
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, column
from okami_desktop.ui.terminal.colours import default_style
from okami_desktop.ui.text import Label, breakable
from okami_desktop.views.base import Context
from okami_desktop.views.task.folder_field import FolderField


class TerminalDialog(Dialog):
    """It stays open, with all that was typed, until the terminal has started."""

    def __init__(
        self, over: QWidget, context: Context, parent: str, folder: str, host: str
    ) -> None:
        super().__init__(over, _("New terminal"), 560)
        self.started = ""
        self._runtime, self._parent = context.runtime, parent
        self._terminals = self._runtime.service(Terminals)
        self._is_open = True
        self.command = Field(_("Command"), placeholder=_("Empty opens your shell"))
        self.command.setFont(theme.font("mono"))
        self.command.textChanged.connect(self._suggest_name)
        self.folder = FolderField(context, folder, host)
        self.folder.field.setPlaceholderText(_("Your home folder"))
        self.folder.host_changed.connect(self._check)
        self.name = Field(_("Name"))
        self.name.setMaxLength(64)
        self.problem = Label("", "small", "danger", wrap=True)
        self.start = self.accept_button(_("Start"))
        about = _(
            "It runs in tmux, and goes on when Okami is closed. "
            "It has your own rights, and does not ask through Okami."
        )
        fields = (_("Command"), self.command), (_("Folder"), self.folder), (_("Name"), self.name)
        body = column(
            Label(about, "small", "soft", wrap=True),
            *(column(Label(title, "caption", "mute"), field, gap=5) for title, field in fields),
            self.problem,
            STRETCH,
            gap=12,
        )
        self.fill(body, self.cancel_button(), self.start)
        self._suggest_name()
        self._check(host)
        self.command.setFocus()

    def accept(self) -> None:
        if self.start.isEnabled():
            self.start.setEnabled(False)
            self._say("")
            self._runtime.background.start(self._start())

    def done(self, code: int) -> None:
        self._is_open = False
        super().done(code)

    def _suggest_name(self) -> None:
        self.name.setPlaceholderText(free_name(self.command.text(), self._terminals.taken_names()))

    def _say(self, problem: str) -> None:
        if self._is_open:
            self.problem.setText(breakable(problem))
            self.problem.setVisible(bool(problem))
            self.resize(self.width(), max(self.heightForWidth(self.width()), self.height()))

    def _check(self, host: str) -> None:
        async def check() -> None:
            try:
                await self._terminals.check(host)
            except OkamiError as error:
                if host == self.folder.host:
                    self._say(str(error))

        self._say("")
        self._runtime.background.start(check())

    async def _start(self) -> None:
        self._terminals.colours = default_style()
        name, command = self.name.text().strip(), self.command.text()
        where = self.folder.folder, self.folder.host
        try:
            self.started = (await self._terminals.start(name, command, *where, self._parent)).name
        except OkamiError as error:
            self._say(str(error))
        finally:
            if self._is_open:
                self.start.setEnabled(True)
        if self.started and self._is_open:
            super().accept()


async def new_terminal(
    over: QWidget, context: Context, parent: str = "", folder: str = "", host: str = LOCAL
) -> str:
    """The name of the terminal that the user started. Empty if cancelled."""
    dialog = TerminalDialog(over, context, parent, folder, host)
    return dialog.started if await answer(dialog) else ""
