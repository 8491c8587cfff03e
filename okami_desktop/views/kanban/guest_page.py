"""What boards that are not ours share: a filter, the columns, and a panel for the open card."""

from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSplitter, QWidget

from okami_desktop.domain.tasks import Column
from okami_desktop.ui.layout import Surface, column
from okami_desktop.views.base import Context, View
from okami_desktop.views.kanban.board import Board
from okami_desktop.views.kanban.filter_bar import FILTER_HEIGHT, FilterBar

PANEL_WIDTH = 440
B = TypeVar("B", bound=Board)


class GuestPage(View, Generic[B]):
    def __init__(self, context: Context, board: B, panel: QWidget, *strips: QWidget) -> None:
        super().__init__(context)
        self.board, self._panel = board, panel
        place = Surface(sides="b")
        place.setFixedHeight(FILTER_HEIGHT)
        self.filters = FilterBar(place)
        self.filters.agent.hide()
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(Surface(column(place, *strips, (board, 1), gap=0)))
        self._splitter.addWidget(panel)
        self._splitter.setStretchFactor(0, 1)
        panel.hide()
        self.setLayout(column(self._splitter))
        self.filters.changed.connect(self.arrange)
        board.opened.connect(self.open_card)
        board.fold_asked.connect(self._fold)

    def arrange(self) -> None:
        raise NotImplementedError

    def show_card(self) -> None:
        """The one that is open, as it now is."""
        raise NotImplementedError

    def new_card(self, column: Column = Column.TODO) -> None:
        """Nothing, on a board that is only read."""

    def reveal(self, key: str) -> None:
        """Opens a card that another view led to, whatever filter hides it."""
        self.filters.clear()
        if column := self.board.arrangement.column_of(key):
            self.board.column = column
            self.open_card(key)

    def open_card(self, card_id: str) -> None:
        self.board.opened_id = card_id
        self.show_card()
        if self._panel.isHidden():
            self._panel.show()
            self._splitter.setSizes([self.width() - PANEL_WIDTH, PANEL_WIDTH])
        self.board.select(self.board.column, card_id)

    def close_card(self) -> None:
        if self.board.opened_id:
            self.board.opened_id = ""
            self.board.setFocus()
            self._panel.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """None goes on to our own board, which is hidden."""
        key, board = Qt.Key(event.key()), self.board
        if self.filters.search.hasFocus():
            if key is Qt.Key.Key_Escape:
                self.filters.search.clear()
            if key in (Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
                board.setFocus()
        elif key is Qt.Key.Key_Escape:
            self.close_card()
        elif board.hasFocus() and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            if key in (Qt.Key.Key_N, Qt.Key.Key_A):
                self.new_card(board.column if key is Qt.Key.Key_A else Column.TODO)
            elif key is Qt.Key.Key_F:
                self._fold(board.column)
            elif key is Qt.Key.Key_Slash:
                self.filters.search.setFocus()

    def _fold(self, column: Column) -> None:
        self.board.folded ^= {column}
        self.board.lay_out()
