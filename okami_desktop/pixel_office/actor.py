"""One person on the floor: where it stands, and the way that it is walking."""

from collections import deque
from collections.abc import Collection
from math import inf

from okami_desktop.pixel_office.art.model import TILE, Facing, Point, Spot, Tile, feet_at
from okami_desktop.pixel_office.paths import corner_before, find_path, nearest_tile
from okami_desktop.pixel_office.people import Person

STROLL = 72.0  # Pixels a second.
HURRY = 170.0
LONGEST_WALK_S = 6.0  # People hurry on a long way, or the picture would lag behind the facts.
_HEADINGS = {(1, 0): Facing.RIGHT, (-1, 0): Facing.LEFT, (0, 1): Facing.DOWN, (0, -1): Facing.UP}


class Actor:
    def __init__(self, person: Person, spot: Spot, now_s: float) -> None:
        self.person = person
        self.goal = spot
        self.x, self.y = map(float, spot.at)
        self.heading = spot.facing
        self.since_s = now_s  # When it began what it is doing.
        self.due_s = inf  # When the office has to think about it again.
        self.is_leaving = False
        self.route: deque[tuple[Point, Tile | Spot | None]] = deque()
        self._node: Tile | Spot = spot  # The last that it passed. A way is planned only from one.
        self._routed_to = spot
        self._speed = STROLL

    @property
    def is_walking(self) -> bool:
        return bool(self.route) or self._node != self.goal

    @property
    def tile(self) -> Tile:
        return self._node.approach if isinstance(self._node, Spot) else self._node

    def put(self, spot: Spot) -> None:
        self.goal = self._node = self._routed_to = spot
        self.x, self.y = spot.at
        self.route.clear()

    def drop_on(self, walkable: Collection[Tile], tile: Tile) -> None:
        """From here it finds its way anew."""
        self._node = nearest_tile(walkable, tile)
        self.x, self.y = feet_at(self._node)
        self.route.clear()

    def walk(self, walkable: Collection[Tile], elapsed_s: float) -> None:
        reach = elapsed_s * self._speed
        while self.route or self._plan(walkable):
            (x, y), node = self.route[0]
            across, down = x - self.x, y - self.y
            if across or down:
                self.heading = _HEADINGS[(across > 0) - (across < 0), (down > 0) - (down < 0)]
            if (length := abs(across + down)) > reach:
                self.x += across * reach / length
                self.y += down * reach / length
                return
            reach -= length
            self.x, self.y = x, y
            self.route.popleft()
            if node:
                self._node = node
                if self._routed_to != self.goal:
                    self.route.clear()

    def _plan(self, walkable: Collection[Tile]) -> bool:
        """Whether there is a way to go."""
        start, goal = self.tile, self.goal
        path = None if self._node == goal else find_path(walkable, start, goal.approach)
        if path is None:
            self.put(goal)
            return False
        if isinstance(self._node, Spot):
            self.route += (corner_before(self._node), None), (feet_at(start), start)
        self.route += ((feet_at(tile), tile) for tile in path)
        self.route += (corner_before(goal), None), (goal.at, goal)
        self._routed_to = goal
        self._speed = min(max(STROLL, len(path) * TILE / LONGEST_WALK_S), HURRY)
        return True
