"""What people do in the office, on a simulated clock."""

from collections import Counter
from itertools import pairwise
from math import inf
from random import Random

import pytest
from msgspec.structs import replace

from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.pixel_office.art.model import TILE
from okami_desktop.pixel_office.office import (
    KITCHEN_AFTER_S,
    LOUNGE_AFTER_S,
    MEETING_S,
    SHRINK_AFTER_S,
    Office,
)
from okami_desktop.pixel_office.people import Deed, Doing, Person


class Floor:
    def __init__(self):
        self.office, self.people = Office(), {}

    def add(self, key, doing=Doing.EDITING, project="shop", *, show=True, **more):
        self.people[key] = Person(key, key, "claude", project, Deed(doing), **more)
        if show:
            self.office.show(self.people)

    def does(self, key, doing):
        self.people[key] = replace(self.people[key], deed=Deed(doing))
        self.office.show(self.people)

    def end(self, *keys):
        self.people = {key: each for key, each in self.people.items() if key not in keys}
        self.office.show(self.people)

    def wait(self, length_s, step_s=0.25):
        for _ in range(round(length_s / step_s)):
            self.office.advance(self.office.now_s + step_s)

    def arrive(self):
        for _ in range(400):
            if not self.office.walkers:
                return
            self.wait(0.25)
        pytest.fail(f"{set(self.office.walkers)} never arrive")

    def place(self, key):
        """Where it has come to stand."""
        self.arrive()
        office, plan, actor = self.office, self.office.plan, self.office.actors[key]
        assert (actor.x, actor.y) == actor.goal.at
        desk = office.desk_of(key) or office.desk_of(actor.person.parent)
        places = plan.leisure | {
            "desk": [desk.seat],
            "beside": desk.helpers,
            "terminal": [
                spot for pod in plan.pods if desk in pod.desks for spot in pod.terminal_spots
            ],
            "meeting": [seat for each in plan.meetings for seat in each.seats],
        }
        return next(name for name, spots in places.items() if actor.goal in spots)


@pytest.fixture
def floor():
    return Floor()


def test_an_agent_walks_in_by_the_door_and_out_again_at_right_angles(floor):
    floor.add("a")
    office, actor = floor.office, floor.office.actors["a"]
    door, seat = office.plan.entrance, office.desk_of("a").seat
    trail = [(actor.x, actor.y)]
    for _way in ("in", "out"):
        while office.walkers:
            floor.wait(0.02, 0.02)
            trail.append((actor.x, actor.y))
        floor.end("a")
    assert trail[0] == trail[-1] == door.at and seat.at in trail and not office.actors
    # The last step into a chair leaves the grid.
    walked = [(x, y) for x, y in trail if abs(x - seat.at[0]) + abs(y - seat.at[1]) > 1.5 * TILE]
    tiles = {(int(x // TILE), int(y // TILE)) for x, y in walked}
    assert len(tiles) > 5 and tiles <= office.plan.walkable
    moves = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(trail)]
    assert max(abs(across) + abs(down) for across, down in moves) < 4
    assert sum(bool(across and down) for across, down in moves) < len(moves) / 10  # At corners.


def test_a_first_look_finds_people_where_they_belong(floor):
    for key, doing in (("a", Doing.EDITING), ("b", Doing.RUNNING), ("c", Doing.IDLE)):
        floor.add(key, doing, show=False)
    floor.office.show(floor.people, at_once=True)
    assert not floor.office.walkers
    assert [floor.place(key) for key in "abc"] == ["desk", "terminal", "kitchen"]


def test_a_first_look_knows_who_has_been_idle_for_long(floor):
    for key, updated_ms in (("fresh", 990_000), ("old", 0), ("ea", 0)):
        session = Session(1, key, "claude", "local", "", "", "", 0, updated_ms, Turn.DONE, 0, None)
        floor.add(key, Doing.IDLE, show=False, session=session, name=key)
    floor.office.show(floor.people, at_once=True, at_ms=1_000_000)
    assert (floor.place("fresh"), floor.place("ea")) == ("kitchen", "desk")
    assert floor.place("old") in floor.office.plan.leisure.keys() - {"kitchen"}


def test_a_command_is_run_at_the_terminal_and_all_else_at_the_desk(floor):
    floor.add("a")
    for doing, place in (
        (Doing.RUNNING, "terminal"),
        (Doing.THINKING, "terminal"),
        (Doing.READING, "desk"),
        (Doing.THINKING, "desk"),
        (Doing.RUNNING, "terminal"),
        (Doing.NEEDS_USER, "desk"),
    ):
        floor.does("a", doing)
        assert floor.place("a") == place


def test_an_idle_agent_drifts_off_and_comes_back_to_work(floor):
    floor.add("a")
    floor.arrive()
    floor.does("a", Doing.FINISHED)
    floor.wait(KITCHEN_AFTER_S - 1)
    assert floor.place("a") == "desk"
    floor.does("a", Doing.IDLE)
    floor.wait(1.5)
    assert floor.place("a") == "kitchen"
    floor.wait(LOUNGE_AFTER_S)
    assert floor.place("a") in floor.office.plan.leisure.keys() - {"kitchen"}
    assert floor.office.due_s == inf
    floor.does("a", Doing.EDITING)
    assert floor.place("a") == "desk"


@pytest.mark.parametrize(
    "doing", [Doing.NEEDS_USER, Doing.FAILED, Doing.RATE_LIMITED, Doing.UNKNOWN]
)
def test_one_in_trouble_never_wanders_off(floor, doing):
    floor.add("a", doing)
    floor.wait(2 * LOUNGE_AFTER_S, 5)
    assert floor.place("a") == "desk"


def test_delegation_is_a_meeting_and_then_each_goes_to_work(floor):
    floor.add("boss", Doing.DELEGATING)
    floor.arrive()
    floor.add("sub", Doing.READING, parent="boss", is_subagent=True)
    floor.add("worker", parent="boss")
    boss, *others = floor.office.actors.values()
    assert all(abs(each.x - boss.x) + abs(each.y - boss.y) < 3 * TILE for each in others)
    assert {floor.place(key) for key in floor.people} == {"meeting"}
    floor.wait(MEETING_S + 1)
    assert [floor.place(key) for key in floor.people] == ["desk", "beside", "desk"]
    seats = floor.office.seating.seats
    assert seats["worker"].pod == seats["boss"].pod and "sub" not in seats


def test_workers_hired_together_walk_one_behind_the_other(floor):
    floor.add("boss")
    floor.arrive()
    for key in "abc":
        floor.add(key, parent="boss")
    floor.wait(1.5)
    assert len({(each.x, each.y) for each in floor.office.actors.values()}) == 4
    floor.arrive()
    assert floor.office.actors["boss"].goal == floor.office.plan.meetings[0].seats[0]


def test_a_question_or_an_ending_breaks_a_meeting_up(floor):
    floor.add("boss")
    floor.add("one", parent="boss")
    floor.does("one", Doing.NEEDS_USER)
    assert (floor.place("one"), floor.place("boss")) == ("desk", "desk")
    floor.add("two", parent="boss")
    assert floor.place("two") == "meeting"
    floor.end("boss")
    assert floor.place("two") == "desk" and not floor.office.gatherings


def test_the_assistant_has_its_own_office_and_a_backends_namesake_has_not(floor):
    floor.add("theirs", name="ea", source="lab")
    floor.add("ours", name="ea")
    assert floor.office.desk_of("ours") == floor.office.plan.lead != floor.office.desk_of("theirs")


def test_desks_group_by_project_and_stay_put_as_the_office_grows_and_shrinks(floor):
    floor.add("first")
    floor.add("idler", Doing.IDLE)
    floor.wait(30)
    office, seat, small = floor.office, floor.office.desk_of("first").seat, floor.office.plan.width
    for number in range(40):
        floor.add(f"n{number}", project=f"project{number % 4}", show=number % 10 == 9)
    assert office.plan.width > small and office.desk_of("first").seat == seat
    assert floor.place("idler") == "kitchen"
    seats = office.seating.seats
    assert len(set(seats.values())) == 42 and len(office.seating.pods_in_use) == 21
    assert all(
        office.plan.pods[seats[key].pod].project == each.project
        for key, each in floor.people.items()
    )
    floor.end(*(f"n{number}" for number in range(40)))
    assert floor.place("idler") == "kitchen" and len(office.actors) == 2
    floor.wait(SHRINK_AFTER_S)
    office.show(floor.people)
    assert office.plan.width == small and floor.place("first") == "desk"


def test_with_reduced_motion_nobody_walks(floor):
    floor.add("a")
    floor.wait(0.5)
    floor.office.is_instant = True
    floor.office.settle()
    for change in (
        lambda: floor.add("b"),
        lambda: floor.does("b", Doing.RUNNING),
        lambda: floor.end("a"),
    ):
        assert not floor.office.walkers
        change()
    assert not floor.office.walkers and list(floor.office.actors) == ["b"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_all_get_a_place_of_their_own_and_nothing_is_left_behind(floor, seed):
    random, office = Random(seed), floor.office
    for _ in range(250):
        key, other = (f"n{random.randrange(40)}" for _each in range(2))
        if key not in floor.people:
            more = (
                {"parent": other, "is_subagent": random.random() < 0.6}
                if random.random() < 0.5
                else {}
            )
            floor.add(key, random.choice(list(Doing)), random.choice("abcd"), **more)
        elif random.random() < 0.35:
            floor.end(key)
        else:
            floor.does(key, random.choice(list(Doing)))
        if random.random() < 0.03:
            office.show(floor.people, at_once=True)
        floor.wait(random.choice((0, 0.25, 2)))
    floor.wait(3 * LOUNGE_AFTER_S, 5)
    assert office.actors.keys() == floor.people.keys() and not office.walkers
    places = Counter(actor.goal.at for actor in office.actors.values())
    assert max(places.values()) == 1 and office.plan.entrance.at not in places
    floor.end(*floor.people)
    floor.arrive()
    assert not (office.actors or office.gatherings or office.seating.seats or office._holders)
    assert office.due_s == inf
