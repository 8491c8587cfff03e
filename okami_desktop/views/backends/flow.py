"""Equal cells, in as many columns as fit."""

from collections.abc import Sequence

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from okami_desktop.ui.layout import SPACE, clear


class Flow(QWidget):
    def __init__(self, least_width: int, columns: Sequence[int]) -> None:
        """The numbers of columns that suit, the largest first."""
        super().__init__()
        self._least_width, self._columns, self._across = least_width, columns, columns[0]
        self._cells: Sequence[QWidget] = ()
        self._grid = QGridLayout(self)
        self._grid.setSpacing(SPACE)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self.setMinimumWidth(1)

    def hold(self, cells: Sequence[QWidget]) -> None:
        clear(self._grid)
        self._cells = cells
        self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = (self.width() + SPACE) // (self._least_width + SPACE)
        if (across := next((each for each in self._columns if each <= room), 1)) != self._across:
            self._across = across
            self._place()

    def _place(self) -> None:
        for number, cell in enumerate(self._cells):
            self._grid.removeWidget(cell)
            self._grid.addWidget(cell, *divmod(number, self._across))
        for place in range(self._columns[0]):
            self._grid.setColumnStretch(place, int(place < self._across))
