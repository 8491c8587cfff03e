"""Series side by side, painted directly: the first screen cannot wait for a plotting library."""

from PySide6.QtCore import QEvent, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.ui import theme
from okami_desktop.ui.chart import Bars, label_stride, value_ticks
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.ui.text import Span, paint_line


class SmallChart(QWidget):
    opened = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._bars: Bars | None = None
        self._when_empty: Message | None = None
        self._hovered, self._axis_width = -1, 56
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setMinimumHeight(140)

    def show_bars(self, bars: Bars, when_empty: Message) -> None:
        shown = bars if any(any(each.values) for each in bars.series) else None
        if (shown, when_empty) != (self._bars, self._when_empty):
            self._bars, self._when_empty = shown, when_empty
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot, count = self._plot(), len(self._bars.labels) if self._bars else 0
        index = int((event.position().x() - plot.x()) * count // plot.width())
        self._hover(index if 0 <= index < count else -1)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._hovered >= 0 and event.button() is Qt.MouseButton.LeftButton:
            self.opened.emit(self._hovered)

    def _hover(self, index: int) -> None:
        if index != self._hovered:
            self._hovered = index
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if index >= 0 else Qt.CursorShape.ArrowCursor
            )
            self.update()

    def _plot(self) -> QRect:
        return self.rect().adjusted(self._axis_width, 32, -16, -32)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._bars:
                self._paint_bars(painter, self._bars)
            else:
                paint_message(painter, self.rect(), self._when_empty)

    def _paint_bars(self, painter: QPainter, bars: Bars) -> None:
        plot, hovered = self._plot(), self._hovered
        legend = bars.values_at(hovered) if hovered >= 0 else bars.legend()
        title = [Span(bars.titles[hovered], "text", "small")] if hovered >= 0 else []
        paint_line(painter, QRect(14, 0, self.width() - 28, 18), legend, title)
        largest = max(max(each.values) for each in bars.series)
        ticks = value_ticks(largest, max(plot.height() // 40, 2))
        self._axis_width = bars.axis_width(ticks)
        plot = self._plot()
        base, slot = plot.y() + plot.height(), plot.width() / len(bars.labels)
        for tick in ticks:
            y = round(base - plot.height() * tick / ticks[-1])
            painter.fillRect(plot.x(), y, plot.width(), 1, theme.color("line" if tick else "edge"))
            label = Span(bars.format_tick(tick), "mute", "small")
            paint_line(painter, QRect(0, y - 8, plot.x() - 8, 16), [], [label])
        stride, width = (
            label_stride(len(bars.labels), plot.width(), 76),
            slot * 0.8 / len(bars.series),
        )
        for index, text in enumerate(bars.labels):
            x = plot.x() + slot * index
            if index == hovered:
                painter.fillRect(
                    QRectF(x, plot.y(), slot, plot.height()), theme.color("text", 0.07)
                )
            if index % stride == 0:
                paint_line(
                    painter, QRect(round(x), base + 6, 70, 16), [Span(text, "mute", "small")]
                )
            for place, each in enumerate(reversed(bars.series)):
                if value := each.values[index]:
                    height = max(plot.height() * value / ticks[-1], 1)
                    bar = QRectF(x + slot * 0.1 + width * place, base - height, width, height)
                    painter.fillRect(bar, theme.fill(each.tone))
