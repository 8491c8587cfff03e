"""Adds a worker to the team. It stays open, with what was typed, until the worker exists."""

from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.team import Hire, Member, display_name, in_tree_order
from okami_desktop.i18n import _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui.controls import Field, Select
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import STRETCH, column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea
from okami_desktop.views.base import Context
from okami_desktop.views.task.choices import ChoicesBar
from okami_desktop.views.task.folder_field import FolderField


class HireDialog(Dialog):
    def __init__(self, over: QWidget, context: Context, parent: Member | None) -> None:
        super().__init__(over, _("New worker"), 600)
        self.hired: Member | None = None
        self._runtime, self._teams = context.runtime, context.runtime.service(Teams)
        bosses = [
            (each.name, _("Works for {name}").format(name=display_name(each.name)))
            for each in in_tree_order(self._teams.members.value)
            if not each.is_terminal
        ]
        self.boss = Select[str](_("Parent"), [("", _("Works for you")), *bosses])
        self.boss.select(parent.name if parent else "")
        self.name = Field(_("Name"), placeholder=_("Name, or else a number"))
        self.task = TextArea(_("What the agent should do"), "", (4, 10))
        self.switches, self.isolates = ChoicesBar(context), QCheckBox(_("Own worktree"))
        self.switches.offers_effort = False
        self.folder = FolderField(
            context, *((parent.folder, parent.host) if parent else ("", LOCAL))
        )
        self.folder.host_changed.connect(self.switches.use_host)
        self.switches.use_host(self.folder.host)
        if parent:
            mode = min(parent.mode or Mode.ASK, Mode.ASK, key=Mode.rank)
            self.switches.show_choices(parent.agent, Choices(mode))
        self.problem = Label("", "small", "danger", wrap=True)
        self.start = self.accept_button(_("Start"))
        self.task.box.submitted.connect(self.accept)
        body = column(
            row((self.boss, 1), (self.name, 1)),
            self.task,
            self.folder,
            row(self.switches, STRETCH, self.isolates),
            STRETCH,
            gap=10,
        )
        self.fill(body, self.cancel_button(), self.start, note=self.problem)
        self.task.setFocus()

    def accept(self) -> None:
        if self.start.isEnabled():
            self.start.setEnabled(False)
            self._runtime.background.start(self._hire())

    async def _hire(self) -> None:
        hire = Hire(
            task=self.task.text().strip(),
            name=self.name.text().strip(),
            parent=self.boss.value,
            agent=self.switches.agent,
            model=self.switches.choices.model,
            mode=self.switches.choices.mode,
            folder=self.folder.folder,
            host=self.folder.host,
            isolates=self.isolates.isChecked(),
        )
        try:
            if self._runtime.is_demo:
                raise OkamiError(_("The demo starts no real agent."))
            self.hired = await self._teams.spawn(hire)
        except OkamiError as error:
            if isValid(self):
                self.problem.setText(str(error))
                self.start.setEnabled(True)
        if self.hired and isValid(self):
            super().accept()
