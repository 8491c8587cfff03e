"""Room for speech bubbles."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from okami_desktop.pixel_office.art.model import Box, Facing
from okami_desktop.pixel_office.placing import MOST_BUBBLES, Wish, place_bubbles

SIGHT = Box(40, 30, 500, 300)
SIZES = [(160, 19), (40, 19)]


def body(x, y):
    return Box(x - 7, y, 14, 28)


def overlap(a, b):
    return (
        a.x < b.x + b.width
        and b.x < a.x + a.width
        and a.y < b.y + b.height
        and b.y < a.y + a.height
    )


@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 400), st.booleans()), max_size=40))
def test_bubbles_stay_in_sight_and_cover_neither_each_other_nor_people(people):
    people.sort(key=lambda each: not each[2])
    wishes = [Wish(str(n), body(x, y), SIZES, insists) for n, (x, y, insists) in enumerate(people)]
    bodies = [wish.body for wish in wishes]
    placed = place_bubbles(wishes, bodies, SIGHT, {})
    assert not any(overlap(a.box, b.box) for a, b in combinations(placed.values(), 2))
    for key, (_wording, box, _tail) in placed.items():
        assert 40 <= box.x <= 540 - box.width and 30 <= box.y <= 330 - box.height
        own = wishes[int(key)].body
        if 40 <= own.x + 7 < 540 and 30 <= own.y + 14 < 330:
            assert overlap(box, Box(own.x - 8, own.y - 6, own.width + 16, own.height - 6))
        assert wishes[int(key)].insists or not any(overlap(box, each) for each in bodies)
    assert place_bubbles(wishes, bodies, SIGHT, placed) == placed


def test_a_bubble_is_shortened_before_it_is_left_out():
    walls = [Box(0, 0, 270, 400), Box(330, 0, 300, 400)]
    assert place_bubbles([Wish("a", body(300, 200), SIZES)], walls, SIGHT, {})["a"].wording == 1


def test_one_that_needs_the_user_calls_from_out_of_sight():
    wishes = [
        Wish("calls", body(900, 700), SIZES, insists=True),
        Wish("works", body(900, 100), SIZES),
    ]
    ((key, placement),) = place_bubbles(wishes, [], SIGHT, {}).items()
    assert (key, placement.box, placement.tail) == ("calls", Box(375, 299, 160, 19), Facing.RIGHT)


def test_a_crowd_does_not_hide_the_office():
    wishes = [
        Wish(str(n), body(100 + n % 10 * 200, 100 + n // 10 * 60), SIZES, n < 3) for n in range(100)
    ]
    assert len(place_bubbles(wishes, [], Box(0, 0, 2200, 800), {})) == MOST_BUBBLES + 3
