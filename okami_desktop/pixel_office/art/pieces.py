"""Puts one piece of the floor plan (a room, a bench, a stretch of garden) in its place."""

import re
from collections import defaultdict
from functools import cache
from itertools import product
from zlib import crc32

from okami_desktop.pixel_office.art.model import (
    TILE,
    Facing,
    Fixture,
    Spot,
    Stance,
    Tile,
    feet_at,
)
from okami_desktop.pixel_office.art.sources import grids, pieces, size_of

FLAT = -1  # The depth of what lies on the floor or hangs on a wall.
_SIDES = ((0, -1), (0, 1), (-1, 0), (1, 0))


def tiles_of(x: int, y: int, width: int, height: int) -> list[Tile]:
    return list(product(range(x, x + width), range(y, y + height)))


class Site:
    """The office as it is being furnished."""

    def __init__(self) -> None:
        self.floor: set[Tile] = set()
        self.blocked: set[Tile] = set()
        self.props: list[Fixture] = []

    def is_free(self, tile: Tile) -> bool:
        return tile in self.floor and tile not in self.blocked

    def put(self, name: str, tile: Tile, shift: tuple[int, int]) -> Fixture:
        """Stands a sprite on the middle of the front edge of its tiles."""
        (across, down), (x, y, depth), blocks, opens = _footing(name)
        if blocks:
            self.blocked.update(tiles_of(*tile, across, down))
        if opens:
            self.floor.update(tiles_of(*tile, across, down))
        left, top = tile[0] * TILE, tile[1] * TILE
        depth = FLAT if depth == FLAT else top + depth
        self.props.append(Fixture(name, left + x + shift[0], top + y + shift[1], depth))
        return self.props[-1]


class Piece:
    """Furnishes the site, and keeps the piece's props by name and its spots by role."""

    def __init__(
        self, site: Site, name: str, origin: Tile, *, racks: int = 0, rug: str = ""
    ) -> None:
        self._site = site
        self._spots: dict[str, list[tuple[Tile, tuple[int, int], list[str]]]] = defaultdict(list)
        self.props: dict[str, list[Fixture]] = defaultdict(list)
        for index, (what, (x, y), shift, rest) in enumerate(_lines(name)):
            tile = origin[0] + x, origin[1] + y
            if what.startswith("@"):
                self._spots[what[1:]].append((tile, shift, rest))
                continue
            if what == "rack" and len(self.props["rack"]) >= racks:
                what = rest[0]
            choices = (rug if what == "rug" else what).split("|")
            choice = choices[crc32(f"{index} {tile}".encode()) // 7 % len(choices)]
            if choice != "-":
                self.props[choice].append(site.put(choice, tile, shift))

    def spots(self, role: str) -> tuple[Spot, ...]:
        """Ask once the whole site is furnished: only then is the way to a seat known."""
        return tuple(self._spot(*each) for each in self._spots[role])

    def _spot(self, tile: Tile, shift: tuple[int, int], words: list[str]) -> Spot:
        facing, stance = Facing(words[0]), Stance(words[1] if words[1:] else Stance.STANDING)
        around = [tile, *((tile[0] + x, tile[1] + y) for x, y in _SIDES)]
        if facing is Facing.DOWN:
            around.insert(1, around[2])  # A sofa is entered from the front, not over its back.
        approach = next(filter(self._site.is_free, around))
        x, y = feet_at(tile)
        # A sitter is in front of the seat, and one at a desk has the hands on top of it.
        rise = {Stance.STANDING: 12, Stance.SEATED: TILE, Stance.AT_DESK: 2 * TILE}[stance]
        depth = tile[1] * TILE + (12 if facing is Facing.UP else rise)
        return Spot(tile, approach, (x + shift[0], y + shift[1]), depth, facing, stance)


@cache
def _lines(piece: str) -> list[tuple[str, Tile, tuple[int, int], list[str]]]:
    found = []
    for line in pieces()[piece].lines:
        what, across, down, *rest = line.split()
        (x, shift_x), (y, shift_y) = _position(across), _position(down)
        found.append((what, (x, y), (shift_x, shift_y), rest))
    return found


def _position(word: str) -> tuple[int, int]:
    """`3-5` is five pixels short of tile 3."""
    tile, *shift = map(int, re.findall(r"[+-]?\d+", word))
    return tile, sum(shift)


@cache
def _footing(name: str) -> tuple[Tile, tuple[int, int, int], bool, bool]:
    grid = grids()[name]
    kind = next((each for each in ("foot", "opens", "flat") if grid.options.get(each)), "")
    across, down = grid.pair(kind) if kind else (1, 1)
    width, height = size_of(name)
    is_flat = not grid.options.keys().isdisjoint(("flat", "hung", "beam"))
    depth = FLAT if is_flat else TILE - 1
    place = (across * TILE - width) // 2, down * TILE - height, depth
    return (across, down), place, kind == "foot", kind == "opens"
