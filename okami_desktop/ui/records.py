"""The base of lists and tables: immutable records, painted in one pass, steady across refreshes."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from okami_desktop.ui import theme
from okami_desktop.ui.layout import give_viewport
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.ui.text import tooltip

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class RowState(NamedTuple):
    is_selected: bool
    is_hovered: bool


class _Model(QAbstractTableModel):
    """Serves screen readers and tooltips; the view paints from the records themselves."""

    def __init__(self, view: "RecordView[Any]", titles: Sequence[str]) -> None:
        super().__init__(view)
        self._view, self._titles = view, titles

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._view.records)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._titles)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return self._view.text_at(index.row(), index.column())
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self._view.hint_at(index.row(), index.column()))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        is_title = (
            role == Qt.ItemDataRole.AccessibleTextRole and orientation is Qt.Orientation.Horizontal
        )
        return self._titles[section] if is_title else None


class RecordView(QTableView, Generic[T]):
    opened = Signal(object)  # By a click or Enter.
    chosen = Signal(object)  # The user moved the selection.

    def __init__(
        self, name: str, titles: Sequence[str], key: Callable[[T], Hashable], row_height: int
    ) -> None:
        super().__init__()
        self.records: Sequence[T] = ()
        self.is_clickable = True
        self.keeps_selection = False  # Whether the selection shows without the keyboard's focus.
        self._key, self._row_height = key, row_height
        self._message: Message | None = None  # None while loading.
        self._hovered, self._restoring = -1, False
        self._model = _Model(self, titles)
        give_viewport(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(row_height)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.verticalScrollBar().setSingleStep(20)
        self.clicked.connect(lambda index: self.opened.emit(self.records[index.row()]))

    def paint_record(self, painter: QPainter, area: QRect, record: T) -> None:
        raise NotImplementedError

    def text_at(self, row: int, column: int) -> str:
        raise NotImplementedError

    def hint_at(self, row: int, column: int) -> str:
        raise NotImplementedError

    @property
    def current(self) -> T | None:
        row = self.currentIndex().row()
        return self.records[row] if row >= 0 else None

    def show_records(self, records: Sequence[T], when_empty: Message) -> None:
        """The selected record stays selected, and the one at the top stays at the top."""
        if records == self.records and when_empty == self._message:
            return
        self._message = when_empty
        keys, old_keys = list(map(self._key, records)), list(map(self._key, self.records))
        if keys == old_keys:
            self.records = records
            self.viewport().update()
            return
        bar, current = self.verticalScrollBar(), self.current
        scrolled = bar.value()
        top, offset = divmod(scrolled, self._row_height)
        self._model.beginResetModel()
        self.records, self._hovered = records, -1
        self._model.endResetModel()
        self.updateGeometries()
        if current is not None:
            self.select(self._key(current), reveal=False)
        if keys and self.hasFocus() and self.current is None and not self.keeps_selection:
            self.select(keys[0], reveal=False)  # Or the keyboard's place would not show.
        if scrolled and top < len(old_keys) and old_keys[top] in keys:
            scrolled = keys.index(old_keys[top]) * self._row_height + offset
        bar.setValue(scrolled)

    def set_row_height(self, height: int) -> None:
        self._row_height = height
        self.verticalHeader().setDefaultSectionSize(height)

    def select(self, key: Hashable, *, reveal: bool = True) -> None:
        """Select a record, or none, without reporting it as the user's choice."""
        row = next((i for i, record in enumerate(self.records) if self._key(record) == key), -1)
        self._restoring = True
        self.setAutoScroll(reveal)
        self.setCurrentIndex(self._model.index(row, 0))
        self.setAutoScroll(True)
        self._restoring = False

    def step(self, rows: int) -> None:
        if self.records:
            row = min(max(self.currentIndex().row() + rows, 0), len(self.records) - 1)
            self.setCurrentIndex(self._model.index(row, 0))

    def sizeHint(self) -> QSize:
        return QSize(200, self._row_height * 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(100, self._row_height)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        if current.isValid() and current.row() != previous.row() and not self._restoring:
            self.chosen.emit(self.records[current.row()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current is not None:
            self.opened.emit(self.current)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            self.step(len(self.records) * (1 if event.key() == Qt.Key.Key_End else -1))
        elif event.text().strip():
            event.ignore()
        else:
            super().keyPressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self.rowAt(round(event.position().y())))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(-1)

    def _hover(self, row: int) -> None:
        if row != self._hovered and self.is_clickable:
            self._hovered = row
            shape = Qt.CursorShape.PointingHandCursor if row >= 0 else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape)
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole, height = self.viewport().rect(), self._row_height
        with QPainter(self.viewport()) as painter:
            if not self.records:
                paint_message(painter, whole, self._message)
                return
            scrolled, focused = self.verticalScrollBar().value(), self.hasFocus()
            selected = self.currentIndex().row() if focused or self.keeps_selection else -1
            first, last = (
                (y + scrolled) // height for y in (event.rect().top(), event.rect().bottom())
            )
            for row in range(max(first, 0), min(last + 1, len(self.records))):
                area = QRect(0, row * height - scrolled, whole.width(), height)
                state = RowState(row == selected, row == self._hovered)
                self.paint_row(painter, area, self.records[row], state)

    def paint_row(self, painter: QPainter, area: QRect, record: T, state: RowState) -> None:
        if any(state):
            painter.fillRect(area, theme.color("raised", 1 if state.is_selected else 0.6))
        if state.is_selected:
            accent = theme.fill("cyan" if self.hasFocus() else "orange")
            painter.fillRect(0, area.y(), 2, area.height(), accent)
        self.paint_record(painter, area, record)
