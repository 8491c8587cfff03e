"""What becomes of a task's work: it is read, then merged, sent as a pull request or discarded."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from okami_desktop.domain.changes import Changes, Leftovers, Worktree
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Column, Prompt, Task, TaskBusyError, new_id
from okami_desktop.i18n import _

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.service import Tasks

RESOLVE = (
    "The branch {base} was merged into this worktree, and these files have conflicts:\n{files}\n\n"
    "Resolve them so that the work of both sides is kept, and remove every conflict marker."
)


class Review:
    def __init__(self, tasks: "Tasks") -> None:
        self._tasks, self._book, self._git = tasks, tasks.book, tasks.workplace.worktrees

    def changes(self, task: Task) -> Changes | None:
        """Without a worktree, all that is uncommitted in its folder. None outside git. Blocks."""
        if task.worktree:
            return self._git.changes(task.worktree)
        return self._git.changes_in(task.cwd) if self._git.repository(task.cwd) else None

    async def leftovers(self, task_id: str) -> Leftovers:
        worktree = self._book[task_id].task.worktree
        return await asyncio.to_thread(self._git.leftovers, worktree) if worktree else Leftovers()

    async def merge(self, task_id: str, message: str, stamp: str) -> None:
        """The stamp is that of the changes that the user has read. May raise MergeConflictError."""
        with self._hold(task_id):
            worktree = self._worktree(task_id)
            await asyncio.to_thread(self._git.merge, worktree, message, stamp)
            self._book.note(task_id, _("Merged into {branch}.").format(branch=worktree.base))
            self._book.change(task_id, comments=())
            self._tasks.move(task_id, Column.DONE)
            try:
                await self._remove(task_id, Leftovers())
            except OkamiError as error:
                kept = _("The work is merged, but its worktree stays. {cause}")
                raise OkamiError(kept.format(cause=error)) from error

    async def resolve_conflicts(self, task_id: str) -> None:
        """Bring the base branch into the worktree, and have the agent settle what clashes."""
        with self._hold(task_id):
            worktree = self._worktree(task_id)
            files = await asyncio.to_thread(self._git.update, worktree)
        if files:
            listed = "\n".join(f"- {path}" for path in files)
            self._tasks.send(task_id, Prompt(RESOLVE.format(base=worktree.base, files=listed)))

    async def open_pull_request(self, task_id: str, title: str, body: str, stamp: str) -> str:
        """The worktree stays, for whatever the reviewers ask."""
        with self._hold(task_id):
            asked = self._worktree(task_id), title, mask(body), stamp
            address = await asyncio.to_thread(self._git.open_pull_request, *asked)
            self._book.note(task_id, _("Pushed to {address}").format(address=address))
            self._book.change(task_id, pull_request=address, is_seen=True)
            return address

    async def discard(self, task_id: str, agreed: Leftovers) -> None:
        """The card goes back to the backlog, to be begun anew."""
        await self.remove_worktree(task_id, agreed)
        self._book.note(task_id, _("The work was discarded."))
        self._tasks.move(task_id, Column.BACKLOG)
        self._book.change(
            task_id,
            brief=replace(self._book[task_id].task.brief, id=new_id()),
            is_briefed=False,
            resumes=False,
            comments=(),
            unanswered=None,
            outcome=None,
            failure=None,
            summary="",
            todos=(),
        )

    async def remove_worktree(self, task_id: str, agreed: Leftovers | None) -> None:
        with self._hold(task_id):
            await self._remove(task_id, agreed or Leftovers())

    async def contest(self, task_id: str, agents: Sequence[tuple[str, str]]) -> list[str]:
        """Give a card to more agents, each with a model, and start all that have not begun."""
        task = self._book[task_id].task
        if not await asyncio.to_thread(self._git.repository, task.project):
            raise InvalidInputError(_("Several agents need a git repository, for a worktree each."))
        self._tasks.edit(task_id, isolates=True, contest=task.contest or task_id)
        shared = Task(
            agent=task.agent,
            project=task.project,
            title=task.title,
            brief=task.brief,
            cap_usd=task.cap_usd,
            waits_for=task.waits_for,
            board=task.board,
            priority=task.priority,
            owner=task.owner,
            estimate_hours=task.estimate_hours,
            contest=task.contest or task_id,
        )
        if not task.is_briefed:
            self._tasks.start(task_id)
        return [
            self._tasks.create(
                replace(shared, agent=agent, choices=replace(task.choices, model=model, effort="")),
                start=True,
            )
            for agent, model in agents
        ]

    def rivals(self, task_id: str) -> list[Task]:
        """All attempts at the same card, this one included, oldest first."""
        contest = self._book[task_id].task.contest
        tasks = (card.task for card in self._book.cards.values())
        found = [task for task in tasks if contest and task.contest == contest]
        return sorted(found, key=lambda task: task.created_ms)

    async def keep(self, task_id: str, agreed: Mapping[str, Leftovers]) -> None:
        """Discard and archive the other attempts. Their conversations and costs stay."""
        losers = [task.id for task in self.rivals(task_id) if task.id != task_id]
        for loser in losers:
            self._tasks.require_idle(loser)
        for loser in losers:
            await self.discard(loser, agreed.get(loser, Leftovers()))
            self._book.change(loser, contest="", is_archived=True)
            for card in list(self._book.cards.values()):
                if loser in card.task.waits_for:
                    waits_for = (task_id if each == loser else each for each in card.task.waits_for)
                    self._book.change(card.id, waits_for=tuple(dict.fromkeys(waits_for)))
        self._book.change(task_id, contest="")
        self._tasks.crew.dispatch()

    async def _remove(self, task_id: str, agreed: Leftovers) -> None:
        await self._tasks.crew.dismiss(task_id)
        if worktree := self._book[task_id].task.worktree:
            await asyncio.to_thread(self._git.remove, worktree, agreed)
            self._book.change(task_id, worktree=None, is_set_up=False)

    def _worktree(self, task_id: str) -> Worktree:
        if worktree := self._book[task_id].task.worktree:
            return worktree
        raise OkamiError(_("This task has no worktree: it works in its folder itself."))

    @contextmanager
    def _hold(self, task_id: str) -> Iterator[None]:
        """No run begins while git is at work."""
        crew = self._tasks.crew
        self._tasks.require_idle(task_id)
        if task_id in crew.held:
            raise TaskBusyError(_("Git is still at work on this task."))
        crew.held.add(task_id)
        try:
            yield
        finally:
            crew.held.discard(task_id)
            asyncio.get_running_loop().call_soon(crew.dispatch)
