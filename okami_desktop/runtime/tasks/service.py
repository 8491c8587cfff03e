"""Tasks as the views, the commands and the API use them. Call it on the event loop.

A method that is not a coroutine takes effect at once, and shows in `cards` a moment later.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from okami_desktop.domain import team_messages
from okami_desktop.domain.changes import Leftovers, review_prompt
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.errors import ForbiddenError, InvalidInputError, OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.tasks import (
    Card,
    Column,
    NativeSession,
    Phase,
    Prompt,
    Task,
    TaskBusyError,
    new_id,
    title_for,
)
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.children import own_mark
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Event, Observable, first_of
from okami_desktop.runtime.store.tasks import TaskStore
from okami_desktop.runtime.tasks import kin
from okami_desktop.runtime.tasks.approvals import Approvals
from okami_desktop.runtime.tasks.attachments import Attachments
from okami_desktop.runtime.tasks.boards import Boards
from okami_desktop.runtime.tasks.book import MERGING, Book, top_rank
from okami_desktop.runtime.tasks.checks import LONGEST_TITLE, check_prompt, checked
from okami_desktop.runtime.tasks.crew import Crew
from okami_desktop.runtime.tasks.endings import cut_off
from okami_desktop.runtime.tasks.handover import Handover, with_guest
from okami_desktop.runtime.tasks.offers import Offers
from okami_desktop.runtime.tasks.places import plain_folder
from okami_desktop.runtime.tasks.runners import Runners
from okami_desktop.runtime.tasks.workplace import Workplace

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.review import Review
    from okami_desktop.runtime.tasks.worker import Equipment, Outfitter

GO_ON = "Continue where you left off."


class Tasks:
    def __init__(
        self,
        folder: DataFolder,
        hosts: Hosts,
        settings: Observable[Settings],
        background: Background,
        *,
        is_guest: bool = False,
        is_demo: bool = False,
    ) -> None:
        """A guest is an `okami run` with no owner to ask: it runs its own task and no other."""
        self.hosts, self._settings, self._background = hosts, settings, background
        self._guest_mark, self._is_demo = own_mark() if is_guest else "", is_demo
        book = self.book = Book(TaskStore(folder.state))
        self.cards: Mapping[str, Card] = book.shown
        self.changed, self.spoke, self.failure = book.changed, book.spoke, book.failure
        self.is_open = Observable(False)
        self.runners = Runners(hosts, settings)
        self.offers = Offers(hosts, book, self.runners, may_start=not is_demo)
        self.attachments = Attachments(hosts.local, folder.attachments)
        self.approvals = Approvals(hosts, book)
        self.workplace = Workplace(hosts, folder.worktrees, book, self.runners, settings)
        self.boards = Boards(book)
        self.crew = Crew(book, settings, self._equipment)
        # The ledger's, for a host.
        self.recount: Callable[[str], Awaitable[None]] = lambda _host: asyncio.sleep(0)
        self.outfitter: Outfitter | None = None  # The team's. No member runs before it is set.
        self.stopped: Event[str] = Event()  # The name of a member, for what else works for it.
        self.left: Event[frozenset[str]] = Event()  # Names and ids of members that were killed.
        self._handover = Handover(book, background, is_guest=is_guest)

    @property
    def with_guests(self) -> list[Task]:
        """Those that an `okami run` has. They are no cards until it ends."""
        return self._handover.with_guests

    @cached_property
    def review(self) -> "Review":
        from okami_desktop.runtime.tasks.review import Review

        return Review(self, self._background)

    async def open(self) -> None:
        """Call it under the owner's lock."""
        self._background.start(self.book.keep_saved())
        await self._handover.open()
        self.crew.may_run = self._may_run
        self._settings.subscribe(lambda _settings: self.crew.dispatch())
        await self.book.saved()
        self.is_open.set(True)
        if not self._guest_mark:
            if self.book.document_keys(MERGING):
                self.review.settle_merges()
            await asyncio.to_thread(self.attachments.sweep, self._attached_paths())

    async def opened(self, failure: Observable[str]) -> "Tasks":
        """Waits until the tasks are read. Raises if `failure` says that they cannot be."""
        await first_of(self.is_open, failure)
        if not self.is_open.value:
            raise OkamiError(failure.value)
        return self

    async def take_over(self) -> None:
        """Take in the tasks whose `okami run` has ended."""
        await self._handover.take_over()
        self.crew.dispatch()

    async def close(self) -> None:
        if self.is_open.value:
            await self.crew.close(cut_off())
            for card in list(self.book.cards.values()):
                if card.task.guest:
                    self.book.change(card.id, guest="")
            await self.book.saved()
        await asyncio.to_thread(self.book.store.close)

    def create(self, task: Task, *, start: bool = False) -> str:
        """Returns its id. The title may be left to the brief."""
        at_ms = now_ms()
        task = self._checked(
            replace(
                task,
                id=new_id(),
                title=task.title.strip() or title_for(task.brief),
                brief=replace(task.brief, id=new_id()),
                rank=top_rank(),
                created_ms=at_ms,
                updated_ms=at_ms,
                guest=self._guest_mark,
            )
        )
        if start:
            self._refuse_in_demo()
        self.book.add(task)
        if start:
            self.start(task.id)
        return task.id

    def continue_session(self, session: Session) -> str:
        """The task that goes on with a session, made if there is none."""
        for card in self.book.cards.values():
            if any(each.id == session.id for each in card.task.sessions):
                return card.id
        for task in self.with_guests:
            if any(each.id == session.id for each in task.sessions):
                raise with_guest()
        project = plain_folder(self.hosts, session.host, session.project or "~")
        task = Task(
            agent=session.agent,
            project=project,
            host=session.host,
            title=session.name[:LONGEST_TITLE],
            isolates=False,
            column=Column.TODO,
            is_briefed=True,
            sessions=(NativeSession(session.agent, session.id, project, session.host),),
            inherited_ms=now_ms(),
        )
        return self.create(task)

    def edit(self, task_id: str, **fields: Any) -> None:
        """Any of the fields that a user sets. Use `move` for the column."""
        card = self.book[task_id]
        task = self._checked(replace(card.task, **fields))
        moves = (task.host, task.project) != (card.task.host, card.task.project)
        if moves or any(getattr(task, f) != getattr(card.task, f) for f in ("agent", "isolates")):
            self.require_idle(task_id)
            if task.worktree and (moves or not task.isolates):
                raise OkamiError(_("Merge or discard the task's worktree before moving the task."))
        parent = next(kin.above(self.book, task), None)
        if parent and task.choices.mode.rank() > parent.choices.mode.rank():
            message = _("A worker may do no more than its parent. Allow it to {name} first.")
            raise ForbiddenError(message.format(name=parent.name))
        if task.agent != card.task.agent and task.choices == card.task.choices:
            fields["choices"] = replace(task.choices, model="", effort="")
        if moves:
            fields["grants"] = ()  # The same command means something else there.
        self.book.change(task_id, **fields | {"title": task.title, "project": task.project})
        kin.bound(self.book, task_id)
        self.approvals.reconsider(task_id)
        self.enforce_cap(task_id)
        self.crew.dispatch()

    def send(self, task_id: str, prompt: Prompt) -> None:
        """It is queued if the task is running."""
        if not prompt:
            raise InvalidInputError(_("Write a message first."))
        check_prompt(prompt)
        self._require_runnable(task_id)
        queue = (*self.book[task_id].task.queue, replace(prompt, id=new_id()))
        self.book.change(task_id, queue=queue)
        self._make_due(task_id)

    def post(self, task_id: str, text: str, sender: str) -> str:
        """Send what is not the user's own prompt. Returns its id."""
        if not text.strip():
            raise InvalidInputError(_("Write a message first."))
        check_prompt(Prompt(text))
        self._require_runnable(task_id)
        prompt_id = kin.post(self.book, task_id, text, sender)
        self.crew.dispatch()
        return prompt_id

    def unqueue(self, task_id: str, prompt_id: str) -> None:
        card = self.book[task_id]
        if prompt_id == card.live.prompt_id:
            raise TaskBusyError(_("The agent is already on this message."))
        queue = tuple(each for each in card.task.queue if each.id != prompt_id)
        if self.book.change(task_id, queue=queue).next_prompt is None:
            self.book.change(task_id, is_due=False)
            if card.live.phase is Phase.HELD:
                self._halt(task_id, Column.TODO)
                self._tell_of_stop(task_id)

    def start(self, task_id: str, *, fresh: bool = False) -> None:
        """Begin it, retry it, or send it the review comments. Fresh leaves its session behind."""
        card = self.book[task_id]
        task, is_stopping = card.task, card.live.phase is Phase.STOPPING
        if card.live.is_running and not is_stopping:
            return
        if not task.can_start and not is_stopping:
            raise OkamiError(_("This task has finished. Send it a message to have it do more."))
        self._require_runnable(task_id)
        if fresh:
            self.book.change(task_id, resumes=False)
        task = self._park(task_id, False)
        if task.unanswered is not None:
            self.book.change(task_id, queue=(task.unanswered, *task.queue), unanswered=None)
        elif task.comments and not task.next_prompt:
            self.send_comments(task_id)
        elif not task.next_prompt:
            self.send(task_id, Prompt(GO_ON))
        self._make_due(task_id)

    def send_queue(self, task_id: str) -> None:
        """The messages that a stop left waiting."""
        self._require_runnable(task_id)
        self._park(task_id, False)
        self._make_due(task_id)

    def send_comments(self, task_id: str) -> None:
        self.send(task_id, Prompt(review_prompt(self.book[task_id].task.comments)))
        self.book.change(task_id, comments=())

    def stop(self, task_id: str, *, by: str = "") -> None:
        """With all that work for it. Queued messages stay, and wait for the user.

        Its parent is told, unless that is the task `by` which it was stopped.
        """
        self._stop_below(task_id)
        self._stop_one(task_id)
        self._tell_of_stop(task_id, by)

    def kill(self, task_id: str, *, by: str = "") -> None:
        """Stop a member and all below it, and take them off the team. Their cards stay."""
        if (task := self.book[task_id].task).is_member:
            self.stop(task_id, by=by)
            gone = [task, *kin.below(self.book, task)]
            for each in gone:
                is_over = each.outcome is Outcome.COMPLETED or not each.sessions
                column = Column.DONE if is_over and each.worktree is None else Column.REVIEW
                self.book.change(each.id, has_left=True, column=column, is_seen=True)
                self.crew.retire(each.id)
            self.left.emit(frozenset(key for each in gone for key in (each.id, each.name)))

    def move(
        self, task_id: str, column: Column, rank: float | None = None, board: str | None = None
    ) -> None:
        """Into In Progress starts a task, and into any other column stops it."""
        card = self.book[task_id]
        if column is Column.IN_PROGRESS and card.live.phase in (Phase.IDLE, Phase.STOPPING):
            if card.task.column is not column:
                self.start(task_id)
        elif column is not card.task.column and column is not Column.IN_PROGRESS:
            self._stop_below(task_id)
            self._halt(task_id, column)
            self._tell_of_stop(task_id)
        if rank is not None:
            self.book.change(task_id, rank=rank)
        if board is not None:
            self.book.change(task_id, board=board)
        if column is Column.DONE:
            self.crew.let_go(task_id)
            self.crew.dispatch()

    def archive(self, task_id: str, is_archived: bool = True) -> None:
        """Its worktree stays."""
        if is_archived:
            self.require_idle(task_id)
            self.stop(task_id)
            self.kill(task_id)
            self.crew.let_go(task_id)
        self.book.change(task_id, is_archived=is_archived, is_seen=True)

    async def delete(self, task_id: str, agreed: Leftovers | None = None) -> None:
        """With its worktree, if no more is lost than agreed. History keeps its sessions."""
        await self.review.remove_worktree(task_id, agreed)
        self.kill(task_id)
        task = self.book[task_id].task
        dropped = [each for prompt in self._prompts(task) for each in prompt.attachments]
        for other in [card.task for card in self.book.cards.values()]:
            if task_id in other.waits_for:
                if task.column is not Column.DONE and not other.is_briefed:
                    self.stop(other.id)  # What it waited for will not come.
                waits_for = tuple(each for each in other.waits_for if each != task_id)
                self.book.change(other.id, waits_for=waits_for)
        self.save_draft(task_id, Prompt())
        self.book.delete(task_id)
        await self.book.saved()
        await asyncio.to_thread(self.attachments.sweep, self._attached_paths(), dropped)

    async def delete_leaving_worktree(self, task_id: str) -> None:
        """For a host that cannot be reached. The worktree and its branch stay there."""
        await self.review.halt([task_id])
        await self.review.leave_worktree(task_id)
        await self.delete(task_id)

    def forget(self, session_id: str) -> None:
        """Erase our copy of a conversation too. The card stays."""
        for card in list(self.book.cards.values()):
            if any(each.id == session_id for each in card.task.sessions):
                self.require_idle(card.id)
                self.book.erase_messages(card.id)
                self.book.change(card.id, brief=Prompt(id=new_id()), summary="", todos=())
                self.book.change(card.id, inherited_ms=0, unanswered=None)
                self.book.change_live(card.id, step=None)

    def mark_seen(self, task_id: str) -> None:
        self.book.change(task_id, is_seen=True)

    def draft(self, key: str) -> Prompt:
        return self.book.document(f"draft:{key}", Prompt, Prompt())

    def save_draft(self, key: str, draft: Prompt) -> None:
        """The key is a task's id, or the name of a box that starts tasks."""
        self.book.put_document(f"draft:{key}", draft or None)

    def enforce_cap(self, task_id: str) -> None:
        if (card := self.book[task_id]).is_over_cap and card.live.is_running:
            from okami_desktop.runtime.tasks.worker import cap_failure

            self._stop_below(task_id)
            self.crew.stop(task_id, cap_failure(card.task))

    def require_idle(self, task_id: str) -> None:
        if self.book[task_id].live.is_running:
            raise TaskBusyError(_("The agent is still working on this task. Stop it first."))

    def _halt(self, task_id: str, column: Column) -> None:
        self.book.change(task_id, column=column, is_due=False, is_seen=True)
        self._park(task_id, True)
        self.crew.stop(task_id)
        if task_id not in self.crew.running:
            self.book.change_live(task_id, phase=Phase.IDLE)

    def _stop_one(self, task_id: str) -> None:
        card = self.book[task_id]
        waits = card.task.is_member and card.task.column is Column.IN_PROGRESS  # For its workers.
        if waits or card.live.phase is not Phase.IDLE:
            self._halt(task_id, Column.TODO)

    def _stop_below(self, task_id: str) -> None:
        """None of them reports: that would wake a parent which was just stopped."""
        task = self.book[task_id].task
        below = kin.below(self.book, task)
        for each in below:
            self._stop_one(each.id)
            self.book.change(each.id, owes_result=False)
        for each in (task, *below) if task.is_member else ():
            self.stopped.emit(each.name)

    def _tell_of_stop(self, task_id: str, by: str = "") -> None:
        if (task := self.book[task_id].task).parent == by:
            self.book.change(task_id, owes_result=False)
        elif task.owes_result:
            who = self.book[by].task.name if by in self.book.cards else "The user"
            words = f"{who} stopped it before it had finished. Do not start it again unasked."
            kin.report(self.book, task_id, team_messages.news(task.name, words))
            self.crew.dispatch()

    def _park(self, task_id: str, is_parked: bool) -> Task:
        queue = tuple(replace(each, is_parked=is_parked) for each in self.book[task_id].task.queue)
        return self.book.change(task_id, queue=queue)

    def _make_due(self, task_id: str) -> None:
        if (card := self.book[task_id]).live.phase in (Phase.IDLE, Phase.STOPPING):
            self.book.change(task_id, column=Column.IN_PROGRESS, updated_ms=now_ms())
        if card.task.next_prompt is not None:
            self.book.change(task_id, is_due=True, is_archived=False, guest=self._guest_mark)
        self.crew.dispatch()

    def _checked(self, task: Task) -> Task:
        return checked(task, self.book.cards, self.runners.ids, self.hosts)

    def _may_run(self, task: Task) -> bool:
        is_held_up = not task.is_briefed and any(t.id in task.waits_for for t in self.with_guests)
        if task.is_member and not (self.outfitter and self.outfitter.may_run()):
            return False
        return task.guest == self._guest_mark and not self._is_demo and not is_held_up

    def _require_runnable(self, task_id: str) -> None:
        self._refuse_in_demo()
        if self._guest_mark and self.book[task_id].task.is_member:
            raise OkamiError(_("This task is in a team. Open Okami, or run `okami serve`, first."))

    def _refuse_in_demo(self) -> None:
        if self._is_demo:
            raise OkamiError(_("The demo starts no real agent."))

    def _prompts(self, task: Task) -> list[Prompt]:
        return [task.brief, *task.queue, task.unanswered or Prompt(), self.draft(task.id)]

    def _attached_paths(self) -> set[str]:
        tasks = [*(card.task for card in self.book.cards.values()), *self.with_guests]
        prompts = [prompt for task in tasks for prompt in self._prompts(task)]
        prompts += (self.draft(key.partition(":")[2]) for key in self.book.document_keys("draft:"))
        return {each.path for prompt in prompts for each in prompt.attachments}

    def _equipment(self) -> "Equipment":
        from okami_desktop.runtime.tasks.worker import Equipment

        return Equipment(
            self.hosts,
            self.book,
            self.runners,
            self.workplace,
            self.attachments,
            self.approvals,
            self.offers.remember,
            lambda host: self.recount(host),
            lambda: self.outfitter,
        )
