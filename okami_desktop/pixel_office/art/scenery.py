"""Paints all that stands still into one picture."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QBrush, QImage, QPainter, QPixmap, QRegion

from okami_desktop.pixel_office.art.cutouts import Cutout, cut_out
from okami_desktop.pixel_office.art.lighting import light_up, variant
from okami_desktop.pixel_office.art.model import BESIDE_CAP, CAP, TILE, Light, Plan, Room
from okami_desktop.pixel_office.art.pieces import FLAT
from okami_desktop.pixel_office.art.sources import grids, marked, size_of
from okami_desktop.pixel_office.art.sprites import colour, image, silhouette


class Scenery(NamedTuple):
    background: QPixmap
    cutouts: list[Cutout]


def bake(plan: Plan, light: Light) -> Scenery:
    standing = [prop for prop in plan.props if prop.depth != FLAT]
    flat = [prop for prop in plan.props if prop.depth == FLAT and prop.name not in marked("beam")]
    beams = [prop for prop in plan.props if prop.name in marked("beam")]
    picture = QImage(plan.width, plan.height, QImage.Format.Format_RGB32)
    picture.fill(colour("ink"))
    with QPainter(picture) as painter:
        for room in plan.rooms:
            _paint_room(painter, room)
        _paint_caps(painter, plan)
        for prop in flat:
            if prop.name in marked("hung"):
                painter.drawImage(prop.x + 1, prop.y + 1, silhouette(prop.name, "shadow"))
            painter.drawImage(prop.x, prop.y, image(variant(prop.name, light)))
        for prop in standing:
            if cast := _shadow(prop.name):
                painter.drawImage(prop.x + 2, prop.y + cast[0] + 2, cast[1])
        for prop in standing + beams:
            painter.drawImage(prop.x, prop.y, image(variant(prop.name, light)))
        light_up(painter, plan, light)
    return Scenery(QPixmap.fromImage(picture), cut_out(picture, plan))


def _tile(painter: QPainter, area: QRect, name: str) -> None:
    painter.setBrushOrigin(area.topLeft())
    painter.fillRect(area, QBrush(image(name)))


def _paint_room(painter: QPainter, room: Room) -> None:
    floor = QRect(*room.box).adjusted(-BESIDE_CAP, 0, BESIDE_CAP, 0)
    _tile(painter, floor.adjusted(-CAP // 2, 0, CAP // 2, 0), f"floor.{room.floor}")
    shadow = colour("shadow")
    if room.wall:
        height = size_of(f"wall.{room.wall}")[1]
        face = QRect(floor.x(), floor.y() - height, floor.width(), height)
        _tile(painter, face, f"wall.{room.wall}")
        painter.fillRect(floor.x() + 3, floor.y(), floor.width() - 3, 3, shadow)
        painter.fillRect(face.x(), face.y(), 3, height + floor.height(), shadow)
    else:
        painter.fillRect(floor.x(), 0, 7, floor.height(), shadow)


def _paint_caps(painter: QPainter, plan: Plan) -> None:
    """Each coat goes on every wall before the next, so that the walls join."""
    strips, reach = [], BESIDE_CAP + CAP
    for room in plan.rooms:
        if room.wall:
            around = QRect(*room.box).adjusted(-reach, -room.wall_height, reach, CAP)
            x, y, width, height = around.x(), around.y(), around.width(), around.height()
            strips += [
                QRect(x, y, width, CAP),
                QRect(x, y + height - CAP, width, CAP),
                QRect(x, y, CAP, height),
                QRect(x + width - CAP, y, CAP, height),
            ]
    front = QRect(BESIDE_CAP, plan.height - TILE + CAP, 0, TILE - CAP)
    front.setRight(max(strip.right() for strip in strips))
    _tile(painter, front, "wall.front")
    around_doors = QRegion(0, 0, plan.width, plan.height)
    for door in plan.props:
        if door.name in marked("opens"):
            around_doors -= QRegion(door.x, door.y, *size_of(door.name))
    painter.setClipRegion(around_doors)
    for name, inset in (("ink", 0), ("cap-edge", 1), ("cap", 2)):
        for strip in strips:
            painter.fillRect(
                strip.adjusted(inset, inset, -min(inset, 1), -min(inset, 1)), colour(name)
            )
    painter.setClipping(False)


@cache
def _shadow(name: str) -> tuple[int, QImage] | None:
    """The shape of a prop's foot and the row it starts on. It falls to the lower right."""
    grid = grids()[name]
    width, height = size_of(name)
    rows = min(height, int(grid.options.get("shadow", grid.pair("foot")[1] * TILE - 3)))
    top = height - rows
    return (top, silhouette(name, "shadow").copy(0, top, width, rows)) if rows > 0 else None
