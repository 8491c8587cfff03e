"""The terminal as the user works it: keyboard, input methods, mouse and clipboard."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QClipboard,
    QContextMenuEvent,
    QFocusEvent,
    QGuiApplication,
    QInputEvent,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QWheelEvent,
)

from okami_desktop.domain.terminals import Key, Mouse
from okami_desktop.i18n import _
from okami_desktop.ui.menus import Choice, pop_up
from okami_desktop.ui.terminal import keys
from okami_desktop.ui.terminal.canvas import Canvas
from okami_desktop.ui.terminal.sheet import Place, Selection

WHEEL_STEP = 40  # A notch is three rows.
DRAG_SCROLL_MS = 40
_PRIMARY = QClipboard.Mode.Selection


class TerminalView(Canvas):
    typed = Signal(object)  # Bytes, or a Key.
    pointed = Signal(object)  # The same, from the mouse.
    pasted = Signal(str)
    left = Signal()  # The user wants the keyboard elsewhere.
    focus_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.takes_keys = True
        self._anchor: Selection | None = None  # While the user drags.
        self._unit: Callable[[Place], Selection] | None = None
        self._pointer, self._double_clicked_at = QPointF(), 0.0
        self._reported: Place | None = None
        self._wheel = 0
        self._drag_scroll = QTimer(self, interval=DRAG_SCROLL_MS)
        self._drag_scroll.timeout.connect(self._scroll_with_drag)
        self.setAccessibleName(_("Terminal"))
        self.setAccessibleDescription(_("Ctrl+\\ leaves the terminal"))
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.setInputMethodHints(Qt.InputMethodHint.ImhNoAutoUppercase)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.viewport().setMouseTracking(True)

    def copy(self) -> None:
        if text := self.selected_text():
            QGuiApplication.clipboard().setText(text)

    def paste(self, mode: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        if self.takes_keys and (text := QGuiApplication.clipboard().text(mode)):
            self.scroll_to_end()
            self.pasted.emit(text)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            # Ctrl+K and Ctrl+J are the program's here, not the window's.
            event.setAccepted(self._action(event) is not None)
            return True
        return super().event(event)

    def focusNextPrevChild(self, next: bool) -> bool:
        return not self.takes_keys and super().focusNextPrevChild(next)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()
        self.focus_changed.emit(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._action(event):
            action()
        else:
            super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composing = "".join(filter(str.isprintable, event.preeditString()))
        if self.takes_keys and event.commitString():
            self._type(event.commitString().encode(errors="replace"))
        self.viewport().update()
        QGuiApplication.inputMethod().update(Qt.InputMethodQuery.ImCursorRectangle)

    def inputMethodQuery(self, query: Qt.InputMethodQuery) -> Any:
        if query is Qt.InputMethodQuery.ImCursorRectangle:
            return self.cell_area(self.sheet.cursor).toRect()
        return super().inputMethodQuery(query)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press(event, is_double=False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._press(event, is_double=True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._anchor:
            self._drag()
            return
        button = next((n for b, n in keys.BUTTONS.items() if event.buttons() & b), keys.NO_BUTTON)
        wanted = (Mouse.MOVES,) if button == keys.NO_BUTTON else (Mouse.DRAGS, Mouse.MOVES)
        if self._mouse_mode(event) in wanted and self.place_at(self._pointer) != self._reported:
            self._report(event, event.position(), keys.MOTION + button)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._anchor and event.button() is Qt.MouseButton.LeftButton:
            self._anchor = None
            self._drag_scroll.stop()
            clipboard = QGuiApplication.clipboard()
            if clipboard.supportsSelection() and (text := self.selected_text()):
                clipboard.setText(text, _PRIMARY)
            self.hold(False)
        elif self._mouse_mode(event) is not Mouse.NONE and event.button() in keys.BUTTONS:
            self._report(event, event.position(), keys.BUTTONS[event.button()], is_release=True)

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_reported = self._mouse_mode(event) is not Mouse.NONE
        step = WHEEL_STEP * (3 if is_reported else 1)
        self._wheel += event.angleDelta().y()
        steps = int(self._wheel / step)
        self._wheel -= steps * step
        if is_reported:
            for _step in range(abs(steps)):
                button = keys.WHEEL_UP if steps > 0 else keys.WHEEL_DOWN
                self._report(event, event.position(), button)
        elif self.takes_keys and self.live.screen.is_alternate:  # It has no scrollback.
            for _step in range(abs(steps)):
                self.pointed.emit(Key("Up" if steps > 0 else "Down"))
        else:
            self.scroll_by(-steps)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_by_mouse = event.reason() is QContextMenuEvent.Reason.Mouse
        if not is_by_mouse or self._mouse_mode(event) is Mouse.NONE:
            choices = (
                Choice(_("Copy") + "\tCtrl+Shift+C", self.copy, "copy", bool(self.selection)),
                Choice(_("Paste") + "\tCtrl+Shift+V", self.paste, "clipboard", self.takes_keys),
            )
            pop_up(self, choices, event.globalPos())

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        control, _alt, shift = keys.held(event)
        key = event.key()
        # Where nothing would take Ctrl+C, it copies as it does everywhere else.
        is_ours = event.modifiers() & keys.COMMAND or (control and (shift or not self.takes_keys))
        if control and key == Qt.Key.Key_Backslash:
            return self.left.emit
        if (is_ours and key == Qt.Key.Key_C) or (control and key == Qt.Key.Key_Insert):
            return self.copy
        if (is_ours and key == Qt.Key.Key_V) or (shift and key == Qt.Key.Key_Insert):
            return self.paste
        if shift and key in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            rows = (self.grid[1] - 1) * (-1 if key == Qt.Key.Key_PageUp else 1)
            return lambda: self.scroll_by(rows)
        if self.takes_keys and (encoded := keys.encode_key(event)):
            return lambda: self._type(encoded)
        return None

    def _type(self, key: bytes | Key) -> None:
        self.select(None)
        self.scroll_to_end()
        self.typed.emit(key)

    def _mouse_mode(self, event: QInputEvent) -> Mouse:
        """With Shift, and in the scrollback, the mouse is the user's."""
        is_own = keys.held(event)[2] or self.is_scrolled or not self.takes_keys
        return Mouse.NONE if is_own else self.live.screen.mouse

    def _report(
        self, event: QInputEvent, point: QPointF, button: int, *, is_release: bool = False
    ) -> None:
        place = self._reported = self.place_at(point)
        where = place.column, max(place.row - self.sheet.screen_top, 0)
        is_sgr = self.live.screen.has_sgr_mouse
        self.pointed.emit(
            keys.encode_mouse(event, button, *where, is_sgr=is_sgr, is_release=is_release)
        )

    def _press(self, event: QMouseEvent, *, is_double: bool) -> None:
        button, self._pointer = event.button(), event.position()
        if self._mouse_mode(event) is not Mouse.NONE and button in keys.BUTTONS:
            self.select(None)
            self._report(event, self._pointer, keys.BUTTONS[button])
        elif button is Qt.MouseButton.MiddleButton:
            self.paste(_PRIMARY)
        elif button is Qt.MouseButton.LeftButton:
            since_ms = (time.monotonic() - self._double_clicked_at) * 1000
            is_triple = since_ms < QGuiApplication.styleHints().mouseDoubleClickInterval()
            is_triple &= self._reported == self.place_at(self._pointer)
            self._unit = self._line if is_triple else self._word if is_double else None
            if is_double:
                self._double_clicked_at = time.monotonic()
                self._reported = self.place_at(self._pointer)
            self.hold(True)
            self._anchor = self._under_pointer()
            self._drag()

    def _word(self, place: Place) -> Selection:
        return self.sheet.word_at(place)

    def _line(self, place: Place) -> Selection:
        return self.sheet.line_at(place)

    def _under_pointer(self) -> Selection:
        place = self.place_at(self._pointer, is_between=self._unit is None)
        return self._unit(place) if self._unit else (place, place)

    def _drag(self) -> None:
        ends = *(self._anchor or ()), *self._under_pointer()
        self.select((min(ends), max(ends)) if min(ends) != max(ends) else None)
        if 0 <= self._pointer.y() <= self.viewport().height():
            self._drag_scroll.stop()
        elif not self._drag_scroll.isActive():
            self._drag_scroll.start()

    def _scroll_with_drag(self) -> None:
        y = self._pointer.y()
        beyond = int(y if y < 0 else y - self.viewport().height())
        self.scroll_by(beyond // 12 + (beyond >= 0))
        self._drag()
