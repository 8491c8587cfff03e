"""Ways across a floor."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.pixel_office.paths import STEPS, find_path

TILES = st.tuples(st.integers(0, 6), st.integers(0, 6))


def distances(walkable, start):
    found, edge = {start: 0}, [start]
    for x, y in edge:
        for near in ((x + across, y + down) for across, down in STEPS):
            if near in walkable and near not in found:
                found[near] = found[x, y] + 1
                edge.append(near)
    return found


@settings(max_examples=150)
@given(st.sets(TILES, max_size=20), TILES, TILES)
def test_a_path_is_a_shortest_one_around_what_is_in_the_way(blocked, start, goal):
    walkable = {(x, y) for x in range(7) for y in range(7)} - blocked | {start}
    path, shortest = find_path(walkable, start, goal), distances(walkable, start).get(goal)
    assert (None if path is None else len(path)) == shortest
    for (x, y), tile in pairwise([start, *(path or ())]):
        assert tile in walkable and abs(tile[0] - x) + abs(tile[1] - y) == 1


def test_an_open_floor_is_crossed_with_one_turn():
    path = find_path({(x, y) for x in range(20) for y in range(20)}, (0, 0), (15, 12))
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise([(0, 0), *path])]
    assert sum(one != other for one, other in pairwise(steps)) == 1
