"""Render the pixel office's art to a PNG, to judge it without running the app.

python -m tools.render_pixel_art office out.png --agents 50 --light night --zoom 2
python -m tools.render_pixel_art sprites out.png --match desk
python -m tools.render_pixel_art people out.png
"""

import argparse
from itertools import cycle
from random import Random

from PySide6.QtGui import QColor, QGuiApplication, QImage, QPainter

from okami_desktop.pixel_office.art.looks import look_for
from okami_desktop.pixel_office.art.model import Facing, Light, Pose, Stance
from okami_desktop.pixel_office.art.people import FEET, head_top, person_frames
from okami_desktop.pixel_office.art.plan import DESKS_PER_POD, build_plan
from okami_desktop.pixel_office.art.scenery import bake
from okami_desktop.pixel_office.art.sources import grids, table
from okami_desktop.pixel_office.art.sprites import blank, frames

KINDS = [kind for kind, _ramp in table("kinds")]
AT_WORK = [
    (Pose.TYPE, "code", ""),
    (Pose.WAVE, "wait", "needs_you"),
    (Pose.READ, "read", ""),
    (Pose.THINK, "on", "think"),
    (Pose.SLUMP, "error", "error"),
    (Pose.TYPE, "code", ""),
    (Pose.REST, "on", "rate_limit"),
]


def office(options) -> QImage:
    """With `--crowd`, someone is on every spot, which shows each one that is badly placed."""
    benches = -(-options.agents // DESKS_PER_POD)
    plan = build_plan([f"project {int(each**0.8)}" for each in range(benches)], options.hosts)
    scenery = bake(plan, options.light)
    layers = [(each.depth, each.x, each.y, each.pixmap) for each in scenery.cutouts]
    kinds = cycle(KINDS)

    def show(fixture, state):
        layers.append((fixture.depth, fixture.x, fixture.y, frames(f"{fixture.name}.{state}")[0]))

    def person(spot, pose, sign="", **traits):
        look = look_for(str(spot.tile), next(kinds), **traits)
        x, y = spot.at
        picture = person_frames(look, pose, spot.facing, spot.stance)[0]
        layers.append((spot.depth, x - FEET[0], y - FEET[1], picture))
        if sign:
            mark = frames(f"sign.{sign}")[0]
            top = y - head_top(look, spot.stance) - mark.height()
            layers.append((plan.height, x - mark.width() // 2, top, mark))

    desks = [desk for pod in plan.pods for desk in pod.desks][: options.agents]
    for desk, (pose, screen, sign) in zip(desks, cycle(AT_WORK)):
        person(desk.seat, pose, sign)
        show(desk.monitor, screen)
    for rack, state in zip(plan.racks, cycle(["up", "up", "connecting", "down"])):
        show(rack, state)
    for fixture in plan.ambient:
        show(fixture, "on")
    if desks:
        person(plan.lead.seat, Pose.TYPE, assistant=True)
        show(plan.lead.monitor, "on")
        show(plan.pods[0].terminal, "on")
        person(plan.pods[0].terminal_spots[0], Pose.TYPE)
        for spot in desks[0].helpers + plan.lead.helpers * options.crowd:
            person(spot, Pose.STILL, small=True)
        chance = Random(1)
        for spots in [*plan.leisure.values(), *(meeting.seats for meeting in plan.meetings)]:
            for spot in spots if options.crowd else spots[:2]:
                person(spot, chance.choice([Pose.STILL, Pose.TALK, Pose.DRINK]))

    picture = scenery.background.toImage()
    with QPainter(picture) as painter:
        for _depth, x, y, pixmap in sorted(layers, key=lambda layer: layer[0]):
            painter.drawPixmap(x, y, pixmap)
    return picture


def sprites(options) -> QImage:
    return sheet([frames(name) for name in grids() if options.match in name], 480)


def people(_options) -> QImage:
    cast = [look_for(str(seed), KINDS[seed % len(KINDS)]) for seed in range(40)]
    groups = [person_frames(look, Pose.STILL, Facing.DOWN)[:1] for look in cast]
    for look in (
        cast[0],
        look_for("", "claude", assistant=True),
        look_for("", "codex", small=True),
    ):
        groups += [person_frames(look, Pose.WALK, facing) for facing in Facing]
        groups += [person_frames(look, Pose.STILL, each, Stance.SEATED)[:1] for each in Facing]
        groups += [person_frames(look, pose, Facing.DOWN, Stance.AT_DESK)[-2:] for pose in Pose]
        groups += [person_frames(look, Pose.TYPE, facing) for facing in Facing]
        groups += [person_frames(look, Pose.DRINK, facing)[-2:] for facing in Facing]
    return sheet(groups, 480)


def sheet(groups, width) -> QImage:
    picture = blank(width, 4000)
    picture.fill(QColor("#7d8a96"))
    x = y = bottom = 0
    with QPainter(picture) as painter:
        for pixmap in (pixmap for group in groups for pixmap in group):
            if x + pixmap.width() > width:
                x, y = 0, bottom
            painter.drawPixmap(x, y, pixmap)
            x, bottom = x + pixmap.width() + 1, max(bottom, y + pixmap.height() + 1)
    return picture.copy(0, 0, width, bottom)


def main() -> None:
    subjects = {"office": office, "sprites": sprites, "people": people}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("subject", choices=subjects)
    parser.add_argument("file")
    parser.add_argument("--agents", type=int, default=6)
    parser.add_argument("--hosts", type=int, default=4)
    parser.add_argument("--light", type=Light, choices=list(Light), default=Light.DAY)
    parser.add_argument("--crowd", action="store_true")
    parser.add_argument("--match", default="")
    parser.add_argument("--zoom", type=int, default=2)
    options = parser.parse_args()
    _app = QGuiApplication(["render", "-platform", "offscreen"])
    picture = subjects[options.subject](options)
    if not picture.scaled(picture.size() * options.zoom).save(options.file):
        parser.error(f"Could not write {options.file}")


if __name__ == "__main__":
    main()
