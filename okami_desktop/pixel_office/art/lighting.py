"""Dusk and night: the picture is multiplied by a map of the light, once, when it is baked."""

from functools import cache
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from okami_desktop.pixel_office.art.model import BESIDE_CAP, CAP, Fixture, Light, Plan, Room
from okami_desktop.pixel_office.art.sources import grids, marked, size_of, table
from okami_desktop.pixel_office.art.sprites import blank, draw

_BANDS = 5  # A pool of light falls off in steps, as a smooth one would not look drawn.


class _Pool(NamedTuple):
    """The light around a lamp, and where its middle is on the lamp's sprite."""

    picture: QImage
    across: int
    down: int


@cache
def variant(name: str, light: Light) -> str:
    """The sprite as it is at that time of day, if it has been drawn so."""
    special = f"{name}.{light}"
    return special if special in grids() else name


def light_up(painter: QPainter, plan: Plan, light: Light) -> None:
    if light is Light.DAY:
        return
    shades = QImage(plan.width, plan.height, QImage.Format.Format_RGB32)
    shades.fill(_tint(f"{light}.indoors"))
    lamps = [(pool, prop) for prop in plan.props if (pool := _pool_of(prop.name))]
    with QPainter(shades) as shading:
        for room in plan.rooms:
            _light_room(shading, room, lamps, light)
        shading.setClipping(False)
        for prop in plan.props:
            if (name := variant(prop.name, light)) in marked("shines"):
                shading.drawImage(prop.x, prop.y, _shining(name))
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
    painter.drawImage(0, 0, shades)


def _light_room(
    shading: QPainter, room: Room, lamps: list[tuple[_Pool, Fixture]], light: Light
) -> None:
    """The light of a lamp stops at the walls of its room."""
    area = QRect(*room.box).adjusted(-BESIDE_CAP, -max(0, room.wall_height - CAP), BESIDE_CAP, 0)
    shading.setClipRect(area)
    if not room.wall:
        shading.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
        shading.fillRect(area, _tint(f"{light}.outdoors"))
    shading.setCompositionMode(QPainter.CompositionMode.CompositionMode_Screen)
    left, top, right, bottom = area.left(), area.top(), area.right(), area.bottom()
    for (picture, across, down), lamp in lamps:
        x, y = lamp.x + across, lamp.y + down
        if left <= x <= right and top <= y <= bottom:
            shading.drawImage(x - picture.width() // 2, y - picture.height() // 2, picture)


@cache
def _pool_of(name: str) -> _Pool | None:
    if name not in marked("pool"):
        return None
    tint, radius, down = grids()[name].options["pool"].split(":")
    return _Pool(_rings(tint, int(radius)), size_of(name)[0] // 2, int(down))


@cache
def _tint(name: str) -> QColor:
    return next(QColor(value) for each, value in table("light") if each == name)


def _rings(tint: str, radius: int) -> QImage:
    made = blank(2 * radius + 1, 2 * (radius * 3 // 4) + 1)
    shade = QColor(_tint(tint))
    shade.setAlphaF(0.22)
    with QPainter(made) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade)
        for band in range(_BANDS):
            reach = radius - band * radius // (_BANDS + 1)
            painter.drawEllipse(made.rect().center(), reach, reach * 3 // 4)
    return made


@cache
def _shining(name: str) -> QImage:
    keys = grids()[name].options["shines"]
    return draw(name, [0xFFFFFFFF * (chr(code) in keys) for code in range(128)])
