"""Gives each member's process its role, and `okami mcp` with a token that says who it is."""

import asyncio
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import asdict, replace

from okami_desktop.domain.driving import Launch, ToolServer
from okami_desktop.domain.errors import ForbiddenError
from okami_desktop.domain.events import ScheduledEvent
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.team_tools import SERVER, TOKEN_VARIABLE, spellings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.relaunch import lasting_command
from okami_desktop.runtime.tasks.book import EVENT_KEY
from okami_desktop.runtime.teams.budget import Budget
from okami_desktop.runtime.teams.memory import Memory
from okami_desktop.runtime.teams.roles import memory_text, role_text
from okami_desktop.runtime.teams.roster import Roster

if TYPE_CHECKING:
    from okami_desktop.runtime.agents.driving.process import AgentProcess


class _Pass(NamedTuple):
    token: str
    has_listed: asyncio.Event


class Outfits:
    def __init__(self, runtime: Runtime, roster: Roster, budget: Budget, memory: Memory) -> None:
        self._runtime, self._tasks = runtime, runtime.tasks
        self._roster, self._budget, self._memory = roster, budget, memory
        self._passes: dict[str, _Pass] = {}  # By task. Only its latest process has one.

    def may_run(self) -> bool:
        return not self._budget.now().is_at_cap

    def holder(self, token: str) -> str:
        """The task that a token was given to."""
        for task_id, given in self._passes.items():
            is_same = secrets.compare_digest(given.token.encode(), token.encode())
            if is_same and (card := self._tasks.book.cards.get(task_id)) and card.task.is_member:
                return task_id
        raise ForbiddenError(_("This agent is no longer on the team, or was started anew."))

    def has_listed(self, task_id: str, tools: Iterable[str]) -> None:
        names = (each for tool in tools for each in spellings(tool))
        self._tasks.approvals.own_tools[task_id] = frozenset(names)
        self._passes[task_id].has_listed.set()

    async def outfit(self, task_id: str, launch: Launch) -> Launch:
        host = self._tasks.book[task_id].task.host
        if self._budget.now().cap_usd:  # After a restart, no cost is known yet.
            await self._tasks.book.saved()
            await self._tasks.recount(host)
        if cause := self._budget.refusal():
            raise AgentError(cause, Fault.CAP)
        role = await self._role(task_id)
        return replace(launch, role=role, tools=self._server(task_id) if host == LOCAL else None)

    async def check(self, task_id: str, launch: Launch, process: "AgentProcess") -> None:
        if launch.tools is None:
            return
        has_listed = self._passes[task_id].has_listed
        with suppress(TimeoutError):
            async with asyncio.timeout(process.tools_wait_s):
                await has_listed.wait()
        if has_listed.is_set():
            return
        task = self._tasks.book[task_id].task
        cause = _("{agent} did not connect to Okami's tools.").format(agent=agent_name(task.agent))
        if task.is_assistant:
            fix = _("Check that it may use MCP servers, or give the assistant another agent.")
            raise AgentError(f"{cause} {fix}", Fault.SETUP)
        goes_on = _("It works alone, and its result is passed on.")
        self._tasks.book.note(task_id, f"{cause} {goes_on}")

    def _server(self, task_id: str) -> ToolServer:
        given = self._passes[task_id] = _Pass(secrets.token_urlsafe(), asyncio.Event())
        self._tasks.approvals.own_tools.pop(task_id, None)
        (command, *arguments), environ = lasting_command()
        environ["OKAMI_DATA_DIR"] = self._runtime.folder.path
        return ToolServer(
            SERVER, command, (*arguments, "mcp"), environ, {TOKEN_VARIABLE: given.token}
        )

    async def _role(self, task_id: str) -> str:
        member, caps = self._roster.find(task_id), self._runtime.settings.value.team
        facts = {"name": member.name, "parent": member.parent or "the user", **asdict(caps)}
        facts["folder"] = member.folder
        is_assistant = self._tasks.book[task_id].task.is_assistant
        roles = ["assistant" if is_assistant else "worker", "team"]
        roles = roles if member.host == LOCAL else ["leaf"]
        text = await asyncio.to_thread(role_text, self._runtime.folder, roles, facts)
        if not is_assistant:
            return text
        notes, projects = self._memory.notes.value, self._memory.projects.value
        return f"{text}\n\n{memory_text(notes, projects, self._roster.now(), self._events())}"

    def _events(self) -> list[ScheduledEvent]:
        book = self._tasks.book
        shape: type[ScheduledEvent | None] = ScheduledEvent | None  # type: ignore[assignment]
        stored = (book.document(key, shape, None) for key in book.document_keys(EVENT_KEY))
        return [each for each in stored if each and each.is_pending]
