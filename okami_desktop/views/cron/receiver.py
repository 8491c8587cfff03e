"""Chooses whom an event goes to, or the task that it starts."""

from collections.abc import Iterator

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.events import NewTask, ScheduledEvent
from okami_desktop.domain.team import ASSISTANT
from okami_desktop.i18n import _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui.controls import Select
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.choices import ChoicesBar
from okami_desktop.views.task.folder_field import FolderField

NEW_TASK = ""
MOST_TASKS = 40


class ReceiverField(View):
    def __init__(self, context: Context, event: ScheduledEvent | None) -> None:
        super().__init__(context)
        self._starts = starts = event.starts if event else None
        options = dict(self._options())
        if event and event.receiver not in options:
            options[event.receiver] = _("To {name}").format(name=event.receiver)
        self.to = Select[str](_("Receiver"), options.items(), lambda _to: self._arrange())
        self.to.select(event.receiver if event else NEW_TASK)
        self.folder = FolderField(context, *((starts.project, starts.host) if starts else ()))
        self.switches, self.isolates = ChoicesBar(context), QCheckBox(_("Own worktree"))
        self.isolates.setChecked(starts.isolates if starts else True)
        self.switches.use_host(self.folder.host)
        self.folder.host_changed.connect(self.switches.use_host)
        if starts:
            self.switches.show_choices(starts.agent, starts.choices)
        self._task = Surface(column(self.folder, row(self.switches, STRETCH, self.isolates), gap=4))
        self.setLayout(column(self.to, self._task, gap=10))
        self._arrange()

    @property
    def value(self) -> tuple[str, NewTask | None]:
        if self.to.value != NEW_TASK:
            return self.to.value, None
        folder, switches = self.folder, self.switches
        task = NewTask(
            switches.agent, folder.folder, folder.host, switches.choices, self.isolates.isChecked()
        )
        return "", replace(task, parent=self._starts.parent if self._starts else "")

    def _options(self) -> Iterator[tuple[str, str]]:
        yield NEW_TASK, _("Start a new task")
        yield ASSISTANT, _("To the assistant")
        for name in sorted(self.runtime.service(Teams).members.value.keys() - {ASSISTANT}):
            yield name, _("To {name}").format(name=name)
        tasks = (card.task for card in self.runtime.tasks.cards.values())
        own = (task for task in tasks if not task.is_member and not task.is_archived)
        for task in sorted(own, key=lambda task: -task.updated_ms)[:MOST_TASKS]:
            yield task.id, _("To the task “{title}”").format(title=one_line(task.title, 60))

    def _arrange(self) -> None:
        self._task.setVisible(self.to.value == NEW_TASK)
