"""The box that gives the assistant a goal."""

from PySide6.QtGui import QShowEvent

from okami_desktop.domain.driving import Choices
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.domain.terminals import program_of
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui import formats
from okami_desktop.views.base import Context, TaskPlace
from okami_desktop.views.office.start_page import StartPage


class GoalPage(StartPage):
    HEADING = N_("Give the assistant a goal")
    PLACEHOLDER = N_("Describe the outcome. The assistant splits the work among agents")
    OTHER_WAY = N_("Give it to one agent instead"), "bot"
    DRAFT = "goal"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.isolates.hide()
        self.folder.hosts.setEnabled(False)  # Only an agent on this machine has Okami's tools.
        defaults = self.runtime.settings.value.agent
        self.folder.field.setText(defaults.default_workdir)
        if (agent := program_of(defaults.default_command)) in self._tasks.runners.ids:
            self.box.switches.show_choices(agent, Choices())
        self._shown: object = None
        self.follow(self.runtime.settings, lambda _settings: self._refresh())

    def place(self) -> TaskPlace:
        return TaskPlace("", self.DRAFT)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        for task in (card.task for card in self._tasks.cards.values() if card.task.is_assistant):
            if self._shown != (shown := (task.agent, task.choices, task.project)):
                self._shown = shown
                self.box.switches.show_choices(task.agent, task.choices)
                self.folder.field.setText(task.project)

    def _advice(self) -> str:
        caps = self.runtime.settings.value.team
        words = _(
            "Up to {count} workers start in this folder. None may do more than the assistant, "
            "and what needs your permission comes to you."
        ).format(count=caps.max_agents)
        cap = _("The team stops at {amount}.").format(amount=formats.money(caps.max_spend_usd))
        return " ".join(filter(None, (words, cap * bool(caps.max_spend_usd), super()._advice())))

    async def _begin(self, wish: Task) -> str:
        if self.runtime.is_demo:
            raise OkamiError(_("The demo starts no real agent."))
        task_id = await self.runtime.service(Teams).assistant()
        task = self._tasks.book[task_id].task
        wanted = {"agent": wish.agent, "project": wish.project or task.project}
        wanted = {name: value for name, value in wanted.items() if value != getattr(task, name)}
        if wanted:
            self._tasks.edit(task_id, **wanted)
        self._tasks.edit(task_id, choices=wish.choices)
        self._shown = None
        self._tasks.send(task_id, self.box.prompt)
        self.take(Prompt())
        return task_id
