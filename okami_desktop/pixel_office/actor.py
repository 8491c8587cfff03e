"""One person on the floor: where it stands, and the way that it is walking."""

from collections import deque
from collections.abc import Collection
from math import inf

from okami_desktop.pixel_office.art.model import TILE, Facing, Point, Spot, Tile, feet_at
from okami_desktop.pixel_office.paths import corner_before, find_path, nearest_tile
from okami_desktop.pixel_office.people import Person

STROLL = 52.0  # Pixels a second.
HURRY = 170.0
LONGEST_WALK_S = 6.0  # People hurry on a long way, or the picture would lag behind the facts.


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
        while self.is_walking:
            if not self.route:
                self._plan(walkable)
                continue
            (x, y), node = self.route[0]
            across, down = x - self.x, y - self.y
            if across:
                self.heading = Facing.RIGHT if across > 0 else Facing.LEFT
            elif down:
                self.heading = Facing.DOWN if down > 0 else Facing.UP
            needed_s = (abs(across) + abs(down)) / self._speed
            if needed_s > elapsed_s:
                self.x += across * elapsed_s / needed_s
                self.y += down * elapsed_s / needed_s
                return
            elapsed_s -= needed_s
            self.x, self.y = x, y
            self.route.popleft()
            if node:
                self._node = node
                if self._routed_to != self.goal:
                    self.route.clear()

    def _plan(self, walkable: Collection[Tile]) -> None:
        start, goal = self.tile, self.goal
        path = find_path(walkable, start, goal.approach)
        if path is None:
            self.put(goal)
            return
        if isinstance(self._node, Spot):
            self.route += (corner_before(self._node), None), (feet_at(start), start)
        self.route += ((feet_at(tile), tile) for tile in path)
        self.route += (corner_before(goal), None), (goal.at, goal)
        self._routed_to = goal
        self._speed = min(max(STROLL, len(path) * TILE / LONGEST_WALK_S), HURRY)
