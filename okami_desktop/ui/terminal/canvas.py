"""Shows a terminal's screen and its scrollback."""

import time
from collections.abc import Iterator

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from okami_desktop.domain.terminals import Screen
from okami_desktop.ui import theme
from okami_desktop.ui.layout import give_viewport
from okami_desktop.ui.terminal.cells import Row, Style, parse_row
from okami_desktop.ui.terminal.colours import GROUND
from okami_desktop.ui.terminal.sheet import Place, Selection, Sheet
from okami_desktop.ui.terminal.typeface import Typeface

MARGIN = 8
SLICE_S = 0.006  # A screen of many colours takes longer to draw than the window may stall.
SETTLE_MS = 60
LEAST_SCROLLBACK = 400


class Canvas(QAbstractScrollArea):
    """Above the screen, it shows the scrollback as it was when the user went there."""

    resized = Signal()
    wants_scrollback = Signal(int)  # This many rows: answer with `show_scrollback`.
    scrolled = Signal(bool)  # Whether it is away from the end.

    def __init__(self) -> None:
        super().__init__()
        self.live = Sheet(Screen())
        self.sheet, self.top = self.live, 0  # What is in sight.
        self.selection: Selection | None = None
        self.composing = ""  # By an input method.
        self._is_held = False
        self._past: Sheet | None = None
        self._wanted_top: int | None = None
        self._asked_rows = 0
        self._rows: list[tuple[Row, QPixmap]] = []
        self._face = Typeface(self.devicePixelRatioF())
        self._drawing: Iterator[None] | None = None
        self._is_stale = self._is_placing_bar = False
        self._slices = QTimer(self, interval=1, singleShot=True)
        self._slices.timeout.connect(self._draw_slice)
        self._settling = QTimer(self, interval=SETTLE_MS, singleShot=True)
        self._settling.timeout.connect(self.resized)
        give_viewport(self)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    @property
    def grid(self) -> tuple[int, int]:
        """The columns and rows that there is room for."""
        room, cell = self.viewport().size(), self._face.cell
        columns = int((room.width() - 2 * MARGIN) / cell.width())
        return max(columns, 10), max(int((room.height() - 2 * MARGIN) / cell.height()), 2)

    @property
    def is_scrolled(self) -> bool:
        return self._wanted_top is not None

    def settle(self) -> None:
        """`resized` follows once the size has stopped changing."""
        self._settling.start()

    def lines(self) -> list[str]:
        """The text in sight."""
        return ["".join(row.chars).rstrip() for row, _picture in self._rows]

    def show_screen(self, screen: Screen) -> None:
        self.live = Sheet(screen)
        if self._wanted_top is None and not self._is_held:
            self._redraw()

    def show_scrollback(self, screen: Screen) -> None:
        if self._wanted_top is not None:
            self._past = Sheet(screen)
            self._wanted_top = min(self._wanted_top, self._past.screen_top)
            self._redraw()

    def hold(self, is_held: bool) -> None:
        """Meanwhile new output does not move the text."""
        self._is_held = is_held
        if not is_held:
            self._redraw()

    def select(self, selection: Selection | None) -> None:
        if selection != self.selection:
            self.selection = selection
            self.viewport().update()

    def selected_text(self) -> str:
        return self.sheet.text(*self.selection) if self.selection else ""

    def scroll_by(self, rows: int) -> None:
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + rows)

    def scroll_to_end(self) -> None:
        if self._wanted_top is not None:
            self._wanted_top, self._past, self._asked_rows = None, None, 0
            self.scrolled.emit(False)
            self._redraw()

    def place_at(self, point: QPointF, *, is_between: bool = False) -> Place:
        cell = self._face.cell
        row = min(max(int((point.y() - MARGIN) // cell.height()), 0), max(len(self._rows) - 1, 0))
        column = int((point.x() - MARGIN) / cell.width() + 0.5 * is_between)
        last = self.sheet.screen.columns - (not is_between)
        return Place(self.top + row, min(max(column, 0), last))

    def cell_area(self, place: Place, columns: int = 1) -> QRectF:
        cell, ratio = self._face.cell, self._face.ratio
        margin = round(MARGIN * ratio) / ratio
        x, y = place.column * cell.width(), (place.row - self.top) * cell.height()
        return QRectF(margin + x, margin + y, columns * cell.width(), cell.height())

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        bar = self.verticalScrollBar()
        if self._is_placing_bar:
            return
        if bar.value() == bar.maximum():
            self.scroll_to_end()
            return
        self._wanted_top = bar.value()
        self.scrolled.emit(True)
        source = self._past = self._past or self.sheet
        needed = self.live.screen_top - bar.value()
        if bar.value() < source.first and needed > self._asked_rows:
            self._asked_rows = max(3 * needed, LEAST_SCROLLBACK)
            self.wants_scrollback.emit(self._asked_rows)
        self._redraw()

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.DevicePixelRatioChange:
            self._adapt()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._adapt()

    def showEvent(self, event: QShowEvent) -> None:
        self._adapt()

    def hideEvent(self, event: QHideEvent) -> None:
        self._rows, self._drawing = [], None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.color(GROUND))
            for number, (_row, picture) in enumerate(self._rows, self.top):
                if event.region().intersects(self._band(number)):
                    painter.drawPixmap(self.cell_area(Place(number, 0)).topLeft(), picture)
                    self._paint_selection(painter, number)
            self._paint_cursor(painter)

    def _adapt(self) -> None:
        if self._face.ratio != self.devicePixelRatioF():
            self._face, self._rows, self._drawing = Typeface(self.devicePixelRatioF()), [], None
        if self.isVisible():
            self.settle()
            self._redraw()

    def _band(self, row: int) -> QRect:
        area = self.cell_area(Place(row, 0)).toAlignedRect()
        return QRect(0, area.y(), self.viewport().width(), area.height())

    def _paint_selection(self, painter: QPainter, row: int) -> None:
        if self.selection and self.selection[0].row <= row <= self.selection[1].row:
            start, end = self.selection
            left = start.column if row == start.row else 0
            right = end.column if row == end.row else self.sheet.screen.columns
            area = self.cell_area(Place(row, left), right - left)
            painter.fillRect(area, theme.fill("cyan", 0.3))

    def _paint_cursor(self, painter: QPainter) -> None:
        row, column = self.sheet.cursor
        if not 0 <= row - self.top < len(self._rows):
            return
        column = min(column, self.sheet.screen.columns - 1)
        area = self.cell_area(Place(row, column))
        if self.composing:
            picture = self._face.picture(parse_row(self.composing, Style(underline=True)))
            painter.drawPixmap(area.topLeft(), picture)
        elif self.sheet.screen.shows_cursor and self.hasFocus():
            picture = self._face.cursor(self._rows[row - self.top][0], column)
            painter.drawPixmap(area.topLeft(), picture)
        elif self.sheet.screen.shows_cursor:
            painter.setPen(theme.color("mute"))
            painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))

    def _redraw(self) -> None:
        """A frame that has been begun is finished first, or a flood would never show one."""
        self._is_stale = True
        if self.isVisible() and not self._slices.isActive():
            self._draw_slice()

    def _draw_slice(self) -> None:
        if self._drawing is None:
            self._drawing, self._is_stale = self._draw(), False
        deadline = time.perf_counter() + SLICE_S
        for _step in self._drawing:
            if time.perf_counter() > deadline:
                break
        else:
            self._drawing = None
        if (self._drawing or self._is_stale) and self.isVisible():
            self._slices.start()

    def _draw(self) -> Iterator[None]:
        height = self.grid[1]
        sheet = self._past or self.live
        resting_top = sheet.resting_top(height)
        top = max(resting_top if self._wanted_top is None else self._wanted_top, sheet.first)
        pictures, rows = dict(self._rows), []
        for number, row in sheet.rows(top, top + height):
            if number >= top:
                if (picture := pictures.get(row)) is None:
                    picture = pictures[row] = self._face.picture(row)
                rows.append((row, picture))
            yield
        self._put_up(sheet, top, rows)
        self._is_placing_bar = True
        bar = self.verticalScrollBar()
        bar.setPageStep(height)
        bar.setRange(0, resting_top)
        bar.setValue(resting_top if self._wanted_top is None else self._wanted_top)
        self._is_placing_bar = False

    def _put_up(self, sheet: Sheet, top: int, rows: list[tuple[Row, QPixmap]]) -> None:
        is_news = sheet is not self.sheet and not self._is_held
        if is_news and self.selection and sheet.text(*self.selection) != self.selected_text():
            self.select(None)
        old_cursor, old_rows, has_moved = self.sheet.cursor, self._rows, top != self.top
        self.sheet, self.top, self._rows = sheet, top, rows
        if has_moved or len(rows) != len(old_rows):
            self.viewport().update()
            return
        for number, (new, old) in enumerate(zip(rows, old_rows, strict=True), top):
            if new[1] is not old[1] or number in (old_cursor.row, sheet.cursor.row):
                self.viewport().update(self._band(number))
