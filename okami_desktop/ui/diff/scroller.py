"""Scrolls through any number of rows, measuring only those in sight."""

from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QWidget

from okami_desktop.ui.diff.drawing import HEADER_HEIGHT, Drawing
from okami_desktop.ui.diff.section import Section
from okami_desktop.ui.diff.sheet import Sheet
from okami_desktop.ui.diff.wrapping import LINE_HEIGHT

WHEEL_LINES = 4
END_MARGIN = 24

Place = tuple[int, int]  # A row, and how many of its pixels are above the top.


class Scroller(QAbstractScrollArea):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.drawing = Drawing()
        self.top: Place = 0, 0
        self._is_placing_bar = False
        self.setViewport(QWidget())
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)
        self.drawing.width = self.viewport().width()

    @property
    def sheet(self) -> Sheet:
        return self.drawing.sheet

    def visible(self) -> Iterator[tuple[int, QRect]]:
        index, y = self.top[0], -self.top[1]
        while index < len(self.sheet.rows) and y < self.viewport().height():
            height = self.drawing.height(index)
            yield index, QRect(0, y, self.drawing.width, height)
            index, y = index + 1, y + height

    def pinned(self) -> Iterator[tuple[int, QRect]]:
        """The header of the file at the top, which the next one pushes away."""
        if self.sheet.rows:
            y = 0
            for index, area in self.visible():
                if area.y() >= HEADER_HEIGHT:
                    break
                if index > self.top[0] and isinstance(self.sheet.rows[index], Section):
                    y = area.y() - HEADER_HEIGHT
            yield self.sheet.header_of(self.top[0]), QRect(0, y, self.drawing.width, HEADER_HEIGHT)

    def area_of(self, index: int) -> QRect | None:
        return next((area for each, area in self.visible() if each == index), None)

    def put(self, index: int, y: int) -> None:
        """Scroll until a row begins at this height."""
        self._go(self.shifted((index, 0), -y))

    def scroll_by(self, pixels: int) -> None:
        self._go(self.shifted(self.top, pixels))

    def reveal(self, index: int) -> None:
        """Scroll as little as it takes."""
        clear = 0 if isinstance(self.sheet.rows[index], Section) else HEADER_HEIGHT
        latest = self.shifted((index, 0), -clear)
        earliest = self.shifted((index, 0), self.drawing.height(index) - self.viewport().height())
        self._go(min(max(self.top, earliest), latest))

    def shifted(self, place: Place, pixels: int) -> Place:
        index, offset = place[0], place[1] + pixels
        while offset < 0 and index > 0:
            index -= 1
            offset += self.drawing.height(index)
        while index < len(self.sheet.rows) - 1 and offset >= self.drawing.height(index):
            offset -= self.drawing.height(index)
            index += 1
        return index, max(offset, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.drawing.width = self.viewport().width()
        self.scroll_by(0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        self.scroll_by(-(event.pixelDelta().y() or round(notches * WHEEL_LINES * LINE_HEIGHT)))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._is_placing_bar and self.sheet.rows:
            bar = self.verticalScrollBar()
            index, part = divmod(bar.value(), LINE_HEIGHT)
            place = index, part * self.drawing.height(index) // LINE_HEIGHT
            self._go(self._end() if bar.value() == bar.maximum() else place)

    def _end(self) -> Place:
        if not self.sheet.rows:
            return 0, 0
        last = len(self.sheet.rows) - 1
        beyond = self.drawing.height(last) + END_MARGIN - self.viewport().height()
        return self.shifted((last, 0), min(beyond, self.drawing.height(last) - 1))

    def _go(self, top: Place) -> None:
        end = self._end()
        self.top = min(top, end)
        bar = self.verticalScrollBar()
        self._is_placing_bar = True
        bar.setRange(0, self._bar_value(end))
        bar.setEnabled(end > (0, 0))
        bar.setPageStep(self.viewport().height())
        bar.setValue(self._bar_value(self.top))
        self._is_placing_bar = False
        self.viewport().update()
        self.moved.emit()

    def _bar_value(self, place: Place) -> int:
        """To the bar, every row is one line tall."""
        index, offset = place
        return index * LINE_HEIGHT + (offset and offset * LINE_HEIGHT // self.drawing.height(index))
