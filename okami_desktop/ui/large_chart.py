"""A stacked bar chart with a legend that shows the values under the pointer."""

import asyncio
import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QShowEvent
from shiboken6 import isValid

from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui.chart import Bars
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.ui.text import Span, TextLine

if TYPE_CHECKING:
    from okami_desktop.ui.stacked_plot import StackedPlot

PLOT_MODULE = "okami_desktop.ui.stacked_plot"
HINT_FROM_WIDTH = 700


class LargeChart(Surface):
    opened = Signal(int)

    def __init__(self, name: str, background: Background) -> None:
        self._legend, self._holder = TextLine(), column()
        super().__init__(
            column(row(self._legend, margins=(14, 0, 16, 0)), (self._holder, 1), gap=2)
        )
        self.bars: Bars | None = None
        self.plot: StackedPlot | None = None
        self._plot_type: type[StackedPlot] | None = None
        self._when_empty: Message | None = None
        self._background, self._is_loading = background, False
        self.setAccessibleName(name)
        self.setMinimumHeight(150)

    def show_bars(self, bars: Bars, when_empty: Message) -> None:
        shown = bars if any(any(each.values) for each in bars.series) else None
        if (shown, when_empty) == (self.bars, self._when_empty):
            return
        self.bars, self._when_empty = shown, when_empty
        if shown and not self._is_loading:
            self._is_loading = True
            self._background.start(self._load_plot())
        self._refresh()

    def paint(self, painter: QPainter) -> None:
        if not (self.plot and self.bars):
            paint_message(painter, self.rect(), None if self.bars else self._when_empty)

    async def _load_plot(self) -> None:
        # NumPy would start a spinning thread for each core, for algebra that we never do.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        is_new = PLOT_MODULE not in sys.modules
        module = await asyncio.to_thread(import_module, PLOT_MODULE)
        if is_new:
            gc.freeze()  # Its classes stay for good, and the next collection would stall on them.
        self._plot_type = module.StackedPlot
        if isValid(self):
            self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self.plot is None:
            self._refresh()

    def _refresh(self) -> None:
        if self.plot is None and self._plot_type and self.isVisible():
            self.plot = self._plot_type(self._show_legend, self.opened.emit)
            self._holder.addWidget(self.plot, 1)
        self._legend.setVisible(bool(self.plot and self.bars))
        if self.plot:
            self.plot.setVisible(self.bars is not None)
            if self.bars:
                self.plot.show_bars(self.bars)
        self.update()

    def _show_legend(self, hovered: int) -> None:
        if (bars := self.bars) and hovered >= 0:
            amount = bars.format_value(sum(each.values[hovered] for each in bars.series))
            summary = [Span(bars.titles[hovered], "soft", "small"), Span(amount, "text", "strong")]
            self._legend.show_spans(bars.values_at(hovered), summary)
        elif bars:
            hint = [Span(_("Click a bar for its sessions"), "mute", "small")]
            self._legend.show_spans(bars.legend(), hint if self.width() > HINT_FROM_WIDTH else [])
