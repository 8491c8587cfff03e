"""A sortable table. It sorts on raw values, and drops its lesser columns when room is short."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from okami_desktop.ui import theme
from okami_desktop.ui.records import RecordView
from okami_desktop.ui.row_list import paint_meter
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span, paint_line

T = TypeVar("T")
PADDING = 14
LEAST_STRETCH = 200
SORT_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Space: 0, Qt.Key.Key_Right: 1}


@dataclass(frozen=True)
class Column(Generic[T]):
    title: str
    cell: Callable[[T], Span | float]  # A number from 0 to 1 is drawn as a meter.
    sort: Callable[[T], Any] | None = None
    width: int = 0  # Zero takes what is left.
    is_number: bool = False
    is_optional: bool = False
    hint: Callable[[T], str] | None = None


class _Header(QHeaderView):
    def __init__(self, table: "Table[Any]") -> None:
        super().__init__(Qt.Orientation.Horizontal, table)
        self._table = table
        self.setSectionsClickable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(100, 28)

    def paintEvent(self, event: QPaintEvent) -> None:
        table = self._table
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), theme.color("card"))
            for index, column, area in table.cells(self.rect()):
                is_sorted = table.order is not None and table.order[0] == index
                arrow = (
                    ("arrow-down" if table.order[1] else "arrow-up")
                    if table.order and is_sorted
                    else ""
                )
                title = [Span(column.title, "text" if is_sorted else "mute", "caption", arrow)]
                paint_line(painter, area, *(([], title) if column.is_number else (title, [])))


class Table(RecordView[T]):
    def __init__(
        self,
        name: str,
        columns: Sequence[Column[T]],
        key: Callable[[T], Hashable],
        row_height: int = 30,
    ) -> None:
        super().__init__(name, [column.title for column in columns], key, row_height)
        self.columns = columns
        self.order: tuple[int, bool] | None = None  # The column, and whether descending.
        self._given: tuple[Sequence[T], Message] | None = None
        header = _Header(self)
        self.setHorizontalHeader(header)
        header.show()
        header.sectionClicked.connect(self.sort_by)
        for index, column in enumerate(columns):
            mode = QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(index, mode)
            if column.width:
                header.resizeSection(index, column.width)

    def show_records(self, records: Sequence[T], when_empty: Message) -> None:
        self._given = records, when_empty
        if self.order and (sort := self.columns[self.order[0]].sort):
            records = sorted(records, key=sort, reverse=self.order[1])
        super().show_records(records, when_empty)

    def sort_by(self, index: int) -> None:
        column = self.columns[index]
        if column.sort and self._given:
            again = self.order is not None and self.order[0] == index
            self.order = index, (not self.order[1] if self.order and again else column.is_number)
            self.show_records(*self._given)
            self.scrollToTop()
            self.horizontalHeader().viewport().update()

    def cells(self, area: QRect) -> list[tuple[int, Column[T], QRect]]:
        return [
            (
                index,
                column,
                QRect(
                    x + PADDING * (not column.is_number), area.y(), width - PADDING, area.height()
                ),
            )
            for index, column in enumerate(self.columns)
            if (width := self.columnWidth(index))
            for x in [self.columnViewportPosition(index)]
        ]

    def text_at(self, row: int, column: int) -> str:
        cell = self.columns[column].cell(self.records[row])
        return cell.text if isinstance(cell, Span) else f"{cell:.0%}"

    def hint_at(self, row: int, column: int) -> str:
        hint = self.columns[column].hint
        return hint(self.records[row]) if hint else self.text_at(row, column)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right sort by the neighbouring column, and Space turns the order round."""
        sortable = [index for index, column, _area in self.cells(self.rect()) if column.sort]
        step = SORT_STEPS.get(event.key())
        if step is None or not sortable or event.modifiers() & Qt.KeyboardModifier.AltModifier:
            super().keyPressEvent(event)
        elif self.order and self.order[0] in sortable:
            self.sort_by(sortable[(sortable.index(self.order[0]) + step) % len(sortable)])
        else:
            self.sort_by(sortable[min(step, 0)])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        needed = sum(column.width or LEAST_STRETCH for column in self.columns)
        for index, column in reversed(list(enumerate(self.columns))):
            is_dropped = column.is_optional and needed > self.width()
            needed -= column.width * is_dropped
            self.setColumnHidden(index, is_dropped)

    def paint_record(self, painter: QPainter, area: QRect, record: T) -> None:
        painter.fillRect(0, area.y(), area.width(), 1, theme.color("line", 0.7))
        for _index, column, place in self.cells(area):
            cell = column.cell(record)
            if isinstance(cell, Span):
                paint_line(painter, place, *(([], [cell]) if column.is_number else ([cell], [])))
            else:
                bar = QRect(place.x(), place.center().y() - 1, place.width() - PADDING, 4)
                paint_meter(painter, bar, cell, "soft")
