"""Holds an agent's requests until the user, or a rule of the user's, answers them."""

import asyncio

from msgspec.structs import replace

from okami_desktop.domain.conversation import Action
from okami_desktop.domain.driving import Ask, Mode, Reply, Request
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.permissions import EDITS, grant_for, is_allowed, is_powerful
from okami_desktop.domain.tasks import Column, Pending, Phase, Task, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.paths import paths_of
from okami_desktop.runtime.tasks import kin
from okami_desktop.runtime.tasks.book import Book


class Approvals:
    def __init__(self, hosts: Hosts, book: Book) -> None:
        self._hosts, self._book = hosts, book
        self._replies: dict[str, asyncio.Future[Reply]] = {}
        # The names that CLIs give to Okami's own tools, by task. Each tool checks its own use.
        self.own_tools: dict[str, frozenset[str]] = {}

    async def ask(self, task_id: str, request: Request) -> Reply:
        is_tool = request.kind is Ask.PERMISSION and request.call.action is Action.OTHER
        if is_tool and request.call.name in self.own_tools.get(task_id, ()):
            return Reply(allowed=True)
        if request.call.action is Action.EDIT and not request.is_unusual:
            task = self._book[task_id].task
            is_unusual = await asyncio.to_thread(self._reaches_out, request.call.files, task)
            request = replace(request, is_unusual=is_unusual)
        card = self._book[task_id]
        if is_allowed(request, card.task.choices.mode, card.task.grants):
            return Reply(allowed=True)
        if any(kin.above(self._book, card.task)) and (
            grant_for(request) or request.kind is Ask.PLAN
        ):
            note = _("What you allow for this task, the agents above it may do too.")
            request = replace(request, reason=f"{request.reason} {note}".strip())
        pending = Pending(new_id(), request, now_ms())
        self._replies[pending.id] = asyncio.get_running_loop().create_future()
        self._show(task_id, (*card.live.requests, pending))
        try:
            return await self._replies[pending.id]
        finally:
            del self._replies[pending.id]
            if task_id in self._book.cards:
                requests = self._book[task_id].live.requests
                self._show(task_id, tuple(each for each in requests if each is not pending))

    def answer(
        self, task_id: str, request_id: str, reply: Reply, *, for_task: bool = False
    ) -> None:
        """For the task: allow the like from now on; with a plan, the edits that follow from it."""
        card = self._book[task_id]
        found = [each.request for each in card.live.requests if each.id == request_id]
        if not found or self._replies[request_id].done():
            raise OkamiError(_("The agent no longer waits for this answer."))
        self._replies[request_id].set_result(reply)
        task, grant = card.task, grant_for(found[0]) if for_task else ""
        if not reply.allowed:
            return
        if found[0].kind is Ask.PLAN and (for_task or task.choices.mode is Mode.PLAN):
            mode = Mode.EDIT if for_task else Mode.ASK
            self._book.change(task_id, choices=replace(task.choices, mode=mode))
            kin.raise_to(self._book, task_id, mode)
            kin.bound(self._book, task_id)
        elif grant == EDITS and task.choices.mode is Mode.ASK:
            kin.raise_to(self._book, task_id, Mode.EDIT)
        elif grant and grant != EDITS:
            kin.raise_to(self._book, task_id, task.choices.mode, (grant,))
        for each in (task, *kin.above(self._book, task)):
            self.reconsider(each.id)

    def reconsider(self, task_id: str) -> None:
        """After the rules have changed."""
        card = self._book[task_id]
        for pending in card.live.requests:
            reply = self._replies[pending.id]
            if not reply.done() and is_allowed(
                pending.request, card.task.choices.mode, card.task.grants
            ):
                reply.set_result(Reply(allowed=True))

    def _show(self, task_id: str, requests: tuple[Pending, ...]) -> None:
        self._book.change_live(task_id, requests=requests)
        self._book.heard_ms[task_id] = now_ms()  # A wait for the user is no silence.
        if self._book[task_id].live.phase in (Phase.WORKING, Phase.WAITING):
            self._book.change_live(task_id, phase=Phase.WAITING if requests else Phase.WORKING)
            self._book.change(task_id, column=Column.BLOCKED if requests else Column.IN_PROGRESS)

    def _reaches_out(self, files: tuple[str, ...], task: Task) -> bool:
        """Whether an edit leaves the folder, after links, or could widen the agent's own rights."""
        try:
            host, cwd = self._hosts.get(task.host), task.cwd
            root = host.real_path(cwd)
            named = [_absolute(host, path, cwd) for path in files]
            # Some agents take out each ".." before the system follows the links, and some do not.
            real = [
                host.real_path(p) for path in named for p in (path, paths_of(host).normpath(path))
            ]
        except (OSError, ValueError):
            return True
        return any(not host.contains(root, p) for p in real) or any(map(is_powerful, named + real))


def _absolute(host: Host, path: str, cwd: str) -> str:
    return str(
        paths_of(host).join(cwd, host.home + path[1:] if path[:2] in ("~", "~/", "~\\") else path)
    )
