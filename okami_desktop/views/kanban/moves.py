"""Moves cards, and moves them back. No agent is started or stopped by surprise."""

from bisect import bisect_left
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import (
    Card,
    Column,
    Phase,
    Task,
    TaskBusyError,
    column_label,
    unfinished_before,
)
from okami_desktop.i18n import _
from okami_desktop.runtime.tasks.book import top_rank
from okami_desktop.ui.dialogs import confirm
from okami_desktop.ui.text import Span
from okami_desktop.views.base import Context
from okami_desktop.views.kanban.arrangement import Slot
from okami_desktop.views.task.actions import may_stop

MOST_REMEMBERED = 100
LEAST_GAP = 1e-5  # Between ranks. They are times in seconds, which a float holds to 2e-7.


class Effect(Enum):
    MOVES = auto()
    STARTS = auto()
    STOPS = auto()
    OPENS = auto()  # The agent goes on only when the user writes or answers.


def effect_of(card: Card, column: Column) -> Effect:
    phase = card.live.phase
    if column is card.task.column:
        return Effect.MOVES
    if column is not Column.IN_PROGRESS:
        return (
            Effect.STOPS if card.live.is_running and phase is not Phase.STOPPING else Effect.MOVES
        )
    return Effect.STARTS if card.task.can_start and phase is not Phase.WAITING else Effect.OPENS


def effect_label(effect: Effect) -> Span:
    return {
        Effect.MOVES: Span(""),
        Effect.STARTS: Span(_("Starts the agent"), "success", "strong", "play"),
        Effect.STOPS: Span(_("Stops the agent"), "warning", "strong", "square"),
        Effect.OPENS: Span(_("Opens to write"), "cyan", "strong", "message-square"),
    }[effect]


class Step(NamedTuple):
    """The way back from a move."""

    task_id: str
    column: Column
    rank: float
    only_reorders: bool
    started_ms: int | None  # When the run began that the move started; 0 if it had to queue.


class Mover:
    def __init__(
        self,
        context: Context,
        window: Callable[[], QWidget],
        on_moved: Callable[[str], object],
        open_conversation: Callable[[str], object],
    ) -> None:
        self._runtime, self._shell, self._tasks = *context, context.runtime.tasks
        self._window, self._on_moved, self._open = window, on_moved, open_conversation
        self._undone: list[Step] = []
        self._done: list[Step] = []
        self._is_busy = False

    async def drop(self, task_id: str, column: Column, above: Slot | None) -> None:
        """Above that card, or else at the foot of the column."""
        try:
            effect = effect_of(self._tasks.book[task_id], column)
            if effect is Effect.OPENS:
                self._open(task_id)
            elif effect is not Effect.STOPS or await self._may_stop(task_id):
                step = self._move(task_id, column, self._make_room(task_id, column, above))
                self._undone.clear()
                self._remember(step)
                await self._tasks.book.saved()
        except OkamiError as error:
            self._shell.toast(str(error), "danger")

    def undo(self, step: Step | None = None) -> None:
        if step in self._done or (step is None and self._done):
            self._runtime.background.start(self._retrace(step or self._done[-1], is_undo=True))
        else:
            self._shell.toast(_("Nothing to undo"))

    def redo(self) -> None:
        if self._undone:
            self._runtime.background.start(self._retrace(self._undone[-1], is_undo=False))
        else:
            self._shell.toast(_("Nothing to redo"))

    async def _retrace(self, step: Step, *, is_undo: bool) -> None:
        steps, tasks = self._done if is_undo else self._undone, self._tasks
        if self._is_busy or step not in steps:
            return
        self._is_busy = True
        try:
            if await self._may_retrace(step):
                if (
                    step.started_ms is not None
                    and step.column is tasks.book[step.task_id].task.column
                ):
                    tasks.stop(step.task_id)  # It waits for the user in the column that it left.
                back = self._move(step.task_id, step.column, step.rank)
                steps.remove(step)
                self._undone.append(back) if is_undo else self._remember(back)
                await tasks.book.saved()
                self._on_moved(step.task_id)
        except OkamiError as error:
            if not isinstance(error, TaskBusyError):  # Trying again would not help.
                steps.remove(step)
            self._shell.toast(str(error), "danger")
        finally:
            self._is_busy = False

    async def _may_retrace(self, step: Step) -> bool:
        card = self._tasks.book[step.task_id]
        effect, title = effect_of(card, step.column), card.task.title
        if step.only_reorders and card.task.column is not step.column:
            raise OkamiError(_("“{title}” has moved on since.").format(title=title))
        if effect is Effect.OPENS:
            message = _("“{title}” goes on only when you write to its agent.")
            raise OkamiError(message.format(title=title))
        if starting := [card.task] if effect is Effect.STARTS else self._released_by(card, step):
            consequence = _("Moving the card back starts a run, which costs tokens.")
            titles = [task.title for task in starting]
            window = self._window()
            return await confirm(window, _("Start the agent?"), consequence, _("Start"), titles)
        is_other_run = card.live.is_running and step.started_ms not in (0, card.live.since_ms)
        if is_other_run and (effect is Effect.STOPS or step.started_ms is not None):
            return await self._may_stop(card.id)
        return True

    def _released_by(self, card: Card, step: Step) -> list[Task]:
        """The queued cards that wait for this one alone."""
        cards = self._tasks.book.cards
        if step.column is not Column.DONE:
            return []
        queued = (each.task for each in cards.values() if each.live.phase is Phase.HELD)
        return [task for task in queued if unfinished_before(task, cards) == [card.task]]

    async def _may_stop(self, task_id: str) -> bool:
        return await may_stop(self._window(), self._tasks.book[task_id].task)

    def _move(self, task_id: str, column: Column, rank: float) -> Step:
        before = self._tasks.book[task_id]
        starts = effect_of(before, column) is Effect.STARTS
        if starts and before.live.phase is Phase.STOPPING:
            raise TaskBusyError(_("The agent is still stopping. Try again in a moment."))
        self._tasks.move(task_id, column, rank)
        live, task = self._tasks.book[task_id].live, before.task
        started_ms = live.since_ms * live.is_running if starts else None
        return Step(task_id, task.column, task.rank, task.column is column, started_ms)

    def _remember(self, step: Step) -> None:
        self._done = [*self._done[1 - MOST_REMEMBERED :], step]
        if not step.only_reorders:
            card = self._tasks.book[step.task_id]
            words = _("Moved “{title}” to {column}.")
            if step.started_ms is not None:
                words = _("Started “{title}”.") if step.started_ms else _("Queued “{title}”.")
            title, column = one_line(card.task.title, 60), column_label(card.task.column)
            undo = _("Undo"), lambda: self.undo(step)
            self._shell.toast(words.format(title=title, column=column), "success", undo)

    def _make_room(self, task_id: str, column: Column, above: Slot | None) -> float:
        """A free rank. The cards below give way if there is none."""
        tasks = (card.task for card in self._tasks.book.cards.values() if card.id != task_id)
        slots = sorted(Slot(task.rank, task.id) for task in tasks if task.column is column)
        index = bisect_left(slots, above) if above else len(slots)
        if index == 0:
            return min(top_rank(), slots[0].rank - LEAST_GAP) if slots else top_rank()
        if index == len(slots):
            return slots[-1].rank + 1
        previous = slots[index - 1].rank
        rank = floor = max((previous + slots[index].rank) / 2, previous + LEAST_GAP)
        for slot in slots[index:]:
            if slot.rank > floor:
                break
            floor += LEAST_GAP
            self._tasks.book.change(slot.id, rank=floor)
        return rank
