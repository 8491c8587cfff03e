"""What a floor plan is made of. Positions are in pixels of the art, unless they are tiles."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

TILE = 16
CAP = 6  # The top of a wall, which runs along the middle of the wall's tiles.
BESIDE_CAP = (TILE - CAP) // 2

Tile = tuple[int, int]
Point = tuple[int, int]


class Facing(StrEnum):
    DOWN = "down"
    UP = "up"
    LEFT = "left"
    RIGHT = "right"


class Stance(StrEnum):
    STANDING = "standing"
    SEATED = "seated"
    AT_DESK = "desk"  # Seated, with the legs under a desk or a table.


class Pose(StrEnum):
    STILL = "still"
    WALK = "walk"
    TYPE = "type"
    READ = "read"
    THINK = "think"
    WAVE = "wave"
    REST = "rest"  # Dozing.
    SLUMP = "slump"
    DRINK = "drink"
    TALK = "talk"


class Light(StrEnum):
    DAY = "day"
    DUSK = "dusk"
    NIGHT = "night"


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class Spot(NamedTuple):
    """A place for one person, who walks to `approach` and steps from there to `at`."""

    tile: Tile
    approach: Tile
    at: Point
    depth: int
    facing: Facing
    stance: Stance


class Fixture(NamedTuple):
    """A sprite in its place. What has the greater depth is in front."""

    name: str
    x: int
    y: int
    depth: int


class Desk(NamedTuple):
    seat: Spot
    monitor: Fixture
    helpers: tuple[Spot, ...]


class Pod(NamedTuple):
    project: str
    desks: tuple[Desk, ...]
    terminal: Fixture
    terminal_spots: tuple[Spot, ...]
    label: Box


class Meeting(NamedTuple):
    seats: tuple[Spot, ...]  # The best seen come first.


class Room(NamedTuple):
    """A floor, and the wall that rises behind it."""

    name: str
    box: Box
    floor: str
    wall: str
    wall_height: int


@dataclass
class Plan:
    width: int
    height: int
    walkable: frozenset[Tile]
    entrance: Spot
    door: Fixture
    board: Box
    lead: Desk
    pods: list[Pod]
    meetings: list[Meeting]
    leisure: dict[str, list[Spot]]  # By room: kitchen, lounge, garden and library.
    racks: list[Fixture]
    ambient: list[Fixture]
    rooms: list[Room] = field(repr=False)
    props: list[Fixture] = field(repr=False)  # All that is baked, from back to front.

    @property
    def hall(self) -> Box:
        """The floor that has the benches."""
        return next(room.box for room in self.rooms if room.name == "hall")


def feet_at(tile: Tile) -> Point:
    return tile[0] * TILE + TILE // 2, tile[1] * TILE + 12


def light_at(hour: float) -> Light:
    """Dawn has the same low sun as dusk."""
    if 7 <= hour < 17.5:
        return Light.DAY
    return Light.DUSK if 5.5 <= hour < 20 else Light.NIGHT
