"""Makes new members, within the caps and within what their parents may do."""

import asyncio
import os
from collections.abc import Mapping
from itertools import count, pairwise

from msgspec.structs import replace

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    LimitError,
    OkamiError,
)
from okami_desktop.domain.hosts import LOCAL, path_on
from okami_desktop.domain.tasks import Column, Prompt, Task, title_for
from okami_desktop.domain.team import ASSISTANT, CLIENT, Hire, Member
from okami_desktop.domain.terminals import RESERVED_NAMES, check_name, name_taken, program_of
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.paths import paths_of
from okami_desktop.runtime.tasks.checks import check_agent, check_host, check_prompt
from okami_desktop.runtime.tasks.places import connected
from okami_desktop.runtime.teams import consent
from okami_desktop.runtime.teams.budget import Budget
from okami_desktop.runtime.teams.memory import Memory
from okami_desktop.runtime.teams.roster import Roster
from okami_desktop.runtime.terminals.service import Terminals


class Hiring:
    """`by` is the task of the agent that asks, "" for a client of the user's, None for the user."""

    def __init__(self, runtime: Runtime, roster: Roster, budget: Budget, memory: Memory) -> None:
        self._runtime, self._tasks, self._settings = runtime, runtime.tasks, runtime.settings
        self._roster, self._budget, self._memory = roster, budget, memory
        self._terminals = runtime.service(Terminals)
        self._empty_folder = os.path.join(runtime.folder.path, "assistant")
        self._seating = asyncio.Lock()

    async def assistant(self) -> str:
        async with self._seating:
            if found := self._roster.now().get(ASSISTANT):
                return found.task_id
            agent, model = self._default_command()
            task = Task(
                agent=agent or await self._preferred(LOCAL),
                project=await asyncio.to_thread(self._home_folder),
                title=_("Assistant"),
                name=ASSISTANT,
                choices=Choices(model=model),
                isolates=False,
                is_briefed=True,
                column=Column.TODO,
            )
            return self._tasks.create(task)

    async def vet(self, hire: Hire, by: str | None) -> Hire:
        """With all gaps filled. The user is asked where an agent wants more than it may."""
        if by is not None:
            hire = replace(hire, parent=self._roster.find(by).name if by else "")
        parent = self._roster.find(hire.parent) if hire.parent else None
        host = hire.host or (parent.host if parent else LOCAL)
        hire = self._with_defaults(replace(hire, host=host, parent=parent.name if parent else ""))
        self._check(hire)
        self._check_room(hire, by)
        folder = await self._folder(hire, parent)
        if hire.command:
            await self._terminals.check(host)
        else:
            hire = replace(hire, agent=hire.agent or await self._preferred(host))
            await asyncio.to_thread(self._tasks.runners.find, hire.agent, host)
        hire = replace(hire, folder=folder)
        if by is not None:
            await self._get_consent(hire, by)
        return hire

    async def spawn(self, hire: Hire, by: str | None) -> str:
        """Returns its name."""
        if by is None and hire.parent == ASSISTANT:
            hire = await self._under_assistant(self._with_defaults(hire))
        was_in_turn = by is not None and consent.is_in_turn(self._tasks, by)
        hire = await self.vet(hire, by)
        async with self._seating:
            if by and was_in_turn and not consent.is_in_turn(self._tasks, by):
                raise ForbiddenError(_("The agent that asked for this was stopped meanwhile."))
            members, taken = self._check_room(hire, by), self._terminals.taken_names()
            name = hire.name or next(str(n) for n in count(1) if str(n) not in taken)
            if not hire.command:
                self._start_task(replace(hire, name=name), members.get(hire.parent), by)
                return name
            await self._terminals.start(name, hire.command, hire.folder, hire.host, hire.parent)
        if hire.task.strip():
            try:
                await self._terminals.deliver(name, hire.task)
            except OkamiError as error:
                message = _("{name} was started, but did not take its task. {cause}")
                raise OkamiError(message.format(name=name, cause=error)) from error
        return name

    async def _under_assistant(self, hire: Hire) -> Hire:
        """On a machine with no agent CLI, a terminal or a remote worker does without it."""
        self._check(replace(hire, host=hire.host or LOCAL))
        try:
            await self.assistant()
        except OkamiError:
            if not hire.command and hire.host in ("", LOCAL):
                raise
            return replace(hire, parent="")
        return hire

    def _start_task(self, hire: Hire, parent: Member | None, by: str | None) -> None:
        sender = "" if by is None else parent.name if parent else CLIENT
        brief = Prompt(hire.task, sender=sender)
        title = title_for(brief)
        task = Task(
            agent=hire.agent,
            project=hire.folder,
            host=hire.host,
            title=f"{hire.name}: {title}" if title and sender else title or hire.name,
            brief=brief,
            choices=Choices(hire.mode or (parent and parent.mode) or Mode.ASK, hire.model),
            isolates=hire.isolates,
            name=hire.name,
            parent=parent.task_id if parent else "",
            project_id=hire.project_id or (parent.project_id if parent else 0),
            owes_result=bool(brief),
            is_briefed=not brief,
            column=Column.TODO,
        )
        self._tasks.create(task, start=bool(brief))

    def _with_defaults(self, hire: Hire) -> Hire:
        if hire.agent or hire.command:
            return hire
        agent, model = self._default_command()
        command = "" if agent else self._settings.value.agent.default_command.strip()
        return replace(hire, agent=agent, command=command, model=hire.model or model)

    def _default_command(self) -> tuple[str, str]:
        """The agent and the model that it names. Other flags could skip permissions."""
        words = self._settings.value.agent.default_command.replace("--model=", "--model ").split()
        agent = next((p for p in map(program_of, words) if p in self._tasks.runners.ids), "")
        models = (value.strip("'\"") for flag, value in pairwise(words) if flag == "--model")
        return agent, next(models, "") if agent else ""

    async def _preferred(self, host: str) -> str:
        installed = await asyncio.to_thread(self._tasks.runners.installed, host)
        if agent := next(iter(installed), ""):
            return agent
        message = _("No agent is installed. The CLIs view says how to install one.")
        raise OkamiError(message, code="AGENT_UNAVAILABLE")

    def _home_folder(self) -> str:
        """The user's choice, or else an empty one: an agent reads its folder unasked. Blocks."""
        if chosen := self._settings.value.agent.default_workdir:
            return self._tasks.workplace.check_folder(chosen)
        os.makedirs(self._empty_folder, exist_ok=True)
        return self._empty_folder

    async def _folder(self, hire: Hire, parent: Member | None) -> str:
        host = await connected(self._runtime.hosts, hire.host)
        if parent and parent.host == hire.host:
            base = parent.folder
        elif hire.host != LOCAL or (
            hire.command and not self._settings.value.agent.default_workdir
        ):
            base = host.home
        else:
            base = await asyncio.to_thread(self._home_folder)
        if base == self._empty_folder:  # The default may have been set since.
            base = self._settings.value.agent.default_workdir or base
        folder = hire.folder if hire.folder[:1] == "~" else paths_of(host).join(base, hire.folder)
        return await asyncio.to_thread(self._tasks.workplace.check_folder, folder, hire.host)

    def _check(self, hire: Hire) -> None:
        for text in (hire.task, hire.command, hire.folder, hire.model):
            check_prompt(Prompt(text))
        if "\0" in hire.folder + hire.model:
            raise InvalidInputError(_("A folder or a model cannot hold a null character."))
        if hire.agent and hire.command:
            raise InvalidInputError(_("Give a backend or a command, not both."))
        if hire.agent:
            check_agent(hire.agent, self._tasks.runners.ids)
        check_host(hire.host, self._runtime.hosts.names)
        if hire.name.lower() in RESERVED_NAMES:
            raise ConflictError(name_taken(hire.name), code="NAME_TAKEN")
        if hire.name:
            check_name(hire.name)
        if hire.project_id:
            self._memory.project(hire.project_id)

    def _check_room(self, hire: Hire, by: str | None) -> Mapping[str, Member]:
        """Done before the user is asked, and again at the last moment."""
        members, caps = self._roster.now(), self._settings.value.team
        parent = self._roster.find(hire.parent) if hire.parent else None
        if hire.name in self._terminals.taken_names():
            raise ConflictError(name_taken(hire.name), code="NAME_TAKEN")
        if parent and parent.is_terminal and not hire.command:
            raise InvalidInputError(_("Only another terminal agent can work for a terminal agent."))
        most = (parent and parent.mode) or (Mode.SKIP if by is None else Mode.ASK)
        if hire.mode and hire.mode.rank() > most.rank():
            message = _("A worker may do no more than its parent, whose mode is {mode}.")
            raise ForbiddenError(message.format(mode=most))
        if parent and parent.depth >= caps.max_depth:
            message = _("The team may be {count} levels deep (team.max_depth).")
            raise LimitError(message.format(count=caps.max_depth))
        if parent and len(parent.children) >= caps.max_children:
            message = _("An agent may have {count} workers (team.max_children). Kill one first.")
            raise LimitError(message.format(count=caps.max_children))
        if len(members.keys() - {ASSISTANT}) >= caps.max_agents:
            message = _("The team may have {count} workers (team.max_agents). Kill one first.")
            raise LimitError(message.format(count=caps.max_agents))
        if not hire.command and (cause := self._budget.refusal()):
            raise LimitError(cause)
        return members

    async def _get_consent(self, hire: Hire, by: str) -> None:
        place = path_on(hire.host, hire.folder)
        if hire.command:
            reason = _("It wants to start this in a terminal, in {place}.").format(place=place)
            await consent.to_run(self._tasks, by, f"{hire.command}\n{hire.task}".strip(), reason)
        elif hire.host != LOCAL or (by and not await asyncio.to_thread(self._is_within, hire, by)):
            await consent.to_work_in(self._tasks, by, place, hire.task)

    def _is_within(self, hire: Hire, by: str) -> bool:
        """An agent's rights end at its folder, so a worker elsewhere would have more. Blocks."""
        host, task = self._runtime.host, self._tasks.book[by].task
        chosen = self._settings.value.agent.default_workdir if task.is_assistant else ""
        roots = (host.real_path(host.resolve(each)) for each in (task.cwd, chosen) if each)
        return any(host.contains(root, host.real_path(hire.folder)) for root in roots)
