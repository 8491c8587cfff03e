"""One column's cards and how far it is scrolled.

The scroll is a card and an offset into it. So only the cards in sight are ever measured, and what
changes above them moves nothing.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from okami_desktop.domain.tasks import Column
from okami_desktop.views.kanban.arrangement import Slot

CARD_GAP = 6


class Seat(NamedTuple):
    """Where a card is, from the top of its lane."""

    at: int  # Its index.
    id: str
    y: int
    height: int


class Lane:
    def __init__(self, column: Column, height_of: Callable[[str], int]) -> None:
        self.column, self._height_of = column, height_of
        self.slots: list[Slot] = []
        self.left = self.width = self.room = 0
        self.inset = 0  # Kept free above the cards.
        self.is_folded = False
        self._top = self._offset = 0

    @property
    def ids(self) -> list[str]:
        return [slot.id for slot in self.slots]

    def show(self, slots: list[Slot]) -> None:
        if self._top or self._offset:
            anchor = self.slots[min(self._top, len(self.slots) - 1)]
            self._top = bisect_left(slots, anchor)
        self.slots = list(slots)
        if self._top >= len(slots):
            self.jump(1)

    def take(self, index: int) -> Slot:
        slot = self.slots.pop(index)
        self._top -= index < self._top
        if self._top >= len(self.slots):
            self.jump(1)
        return slot

    def seats(self) -> list[Seat]:
        """The cards in sight."""
        if self.is_folded:
            return []
        seats = self._from_top()
        spare = self.room - CARD_GAP - seats[-1].y - seats[-1].height if seats else 0
        if spare > 0 and (self._top or self._offset):
            self.scroll(-spare)
            return self._from_top()
        return seats

    def scroll(self, pixels: int) -> None:
        self._offset += pixels
        while self._offset < 0 and self._top > 0:
            self._top -= 1
            self._offset += self._pitch(self._top)
        while self._top < len(self.slots) - 1 and self._offset >= self._pitch(self._top):
            self._offset -= self._pitch(self._top)
            self._top += 1
        self._offset = max(self._offset, 0) if self.slots else 0

    def jump(self, share: float) -> None:
        self._top, self._offset = round(max(len(self.slots) - 1, 0) * min(max(share, 0), 1)), 0

    def reveal(self, index: int) -> None:
        seats = self.seats()
        if not seats or index <= seats[0].at:
            self._top, self._offset = index, 0
        elif index > seats[-1].at or seats[index - seats[0].at].y + self._pitch(index) > self.room:
            self._top, self._offset = index, 0
            self.scroll(min(self._pitch(index) - self.room, 0))

    def thumb(self) -> tuple[int, int] | None:
        """The top and the length of its scroll bar, if it needs one."""
        if not (seats := self.seats()):
            return None
        first, last, count = seats[0], seats[-1], len(self.slots)
        above = first.at - first.y / self._pitch(first.at)
        below = count - last.at - min((self.room - last.y) / self._pitch(last.at), 1)
        if above + below <= 0:
            return None
        length = max(round(self.room * (1 - (above + below) / count)), 28)
        return round((self.room - length) * above / (above + below)), length

    def _from_top(self) -> list[Seat]:
        seats, y = [], -self._offset
        for index in range(self._top, len(self.slots)):
            task_id = self.slots[index].id
            seats.append(Seat(index, task_id, y, self._height_of(task_id)))
            if (y := y + seats[-1].height + CARD_GAP) >= self.room:
                break
        return seats

    def _pitch(self, index: int) -> int:
        return self._height_of(self.slots[index].id) + CARD_GAP
