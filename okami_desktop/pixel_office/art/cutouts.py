"""Cuts the props that someone can be behind out of the finished picture."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from PySide6.QtGui import QImage, QPainter, QPixmap

from okami_desktop.pixel_office.art.model import TILE, Fixture, Plan
from okami_desktop.pixel_office.art.pieces import FLAT
from okami_desktop.pixel_office.art.sources import marked, size_of
from okami_desktop.pixel_office.art.sprites import blank, silhouette

_GAP = 4  # Props of one depth that are this close share a cutout, as a bench and all on it do.


class Cutout(NamedTuple):
    """Props as they look in the background, to draw over whoever is behind them."""

    pixmap: QPixmap
    x: int
    y: int
    depth: int


def cut_out(picture: QImage, plan: Plan) -> list[Cutout]:
    return [_cut(picture, group) for group in _groups(plan) if _can_hide(group, plan)]


def _groups(plan: Plan) -> Iterator[list[Fixture]]:
    standing = (prop for prop in plan.props if prop.depth != FLAT)
    for _depth, row in groupby(standing, key=lambda prop: prop.depth):
        group: list[Fixture] = []
        right = 0
        for prop in sorted(row, key=lambda prop: prop.x):
            if group and prop.x > right + _GAP:
                yield group
                group = []
            group.append(prop)
            right = max(right, prop.x + size_of(prop.name)[0])
        yield group


def _can_hide(group: list[Fixture], plan: Plan) -> bool:
    return any(
        prop.name in marked("backrest")
        or any(
            (x, y) in plan.walkable
            for y in range((prop.y + 1) // TILE, prop.depth // TILE)
            for x in range(prop.x // TILE, (prop.x + size_of(prop.name)[0] - 1) // TILE + 1)
        )
        for prop in group
    )


def _cut(picture: QImage, group: list[Fixture]) -> Cutout:
    left, top = group[0].x, min(prop.y for prop in group)
    mask = _mask(tuple((prop.name, prop.x - left, prop.y - top) for prop in group))
    # A tree may reach past the right edge of the picture.
    part = mask.copy(0, 0, min(mask.width(), picture.width() - left), mask.height())
    with QPainter(part) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.drawImage(-left, -top, picture)
    return Cutout(QPixmap.fromImage(part), left, top, group[0].depth)


@lru_cache(maxsize=128)
def _mask(sprites: tuple[tuple[str, int, int], ...]) -> QImage:
    width = max(x + size_of(name)[0] for name, x, _y in sprites)
    height = max(y + size_of(name)[1] for name, _x, y in sprites)
    made = blank(width, height)
    with QPainter(made) as painter:
        for name, x, y in sprites:
            painter.drawImage(x, y, silhouette(name, "ink"))
    return made
