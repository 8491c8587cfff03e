"""Ways across the real floor plans."""

from itertools import chain, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.pixel_office.art.plan import build_plan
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


@pytest.mark.parametrize(("pods", "hosts"), [(0, 1), (7, 1), (3, 12), (30, 3), (110, 1)])
def test_every_place_can_be_reached_from_the_door(pods, hosts):
    plan = build_plan(["shop"] * pods, hosts)
    desks = [plan.lead, *(desk for pod in plan.pods for desk in pod.desks)]
    spots = chain(
        *((desk.seat, *desk.helpers) for desk in desks),
        *(pod.terminal_spots for pod in plan.pods),
        *(meeting.seats for meeting in plan.meetings),
        *plan.leisure.values(),
    )
    assert {spot.approach for spot in spots} <= distances(
        plan.walkable, plan.entrance.approach
    ).keys()
    assert len(plan.racks) >= hosts
