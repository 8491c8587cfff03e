"""Capitals and digits of 3x5 pixels, for counts and short marks."""

from functools import lru_cache

from PySide6.QtGui import QPainter, QPixmap

from okami_desktop.pixel_office.art.sources import grids, size_of
from okami_desktop.pixel_office.art.sprites import blank, colour, draw


@lru_cache(maxsize=256)
def lettering(text: str, colour_name: str = "ink") -> QPixmap:
    """A character that the font lacks is left blank."""
    known = grids()["font"].options["letters"]
    width, height = size_of("font")
    colours = [0] * 128
    colours[ord("0")] = colour(colour_name).rgba()
    capitals = text.upper()
    made = blank(max(1, len(capitals) * (width + 1) - 1), height)
    with QPainter(made) as painter:
        for place, letter in enumerate(capitals):
            if letter in known:
                painter.drawImage(
                    place * (width + 1), 0, draw("font", colours, known.index(letter))
                )
    return QPixmap.fromImage(made)
