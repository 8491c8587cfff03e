"""Speech bubbles. They keep their size at any zoom, and their text is painted as plain text."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPixmap

from okami_desktop.pixel_office.art.model import Box, Facing
from okami_desktop.pixel_office.people import Doing
from okami_desktop.pixel_office.placing import (
    MOST_BUBBLES,
    MOST_FROM_AFAR,
    TAIL,
    Placement,
    Wish,
    place_bubbles,
)
from okami_desktop.pixel_office.sprite import BUBBLE_DEPTH, NEAR, Sprite, Stage
from okami_desktop.ui import theme

LINE, PADDING, EDGE = 12, 5, 2
WIDEST = 140
# The art is the same in both themes, so these do not follow the theme.
INK, FAINT_INK, PAPER = theme.LIGHT["text"], theme.LIGHT["soft"], theme.DARK["text"]
CHOSEN_PAPER, CLASH_PAPER = theme.DARK["cyan"], theme.DARK["orange"]
PAPERS = {
    Doing.NEEDS_USER: theme.DARK["warning"],
    Doing.FAILED: theme.DARK["danger"],
    Doing.RATE_LIMITED: theme.DARK["violet"],
    Doing.UNKNOWN: theme.DARK["soft"],
}
_LINE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine

Wording = tuple[str, str]


class Speech(NamedTuple):
    key: str
    body: Box  # In the scene.
    wordings: Sequence[Wording]
    paper: str
    insists: bool
    has_sign: bool = False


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
            Wish(key, _scaled(body, zoom), [_size(*each) for each in wordings], insists, has_sign)
            for key, body, wordings, _paper, insists, has_sign in speeches
        )
        covered = (_scaled(box, zoom) for box in obstacles)
        allowed = MOST_BUBBLES if zoom >= NEAR else MOST_FROM_AFAR
        self.placed = place_bubbles(wishes, covered, sight, self.placed, allowed)
        self.said = {}
        for key in self._sprites.keys() - self.placed.keys():
            self.drop(key)
        for key, body, wordings, paper, *_rest in speeches:
            if placement := self.placed.get(key):
                index, box, tail = placement
                wording = self.said[key] = wordings[index]
                tail_x = int((body.x + body.width / 2) * zoom) - box.x
                look = wording, paper, tail_x, tail, stage.pixel_ratio
                sprite, shown = self._sprites.get(key) or (
                    stage.add(depth=BUBBLE_DEPTH, is_text=True),
                    None,
                )
                if shown != (look, box, zoom):
                    self._sprites[key] = sprite, (look, box, zoom)
                    sprite.item.setPixmap(_bubble(*look))
                    sprite.item.setPos((box.x - TAIL) / zoom, (box.y - TAIL) / zoom)


def plate(
    text: str, widest: int, pixel_ratio: float, paper: str = INK, ink: str = PAPER
) -> QPixmap:
    """A name on a small board."""
    font, metrics = _font(is_heading=True)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, widest - 8)
    area = QRect(0, 0, metrics.horizontalAdvance(text) + 8, 14)
    pixmap = _blank(area.width(), area.height(), pixel_ratio)
    with QPainter(pixmap) as painter:
        _fill_notched(painter, area, QColor(paper))
        painter.setFont(font)
        painter.setPen(QColor(ink))
        painter.drawText(area, _LINE, text)
    return pixmap


def _scaled(box: Box, zoom: float) -> Box:
    return Box(int(box.x * zoom), int(box.y * zoom), int(box.width * zoom), int(box.height * zoom))


@lru_cache
def _font(*, is_heading: bool) -> tuple[QFont, QFontMetrics]:
    font = QFont(theme.font("heading" if is_heading else "mono"))
    font.setPixelSize(10)
    return font, QFontMetrics(font)


@lru_cache(maxsize=2048)
def _size(heading: str, detail: str) -> tuple[int, int]:
    width = max(
        _font(is_heading=True)[1].horizontalAdvance(heading),
        _font(is_heading=False)[1].horizontalAdvance(detail),
    )
    return min(max(width + 2 * PADDING, 24), WIDEST), LINE * (2 if detail else 1) + 2 * EDGE


def _bubble(wording: Wording, paper: str, tail_x: int, tail: Facing, pixel_ratio: float) -> QPixmap:
    """With room for the tail on every side."""
    width, height = _size(*wording)
    pixmap = _blank(width + 2 * TAIL, height + 2 * TAIL, pixel_ratio)
    area, ink, inside = QRect(0, 0, width, height), QColor(INK), QColor(paper)
    with QPainter(pixmap) as painter:
        painter.translate(TAIL, TAIL)
        _fill_notched(painter, area, ink)
        _fill_notched(painter, area.adjusted(1, 1, -1, -1), inside)
        for line, text in enumerate(wording):
            font, metrics = _font(is_heading=not line)
            painter.setFont(font)
            painter.setPen(QColor(FAINT_INK if line and paper == PAPER else INK))
            # From the middle, as a heading ends with the tool. Rounding may cost a pixel.
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, WIDEST - 2 * PADDING + 1)
            painter.drawText(
                QRect(0, EDGE + line * LINE, width, LINE), _LINE | Qt.TextFlag.TextDontClip, text
            )
        x = max(min(tail_x, width - TAIL - 1), TAIL + 1)
        *root, angle = {
            Facing.DOWN: (x, height - 1, 0),
            Facing.UP: (x, 1, 180),
            Facing.LEFT: (1, height // 2, 90),
            Facing.RIGHT: (width - 1, height // 2, 270),
        }[tail]
        painter.translate(*root)
        painter.rotate(angle)
        for line, half in enumerate(range(TAIL - 1, -1, -1)):
            painter.fillRect(-half - 1, line, 2 * half + 2, 1, ink)
            painter.fillRect(-half, line, 2 * half, 1, inside)
    return pixmap


def _blank(width: int, height: int, pixel_ratio: float) -> QPixmap:
    pixmap = QPixmap(ceil(width * pixel_ratio), ceil(height * pixel_ratio))
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def _fill_notched(painter: QPainter, area: QRect, colour: QColor) -> None:
    painter.fillRect(area.adjusted(1, 0, -1, 0), colour)
    painter.fillRect(area.adjusted(0, 1, 0, -1), colour)
