"""Equal cells, in as many columns as fit."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from okami_desktop.ui.layout import SPACE, clear


class Flow(QWidget):
    def __init__(self, least_width: int, most_columns: int) -> None:
        super().__init__()
        self._least_width, self._most, self._across = least_width, most_columns, 0
        self._cells: Sequence[QWidget] = ()
        self._grid = QGridLayout(self)
        self._grid.setSpacing(SPACE)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self.setMinimumWidth(1)

    def hold(self, cells: Sequence[QWidget]) -> None:
        clear(self._grid)
        self._cells, self._across = cells, 0
        self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        """In rows that are about as full. A lone cell is not stretched over the whole width."""
        room = min((self.width() + SPACE) // (self._least_width + SPACE), self._most) or 1
        count = len(self._cells)
        across = ceil(count / ceil(count / room)) if count > room else max(count, min(room, 4))
        if across == self._across:
            return
        self._across = across
        for number, cell in enumerate(self._cells):
            self._grid.removeWidget(cell)
            self._grid.addWidget(cell, *divmod(number, across))
        for place in range(self._most):
            self._grid.setColumnStretch(place, int(place < across))
