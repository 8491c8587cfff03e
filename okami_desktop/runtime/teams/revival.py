"""Starts the assistant again when its process has died in mid-turn, later each time."""

import asyncio
from collections.abc import Mapping

from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.tasks import Column
from okami_desktop.domain.team import ASSISTANT, Member
from okami_desktop.runtime.tasks.service import Tasks

WAITS_S = (2.0, 10.0, 60.0)  # After those it is left to the user.


class Revival:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks, self._tries = tasks, 0
        self._timer: asyncio.TimerHandle | None = None

    def look(self, members: Mapping[str, Member]) -> None:
        task = self._tasks.book[members[ASSISTANT].task_id].task if ASSISTANT in members else None
        if task and task.outcome is Outcome.COMPLETED:
            self._tries = 0
        has_died = task and task.failure and task.failure.fault is Fault.DIED
        if not (task and has_died and task.column is Column.BLOCKED):
            if self._timer:
                self._timer.cancel()
            self._timer = None
        elif self._timer is None and self._tries < len(WAITS_S):
            self._timer = asyncio.get_running_loop().call_later(
                WAITS_S[self._tries], self._retry, task.id
            )
            self._tries += 1

    def _retry(self, task_id: str) -> None:
        self._timer = None
        if (card := self._tasks.book.cards.get(task_id)) and card.task.column is Column.BLOCKED:
            self._tasks.start(task_id)
