"""The rows on screen, and what mouse and keys do to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from okami_desktop.domain.changes import Comment, DiffLine
from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.diff.drawing import HEADER_HEIGHT
from okami_desktop.ui.diff.scroller import Scroller
from okami_desktop.ui.diff.section import Gap, Section
from okami_desktop.ui.diff.sheet import Note, Sheet
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.ui.text import tooltip

DRAG_SCROLL_MS = 30
Key = Qt.Key


class Canvas(Scroller):
    fold_asked = Signal(object)  # A path, to fold or unfold.
    edit_asked = Signal(object)  # A comment, which has no text yet if it is new.
    delete_asked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.takes_comments = True
        self.when_empty: Message | None = None
        self.current = 0
        self._anchor: int | None = None  # The other end of the selection.
        self._pointer: QPoint | None = None
        self._pressed: QPoint | None = None
        self._is_dragging = self._shows_current = False
        self._drag_scrolling = QTimer(self, interval=DRAG_SCROLL_MS)
        self._drag_scrolling.timeout.connect(self._drag)
        self.setAccessibleName(_("Changes"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)

    def show_sheet(self, sheet: Sheet) -> None:
        """The rows at the top, under the keyboard and at the selection's end stay so."""
        follow = partial(sheet.counterpart, self.sheet)
        index, offset = self.top
        # At the very top it stays there, so that a new first file is seen.
        top = 0 if self.top == (0, 0) else follow(index)
        if (
            sheet.rows
            and self.sheet.rows
            and type(sheet.rows[top]) is not type(self.sheet.rows[index])
        ):
            offset = 0
        self.current = follow(self.current)
        self._anchor = None if self._anchor is None else follow(self._anchor)
        self.drawing.sheet = sheet
        self.put(top, -offset)

    def move_to(self, index: int, *, extend: bool = False) -> None:
        if not extend:
            self._anchor = None
        elif self._anchor is None:
            self._anchor = self.current
        self.current = min(max(index, 0), len(self.sheet.rows) - 1)
        self.setAccessibleDescription(self.drawing.words(self.current))
        self.viewport().update()

    def show_file(self, number: int) -> None:
        self.move_to(self.sheet.starts[min(max(number, 0), len(self.sheet.sections) - 1)])
        self.put(self.current, 0)

    def copy(self) -> None:
        if not self.sheet.rows:
            return
        selected = self._selected() or range(self.current, self.current + 1)
        rows = self.sheet.rows[selected.start : selected.stop]
        if lines := [row.text for row in rows if isinstance(row, DiffLine)]:
            text = "\n".join(lines)
        else:
            path = self.sheet.section_at(self.current).file.path
            text = rows[0].comment.text if isinstance(rows[0], Note) else path
        QGuiApplication.clipboard().setText(text)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            if not self.sheet.rows:
                paint_message(painter, self.viewport().rect(), self.when_empty)
                return
            hovered, button = self._hit(self._pointer)
            selected = self._selected()
            for index, area in (*self.visible(), *self.pinned()):
                row = self.sheet.rows[index]
                self.drawing.paint(painter, index, area, is_selected=index in selected)
                if self.takes_comments and isinstance(row, Note) and not row.is_draft:
                    self.drawing.paint_note_buttons(
                        painter, row, area.y(), button * (index == hovered)
                    )
                invites = self.takes_comments and not self._is_dragging
                if invites and index == hovered and isinstance(row, DiffLine):
                    self.drawing.paint_invitation(painter, area)
                if index == self.current and self._shows_current and self.hasFocus():
                    painter.setPen(theme.color("cyan"))
                    painter.drawRect(area.adjusted(0, 0, -1, -1))

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._shows_current = True
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index, _button = self._hit(point)
        if event.button() == Qt.MouseButton.LeftButton and index >= 0:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._pressed, self._is_dragging, self._shows_current = point, extend, False
            self.move_to(index, extend=extend)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has moved the rows; a second would hit another."""
        if self.sheet.draft_row >= 0:
            self.edit_asked.emit(self._comment_at(self.sheet.draft_row))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        before, self._pointer = self._hit(self._pointer), event.position().toPoint()
        if self._pressed is not None:
            distance = (self._pointer - self._pressed).manhattanLength()
            self._is_dragging |= distance >= QApplication.startDragDistance()
            self._drag()
        elif (hit := self._hit(self._pointer)) != before:
            is_button = hit[1] or (hit[0] >= 0 and isinstance(self.sheet.rows[hit[0]], Section))
            shape = Qt.CursorShape.PointingHandCursor if is_button else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(shape)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed is not None and not self._is_dragging
        self._pressed, self._is_dragging = None, False
        self._drag_scrolling.stop()
        index, button = self._hit(event.position().toPoint())
        if not is_click or index != self.current:
            return
        if button == "trash-2":
            self._delete()
        else:
            self._open()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._pointer = None
            self.viewport().update()
        elif isinstance(event, QHelpEvent):
            index, button = self._hit(event.pos())
            hint = {"pencil": _("Edit (Enter)"), "trash-2": _("Delete (Del)")}.get(button, "")
            if index >= 0 and isinstance(self.sheet.rows[index], Section):
                hint = self.drawing.words(index)
            QToolTip.showText(event.globalPos(), tooltip(hint), self.viewport())
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self._hit(event.pos())[0] if by_mouse else self.current
        if not 0 <= index < len(self.sheet.rows):
            return
        if index not in self._selected():
            self.move_to(index)
            self._anchor = index
        path = self.sheet.section_at(index).file.path
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(_("Copy"), self.copy)
        menu.addAction(_("Copy the path"), lambda: QGuiApplication.clipboard().setText(path))
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        action = self._action(event) if self.sheet.rows else None
        if action:
            self._shows_current = True
            action()
        else:
            event.ignore()

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        if event.matches(QKeySequence.StandardKey.Copy):
            return self.copy
        if event.matches(QKeySequence.StandardKey.SelectAll):
            return self._select_file
        if event.key() == Key.Key_Escape:
            return None if self._anchor is None else partial(self.move_to, self.current)
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        extend = held == Qt.KeyboardModifier.ShiftModifier
        if held and not extend and event.key() not in (Key.Key_Home, Key.Key_End):
            return None
        step = partial(self._step, extend=extend)
        page = self.viewport().height() - 2 * HEADER_HEIGHT
        actions: dict[tuple[Key, ...], Callable[[], object]] = {
            (Key.Key_Down, Key.Key_J): lambda: step(self._in_sight() + 1),
            (Key.Key_Up, Key.Key_K): lambda: step(self._in_sight() - 1),
            (Key.Key_PageDown,): lambda: self._page(page, extend),
            (Key.Key_PageUp,): lambda: self._page(-page, extend),
            (Key.Key_Home,): lambda: step(0),
            (Key.Key_End,): lambda: step(len(self.sheet.rows)),
            (Key.Key_N,): lambda: self.show_file(self.sheet.number_at(self._in_sight()) + 1),
            (Key.Key_P,): lambda: self.show_file(self.sheet.number_at(self._in_sight() - 1)),
            (Key.Key_BracketRight,): lambda: self._to_landmark(1),
            (Key.Key_BracketLeft,): lambda: self._to_landmark(-1),
            (Key.Key_Left,): lambda: self._fold(True),
            (Key.Key_Right,): lambda: self._fold(False),
            (Key.Key_Return, Key.Key_Enter): self._open,
            (Key.Key_C,): self._comment,
            (Key.Key_Delete, Key.Key_Backspace): self._delete,
        }
        return next((action for keys, action in actions.items() if event.key() in keys), None)

    def _selected(self) -> range:
        if self._anchor is None:
            return range(0)
        return range(min(self._anchor, self.current), max(self._anchor, self.current) + 1)

    def _select_file(self) -> None:
        number = self.sheet.number_at(self.current)
        self.move_to(self.sheet.starts[number + 1] - 1)
        self._anchor = self.sheet.starts[number]

    def _hit(self, point: QPoint | None) -> tuple[int, str]:
        """The row at a point, or -1; and the button there, if any."""
        if point is not None:
            for index, area in (*self.pinned(), *self.visible()):
                if area.top() <= point.y() <= area.bottom():
                    return index, self._button(index, area, point)
        return -1, ""

    def _button(self, index: int, area: QRect, point: QPoint) -> str:
        row = self.sheet.rows[index]
        if not (self.takes_comments and isinstance(row, Note)):
            return ""
        buttons = self.drawing.note_buttons(row, area.y())
        return next((name for name, box in buttons.items() if box.contains(point)), "")

    def _drag(self) -> None:
        if not (self._is_dragging and self._pointer is not None and self.sheet.rows):
            return
        y = min(max(self._pointer.y(), HEADER_HEIGHT), self.viewport().height() - 1)
        if beyond := self._pointer.y() - y:
            self.scroll_by(beyond)
            self._drag_scrolling.start()
        else:
            self._drag_scrolling.stop()
        self.move_to(self.shifted(self.top, y)[0], extend=True)

    def _in_sight(self) -> int:
        """After a scroll with the wheel, the keys go on from what is shown."""
        if self._anchor is None and self.area_of(self.current) is None:
            return self.shifted(self.top, HEADER_HEIGHT)[0]
        return self.current

    def _step(self, index: int, *, extend: bool = False) -> None:
        self.move_to(index, extend=extend)
        self.reveal(self.current)

    def _page(self, pixels: int, extend: bool) -> None:
        start = self._in_sight()
        index = self.shifted((start, 0), pixels)[0]
        self.scroll_by(pixels)
        self.move_to(index, extend=extend)

    def _to_landmark(self, direction: int) -> None:
        rows = self.sheet.rows
        onward = range(self._in_sight() + direction, len(rows) if direction > 0 else -1, direction)
        found = next((at for at in onward if isinstance(rows[at], (Gap, Section, Note))), None)
        if found is not None:
            self.move_to(found)
            self.put(found, self.viewport().height() // 4)

    def _fold(self, wanted: bool) -> None:
        path = self.sheet.section_at(self._in_sight()).file.path
        if (path in self.sheet.folded) != wanted:
            self.move_to(self.sheet.header_of(self._in_sight()))
            self.fold_asked.emit(path)

    def _open(self) -> None:
        row = self.sheet.rows[self.current]
        if isinstance(row, Section):
            self.fold_asked.emit(row.file.path)
        else:
            self._comment()

    def _comment(self) -> None:
        if self.takes_comments and (comment := self._comment_at(self.current)):
            self.edit_asked.emit(comment)

    def _delete(self) -> None:
        row = self.sheet.rows[self.current]
        if self.takes_comments and isinstance(row, Note) and not row.is_draft:
            self.delete_asked.emit(row.comment)

    def _comment_at(self, index: int) -> Comment | None:
        row, path = self.sheet.rows[index], self.sheet.section_at(index).file.path
        if isinstance(row, DiffLine):
            return Comment(path, row.new or row.old, row.sign == "-", row.text, "")
        return row.comment if isinstance(row, Note) else None
