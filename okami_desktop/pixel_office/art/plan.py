"""Lays the pieces of resources/pixel/plan.txt out for a number of benches and hosts.

The hall of benches grows to the right and downwards. The wing on its left, the rooms below it
and the garden on its right grow with it, by whole pieces.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from zlib import crc32

from okami_desktop.pixel_office.art.model import (
    TILE,
    Box,
    Desk,
    Meeting,
    Plan,
    Pod,
    Room,
    Tile,
)
from okami_desktop.pixel_office.art.pieces import Piece, Site, tiles_of
from okami_desktop.pixel_office.art.sources import grids, marked, pieces

DESKS_PER_POD = 2
FEWEST_PODS = 4
LEISURE = ("kitchen", "lounge", "garden", "library")

_HALL = 11, 3  # Its first tile.
_CELLS = 11, 4  # A row along the far wall keeps heads and bubbles off the board.
_POD_WIDTH, _POD_HEIGHT = 8, 4
_OUTER_WALL, _INNER_WALL = 3, 2
_AROUND_HALL = 21, 13  # The tiles that the other rooms and the walls add, across and down.
_FIRST_CELLS = ((0, 0), (1, 0), (0, 1), (1, 1), (0, 2), (1, 2))
_BOARD_FRAME = 3


def build_plan(pods: Sequence[str], hosts: int) -> Plan:
    """`pods` names the project of each bench; a free bench has an empty name."""
    projects = [*pods, *[""] * (FEWEST_PODS - len(pods))]
    annexes = max(0, -((_racks_in("servers") - hosts) // _racks_in("servers.more")))
    cells, columns, rows = _hall_cells(len(projects), 2 + annexes)

    office = _Office(hosts)
    hall = office.hall(columns, rows)
    benches = office.benches(cells, projects)
    assistant = office.wing(rows)
    office.lower_rooms(columns, rows, annexes)
    width, height = _office_size(columns, rows)
    office.garden(width, height)

    site, board = office.site, hall.props["board"][0]
    props = sorted(site.props, key=lambda prop: prop.depth)
    spots = {
        role: [spot for piece in office.pieces for spot in piece.spots(role)] for role in LEISURE
    }
    return Plan(
        width=width * TILE,
        height=height * TILE,
        walkable=frozenset(site.floor - site.blocked),
        entrance=hall.spots("entrance")[0],
        door=hall.props["door"][0],
        board=Box(board.x + _BOARD_FRAME, board.y + _BOARD_FRAME, *grids()["board"].pair("face")),
        lead=_desks(assistant)[0],
        pods=[_pod(*each) for each in zip(projects, benches, strict=True)],
        meetings=[Meeting(seats) for piece in office.pieces if (seats := piece.spots("meeting"))],
        leisure=spots,
        racks=[rack for piece in office.pieces for rack in piece.props["rack"]],
        ambient=[prop for prop in props if prop.name in marked("loops")],
        rooms=office.rooms,
        props=props,
    )


class _Office:
    def __init__(self, hosts: int) -> None:
        self.site = Site()
        self.rooms: list[Room] = []
        self.pieces: list[Piece] = []
        self._racks_left = hosts

    def hall(self, columns: int, rows: int) -> Piece:
        names = ["hall", *_repeated("hall", columns - 2)]
        return self._room(names, _HALL, _OUTER_WALL, 1 + rows * _POD_HEIGHT)

    def benches(self, cells: list[Tile], projects: list[str]) -> list[Piece]:
        """The cells that have no bench become nooks."""
        rugs = _rugs(projects)
        nooks = _repeated("nook", len(cells) - len(projects))
        origins = [(_CELLS[0] + x * _POD_WIDTH, _CELLS[1] + y * _POD_HEIGHT) for x, y in cells]
        for name, origin in zip(nooks, origins[len(projects) :], strict=True):
            self._place(name, origin)
        return [
            Piece(self.site, "pod", origin, rug=rugs[project])
            for project, origin in zip(projects, origins, strict=False)
        ]

    def wing(self, rows: int) -> Piece:
        whole, half = divmod(rows - 3, 2)
        assistant = self._room(["assistant"], (1, _OUTER_WALL), _OUTER_WALL)
        y = _OUTER_WALL + _size("assistant")[1]
        for name in ["meeting", *_repeated("wing", whole), *["cloakroom"] * half]:
            self._room([name], (1, y + _INNER_WALL), _INNER_WALL)
            y += _INNER_WALL + _size(name)[1]
        return assistant

    def lower_rooms(self, columns: int, rows: int, annexes: int) -> None:
        spare = columns - 2 - annexes
        x, y = 1, _CELLS[1] + rows * _POD_HEIGHT + _INNER_WALL
        for names in (
            ["servers", *["servers.more"] * annexes],
            ["kitchen", *_repeated("kitchen", (spare + 1) // 2)],
            [*_repeated("lounge", spare // 2), "lounge"],
        ):
            self._room(names, (x, y), _INNER_WALL)
            x += sum(_size(name)[0] for name in names) + 1
            self._place("passage", (x - 1, y))

    def garden(self, width: int, height: int) -> None:
        across, top = _size("garden")
        between = (height - top - _size("garden.end")[1]) // _POD_HEIGHT
        self._floor("garden", Box(width - across, 0, across, height), 0)
        y = 0
        for name in ["garden", *_repeated("garden", between), "garden.end"]:
            self._place(name, (width - across, y))
            y += _size(name)[1]

    def _room(self, names: list[str], origin: Tile, wall: int, height: int = 0) -> Piece:
        """Pieces side by side, with no wall between them. Returns the first."""
        x, y = origin
        placed = []
        for name in names:
            placed.append(self._place(name, (x, y)))
            x += _size(name)[0]
        main = next(name for name in names if "floor" in pieces()[name].options)
        self._floor(main, Box(*origin, x - origin[0], height or _size(main)[1]), wall)
        return placed[0]

    def _floor(self, name: str, tiles: Box, wall: int) -> None:
        options = pieces()[name].options
        self.site.floor.update(tiles_of(*tiles))
        box = Box(*(each * TILE for each in tiles))
        self.rooms.append(Room(name, box, options["floor"], options.get("wall", ""), wall * TILE))

    def _place(self, name: str, origin: Tile) -> Piece:
        piece = Piece(self.site, name, origin, racks=self._racks_left)
        self._racks_left -= len(piece.props["rack"])
        self.pieces.append(piece)
        return piece


def _size(piece: str) -> tuple[int, int]:
    return pieces()[piece].pair("size")


def _racks_in(piece: str) -> int:
    return sum(line.startswith("rack ") for line in pieces()[piece].lines)


def _repeated(group: str, count: int) -> Iterator[str]:
    names = [name for name, piece in pieces().items() if piece.options.get("extends") == group]
    return islice(cycle(names), count)


def _office_size(columns: int, rows: int) -> tuple[int, int]:
    return _AROUND_HALL[0] + columns * _POD_WIDTH, _AROUND_HALL[1] + rows * _POD_HEIGHT


def _hall_cells(pods: int, fewest_columns: int) -> tuple[list[Tile], int, int]:
    """Adds a column or a row at a time, always in one order, so that no bench ever moves."""
    cells: list[Tile] = list(_FIRST_CELLS)
    columns, rows = 2, 3
    while len(cells) < pods or columns < fewest_columns:
        width, height = _office_size(columns, rows)
        if width < 1.5 * height:
            cells += [(columns, y) for y in range(rows)]
            columns += 1
        else:
            cells += [(x, rows) for x in range(columns)]
            rows += 1
    return cells, columns, rows


def _rugs(projects: list[str]) -> dict[str, str]:
    """A project keeps the colour that its name gives, unless an earlier one has taken it."""
    colours = list(marked("project"))
    rugs, taken = {"": "rug.free"}, Counter[str]()
    for project in projects:
        if project not in rugs:
            start = crc32(project.encode(errors="replace")) % len(colours)
            order = colours[start:] + colours[:start]
            rugs[project] = min(order, key=taken.__getitem__)
            taken[rugs[project]] += 1
    return rugs


def _desks(piece: Piece) -> tuple[Desk, ...]:
    seats, helpers = piece.spots("seat"), piece.spots("helper")
    each = len(helpers) // len(seats)
    return tuple(
        Desk(seat, monitor, helpers[index * each : (index + 1) * each])
        for index, (seat, monitor) in enumerate(zip(seats, piece.props["monitor"], strict=True))
    )


def _pod(project: str, piece: Piece) -> Pod:
    x, y = piece.spots("label")[0].at
    label = Box(x - 2 * TILE, y - 10, 4 * TILE, 10)
    return Pod(project, _desks(piece), piece.props["terminal"][0], piece.spots("terminal"), label)
