"""What the user can do in Office, by key, by button or from a menu."""

from collections.abc import Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.team import ASSISTANT, Member, Project
from okami_desktop.i18n import _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog, answer, ask_text, confirm
from okami_desktop.ui.layout import column
from okami_desktop.ui.menus import SEPARATOR, Choice
from okami_desktop.ui.records import RecordView
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea
from okami_desktop.views.base import ItemPlace, TaskPlace
from okami_desktop.views.office.tree import member_place
from okami_desktop.views.task.killing import kill_member
from okami_desktop.views.task.loading import load

if TYPE_CHECKING:
    from okami_desktop.views.office.view import OfficeView

_ARROWS: dict[int, str] = {Qt.Key.Key_Left: "h", Qt.Key.Key_Right: "l", Qt.Key.Key_Escape: "up"}


class Commands:
    def __init__(self, office: "OfficeView") -> None:
        self._office, self._runtime, self._shell = office, office.runtime, office.shell

    @property
    def _teams(self) -> Teams:
        return self._runtime.service(Teams)

    @property
    def _member(self) -> Member | None:
        members, key = self._teams.members.value.values(), self._office.chosen
        return next((each for each in members if (each.task_id or each.name) == key), None)

    def take_key(self, event: QKeyEvent) -> bool:
        office, key = self._office, _ARROWS.get(event.key(), event.text())
        actions: dict[str, Callable[[], object]] = {
            "j": partial(self._step, 1),
            "k": partial(self._step, -1),
            "h": partial(self._change_list, -1),
            "l": partial(self._change_list, 1),
            "up": lambda: office.tabs.value == "team" and office.team.tree.go_up(),
            "g": self.give_goal,
            "n": self.new_worker,
            "t": self.new_terminal,
            "d": self.kill,
            "p": self.add_project,
            "e": partial(self._show_panel, "events"),
            "D": partial(self._show_panel, "log"),
            "r": self._runtime.look_again,
            "S": self._shell.open_settings,
            "z": office.window().showMinimized,
            "Q": lambda: self._start(self._quit()),
        }
        if key in actions:
            actions[key]()
        return key in actions

    def starters(self) -> list[Choice]:
        return [
            Choice(_("Give the assistant a goal"), self.give_goal, "target"),
            Choice(_("New worker…"), self.new_worker, "bot"),
            Choice(_("New terminal…"), self.new_terminal, "terminal"),
        ]

    def member_menu(self, member: Member) -> list[Choice]:
        def stop() -> None:
            self._start(self._teams.stop(member.name))

        return [
            Choice(_("New worker under it…"), self.new_worker, "bot", not member.is_terminal),
            Choice(_("New terminal under it…"), self.new_terminal, "terminal"),
            SEPARATOR,
            Choice(_("Stop, with all below it"), stop, "square"),
            Choice(_("Kill…"), self.kill, "power", member.name != ASSISTANT),
        ]

    def give_goal(self) -> None:
        self._office.go_to(TaskPlace("", "goal"))

    def new_worker(self) -> None:
        from okami_desktop.views.office.hire_dialog import HireDialog

        async def hire(parent: Member | None) -> None:
            dialog = HireDialog(self._office, self._office.context, parent)
            if await answer(dialog) and dialog.hired:
                self._shell.open_view("office", TaskPlace(dialog.hired.task_id))

        parent = self._member or self._teams.members.value.get(ASSISTANT)
        if parent and parent.is_terminal:  # Only another terminal can work for one.
            self.new_terminal()
        else:
            self._start(hire(parent))

    def new_terminal(self) -> None:
        async def start(parent: Member | None) -> None:
            where = (parent.name, parent.folder, parent.host) if parent else ("", "", LOCAL)
            await load("views.terminal.inspector")
            dialog = await load("views.terminal.dialog")
            if name := await dialog.new_terminal(self._office, self._office.context, *where):
                self._shell.open_view("office", ItemPlace(name))

        self._start(start(self._member if self._office.tabs.value == "team" else None))

    def kill(self) -> None:
        async def kill(member: Member) -> None:
            await kill_member(self._office, member.name)
            members = self._teams.members.value
            parent = None if member.name in members else members.get(member.parent)
            if parent and isValid(self._office) and self._office.tabs.value == "team":
                self._office.open(member_place(parent))
                self._office.focus_list()

        if member := self._member:
            self._start(kill(member))
        else:
            self._shell.toast(_("Only a worker or a terminal can be killed."), "warning")

    def add_project(self) -> None:
        async def add() -> None:
            if name := await ask_text(self._office, _("New project"), _("Name"), "", _("Add")):
                (await self._teams.open()).memory.add_project(name)

        self._office.show_tab("team")
        self._office.team.panels.show_tab("projects")
        self._start(add())

    def complete_project(self, project: Project) -> None:
        async def complete() -> None:
            words = _("It leaves the list, and its workers are killed unless they are at work.")
            title = _("Complete “{name}”?").format(name=project.name)
            if await confirm(self._office, title, words, _("Complete")):
                await self._teams.complete_project(project.id)

        self._start(complete())

    def edit_notes(self) -> None:
        teams, dialog = self._teams, Dialog(self._office, _("The assistant's notes"), 680)
        seen, problem = teams.notes.value, Label("", "small", "danger", wrap=True)
        text = TextArea(_("Notes"), seen, (12, 20))

        def save() -> None:
            nonlocal seen
            try:
                if seen != (seen := teams.notes.value):
                    raise OkamiError(_("The assistant changed them. Save again to replace that."))
                teams.memory.write_notes(text.text())
            except OkamiError as error:
                problem.setText(str(error))
            else:
                dialog.accept()

        about = Label(_("It reads them whenever it is started."), "small", "soft")
        buttons = dialog.cancel_button(), Button(_("Save"), save, "primary")
        dialog.fill(column(about, text), *buttons, note=problem)
        text.setFocus()
        self._start(answer(dialog))

    async def _quit(self) -> None:
        words = _("Terminals go on. Scheduled events wait until Okami is back.")
        is_asked_later = self._runtime.running_tasks
        if is_asked_later or await confirm(self._office, _("Quit Okami?"), words, _("Quit")):
            self._shell.ask_to_quit()

    def _step(self, rows: int) -> None:
        if not isinstance(self._office.focusWidget(), RecordView):
            self._office.focus_list()
        if isinstance(focus := self._office.focusWidget(), RecordView):
            focus.step(rows)

    def _change_list(self, step: int) -> None:
        """Live agents, past tasks, the tree and the panel below it, in a ring."""
        office = self._office
        lists: list[QWidget] = [office.roster.live, office.roster.past, *office.team.lists]
        focus = office.focusWidget()
        index = ((lists.index(focus) if focus in lists else -1) + step) % len(lists)
        office.show_tab("agents" if index < 2 else "team")
        lists[index].setFocus()

    def _show_panel(self, tab: str) -> None:
        panels = self._office.team.panels
        self._office.show_tab("team")
        panels.show_tab(tab)
        panels.current.setFocus()

    def _start(self, work: Coroutine[Any, Any, object]) -> None:
        """A refusal ends up in a toast."""
        self._runtime.background.start(work)
