"""The team as the views, the routes and the agents' tools use it. Call it on the event loop.

Where a method takes `by`, that is the task id of the agent that asks, "" for an MCP client that
the user set up, and None for the user. Await `open` before the first call that is no coroutine.
"""

import asyncio
from contextlib import suppress

from okami_desktop.domain import team_messages
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import ForbiddenError, InvalidInputError, NotFoundError, OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Prompt
from okami_desktop.domain.team import ASSISTANT, CLIENT, OKAMI, Health, Hire, Member, Project, below
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.tasks.checks import check_prompt
from okami_desktop.runtime.teams import consent
from okami_desktop.runtime.teams.budget import Budget
from okami_desktop.runtime.teams.hiring import Hiring
from okami_desktop.runtime.teams.lookout import Lookout
from okami_desktop.runtime.teams.memory import Memory
from okami_desktop.runtime.teams.outfits import Outfits
from okami_desktop.runtime.teams.reading import latest_steps
from okami_desktop.runtime.teams.revival import Revival
from okami_desktop.runtime.teams.roster import Roster
from okami_desktop.runtime.terminals.service import Terminals

LONGEST_STATUS = 200
INTERRUPT = "\x03"


class Teams:
    def __init__(self, runtime: Runtime) -> None:
        tasks = self._tasks = runtime.tasks
        self._runtime, self._terminals = runtime, runtime.service(Terminals)
        roster = self.roster = Roster(runtime)
        self.memory, self.budget = Memory(tasks), Budget(runtime, roster)
        self.outfits = Outfits(runtime, roster, self.budget, self.memory)
        self._hiring = Hiring(runtime, roster, self.budget, self.memory)
        self._lookout = Lookout(runtime)
        self.members, self.spending = roster.members, self.budget.spending
        self.projects, self.notes = self.memory.projects, self.memory.notes
        self.told = tasks.book.told
        self.removed: Event[frozenset[str]] = Event()  # The names and task ids of those killed.
        self._shells: frozenset[str] = frozenset()
        if not runtime.is_demo:
            self._revival = Revival(tasks)
            for source in (self.members, self._terminals.is_open):
                source.subscribe(lambda _value: self._look())
        self._terminals.agents.subscribe(lambda shells: self._shells_changed(frozenset(shells)))
        tasks.stopped.subscribe(self._interrupt_shells)
        tasks.left.subscribe(self._left)
        tasks.outfitter = self.outfits
        tasks.crew.dispatch()

    async def open(self) -> "Teams":
        """Returns once all members are known."""
        await self._terminals.open()
        return self

    def find(self, key: str) -> Member:
        """By name or by task id."""
        return self.roster.find(key)

    async def assistant(self) -> str:
        """The task id of `ea`, made on first use."""
        await self.open()
        task_id = await self._hiring.assistant()
        await self._tasks.book.saved()
        return task_id

    async def vet(self, hire: Hire, *, by: str | None = None) -> Hire:
        """All the checks and questions of `spawn`, for a worker that is to start later."""
        await self.open()
        return await self._hiring.vet(hire, by)

    async def spawn(self, hire: Hire, *, by: str | None = None) -> Member:
        """An agent's worker is its own child, whatever the parent that it names."""
        await self.open()
        member = self.find(await self._hiring.spawn(hire, by))
        await self._tasks.book.saved()
        return member

    def tell(self, task_id: str, text: str, sender: str) -> str:
        """Queue a turn for any task, and return its prompt id. Without a sender it has no header.

        All that is queued so goes out as one turn: see `Live.joined_ids`.
        """
        if sender and text.strip():
            text = team_messages.message(sender, text)
        return self._tasks.post(task_id, text, sender or OKAMI)

    def may_control(self, task_id: str, target_name: str) -> bool:
        """Whether the target is below that agent; for "", in a tree that a client started."""
        members = self.roster.now()
        member = members.get(target_name)
        while member and member.parent:
            member = members[member.parent]
            if task_id and member.task_id == task_id:
                return True
        if task_id or member is None or member.is_terminal:
            return False
        return self._tasks.book[member.task_id].task.brief.sender == CLIENT

    def is_held(self, task_id: str) -> bool:
        card = self._tasks.book.cards.get(task_id)
        return card is not None and card.task.is_member and self.budget.now().is_at_cap

    async def message(
        self, name: str, text: str, *, by: str | None = None, enter: bool = True
    ) -> None:
        """An agent may also message its parent. To a terminal agent, the text is typed."""
        await self.open()
        asker = self.find(by) if by else None
        member = self._controlled(name, None if asker and asker.parent == name else by)
        if member.is_terminal:
            check_prompt(Prompt(text))
            if by is not None:
                await consent.to_type(self._tasks, by, member.name, text)
                self._controlled(name, by)
            await self._terminals.send(member.name, text, enter)
        elif by is None:
            self._tasks.send(member.task_id, Prompt(text))
        else:
            self.tell(member.task_id, text, asker.name if asker else CLIENT)
        await self._tasks.book.saved()

    async def read(self, name: str, count: int = 50, *, by: str | None = None) -> str:
        """Its latest steps, or its terminal's last lines. Masked."""
        await self.open()
        member = self._controlled(name, by)
        if member.is_terminal:
            return await self._terminals.capture(member.name, count)
        await self._tasks.book.saved()
        return await asyncio.to_thread(latest_steps, self._tasks.book.store, member.task_id, count)

    def set_status(self, name: str, text: str) -> None:
        check_prompt(Prompt(text))
        self.roster.set_status(self.find(name), one_line(mask(text), LONGEST_STATUS))

    def complete(self, task_id: str, summary: str) -> None:
        """It takes the place of the turn's last answer, and goes out when the turn ends."""
        if not summary.strip():
            raise InvalidInputError(_("Write a message first."))
        check_prompt(Prompt(summary))
        task = self._tasks.book.change(task_id, result=mask(summary), status_text="")
        if not task.is_assistant:
            self._tasks.book.change(task_id, owes_result=True)
            self._tasks.crew.retire(task_id)

    async def stop(self, name: str, *, by: str | None = None) -> None:
        """With all below it. They stay on the team."""
        await self.open()
        if (member := self._controlled(name, by)).is_terminal:
            await self._interrupt([member, *below(self.roster.now(), member.name)])
        else:
            self._tasks.stop(member.task_id, by=by or "")
        await self._tasks.book.saved()

    async def kill(self, name: str, *, by: str | None = None) -> None:
        """Stop it and all below it, and take them off the team. Cards and worktrees stay."""
        await self.open()
        if name == ASSISTANT or (member := self.find(name)).name == ASSISTANT:
            raise ForbiddenError(_("The assistant cannot be killed. Stop it instead."))
        self._controlled(name, by)
        tree = [member, *below(self.roster.now(), member.name)]
        if member.task_id:
            self._tasks.kill(member.task_id, by=by or "")
        await self._kill_shells([each.name for each in tree if each.is_terminal])
        await self._tasks.book.saved()

    async def complete_project(self, project_id: int, *, by: str | None = None) -> Project:
        """Its workers are killed with it, unless they are still at work."""
        await self.open()
        project, members = self.memory.project(project_id), self.roster.now()
        self.memory.drop_project(project_id)
        for member in members.values():
            tree = [member, *below(members, member.name)]
            is_over = all(each.health in (Health.IDLE, Health.ERROR, Health.ENDED) for each in tree)
            if member.project_id == project_id and is_over:
                with suppress(NotFoundError, ForbiddenError):
                    await self.kill(member.name, by=by)
        await self._tasks.book.saved()
        return project

    def _look(self) -> None:
        members = self.roster.now()
        self._lookout.look(members)
        self._revival.look(members)

    def _controlled(self, name: str, by: str | None) -> Member:
        member = self.find(name)
        if by is not None and not self.may_control(by, member.name):
            message = _("{name} does not work for you. An agent controls only those below it.")
            raise ForbiddenError(message.format(name=member.name))
        return member

    def _shells_below(self, name: str) -> list[Member]:
        """Those that it started itself, with theirs."""
        members = self.roster.now()
        own = (members[each] for each in members[name].children if members[each].is_terminal)
        return [each for shell in own for each in (shell, *below(members, shell.name))]

    def _interrupt_shells(self, name: str) -> None:
        if shells := self._shells_below(name):
            self._runtime.background.start(self._interrupt(shells))

    async def _interrupt(self, shells: list[Member]) -> None:
        for shell in shells:
            self._lookout.hush(shell)
            with suppress(OkamiError):  # It is over, or out of reach.
                await self._terminals.send(shell.name, INTERRUPT)

    def _left(self, keys: frozenset[str]) -> None:
        """Also when a card is archived or deleted."""
        self.removed.emit(keys)
        members, shells = self.roster.now(), self._terminals.agents.value
        orphans = [name for name in members if name in shells and shells[name].parent in keys]
        doomed = [*orphans, *(each.name for name in orphans for each in below(members, name))]
        if doomed:
            self._runtime.background.start(self._kill_shells(doomed))

    async def _kill_shells(self, names: list[str]) -> None:
        for name in names:
            with suppress(NotFoundError):
                await self._terminals.kill(name)

    def _shells_changed(self, names: frozenset[str]) -> None:
        gone, self._shells = self._shells - names, names
        if gone := gone and gone - self.roster.now().keys():
            self.removed.emit(gone)
