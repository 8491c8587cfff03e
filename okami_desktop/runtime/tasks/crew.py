"""Decides which tasks run now, and how long an idle agent stays."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from okami_desktop.domain.settings import Settings
from okami_desktop.domain.tasks import Column, Failure, Phase, Task, unfinished_before
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks import kin
from okami_desktop.runtime.tasks.book import Book

if TYPE_CHECKING:
    from okami_desktop.runtime.tasks.worker import Equipment, Worker

# An idle agent answers at once, but holds hundreds of megabytes and its session's lock.
IDLE_S = 15 * 60
MOST_IDLE = 4


class Crew:
    def __init__(
        self, book: Book, settings: Observable[Settings], equip: "Callable[[], Equipment]"
    ) -> None:
        self.may_run: Callable[[Task], bool] = lambda task: False
        self.held: set[str] = set()  # Tasks whose worktree is being merged or removed.
        self._retiring: set[str] = set()
        self._book, self._settings, self._equip = book, settings, equip
        self._workers: dict[str, Worker] = {}
        self._idle: dict[str, asyncio.TimerHandle] = {}  # The longest idle first.

    @property
    def running(self) -> list[str]:
        return [task_id for task_id, each in self._workers.items() if not each.is_idle.is_set()]

    def dispatch(self) -> None:
        """Start what is due and may start; the most urgent, then the longest waiting, first."""
        book = self._book
        due = [c.task for c in book.cards.values() if c.task.is_due and not c.live.is_running]
        running = (book[each].task for each in self.running)
        busy = [task for task in running if not task.is_assistant]
        for task in sorted(due, key=lambda task: (-task.priority, task.updated_ms)):
            is_ready = task.id not in self.held and not unfinished_before(task, book.cards)
            if (prompt := task.next_prompt) is None:
                book.change(task.id, is_due=False)
                book.change_live(task.id, phase=Phase.IDLE)
            elif is_ready and self._has_room(task, busy) and self.may_run(task):
                busy += [] if task.is_assistant else [task]
                self._worker(task.id).begin(prompt)
            else:
                book.change_live(task.id, phase=Phase.HELD)

    def stop(self, task_id: str, failure: Failure | None = None) -> None:
        if worker := self._workers.get(task_id):
            worker.stop(failure)

    async def dismiss(self, task_id: str) -> None:
        """Returns once its run has ended and its process is gone."""
        if worker := self._workers.get(task_id):
            await worker.is_idle.wait()
            await worker.dismiss()

    def let_go(self, task_id: str) -> None:
        """End its process if it is idle."""
        if timer := self._idle.pop(task_id, None):
            timer.cancel()
        if (worker := self._workers.get(task_id)) and worker.is_idle.is_set():
            worker.dismiss()

    def retire(self, task_id: str) -> None:
        """End its process now, or else when its run ends."""
        if task_id in self.running:
            self._retiring.add(task_id)
        self.let_go(task_id)

    async def close(self, failure: Failure) -> None:
        self.may_run = lambda task: False
        for task_id in self.running:
            self.stop(task_id, failure)
        await asyncio.gather(*map(self.dismiss, self._workers))
        for task_id in list(self._idle):
            self.let_go(task_id)

    def _has_room(self, task: Task, busy: list[Task]) -> bool:
        """The assistant needs no slot, and a parent shares its own with one task below it.

        So the user is always heard, and a parent that waits in mid-turn cannot block its child.
        """
        if task.is_assistant or len(busy) < self._settings.value.tasks.parallel_runs:
            return True
        if not task.parent:
            return False
        sharing = {each.id for runner in busy for each in kin.above(self._book, runner)}
        lenders = {each.id for each in busy} - sharing
        return any(each.id in lenders for each in kin.above(self._book, task))

    def _worker(self, task_id: str) -> "Worker":
        from okami_desktop.runtime.tasks.worker import Worker

        if task_id not in self._workers:
            self._workers[task_id] = Worker(task_id, self._equip(), lambda: self._rest(task_id))
        return self._workers[task_id]

    def _rest(self, task_id: str) -> None:
        if timer := self._idle.pop(task_id, None):
            timer.cancel()
        self._idle[task_id] = asyncio.get_running_loop().call_later(IDLE_S, self.let_go, task_id)
        self.dispatch()
        cards = self._book.cards
        if cards[task_id].task.column is Column.DONE or task_id in self._retiring:
            self._retiring.discard(task_id)
            self.let_go(task_id)
        others = [
            each for each in self._idle if not (each in cards and cards[each].task.is_assistant)
        ]
        for each in others[:-MOST_IDLE]:
            self.let_go(each)
