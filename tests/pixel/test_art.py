"""The sources of the pixel art are sound, and every office made from them can be worked in."""

from itertools import product

import pytest
from PySide6.QtGui import QColor, QPainter

from okami_desktop.pixel_office.art import sprites
from okami_desktop.pixel_office.art.lettering import lettering
from okami_desktop.pixel_office.art.looks import look_for
from okami_desktop.pixel_office.art.model import TILE, Facing, Light, Pose, Stance, light_at
from okami_desktop.pixel_office.art.people import SIZE, person_frames
from okami_desktop.pixel_office.art.plan import build_plan
from okami_desktop.pixel_office.art.scenery import bake
from okami_desktop.pixel_office.art.sources import grids, marked, sections, size_of, table
from okami_desktop.runtime.agents import KINDS
from okami_desktop.ui import theme

SIZES = [(0, 0), (3, 1), (6, 7), (7, 8), (4, 45), (14, 2), (25, 20), (60, 3), (100, 1)]


def plan_of(pods, hosts=1):
    return build_plan([f"project {each // 2}" for each in range(pods)], hosts)


def spots_of(plan):
    desks = [plan.lead, *(desk for pod in plan.pods for desk in pod.desks)]
    return [
        *(spot for desk in desks for spot in (desk.seat, *desk.helpers)),
        *(spot for pod in plan.pods for spot in pod.terminal_spots),
        *(seat for meeting in plan.meetings for seat in meeting.seats),
        *(spot for spots in plan.leisure.values() for spot in spots),
    ]


def pixels(pixmap):
    picture = pixmap.toImage()
    return bytes(picture.constBits())


def test_every_sprite_is_a_rectangle_in_the_palette(qapp):
    keys = [row[0] for row in table("colours")]
    assert len(keys) == len(set(keys))
    for name, grid in grids().items():
        assert set("".join(grid.lines)) <= {*keys, " "}, name
        assert sprites.frames(name)[0].size().toTuple() == size_of(name)


def test_a_ragged_sprite_is_named(monkeypatch):
    ((name, grid),) = sections("= torn\r\n# A comment\r\n000\r\n\r\n00\r\n")
    monkeypatch.setitem(grids(), name, grid)
    with pytest.raises(ValueError, match="sprite torn"):
        sprites.image(name)


def test_each_state_of_a_fixture_covers_it_and_looks_different(qapp):
    states = {
        "monitor": ["on", "code", "read", "error", "wait"],
        "terminal": ["on"],
        "rack": ["up", "connecting", "down"],
        "door": ["open"],
    }
    for name, each in states.items():
        names = [f"{name}.{state}" for state in each]
        assert {size_of(state) for state in names} == {size_of(name)}
        assert len({pixels(sprites.frames(state)[0]) for state in [name, *names]}) == len(each) + 1
    for name in marked("loops"):
        assert len(sprites.frames(f"{name}.on")) > 1


@pytest.mark.parametrize(("pods", "hosts"), SIZES)
def test_every_tile_and_spot_can_be_reached_from_the_door(pods, hosts):
    plan = plan_of(pods, hosts)
    unreached, edge = set(plan.walkable), {plan.entrance.tile}
    while edge:
        unreached -= edge
        steps = product(edge, ((0, 1), (0, -1), (1, 0), (-1, 0)))
        edge = {(x + across, y + down) for (x, y), (across, down) in steps} & unreached
    assert sorted(unreached) == []
    spots = spots_of(plan)
    assert {spot.approach for spot in spots} <= plan.walkable
    assert len({spot.at for spot in spots}) == len(spots)
    assert not [s for s in spots if s.stance is not Stance.STANDING and s.tile in plan.walkable]


@pytest.mark.parametrize(("pods", "hosts"), SIZES)
def test_the_office_has_what_was_asked_for_and_keeps_its_shape(pods, hosts):
    plan = plan_of(pods, hosts)
    assert len(plan.pods) == max(pods, 4)
    assert len(set(plan.racks)) == hosts
    assert 1.3 < plan.width / plan.height < 1.85
    assert all(x * TILE < plan.width and y * TILE < plan.height for x, y in plan.walkable)


def test_no_bench_moves_when_the_office_grows():
    small, large = plan_of(9), plan_of(40, hosts=30)
    assert large.pods[:9] == small.pods
    assert (large.lead, large.entrance, large.board) == (small.lead, small.entrance, small.board)


def test_a_project_has_one_colour_of_rug_and_others_have_their_own():
    projects = ["a", "b", "a", "c", "d", "e", "f", "g"]
    rugs = [prop.name for prop in build_plan(projects, 1).props if prop.name in marked("project")]
    assert rugs[0] == rugs[2]
    assert len(set(rugs)) == len(set(projects))


def test_night_is_darker_and_cutouts_match_the_background(qapp):
    plan, brightness = plan_of(5), []
    for light in Light:
        scenery = bake(plan, light)
        covered = scenery.background.copy()
        with QPainter(covered) as painter:
            for cutout in scenery.cutouts:
                painter.drawPixmap(cutout.x, cutout.y, cutout.pixmap)
                assert covered.rect().contains(cutout.pixmap.rect().translated(cutout.x, cutout.y))
        assert scenery.cutouts
        assert covered.toImage() == scenery.background.toImage()
        brightness.append(sum(pixels(covered)))
    assert brightness[0] > brightness[1] > brightness[2]
    assert [light_at(hour) for hour in (12, 18.5, 23, 3)] == [*Light, Light.NIGHT]


def test_a_look_is_stable_varied_and_tells_the_kind():
    assert look_for("one", "claude") == look_for("one", "claude")
    assert len({look_for(str(seed), "claude") for seed in range(100)}) > 90
    looks = [look_for("one", kind) for kind in [*KINDS, "terminal", "never heard of"]]
    assert len({look.top for look in looks}) == len({look.headgear for look in looks}) == len(looks)
    for kind in KINDS.values():
        body = QColor(sprites.palette()[ord(look_for("one", kind.id).top[2])])
        assert abs(body.hue() - QColor(theme.DARK[kind.accent]).hue()) < 10, kind.id


@pytest.mark.parametrize("traits", [{}, {"assistant": True}, {"small": True}])
def test_every_pose_is_drawn_and_moves(qapp, traits):
    look = look_for("one", "codex", **traits)
    for pose, facing, stance in product(Pose, Facing, Stance):
        assert {each.size().toTuple() for each in person_frames(look, pose, facing, stance)} == {
            SIZE
        }
    fronts = [tuple(map(pixels, person_frames(look, pose, Facing.DOWN))) for pose in Pose]
    assert len(set(fronts)) == len(Pose)
    assert all(len(set(frames)) > 1 for frames in fronts)
    walks = [person_frames(look, Pose.WALK, facing) for facing in Facing]
    assert len({pixels(frame) for frames in walks for frame in frames}) == 3 * len(Facing)


def test_each_digit_has_its_own_shape(qapp):
    assert len({pixels(lettering(digit)) for digit in "0123456789"}) == 10
    assert lettering("99+").size().toTuple() == (11, 5)
