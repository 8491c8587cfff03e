"""What becomes of a task's work: it is read, then merged, sent as a pull request or discarded."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from okami_desktop.domain.changes import Changes, Leftovers, Worktree
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Column, Prompt, Task, TaskBusyError, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.tasks.book import MERGING
from okami_desktop.runtime.tasks.places import comeback

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.service import Tasks
    from okami_desktop.runtime.worktrees.service import Worktrees

RETRY_AFTER_S = 1
RESOLVE = (
    "The branch {base} was merged into this worktree, and these files have conflicts:\n{files}\n\n"
    "Resolve them so that the work of both sides is kept, and remove every conflict marker."
)


class Job(Enum):
    """What git does to a task's worktree."""

    MERGE = auto()
    UPDATE = auto()
    PULL_REQUEST = auto()
    REMOVE = auto()
    RESTORE = auto()


class Setback(NamedTuple):
    job: Job
    error: OkamiError
    at_ms: int


def works_in_place(task: Task) -> bool:
    """Whether its work is in the user's own folder, and not in a worktree past or to come."""
    ran_there = task.is_briefed and task.sessions and task.sessions[-1].cwd == task.project
    return not task.worktree and bool(ran_there or not (task.isolates or task.merged_into))


class Review:
    def __init__(self, tasks: "Tasks", background: Background) -> None:
        self._tasks, self._book, self._background = tasks, tasks.book, background
        self._setbacks: dict[str, Setback] = {}
        self.jobs: dict[str, Job] = {}  # Under way, by task.
        self.changed: Event[str] = Event()  # A task's job began or ended, or its setback went.

    def changes(self, task: Task) -> Changes | None:
        """In place, all that is uncommitted in its folder. None outside git. Blocks."""
        if task.worktree:
            return self._git(task).changes(task.worktree)
        if task.merged_into and not works_in_place(task):
            return Changes()
        if not self._is_in_git(task):
            return None
        return self._git(task).changes_in(task.project) if works_in_place(task) else Changes()

    def time_worked_ms(self, task_id: str) -> int | None:
        """Of all its runs, waits for the user included. None before the first. Blocks."""
        runs = self._book.store.runs(task_id)
        return sum((run.ended_ms or now_ms()) - run.started_ms for run in runs) if runs else None

    def setback(self, task_id: str) -> Setback | None:
        """Why its last job failed, until the next job or the next run."""
        found, card = self._setbacks.get(task_id), self._book.cards.get(task_id)
        return found if found and card and found.at_ms >= card.live.since_ms else None

    def dismiss_setback(self, task_id: str) -> None:
        self._setbacks.pop(task_id, None)
        self.changed.emit(task_id)

    async def leftovers(self, task_id: str) -> Leftovers:
        if worktree := self._book[task_id].task.worktree:
            return await asyncio.to_thread(self._git_of(task_id).leftovers, worktree)
        return Leftovers()

    async def halt(self, task_ids: Sequence[str]) -> None:
        """Stop the tasks. Returns once their agents are gone."""
        for task_id in task_ids:
            self._tasks.stop(task_id)
        await asyncio.gather(*map(self._tasks.crew.dismiss, task_ids))

    async def merge(self, task_id: str, message: str, stamp: str) -> None:
        """The stamp is that of the changes that the user has read. May raise MergeConflictError."""
        with self._hold(task_id, Job.MERGE):
            worktree = self._worktree(task_id)
            git = self._git_of(task_id)
            self._book.put_document(MERGING + task_id, stamp)
            await self._book.saved()
            try:
                await asyncio.to_thread(git.merge, worktree, message, stamp)
            except HostDownError as error:  # Git runs to its end there, unheard.
                self._background.start(self._settle_merge(self._book[task_id].task, stamp))
                unknown = _("The merge may have gone through. Okami checks when the host is back.")
                raise HostDownError(f"{error} {unknown}") from error
            except OkamiError:
                self._book.put_document(MERGING + task_id, None)
                raise
            await self._close_merge(task_id, worktree)

    def settle_merges(self) -> None:
        """Those that the end of an earlier Okami cut off."""
        for key in self._book.document_keys(MERGING):
            card, stamp = (
                self._book.cards.get(key.removeprefix(MERGING)),
                self._book.document(key, str, ""),
            )
            if card and card.task.worktree and stamp:
                self._background.start(self._settle_merge(card.task, stamp))
            else:
                self._book.put_document(key, None)

    async def resolve_conflicts(self, task_id: str) -> tuple[str, ...]:
        """Bring the base branch into the worktree. The agent settles the files that clash."""
        with self._hold(task_id, Job.UPDATE):
            worktree = self._worktree(task_id)
            if files := await asyncio.to_thread(self._git_of(task_id).update, worktree):
                listed = "\n".join(f"- {path}" for path in files)
                self._tasks.send(task_id, Prompt(RESOLVE.format(base=worktree.base, files=listed)))
            return files

    async def open_pull_request(self, task_id: str, title: str, body: str, stamp: str) -> str:
        """The worktree stays, for whatever the reviewers ask."""
        with self._hold(task_id, Job.PULL_REQUEST):
            asked = self._worktree(task_id), title, mask(body), stamp
            address = await asyncio.to_thread(self._git_of(task_id).open_pull_request, *asked)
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
            pull_request="",
            merged_into="",
        )

    async def remove_worktree(self, task_id: str, agreed: Leftovers | None) -> None:
        with self._hold(task_id, Job.REMOVE):
            await self._remove(task_id, agreed or Leftovers())

    async def leave_worktree(self, task_id: str) -> None:
        """The task lets go of it, and nothing is done on its host."""
        with self._hold(task_id, Job.REMOVE):
            self._book.change(task_id, worktree=None, is_set_up=False)

    async def restore_worktree(self, task_id: str) -> None:
        """Its folder was deleted. What was committed comes back."""
        with self._hold(task_id, Job.RESTORE):
            await self._tasks.crew.dismiss(task_id)
            await asyncio.to_thread(self._git_of(task_id).restore, self._worktree(task_id))
            self._book.change(task_id, is_set_up=False)

    async def contest(self, task_id: str, agents: Sequence[tuple[str, str]]) -> list[str]:
        """Give a card to more agents, each with a model, and start all that have not begun."""
        if not await asyncio.to_thread(self._is_in_git, self._book[task_id].task):
            raise InvalidInputError(_("Several agents need a git repository, for a worktree each."))
        task = self._book[task_id].task
        if task.is_briefed and not task.worktree:
            raise InvalidInputError(
                _("This task's work is in its folder already. Write a new card for several agents.")
            )
        if not agents or any(agent not in self._tasks.runners.ids for agent, _model in agents):
            raise InvalidInputError(_("Choose at least one more agent."))
        self._tasks.edit(task_id, isolates=True)
        if not task.is_briefed:
            self._tasks.start(task_id)
        shared = Task(
            agent=task.agent,
            project=task.project,
            host=task.host,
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
        made = [
            self._tasks.create(
                replace(shared, agent=agent, choices=replace(task.choices, model=model, effort="")),
                start=True,
            )
            for agent, model in agents
        ]
        self._book.change(task_id, contest=shared.contest)
        return made

    def rivals(self, task_id: str) -> list[Task]:
        """All attempts at the same card, this one included, oldest first."""
        if not (contest := self._book[task_id].task.contest):
            return []
        found = [card.task for card in self._book.cards.values() if card.task.contest == contest]
        return sorted(found, key=lambda task: task.created_ms)

    async def keep(self, task_id: str, agreed: Mapping[str, Leftovers]) -> None:
        """Stop, discard and archive the other attempts. Their conversations and costs stay."""
        losers = [task for task in self.rivals(task_id) if task.id != task_id]
        await self.halt([task.id for task in losers])
        self._take_over_waits(task_id)
        for loser in losers:
            end = self.remove_worktree if loser.merged_into else self.discard
            await end(loser.id, agreed.get(loser.id, Leftovers()))
            self._tasks.kill(loser.id)
            self._book.change(loser.id, contest="", is_archived=True, is_seen=True)
        self._book.change(task_id, contest="")
        self._tasks.crew.dispatch()

    async def _settle_merge(self, task: Task, stamp: str) -> None:
        assert task.worktree
        while True:
            await comeback(self._tasks.hosts, task.host)
            try:
                is_merged = await asyncio.to_thread(self._git(task).is_merged, task.worktree, stamp)
                break
            except HostDownError:
                await asyncio.sleep(RETRY_AFTER_S)
            except OkamiError:  # The repository is gone, which its Changes tab tells.
                is_merged = False
                break
        self._book.put_document(MERGING + task.id, None)
        card = self._book.cards.get(task.id)
        if card and card.task.worktree == task.worktree:
            # Busy again, or the setback tells it.
            with suppress(OkamiError), self._hold(task.id, Job.MERGE):
                if not is_merged:
                    raise OkamiError(
                        _("The merge was cut off before it went through. Merge again.")
                    )
                await self._close_merge(task.id, task.worktree)

    async def _close_merge(self, task_id: str, worktree: Worktree) -> None:
        self._book.put_document(MERGING + task_id, None)
        self._book.note(task_id, _("Merged into {branch}.").format(branch=worktree.base))
        self._book.change(task_id, comments=(), merged_into=worktree.base)
        self._take_over_waits(task_id)
        self._tasks.move(task_id, Column.DONE)
        self.jobs[task_id] = Job.REMOVE
        try:
            await self._remove(task_id, Leftovers())
        except OkamiError as error:
            kept = _("The work is merged, but its worktree stays. {cause}")
            raise OkamiError(kept.format(cause=error)) from error

    def _take_over_waits(self, task_id: str) -> None:
        """Cards that wait for another attempt at the same card wait for this one instead."""
        attempts = {task.id for task in self.rivals(task_id)}
        for card in list(self._book.cards.values()):
            if card.id not in attempts and attempts.intersection(card.task.waits_for):
                waits_for = (task_id if each in attempts else each for each in card.task.waits_for)
                self._book.change(card.id, waits_for=tuple(dict.fromkeys(waits_for)))

    async def _remove(self, task_id: str, agreed: Leftovers) -> None:
        await self._tasks.crew.dismiss(task_id)
        if worktree := self._book[task_id].task.worktree:
            await asyncio.to_thread(self._git_of(task_id).remove, worktree, agreed)
            self._book.change(task_id, worktree=None, is_set_up=False)

    def _is_in_git(self, task: Task) -> bool:
        """A missing folder or a missing git is an error, and not a no. Blocks."""
        folder = self._tasks.workplace.check_folder(task.project, task.host)
        self._tasks.runners.tool("git", task.host)
        return bool(self._git(task).repository(folder))

    def _git(self, task: Task) -> "Worktrees":
        return self._tasks.workplace.worktrees(task.host)

    def _git_of(self, task_id: str) -> "Worktrees":
        return self._git(self._book[task_id].task)

    def _worktree(self, task_id: str) -> Worktree:
        if worktree := self._book[task_id].task.worktree:
            return worktree
        raise OkamiError(_("This task has no worktree: it works in its folder itself."))

    @contextmanager
    def _hold(self, task_id: str, job: Job) -> Iterator[None]:
        """No run begins while git is at work."""
        crew = self._tasks.crew
        self._tasks.require_idle(task_id)
        if task_id in crew.held:
            raise TaskBusyError(_("Git is still at work on this task."))
        crew.held.add(task_id)
        self.jobs[task_id] = job
        self.dismiss_setback(task_id)
        try:
            yield
        except OkamiError as error:
            self._setbacks[task_id] = Setback(self.jobs[task_id], error, now_ms())
            raise
        finally:
            crew.held.discard(task_id)
            del self.jobs[task_id]
            self.changed.emit(task_id)
            asyncio.get_running_loop().call_soon(crew.dispatch)
