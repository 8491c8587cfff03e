"""Puts one piece of the floor plan (a room, a bench, a stretch of garden) in its place."""

import re
from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple
from zlib import crc32

from okami_desktop.pixel_office.art.model import (
    TILE,
    Facing,
    Fixture,
    Point,
    Spot,
    Stance,
    Tile,
    feet_at,
)
from okami_desktop.pixel_office.art.sources import grids, pieces, size_of

FLAT = -1  # The depth of what lies on the floor or hangs on a wall.

# From the side if possible, and from behind last: nobody climbs over the back of a sofa.
_WAYS_IN = ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1))
# A sitter is in front of the seat, and one at a desk has the hands on top of it.
_DEPTH_IN_TILE = {Stance.STANDING: 12, Stance.SEATED: TILE, Stance.AT_DESK: 2 * TILE}


class _PropLine(NamedTuple):
    choices: list[str]
    tile: Tile
    shift: Point
    stand_in: list[str]


class _SpotLine(NamedTuple):
    tile: Tile
    feet: Point
    depth: int
    facing: Facing
    stance: Stance


class _Footing(NamedTuple):
    """How a sprite stands on the middle of the front edge of its tiles."""

    corner: Point
    is_flat: bool
    blocks: list[Tile]
    opens: list[Tile]


def tiles_of(x: int, y: int, width: int, height: int) -> list[Tile]:
    return list(product(range(x, x + width), range(y, y + height)))


class Site:
    """The office as it is being furnished."""

    def __init__(self) -> None:
        self.floor: set[Tile] = set()
        self.blocked: set[Tile] = set()
        self.props: list[Fixture] = []

    def put(self, name: str, x: int, y: int, shift: Point) -> Fixture:
        (left, top), is_flat, blocks, opens = _footing(name)
        for across, down in blocks:
            self.blocked.add((x + across, y + down))
        for across, down in opens:
            self.floor.add((x + across, y + down))
        depth = FLAT if is_flat else (y + 1) * TILE - 1
        prop = Fixture(name, x * TILE + left + shift[0], y * TILE + top + shift[1], depth)
        self.props.append(prop)
        return prop

    def way_to(self, x: int, y: int) -> Tile:
        for across, down in _WAYS_IN:
            tile = x + across, y + down
            if tile in self.floor and tile not in self.blocked:
                return tile
        raise ValueError(f"The spot on tile {x}, {y} is walled in.")


class Piece:
    """Furnishes the site, and keeps the piece's props by name."""

    def __init__(
        self, site: Site, name: str, origin: Tile, *, racks: int = 0, rug: str = ""
    ) -> None:
        self._site, self._name, self._origin = site, name, origin
        self.props: dict[str, list[Fixture]] = defaultdict(list)
        for choices, (across, down), shift, stand_in in _lines(name)[0]:
            x, y, choice = origin[0] + across, origin[1] + down, choices[0]
            if choice == "rug":
                choice = rug
            elif choice == "rack" and len(self.props["rack"]) >= racks:
                choice = stand_in[0]
            elif len(choices) > 1:
                choice = choices[crc32(b"%d %d" % (x, y)) // 7 % len(choices)]
            if choice != "-":
                self.props[choice].append(site.put(choice, x, y, shift))

    def spots(self, role: str) -> tuple[Spot, ...]:
        """Ask once the whole site is furnished: only then is the way to a seat known."""
        left, top = self._origin
        return tuple(
            Spot(
                (left + x, top + y),
                self._site.way_to(left + x, top + y),
                (left * TILE + feet[0], top * TILE + feet[1]),
                top * TILE + depth,
                facing,
                stance,
            )
            for (x, y), feet, depth, facing, stance in _lines(self._name)[1].get(role, ())
        )


@cache
def _lines(piece: str) -> tuple[list[_PropLine], dict[str, list[_SpotLine]]]:
    props, spots = [], defaultdict(list)
    for line in pieces()[piece].lines:
        what, across, down, *rest = line.split()
        (x, shift_x), (y, shift_y) = _position(across), _position(down)
        if what.startswith("@"):
            spots[what[1:]].append(_spot_line((x, y), (shift_x, shift_y), *rest))
        else:
            props.append(_PropLine(what.split("|"), (x, y), (shift_x, shift_y), rest))
    return props, spots


def _spot_line(tile: Tile, shift: Point, facing: str, stance: str = Stance.STANDING) -> _SpotLine:
    x, y = feet_at(tile)
    # Seen from behind, a sitter is hidden by the back of the chair.
    depth = _DEPTH_IN_TILE[Stance.STANDING if facing == Facing.UP else Stance(stance)]
    feet = x + shift[0], y + shift[1]
    return _SpotLine(tile, feet, tile[1] * TILE + depth, Facing(facing), Stance(stance))


def _position(word: str) -> tuple[int, int]:
    """`3-5` is five pixels short of tile 3."""
    tile, *shift = map(int, re.findall(r"[+-]?\d+", word))
    return tile, sum(shift)


@cache
def _footing(name: str) -> _Footing:
    grid = grids()[name]
    sized = (grid.pair(each) for each in ("foot", "opens", "flat") if grid.options.get(each))
    across, down = next(sized, (1, 1))
    width, height = size_of(name)
    return _Footing(
        corner=((across * TILE - width) // 2, down * TILE - height),
        is_flat=not grid.options.keys().isdisjoint(("flat", "hung", "beam")),
        blocks=tiles_of(0, 0, *grid.pair("foot")),
        opens=tiles_of(0, 0, *grid.pair("opens")),
    )
