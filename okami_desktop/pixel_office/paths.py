"""Ways across the floor: along the tiles, around the furniture, with few turns."""

from collections.abc import Collection
from heapq import heappop, heappush

from okami_desktop.pixel_office.art.model import Point, Spot, Tile, feet_at

STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


def find_path(walkable: Collection[Tile], start: Tile, goal: Tile) -> list[Tile] | None:
    """A shortest way: the tiles after the start, up to the goal. None if there is no way."""
    goal_x, goal_y = goal
    came_from: dict[Tile, Tile] = {}
    # Of equally good tiles, the one furthest along goes first, and then the one straight ahead.
    frontier = [(0, 0, False, start, start, (0, 0))]
    while frontier:
        _length, behind, _turns, tile, before, heading = heappop(frontier)
        if tile in came_from:
            continue
        came_from[tile] = before
        if tile == goal:
            path = []
            while tile != start:
                path.append(tile)
                tile = came_from[tile]
            return path[::-1]
        for step in STEPS:
            x, y = near = tile[0] + step[0], tile[1] + step[1]
            if near in walkable and near not in came_from:
                length = 1 - behind + abs(goal_x - x) + abs(goal_y - y)
                heappush(frontier, (length, behind - 1, step != heading, near, tile, step))
    return None


def nearest_tile(walkable: Collection[Tile], tile: Tile) -> Tile:
    if tile in walkable:
        return tile
    return min(walkable, key=lambda each: (abs(each[0] - tile[0]) + abs(each[1] - tile[1]), each))


def corner_before(spot: Spot) -> Point:
    """Where the step between a spot and its approach turns, as a seat is seldom on the grid."""
    x, y = feet_at(spot.approach)
    is_sideways = abs(spot.at[0] - x) > abs(spot.at[1] - y)
    return (x, spot.at[1]) if is_sideways else (spot.at[0], y)
