"""Finds room for speech bubbles, so that none covers another, a face or a sign."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from okami_desktop.pixel_office.art.model import Box

CELL = 3  # Room is counted in squares of this many pixels.
MOST_BUBBLES = 18  # More would hide the office. Those that insist come on top of these.
TAIL = 5
TAIL_INSET = 10


class Wish(NamedTuple):
    key: str
    body: Box  # Of the one that speaks.
    sizes: Sequence[tuple[int, int]]  # Of its wordings, the fullest first.
    insists: bool = False  # It may cover people, and comes to the edge if it is out of sight.

    @property
    def x(self) -> int:
        return self.body.x + self.body.width // 2


class Placement(NamedTuple):
    wording: int
    box: Box
    tail: int  # Its length, negative if it points up. Zero for a bubble away from its person.


class _Room:
    """Each row is a number whose bits are the cells in use, which makes a test a few ANDs."""

    def __init__(self, bounds: Box) -> None:
        self._bounds = bounds
        self._rows = [0] * (bounds.height // CELL + 1)

    def is_free(self, box: Box) -> bool:
        rows, mask = self._cells(box)
        return not any(map(mask.__and__, self._rows[rows]))

    def take(self, box: Box) -> None:
        rows, mask = self._cells(box)
        self._rows[rows] = map(mask.__or__, self._rows[rows])

    def _cells(self, box: Box) -> tuple[slice, int]:
        x, y = box.x - self._bounds.x, box.y - self._bounds.y
        left, right = max(x, 0) // CELL, max((x + box.width) // CELL + 1, 0)
        top, bottom = max(y, 0) // CELL, max((y + box.height) // CELL + 1, 0)
        return slice(top, bottom), (1 << right) - (1 << left)


def place_bubbles(
    wishes: Iterable[Wish], obstacles: Iterable[Box], bounds: Box, earlier: Mapping[str, Placement]
) -> dict[str, Placement]:
    """Served in order, so put first those that insist. One that finds no room is left out."""
    clear, bubbles = _Room(bounds), _Room(bounds)
    for box in obstacles:
        clear.take(box)
    placed: dict[str, Placement] = {}
    allowed = MOST_BUBBLES
    for wish in wishes:
        if not allowed and not wish.insists:
            break
        for room in (clear, bubbles) if wish.insists else (clear,):
            options = _options(wish, bounds, earlier.get(wish.key))
            if found := next((each for each in options if room.is_free(each.box)), None):
                placed[wish.key] = found
                allowed -= not wish.insists
                for each in (clear, bubbles):
                    each.take(found.box)
                    each.take(Box(wish.x, wish.body.y - max(found.tail, 0), 1, max(found.tail, 0)))
                break
    return placed


def _options(wish: Wish, bounds: Box, earlier: Placement | None) -> Iterator[Placement]:
    right, bottom = bounds.x + bounds.width, bounds.y + bounds.height
    x, head, feet = wish.x, wish.body.y, wish.body.y + wish.body.height
    is_in_sight = bounds.x <= x < right and feet >= bounds.y and head <= bottom
    if not is_in_sight and not wish.insists:
        return
    for wording, (width, height) in enumerate(wish.sizes):
        lefts = [x - width // 2, x - TAIL_INSET, x - width + TAIL_INSET]
        if earlier and earlier.box.width == width and earlier.box.x in lefts:
            lefts.insert(0, earlier.box.x)
        lefts = [max(min(left, right - width), bounds.x) for left in lefts]
        pitch = height + 2 * CELL
        if is_in_sight:
            for tail in (TAIL, -TAIL - 1, *range(TAIL + pitch, 3 * pitch * wish.insists, pitch)):
                top = head - tail - height if tail > 0 else feet - tail
                if bounds.y <= top <= bottom - height:
                    yield from (
                        Placement(wording, Box(left, top, width, height), tail) for left in lefts
                    )
        else:
            tops = range(bounds.y, bottom - height + 1, CELL)
            for top in sorted(tops, key=lambda top: abs(top - head)):
                yield Placement(wording, Box(lefts[0], top, width, height), 0)
