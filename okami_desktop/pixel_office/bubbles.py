"""Speech bubbles. They keep their size at any zoom, and their text is painted as plain text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPixmap

from okami_desktop.pixel_office.art.model import Box
from okami_desktop.pixel_office.people import Doing
from okami_desktop.pixel_office.placing import TAIL, Placement, Wish, place_bubbles
from okami_desktop.pixel_office.sprite import BUBBLE_DEPTH, Sprite, Stage
from okami_desktop.ui import theme

HEIGHT, PADDING, GAP = 19, 6, 5
# The art is the same in both themes, so these do not follow the theme.
INK, FAINT_INK, PAPER = theme.LIGHT["text"], theme.LIGHT["soft"], theme.DARK["text"]
CHOSEN_PAPER, CLASH_PAPER = theme.DARK["cyan"], theme.DARK["orange"]
PAPERS = {
    Doing.NEEDS_USER: theme.DARK["warning"],
    Doing.FAILED: theme.DARK["danger"],
    Doing.RATE_LIMITED: theme.DARK["violet"],
    Doing.UNKNOWN: theme.DARK["soft"],
}
_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine

Wording = tuple[str, str]


class Speech(NamedTuple):
    key: str
    body: Box  # In the scene.
    wordings: Sequence[Wording]
    paper: str
    insists: bool


class Bubbles:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.placed: dict[str, Placement] = {}  # In the scene's units times the zoom.
        self.said: dict[str, Wording] = {}
        self._sprites: dict[str, tuple[Sprite, object]] = {}

    def drop(self, key: str) -> None:
        self.placed.pop(key, None)
        self.said.pop(key, None)
        if key in self._sprites:
            self._stage.remove(self._sprites.pop(key)[0])

    def show(self, speeches: Sequence[Speech], obstacles: Iterable[Box], sight: Box) -> None:
        stage, zoom = self._stage, self._stage.zoom
        wishes = (
            Wish(key, _scaled(body, zoom), [_size(*each) for each in wordings], insists)
            for key, body, wordings, _paper, insists in speeches
        )
        covered = (_scaled(box, zoom) for box in obstacles)
        self.placed = place_bubbles(wishes, covered, sight, self.placed)
        self.said = {}
        for key in self._sprites.keys() - self.placed.keys():
            self.drop(key)
        for key, body, wordings, paper, _insists in speeches:
            if placement := self.placed.get(key):
                index, box, tail = placement
                wording = self.said[key] = wordings[index]
                tail_x = int((body.x + body.width / 2) * zoom) - box.x
                look = wording, paper, tail_x, tail, stage.pixel_ratio
                sprite, shown = self._sprites.get(key) or (stage.add(is_text=True), None)
                if shown != (look, box, zoom):
                    self._sprites[key] = sprite, (look, box, zoom)
                    sprite.item.setPixmap(_bubble(*look))
                    sprite.item.setPos(box.x / zoom, (box.y + min(tail, 0)) / zoom)
                    sprite.item.setZValue(
                        BUBBLE_DEPTH + box.y
                    )  # A long tail passes behind the lower.


def plate(
    text: str, widest: int, pixel_ratio: float, paper: str = INK, ink: str = PAPER
) -> QPixmap:
    """A name on a small board."""
    font, metrics = _font(is_heading=True, size_px=10)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, widest - 8)
    area = QRect(0, 0, metrics.horizontalAdvance(text) + 8, 14)
    pixmap = _blank(area.width(), area.height(), pixel_ratio)
    with QPainter(pixmap) as painter:
        _fill_notched(painter, area, QColor(paper))
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(area, _LINE | Qt.AlignmentFlag.AlignHCenter, text)
    return pixmap


def _scaled(box: Box, zoom: float) -> Box:
    return Box(int(box.x * zoom), int(box.y * zoom), int(box.width * zoom), int(box.height * zoom))


@lru_cache
def _font(*, is_heading: bool, size_px: int = 11) -> tuple[QFont, QFontMetrics]:
    font = QFont(theme.font("heading" if is_heading else "mono"))
    font.setPixelSize(size_px)
    return font, QFontMetrics(font)


@lru_cache(maxsize=2048)
def _size(heading: str, detail: str) -> tuple[int, int]:
    width = _font(is_heading=True)[1].horizontalAdvance(heading) + 2 * PADDING
    if detail:
        width += GAP + _font(is_heading=False)[1].horizontalAdvance(detail)
    return max(width, 24), HEIGHT


def _bubble(wording: Wording, paper: str, tail_x: int, tail: int, pixel_ratio: float) -> QPixmap:
    (heading, detail), (width, height) = wording, _size(*wording)
    pixmap, area = _blank(width, height + abs(tail), pixel_ratio), QRect(0, 0, width, height)
    ink, inside = QColor(INK), QColor(paper)
    with QPainter(pixmap) as painter:
        painter.translate(0, max(-tail, 0))
        _fill_notched(painter, area, ink)
        _fill_notched(painter, area.adjusted(1, 1, -1, -1), inside)
        if tail:
            x = max(min(tail_x, width - TAIL - 1), TAIL)
            for line, half in enumerate((3, 2, 1, *[0] * (abs(tail) - 2))):
                y = height - 1 + line if tail > 0 else -line
                painter.fillRect(x - half - 1, y, 2 * half + 3, 1, ink)
                painter.fillRect(x - half, y, (2 * half + 1) * (line < abs(tail)), 1, inside)
        font, metrics = _font(is_heading=True)
        painter.setFont(font)
        painter.setPen(ink)
        painter.drawText(area.adjusted(PADDING, 0, 0, 0), _LINE, heading)
        painter.setFont(_font(is_heading=False)[0])
        painter.setPen(QColor(FAINT_INK if paper == PAPER else INK))
        indent = PADDING + metrics.horizontalAdvance(heading) + GAP
        painter.drawText(area.adjusted(indent, 0, 0, 0), _LINE, detail)
    return pixmap


def _blank(width: int, height: int, pixel_ratio: float) -> QPixmap:
    pixmap = QPixmap(ceil(width * pixel_ratio), ceil(height * pixel_ratio))
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def _fill_notched(painter: QPainter, area: QRect, colour: QColor) -> None:
    painter.fillRect(area.adjusted(1, 0, -1, 0), colour)
    painter.fillRect(area.adjusted(0, 1, 0, -1), colour)
