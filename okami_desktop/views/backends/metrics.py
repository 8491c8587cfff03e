"""A backend's headline figures, as it formatted them."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from okami_desktop.domain.contract import Metric
from okami_desktop.ui.layout import SPACE, clear
from okami_desktop.ui.text import Span
from okami_desktop.ui.tile import Tile
from okami_desktop.views.backends.words import line

ACROSS, MOST = 4, 12
ACCENTS = "orange", "cyan", "magenta", "success"


class Metrics(QWidget):
    def __init__(self, on_click: Callable[[], object]) -> None:
        super().__init__()
        self.tiles: list[Tile] = []
        self._labels: list[str] = []
        self._on_click = on_click
        self._grid = QGridLayout(self)
        self._grid.setSpacing(SPACE)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for place in range(ACROSS):
            self._grid.setColumnStretch(place, 1)

    def show_metrics(self, metrics: Sequence[Metric]) -> None:
        metrics = metrics[:MOST]
        if (labels := [line(each.label) for each in metrics]) != self._labels:
            clear(self._grid)
            self._labels, self.tiles = labels, []
            for number, label in enumerate(labels):
                self.tiles.append(Tile(label, ACCENTS[number % ACROSS], self._on_click))
                self._grid.addWidget(self.tiles[-1], *divmod(number, ACROSS))
        for tile, metric in zip(self.tiles, metrics, strict=True):
            note = Span(line(metric.delta), "orange" if metric.hot else "mute", "small")
            hint = "\n".join(filter(None, [metric.label, metric.value, metric.delta]))
            tile.show_figure(line(metric.value, "—"), [note], hint)
        self.setVisible(bool(metrics))
