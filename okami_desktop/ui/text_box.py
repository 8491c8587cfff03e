"""A plain text editor that grows with its text."""

from collections.abc import Callable

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit

from okami_desktop.ui import theme


class TextBox(QPlainTextEdit):
    submitted = Signal()
    focus_changed = Signal()

    def __init__(self, name: str, lines: tuple[int, int], *, enter_submits: bool) -> None:
        """Ctrl+Enter always submits, and Shift+Enter always breaks the line."""
        super().__init__()
        self.takes_key: Callable[[QKeyEvent], bool] = lambda event: False
        self.takes_paste: Callable[[QMimeData], bool] = lambda data: False
        self._lines, self._enter_submits = lines, enter_submits
        self.setObjectName("bare")
        self.setAccessibleName(name)
        self.setPlaceholderText(name)
        self.setFont(theme.font("prose"))
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(2)
        self.textChanged.connect(self._fit)
        self._fit()

    def set_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(self.textCursor().MoveOperation.End)

    def set_placeholder(self, text: str) -> None:
        if text != self.placeholderText():
            self.setPlaceholderText(text)
            self.viewport().update()  # Qt leaves the old one standing.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.takes_key(event):
            return
        held = event.modifiers()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif held & Qt.KeyboardModifier.ControlModifier or (
            self._enter_submits and not held & Qt.KeyboardModifier.ShiftModifier
        ):
            self.submitted.emit()
        else:
            self.insertPlainText("\n")
            self.ensureCursorVisible()

    def focusNextPrevChild(self, next: bool) -> bool:
        tab = QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_Tab, Qt.KeyboardModifier.NoModifier)
        return (next and self.takes_key(tab)) or super().focusNextPrevChild(next)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasImage() or source.hasUrls() or source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not self.takes_paste(source):
            super().insertFromMimeData(source)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.focus_changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        least, most = self._lines
        lines = min(max(round(self.document().size().height()), least), most)
        self.setFixedHeight(lines * (theme.metrics("prose").lineSpacing() + 1) + 8)
