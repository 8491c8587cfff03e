"""Dusk and night: the picture is multiplied by a map of the light, once, when it is baked."""

from functools import cache

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from okami_desktop.pixel_office.art.model import Light, Plan
from okami_desktop.pixel_office.art.sources import grids, size_of, table
from okami_desktop.pixel_office.art.sprites import blank, draw

_BANDS = 4  # A pool of light falls off in steps, as a smooth one would not look drawn.


def variant(name: str, light: Light) -> str:
    """The sprite as it is at that time of day, if it has been drawn so."""
    special = f"{name}.{light}"
    return special if special in grids() else name


def light_up(painter: QPainter, plan: Plan, light: Light) -> None:
    if light is Light.DAY:
        return
    shades = QImage(plan.width, plan.height, QImage.Format.Format_RGB32)
    shades.fill(_tint(f"{light}.indoors"))
    with QPainter(shades) as shading:
        for room in plan.rooms:
            if not room.wall:
                shading.fillRect(*room.box, _tint(f"{light}.outdoors"))
        shading.setCompositionMode(QPainter.CompositionMode.CompositionMode_Screen)
        for prop in plan.props:
            name = variant(prop.name, light)
            options = grids()[name].options
            if "pool" in options:
                tint, radius, down = options["pool"].split(":")
                pool = _pool(tint, int(radius))
                middle = QPoint(prop.x + size_of(name)[0] // 2, prop.y + int(down))
                shading.drawImage(middle - pool.rect().center(), pool)
            if "shines" in options:
                shading.drawImage(prop.x, prop.y, _shining(name))
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Multiply)
    painter.drawImage(0, 0, shades)


@cache
def _tint(name: str) -> QColor:
    return QColor(dict(map(tuple, table("light")))[name])


@cache
def _pool(tint: str, radius: int) -> QImage:
    made = blank(2 * radius + 1, 2 * (radius * 3 // 4) + 1)
    shade = QColor(_tint(tint))
    shade.setAlphaF(0.3)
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
