"""A backend's headline figures, as it formatted them."""

from collections.abc import Callable, Sequence
from itertools import cycle

from okami_desktop.domain.contract import Metric
from okami_desktop.ui.text import Span
from okami_desktop.ui.tile import Tile
from okami_desktop.views.backends.flow import Flow
from okami_desktop.views.backends.words import line

TILE_WIDTH, MOST = 140, 12
ACCENTS = "orange", "cyan", "magenta", "success"


class Metrics(Flow):
    def __init__(self, on_click: Callable[[], object]) -> None:
        super().__init__(TILE_WIDTH, 6)
        self.tiles: list[Tile] = []
        self._labels: list[str] = []
        self._on_click = on_click

    def show_metrics(self, metrics: Sequence[Metric]) -> None:
        metrics = metrics[:MOST]
        if (labels := [line(each.label) for each in metrics]) != self._labels:
            self._labels = labels
            self.tiles = [Tile(*each, self._on_click) for each in zip(labels, cycle(ACCENTS))]
            self.hold(self.tiles)
        for tile, metric in zip(self.tiles, metrics, strict=True):
            note = Span(line(metric.delta), "orange" if metric.hot else "mute", "small")
            hint = "\n".join(filter(None, [metric.label, metric.value, metric.delta]))
            tile.show_figure(line(metric.value, "—"), [note], hint)
        self.setVisible(bool(metrics))
