"""The box that starts a task from a prompt."""

import asyncio

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.tasks.runners import unasked
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.folder_field import FolderField
from okami_desktop.views.task.prompt_box import PromptBox

WIDEST = 700


class StartPage(View):
    started = Signal(str)
    switched = Signal()  # To the other way of starting work.
    HEADING = N_("What should be done?")
    PLACEHOLDER = N_("Describe the work. / for commands, @ for files")
    OTHER_WAY = N_("Give it to a team instead"), "network"
    DRAFT = "office"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tasks = self.runtime.tasks
        self._checking: set[str] = set()  # Hosts. One that is frozen must not hold up another.
        self.folder = FolderField(context)
        self.isolates = QCheckBox(_("Own worktree"))
        self.isolates.setChecked(True)
        hint = _("In a git repository, work on a new branch in a folder of its own.")
        self.isolates.setToolTip(tooltip(hint))
        self.start = Button(
            "", self._submit, "primary", icon_name="arrow-up", hint=_("Start (Enter)")
        )
        self.box = PromptBox(
            context, _(self.PLACEHOLDER), lambda: self.folder.folder, self.start, lines=(4, 14)
        )
        self.folder.host_changed.connect(self.box.switches.use_host)
        self.folder.host_changed.connect(self._refresh)
        self.box.submitted.connect(self._submit)
        self.box.changed.connect(self._refresh)
        self.box.switches.changed.connect(self._refresh)
        self.note = Label("", "small", "mute", wrap=True)
        words, icon = self.OTHER_WAY
        self.other_way = Button(_(words), self.switched.emit, "ghost", icon_name=icon)
        heading = row(Label(_(self.HEADING), "title"), STRETCH, self.other_way)
        place = row((self.folder, 1), self.isolates, gap=14)
        block = Surface(column(heading, self.box, place, self.note, gap=12))
        block.setMaximumWidth(WIDEST)
        middle = row(STRETCH, (block, 100), STRETCH, gap=0)
        self.setLayout(column(STRETCH, middle, STRETCH, margins=(28, 20, 28, 90)))
        self.setFocusProxy(self.box)
        self.follow(self._tasks.offers.installed, lambda _agents: self._refresh())
        self.follow(self._tasks.offers.changed, lambda _agent: self._refresh())
        self.follow(self._tasks.is_open, self._opened)

    def take(self, prompt: Prompt) -> None:
        self.box.show_prompt(prompt)
        self.box.save_draft()
        self._refresh()

    def _opened(self, is_open: bool) -> None:
        if is_open:
            self.box.keep_as_draft(self.DRAFT)
            self._refresh()

    def _refresh(self) -> None:
        self.start.setEnabled(bool(self.box.prompt))
        if self._tasks.offers.installed_on(self.folder.host) == []:
            words = _("No agent CLI was found. The CLIs view says how to install one.")
            self.note.setText(words)
            self.note.set_tone("warning")
        else:
            self.note.setText(self._advice())
            self.note.set_tone("mute")

    def _advice(self) -> str:
        return unasked(self.box.switches.agent)

    def _submit(self) -> None:
        host = self.folder.host
        if self.box.prompt and self._tasks.is_open.value and host not in self._checking:
            self._checking.add(host)
            self.runtime.background.start(self._start(host))

    async def _start(self, host: str) -> None:
        """A bad folder or a missing agent is named here, with the prompt still in place."""
        switches, task_id = self.box.switches, ""
        wish = Task(
            agent=switches.agent, project=self.folder.folder, host=host, choices=switches.choices
        )
        try:
            await asyncio.to_thread(self._check, host, wish.project, wish.agent)
            if self.folder.host == host and self.box.prompt:
                task_id = await self._begin(wish)
        except OkamiError as error:
            if self.folder.host == host:
                self.box.refuse(str(error))
        finally:
            self._checking.remove(host)
        if task_id:
            self._refresh()
            self.started.emit(task_id)

    async def _begin(self, wish: Task) -> str:
        """The id of the task that took the prompt, if one did."""
        task = replace(wish, brief=self.box.prompt, isolates=self.isolates.isChecked())
        if task_id := self.box.hand_over(lambda: self._tasks.create(task, start=True)):
            # More freedom is a choice for one task, so the next does not inherit it.
            self.box.switches.show_choices(wish.agent, replace(wish.choices, mode=Mode.ASK))
        return task_id or ""

    def _check(self, host: str, folder: str, agent: str) -> None:
        if folder and not self.runtime.is_demo:
            self._tasks.workplace.check_folder(folder, host)
            self._tasks.runners.find(agent, host)
