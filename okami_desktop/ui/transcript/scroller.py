"""Scrolls through any number of blocks, laying out only those in sight."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from okami_desktop.ui.layout import give_viewport
from okami_desktop.ui.transcript.blocks import Key
from okami_desktop.ui.transcript.drawing import Drawing
from okami_desktop.ui.transcript.edition import Sheet

WIDEST_TEXT = 880
MARGIN = 22
DRAWINGS_KEPT = 150
STEP = 48

Place = tuple[int, int]  # A block, and how many of its pixels are above the top.


class Scroller(QAbstractScrollArea):
    moved = Signal()
    margin = MARGIN

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet()
        self.follows = True  # It stays at the end as blocks are added.
        self._top: Place = 0, 0
        self._drawings: OrderedDict[Key, Drawing] = OrderedDict()
        self._is_placing_bar = False
        give_viewport(self)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setAutoFillBackground(False)

    def show_sheet(self, sheet: Sheet) -> None:
        """What is at the top stays there, unless we follow the end."""
        index, offset = self._top
        key = self.sheet.blocks[index].key if self.sheet.blocks else ()
        self.sheet = sheet
        top = sheet.index_of.get(key, min(index, max(len(sheet.blocks) - 1, 0))), offset
        self._go(self._end() if self.follows else top)

    def reveal(self, index: int, above: int = 70) -> None:
        self._top = index, 0
        self.scroll_by(-above)

    def scroll_to_end(self) -> None:
        self._go(self._end())

    def scroll_by(self, pixels: int) -> None:
        index, offset = self._top[0], self._top[1] + pixels
        while offset < 0 and index > 0:
            index -= 1
            offset += self._height(index)
        while index < len(self.sheet.blocks) - 1 and offset >= self._height(index):
            offset -= self._height(index)
            index += 1
        self._go((index, max(offset, 0)))

    def visible(self) -> Iterator[tuple[int, Drawing, QRect]]:
        (index, offset), width = self._top, self._text_width()
        x, y = (self.viewport().width() - width) // 2, -offset
        while index < len(self.sheet.blocks) and y < self.viewport().height():
            drawing = self.drawing(index)
            yield index, drawing, QRect(x, y, width, height := drawing.height(width))
            index, y = index + 1, y + height

    def needed_height(self, most: int) -> int:
        height = self.margin
        for index in range(len(self.sheet.blocks)):
            if (height := height + self._height(index)) >= most:
                return most
        return height

    def drawing(self, index: int) -> Drawing:
        block = self.sheet.blocks[index]
        drawing = self._drawings.pop(block.key, None)
        if drawing is None or (drawing.block.text, drawing.block.is_last) != (
            block.text,
            block.is_last,
        ):
            drawing = Drawing(block)
        drawing.block, self._drawings[block.key] = block, drawing
        if len(self._drawings) > DRAWINGS_KEPT:
            self._drawings.popitem(last=False)
        return drawing

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._go(self._end() if self.follows else self._top)

    def hideEvent(self, event: QHideEvent) -> None:
        self._drawings.clear()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() * 2 * STEP // 120))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self._is_placing_bar or not self.sheet.blocks:
            return
        bar, starts = self.verticalScrollBar(), self.sheet.starts
        if bar.value() >= bar.maximum():
            self.scroll_to_end()
            return
        index = bisect_right(starts, bar.value()) - 1
        share = (bar.value() - starts[index]) / (starts[index + 1] - starts[index])
        self._go((index, int(share * self._height(index))))

    def _text_width(self) -> int:
        return min(self.viewport().width() - 2 * self.margin, WIDEST_TEXT)

    def _height(self, index: int) -> int:
        return self.drawing(index).height(self._text_width())

    def _end(self) -> Place:
        room = self.viewport().height() - self.margin
        for index in reversed(range(len(self.sheet.blocks))):
            if (room := room - self._height(index)) <= 0:
                return index, -room
        return 0, 0

    def _go(self, top: Place) -> None:
        end = self._end()
        self._top, self.follows = min(top, end), top >= end
        bar = self.verticalScrollBar()
        self._is_placing_bar = True
        bar.setRange(0, self._bar_value(end))
        bar.setEnabled(end > (0, 0))
        bar.setPageStep(self.viewport().height())
        bar.setValue(self._bar_value(self._top))
        self._is_placing_bar = False
        self.viewport().update()
        self.moved.emit()

    def _bar_value(self, place: Place) -> int:
        (index, offset), starts = place, self.sheet.starts
        if not self.sheet.blocks:
            return 0
        return starts[index] + (starts[index + 1] - starts[index]) * offset // self._height(index)
