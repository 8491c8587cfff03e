"""Who an event is for, whether they can take it now, and the tasks that events start."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.errors import NotFoundError
from okami_desktop.domain.events import Hold, NewTask, ScheduledEvent
from okami_desktop.domain.tasks import Phase, Prompt, Task
from okami_desktop.domain.team import ASSISTANT, SESSION_PREFIX, Health, Hire
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.runtime.tasks.checks import checked
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.runtime.terminals.service import Terminals


class Receiver(NamedTuple):
    key: str  # Its name in the team, or else its task's id.
    task_id: str = ""  # Empty too for an assistant that has yet to be made.
    is_terminal: bool = False


class Receivers:
    def __init__(self, runtime: Runtime) -> None:
        self.teams, self._terminals = runtime.service(Teams), runtime.service(Terminals)
        self._tasks, self._signs = runtime.tasks, runtime.service(Signs)
        self.changes: list[Event[Any]] = [
            self._tasks.changed,
            self._signs.typed,
            self._terminals.drafts,
            self.teams.members,
            self.teams.spending,
        ]

    def find(self, wanted: str) -> Receiver:
        if card := self._tasks.book.cards.get(wanted):
            return Receiver(key_of(card.task), card.id)
        try:
            member = self.teams.find(wanted)
        except NotFoundError as error:
            if wanted == ASSISTANT:
                return Receiver(ASSISTANT)
            if wanted.startswith(SESSION_PREFIX):
                return self.find(wanted.removeprefix(SESSION_PREFIX))
            message = _("There is no agent or task “{name}” to receive this.")
            raise NotFoundError(message.format(name=wanted), code="AGENT_NOT_FOUND") from error
        return Receiver(member.name, member.task_id, member.is_terminal)

    def task_id(self, wanted: str) -> str:
        try:
            return self.find(wanted).task_id
        except NotFoundError:
            return ""

    def hold_on(self, receiver: Receiver) -> Hold | None:
        """A terminal's output does not tell whether it is busy, so only a draft counts there."""
        if receiver.is_terminal:
            if self.teams.find(receiver.key).health is Health.UNKNOWN:
                return Hold.AWAY
            return Hold.TYPING if self._terminals.has_draft(receiver.key) else None
        if not (task_id := receiver.task_id):
            return None
        if self.teams.is_held(task_id):
            return Hold.CAP
        if self._is_busy(task_id):
            return Hold.BUSY
        return Hold.TYPING if self._signs.is_typed_to(task_id) else None

    def hold_on_new(self, event: ScheduledEvent) -> Hold | None:
        if event.starts and event.starts.parent and self.teams.is_held(event.starts.parent):
            return Hold.CAP
        return Hold.OVERLAP if event.last and self._is_busy(event.last.task_id) else None

    async def type_into(self, name: str, text: str) -> str:
        await self._terminals.deliver(name, text)
        return ""

    def checked(self, new: NewTask) -> NewTask:
        tasks = self._tasks
        task = checked(_task(new, "-", ""), tasks.book.cards, tasks.runners.ids, tasks.hosts)
        return replace(new, project=task.project)

    def create(self, event: ScheduledEvent) -> str:
        assert event.starts
        return self._tasks.create(_task(event.starts, event.name, event.payload), start=True)

    async def spawn(self, event: ScheduledEvent) -> str:
        """With no more permission than its parent has by now, and within the team's caps."""
        assert event.starts
        new, parent = event.starts, self._tasks.book[event.starts.parent].task
        hire = Hire(
            task=event.payload,
            agent=new.agent,
            model=new.choices.model,
            mode=min(new.choices.mode, parent.choices.mode, key=Mode.rank),
            folder=new.project,
            host=new.host,
            isolates=new.isolates,
        )
        return (await self.teams.spawn(hire, by=parent.id)).task_id

    def _is_busy(self, task_id: str) -> bool:
        card = self._tasks.book.cards.get(task_id)
        return card is not None and card.live.phase is not Phase.IDLE


def key_of(task: Task) -> str:
    return task.name if task.is_member else task.id


def _task(new: NewTask, title: str, prompt: str) -> Task:
    return Task(
        agent=new.agent,
        project=new.project,
        host=new.host,
        title=title,
        brief=Prompt(prompt),
        choices=new.choices,
        isolates=new.isolates,
    )
