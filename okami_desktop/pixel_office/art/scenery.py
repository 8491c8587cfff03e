"""Paints all that stands still into one picture."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QBrush, QImage, QPainter, QPixmap

from okami_desktop.pixel_office.art.lighting import light_up, variant
from okami_desktop.pixel_office.art.model import TILE, Fixture, Light, Plan, Room
from okami_desktop.pixel_office.art.pieces import FLAT
from okami_desktop.pixel_office.art.sources import grids, size_of
from okami_desktop.pixel_office.art.sprites import FORMAT, colour, draw, image, palette

_CAP = 6  # The top of a wall, which runs along the middle of the wall's tiles.
_BESIDE_CAP = (TILE - _CAP) // 2


class Cutout(NamedTuple):
    """A prop as it looks in the background, to draw over whoever is behind it."""

    pixmap: QPixmap
    x: int
    y: int
    depth: int


class Scenery(NamedTuple):
    background: QPixmap
    cutouts: list[Cutout]


def bake(plan: Plan, light: Light) -> Scenery:
    picture = QImage(plan.width, plan.height, QImage.Format.Format_RGB32)
    picture.fill(colour("ink"))
    with QPainter(picture) as painter:
        for room in plan.rooms:
            _paint_room(painter, room)
        _paint_caps(painter, plan)
        standing = [prop for prop in plan.props if prop.depth != FLAT]
        beams = [prop for prop in plan.props if "beam" in grids()[prop.name].options]
        for prop in plan.props:
            if prop.depth == FLAT and prop not in beams:
                if "hung" in grids()[prop.name].options:
                    painter.drawImage(prop.x + 1, prop.y + 1, _silhouette(prop.name, "shadow"))
                painter.drawImage(prop.x, prop.y, image(variant(prop.name, light)))
        for prop in standing:
            _paint_shadow(painter, prop)
        for prop in standing + beams:
            painter.drawImage(prop.x, prop.y, image(variant(prop.name, light)))
        light_up(painter, plan, light)
    cutouts = [_cut(picture, prop) for prop in plan.occluders]
    return Scenery(QPixmap.fromImage(picture), cutouts)


def _tile(painter: QPainter, area: QRect, name: str) -> None:
    painter.setBrushOrigin(area.topLeft())
    painter.fillRect(area, QBrush(image(name)))


def _paint_room(painter: QPainter, room: Room) -> None:
    floor = QRect(*room.box).adjusted(-_BESIDE_CAP, 0, _BESIDE_CAP, 0)
    _tile(painter, floor, f"floor.{room.floor}")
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
    strips, reach = [], _BESIDE_CAP + _CAP
    for room in plan.rooms:
        if room.wall:
            around = QRect(*room.box).adjusted(-reach, -room.wall_height, reach, _CAP)
            x, y, width, height = around.x(), around.y(), around.width(), around.height()
            strips += [
                QRect(x, y, width, _CAP),
                QRect(x, y + height - _CAP, width, _CAP),
                QRect(x, y, _CAP, height),
                QRect(x + width - _CAP, y, _CAP, height),
            ]
    front = QRect(_BESIDE_CAP, plan.height - TILE + _CAP, 0, TILE - _CAP)
    front.setRight(max(strip.right() for strip in strips))
    _tile(painter, front, "wall.front")
    for name, inset in (("ink", 0), ("cap-edge", 1), ("cap", 2)):
        for strip in strips:
            painter.fillRect(
                strip.adjusted(inset, inset, -min(inset, 1), -min(inset, 1)), colour(name)
            )


def _paint_shadow(painter: QPainter, prop: Fixture) -> None:
    """The light comes from the upper left, so the foot of a prop shows again to its lower right."""
    grid = grids()[prop.name]
    if "foot" in grid.options:
        width, height = size_of(prop.name)
        rows = min(height, int(grid.options.get("shadow", grid.pair("foot")[1] * TILE - 3)))
        shape = _silhouette(prop.name, "shadow")
        if rows:
            top = height - rows
            painter.drawImage(prop.x + 2, prop.y + top + 2, shape, 0, top, width, rows)


@cache
def _silhouette(name: str, colour_name: str) -> QImage:
    fill = colour(colour_name).rgba()
    return draw(name, [fill * (each >> 24 == 0xFF) for each in palette()])


def _cut(picture: QImage, prop: Fixture) -> Cutout:
    part = picture.copy(prop.x, prop.y, *size_of(prop.name)).convertToFormat(FORMAT)
    with QPainter(part) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationIn)
        painter.drawImage(0, 0, _silhouette(prop.name, "ink"))
    return Cutout(QPixmap.fromImage(part), prop.x, prop.y, prop.depth)
