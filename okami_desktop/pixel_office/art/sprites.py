"""Turns the text grids into pictures."""

from functools import cache

from PySide6.QtGui import QColor, QImage, QPixmap

from okami_desktop.pixel_office.art.sources import grids, size_of, table

FORMAT = QImage.Format.Format_ARGB32_Premultiplied


@cache
def palette() -> list[int]:
    """ARGB by the code of the character that stands for it."""
    colours = [0] * 128
    for key, value, *_name in table("colours"):
        colours[ord(key)] = QColor(value).rgba()
    return colours


@cache
def colour(name: str) -> QColor:
    return next(QColor(value) for _key, value, *names in table("colours") if name in names)


def swapped(swaps: dict[str, str]) -> list[int]:
    """The palette, with each run of keys standing for the colours of another."""
    colours = palette().copy()
    for old, new in swaps.items():
        for key, other in zip(old, new, strict=True):
            colours[ord(key)] = palette()[ord(other)]
    return colours


def draw(name: str, colours: list[int], frame: int = 0) -> QImage:
    data = _frames(name)[frame]
    width, height = size_of(name)
    indexed = QImage(data, width, height, width, QImage.Format.Format_Indexed8)
    indexed.setColorTable(colours)
    return indexed.convertToFormat(FORMAT)


def frame_count(name: str) -> int:
    return len(_frames(name))


@cache
def image(name: str, frame: int = 0) -> QImage:
    old, _, new = grids()[name].options.get("swap", "").partition(":")
    return draw(name, swapped({old: new}), frame)


@cache
def frames(name: str) -> tuple[QPixmap, ...]:
    name = name.removesuffix(".off")
    return tuple(QPixmap.fromImage(image(name, frame)) for frame in range(frame_count(name)))


@cache
def silhouette(name: str, colour_name: str) -> QImage:
    """The opaque part of a sprite, in one colour."""
    fill = colour(colour_name).rgba()
    return draw(name, [fill * (each >> 24 == 0xFF) for each in palette()])


def blank(width: int, height: int) -> QImage:
    made = QImage(width, height, FORMAT)
    made.fill(0)
    return made


@cache
def _frames(name: str) -> list[bytes]:
    rows = [line.split() for line in grids()[name].lines]
    width = size_of(name)[0]
    if any(len(row) != len(rows[0]) or set(map(len, row)) != {width} for row in rows):
        raise ValueError(f"The rows of the sprite {name} differ in length.")
    return ["".join(frame).encode("ascii") for frame in zip(*rows, strict=True)]
