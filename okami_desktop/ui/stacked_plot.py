"""Stacked bars on pyqtgraph. Importing this is slow: go through ui.large_chart."""

from collections.abc import Callable

import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.ui import theme
from okami_desktop.ui.chart import Bars, label_stride, value_ticks
from okami_desktop.ui.layout import column

_NO_PEN = pyqtgraph.mkPen(None)


class StackedPlot(QWidget):
    def __init__(
        self, on_hover: Callable[[int], object], on_click: Callable[[int], object]
    ) -> None:
        super().__init__()
        self._on_hover, self._on_click = on_hover, on_click
        self._bars: Bars | None = None
        self._hovered, self._ceiling = -1, 1.0
        # A bare view box and two axes: PlotItem would also build menus that we never show.
        self._canvas = pyqtgraph.GraphicsLayoutWidget()
        self._canvas.setBackground(theme.color("card"))
        self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._canvas.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._canvas.ci.setSpacing(0)
        self._canvas.ci.setContentsMargins(0, 4, 16, 6)
        self._box = pyqtgraph.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self._values, self._labels = self._axis("left"), self._axis("bottom")
        self._labels.setHeight(24)
        self._canvas.addItem(self._values, 0, 0)
        self._canvas.addItem(self._box, 0, 1)
        self._canvas.addItem(self._labels, 1, 1)
        self._grid, self._highlight = self._layer(), self._layer()
        self._layers: list[pyqtgraph.BarGraphItem] = []
        self.setLayout(column(self._canvas))
        self.setMouseTracking(True)

    def show_bars(self, bars: Bars) -> None:
        self._bars, count = bars, len(bars.labels)
        while len(self._layers) < len(bars.series):
            self._layers.append(self._layer())
        tops = [0.0] * count
        for index, layer in enumerate(self._layers):
            layer.setVisible(index < len(bars.series))
            if index < len(bars.series):
                _name, tone, values = bars.series[index]
                width = 0.72 if count > 3 else 0.3
                layer.setOpts(
                    x=list(range(count)),
                    width=width,
                    y0=tops,
                    height=list(values),
                    brush=theme.fill(tone),
                )
                tops = [top + value for top, value in zip(tops, values, strict=True)]
        ticks = value_ticks(max(tops, default=0), 5)
        self._ceiling = ticks[-1]
        self._grid.setOpts(
            x=(count - 1) / 2,
            width=count,
            y0=ticks,
            height=0,
            pen=pyqtgraph.mkPen(theme.color("line")),
        )
        self._values.setWidth(bars.axis_width(ticks))
        self._values.setTicks([[(tick, bars.format_tick(tick)) for tick in ticks]])
        self._box.setRange(xRange=(-0.5, count - 0.5), yRange=(0, ticks[-1] * 1.07), padding=0)
        self._place_labels()
        self._hover(min(self._hovered, count - 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_labels()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = round(self._box.mapSceneToView(QPointF(event.position())).x())
        index = index if self._bars and 0 <= index < len(self._bars.labels) else -1
        if index != self._hovered:
            self._hover(index)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if self._hovered >= 0 and event.button() is Qt.MouseButton.LeftButton:
            self._on_click(self._hovered)

    def _hover(self, index: int) -> None:
        self._hovered = index
        self._highlight.setVisible(index >= 0)
        if index >= 0:
            self._highlight.setOpts(
                x=[index], width=1, y0=0, height=self._ceiling, brush=theme.color("text", 0.07)
            )
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if index >= 0 else Qt.CursorShape.ArrowCursor
        )
        self._on_hover(index)

    def _place_labels(self) -> None:
        if self._bars:
            stride = label_stride(len(self._bars.labels), self.width() - 74, 72)
            self._labels.setTicks([list(enumerate(self._bars.labels))[stride // 2 :: stride]])

    def _axis(self, side: str) -> pyqtgraph.AxisItem:
        axis = pyqtgraph.AxisItem(
            side, pen=_NO_PEN, textPen=theme.color("mute"), linkView=self._box
        )
        axis.setTickPen(theme.color("card", 0))
        axis.setStyle(tickAlpha=0, tickFont=theme.font("small"), tickLength=0, tickTextOffset=7)
        return axis

    def _layer(self) -> pyqtgraph.BarGraphItem:
        layer = pyqtgraph.BarGraphItem(x=[0], width=0, height=[0], pen=_NO_PEN)
        self._box.addItem(layer, ignoreBounds=True)
        return layer
