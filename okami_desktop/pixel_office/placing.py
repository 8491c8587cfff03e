"""Finds room for speech bubbles, so that none covers another, a face or a sign."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from okami_desktop.pixel_office.art.model import Box, Facing

CELL = 3  # Room is counted in squares of this many pixels.
# More would hide the office. Those that insist come on top of these.
MOST_BUBBLES, MOST_FROM_AFAR = 18, 8
TAIL = 5
TAIL_INSET = 12


class Wish(NamedTuple):
    key: str
    body: Box  # Of the one that speaks.
    sizes: Sequence[tuple[int, int]]  # Of its wordings, the fullest first.
    insists: bool = False  # It may cover people, and comes to the edge if it is out of sight.
    has_sign: bool = False  # On top of its body. A bubble above that would be far from its head.

    @property
    def x(self) -> int:
        return self.body.x + self.body.width // 2


class Placement(NamedTuple):
    wording: int
    box: Box
    tail: Facing  # Towards its person.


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
    wishes: Iterable[Wish],
    obstacles: Iterable[Box],
    bounds: Box,
    earlier: Mapping[str, Placement],
    allowed: int = MOST_BUBBLES,
) -> dict[str, Placement]:
    """Served in order, so put first those that insist. One that finds no room is left out."""
    clear, bubbles = _Room(bounds), _Room(bounds)
    for box in obstacles:
        clear.take(box)
    placed: dict[str, Placement] = {}
    for wish in wishes:
        if not allowed and not wish.insists:
            break
        if way := _way_out(wish, bounds):
            tries = [(bubbles, _at_edge(wish, bounds, way))] * wish.insists
        else:
            rooms = (clear, bubbles) if wish.insists else (clear,)
            tries = [(room, _near(wish, bounds, earlier.get(wish.key))) for room in rooms]
        free = (each for room, options in tries for each in options if room.is_free(each.box))
        if found := next(free, None):
            placed[wish.key] = found
            allowed -= not wish.insists
            clear.take(found.box)
            bubbles.take(found.box)
    return placed


def _way_out(wish: Wish, bounds: Box) -> Facing | None:
    """Where one that is out of sight is."""
    if not bounds.x <= wish.x < bounds.x + bounds.width:
        return Facing.LEFT if wish.x < bounds.x else Facing.RIGHT
    if not bounds.y <= wish.body.y + wish.body.height // 2 < bounds.y + bounds.height:
        return Facing.UP if wish.body.y < bounds.y else Facing.DOWN
    return None


def _near(wish: Wish, bounds: Box, earlier: Placement | None) -> Iterator[Placement]:
    """Right above the head or beside it. Any further, and it could be somebody else's."""
    body, right, bottom = wish.body, bounds.x + bounds.width, bounds.y + bounds.height
    gap = TAIL + body.width // 7  # Hair and signs are a little wider than the body.
    for wording, (width, height) in enumerate(wish.sizes):
        lefts = wish.x - width // 2, wish.x - TAIL_INSET, wish.x - width + TAIL_INSET
        above = [
            (max(min(left, right - width), bounds.x), body.y - TAIL - height, Facing.DOWN)
            for left in lefts
        ]
        top = max(min(body.y + (body.height // 2 - height) // 2, bottom - height), bounds.y)
        beside = [
            (body.x + body.width + gap, top, Facing.LEFT),
            (body.x - gap - width, top, Facing.RIGHT),
        ]
        options = [
            Placement(wording, Box(x, y, width, height), tail)
            for x, y, tail in (beside + above if wish.has_sign else above + beside)
            if bounds.x <= x <= right - width and bounds.y <= y <= bottom - height
        ]
        yield from sorted(options, key=lambda each: each != earlier)


def _at_edge(wish: Wish, bounds: Box, way: Facing) -> Iterator[Placement]:
    for wording, (width, height) in enumerate(wish.sizes):
        lefts = range(bounds.x + TAIL, bounds.x + bounds.width - width - TAIL + 1)
        tops = range(bounds.y + TAIL, bounds.y + bounds.height - height - TAIL + 1)
        step = 4 * CELL
        lefts, tops = {
            Facing.LEFT: (lefts[:1], tops[::step]),
            Facing.RIGHT: (lefts[-1:], tops[::step]),
            Facing.UP: (lefts[::step], tops[:1]),
            Facing.DOWN: (lefts[::step], tops[-1:]),
        }[way]
        for x, y in sorted(
            product(lefts, tops),
            key=lambda at: abs(at[0] + width // 2 - wish.x) + abs(at[1] - wish.body.y),
        ):
            yield Placement(wording, Box(x, y, width, height), way)
