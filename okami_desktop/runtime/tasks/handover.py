"""Takes in stored tasks from the processes that had them before, and clears up after those."""

import asyncio

from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.tasks import Task, TaskBusyError
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.hosts.children import end_marked, is_alive
from okami_desktop.runtime.store.tasks import Stored
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.endings import close_run, cut_off


class Handover:
    """A guest claims its task under the owner's lock, so none can appear after `open`."""

    def __init__(self, book: Book, background: Background, *, is_guest: bool) -> None:
        self.with_guests: list[Task] = []
        self._book, self._background, self._is_guest = book, background, is_guest
        self._taking = asyncio.Lock()

    async def open(self) -> None:
        stored = await asyncio.to_thread(self._book.store.load)
        self.with_guests = [task for task in stored.tasks if task.guest]
        await self._take([task for task in stored.tasks if not task.guest], stored)
        await self.take_over()
        if stored.marks and not self._is_guest:  # A tool can outlast the run that started it.
            self._background.start(asyncio.to_thread(end_marked, stored.marks))
        if count := stored.unreadable:
            message = ngettext(
                "{count} task is damaged and was left out.",
                "{count} tasks are damaged and were left out.",
                count,
            )
            self._background.failures.emit(message.format(count=count))

    async def take_over(self) -> None:
        async with self._taking:
            if not self.with_guests:
                return
            # Asked first: one that ends after the read would seem to have been cut off.
            alive = {task.guest for task in self.with_guests if is_alive(task.guest)}
            ids = {task.id for task in self.with_guests}
            stored = await asyncio.to_thread(self._book.store.load)
            theirs = [task for task in stored.tasks if task.id in ids]
            await self._take([task for task in theirs if task.guest not in alive], stored)
            self.with_guests = [task for task in theirs if task.guest in alive]

    async def _take(self, tasks: list[Task], stored: Stored) -> None:
        book, ids = self._book, {task.id for task in tasks}
        lost = [run for run in stored.unfinished if run.task_id in ids]
        if lost:  # Before a message can resume a session that one of them still has open.
            await asyncio.to_thread(end_marked, {run.started_by for run in lost})
        book.take_in(tasks, stored.documents)
        for task in tasks:
            if task.guest:
                book.change(task.id, guest="", is_due=False)
        for run in lost:
            close_run(book, run, Outcome.INTERRUPTED, cut_off())


def with_guest() -> TaskBusyError:
    return TaskBusyError(_("An `okami run` is working on this task. Wait for it, or stop it."))
