"""Which cards a board shows, and in what order."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from okami_desktop.domain.tasks import MAIN_BOARD, Card, Column, Phase, Priority, Task

SEARCHED_CHARACTERS = 2000  # Of a brief.


class Sieve(NamedTuple):
    """None lets any through."""

    board: str = MAIN_BOARD
    words: tuple[str, ...] = ()
    agent: str | None = None
    owner: str | None = None
    priority: Priority | None = None
    shows_archived: bool = False

    def passes(self, task: Task) -> bool:
        if (
            task.board != self.board
            or (task.is_archived and not self.shows_archived)
            or self.agent not in (None, task.agent)
            or self.owner not in (None, task.owner)
            or self.priority not in (None, task.priority)
        ):
            return False
        if not self.words:
            return True
        branch = task.worktree.branch if task.worktree else ""
        parts = task.title, task.owner, task.project, branch, task.brief.text[:SEARCHED_CHARACTERS]
        text = " ".join(parts).casefold()
        return all(word in text for word in self.words)


class Slot(NamedTuple):
    """Sorts as the cards of a column do."""

    rank: float
    id: str


class _Facts(NamedTuple):
    """All of a card that bears on anything but its own face."""

    slot: Slot
    column: Column
    passes: bool
    is_on_board: bool
    hours: float
    title: str
    agent: str
    owner: str
    contest: str
    is_running: bool
    is_queued: bool


class Arrangement:
    def __init__(self, cards: Mapping[str, Card]) -> None:
        self.cards, self.sieve = cards, Sieve()
        self._facts: dict[str, _Facts] = {}
        self._group()

    def read_all(self, sieve: Sieve) -> None:
        self.sieve = sieve
        self._facts = {task_id: self._read(card) for task_id, card in self.cards.items()}
        self._group()

    def read(self, task_ids: Iterable[str]) -> bool:
        """Whether more changed than the faces of these cards."""
        differs = False
        for task_id in task_ids:
            card, before = self.cards.get(task_id), self._facts.pop(task_id, None)
            if card:
                self._facts[task_id] = self._read(card)
            differs |= self._facts.get(task_id) != before
        if differs:
            self._group()
        return differs

    def column_of(self, task_id: str) -> Column | None:
        """None if the card is not shown."""
        facts = self._facts.get(task_id)
        return facts.column if facts and facts.passes else None

    def attempt(self, task: Task) -> tuple[int, int]:
        """Which of how many attempts at one card this is."""
        ids = self._contests.get(task.contest, [])
        return (ids.index(task.id) + 1, len(ids)) if task.id in ids else (1, 1)

    def _read(self, card: Card) -> _Facts:
        task, sieve = card.task, self.sieve
        return _Facts(
            Slot(task.rank, task.id),
            task.column,
            sieve.passes(task),
            task.board == sieve.board and (sieve.shows_archived or not task.is_archived),
            task.estimate_hours,
            task.title,
            task.agent,
            task.owner,
            task.contest,
            card.live.is_running,
            card.live.phase is Phase.HELD,
        )

    def _group(self) -> None:
        everything = self._facts.values()
        on_board = [each for each in everything if each.is_on_board]
        self.slots: dict[Column, list[Slot]] = {column: [] for column in Column}
        self.hours = dict.fromkeys(Column, 0.0)
        for each in on_board:
            if each.passes:
                self.slots[each.column].append(each.slot)
                self.hours[each.column] += each.hours
        for slots in self.slots.values():
            slots.sort()
        self.total, self.shown = len(on_board), sum(map(len, self.slots.values()))
        self.agents = sorted({each.agent for each in on_board})
        self.owners = sorted({each.owner for each in on_board} - {""}, key=str.casefold)
        self.running = sum(each.is_running for each in everything)
        self.queued = sum(each.is_queued for each in everything)
        rivals = [self.cards.get(each.slot.id) for each in everything if each.contest]
        self._contests: dict[str, list[str]] = {}
        for card in sorted(filter(None, rivals), key=lambda c: (c.task.created_ms, c.id)):
            self._contests.setdefault(card.task.contest, []).append(card.id)
