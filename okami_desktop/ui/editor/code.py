"""The text area: line numbers, colours for the lines in sight, and masks that go as a whole."""

from bisect import bisect_left
from collections.abc import Iterator

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFont,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui import theme
from okami_desktop.ui.editor.colours import Run, colour, units
from okami_desktop.ui.loader import Loader

PIECE = 20_000  # Characters that are put in at once.
LINES_ABOVE, LINES_BELOW = 200, 150  # Coloured with those in sight, for their context.
BY_TAB = Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason


class Gutter(QWidget):
    def __init__(self, code: "Code") -> None:
        super().__init__(code)
        self._code = code

    def paintEvent(self, event: QPaintEvent) -> None:
        current, height = self._code.textCursor().blockNumber(), theme.metrics("mono").height()
        with QPainter(self) as painter:
            painter.setFont(theme.font("mono"))
            for block, top in self._code.in_sight():
                painter.setPen(theme.color("text" if block.blockNumber() == current else "mute"))
                area = QRect(0, top, self.width() - 12, height)
                painter.drawText(area, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))


class Code(QPlainTextEdit):
    edited = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.language, self._is_locked = "", False
        self._coming, self._is_quiet = "", False  # What is still to be put in.
        self._place, self._line, self._revision = (0, 0), 0, 0
        self._text: str | None = None  # Kept, as a large one is slow to get from Qt.
        self._gutter = Gutter(self)
        self._colourer = Loader(self, background, lambda cause: None)
        self._filling = QTimer(self, singleShot=True, interval=1)
        self._filling.timeout.connect(self._fill)
        self.setObjectName("bare")
        self.setAccessibleName(_("Text"))
        self.setFont(theme.font("mono"))
        self.setTabStopDistance(4 * theme.metrics("mono").horizontalAdvance(" "))
        self.document().setDocumentMargin(8)
        self.document().contentsChange.connect(self._count_change)
        self.textChanged.connect(self._changed)
        self.updateRequest.connect(lambda area, moved: self._gutter.update() if moved else None)
        self.cursorPositionChanged.connect(self._gutter.update)
        self.verticalScrollBar().valueChanged.connect(lambda: self._colour())

    def show_text(self, text: str, language: str, *, keeps_place: bool) -> None:
        place = self.textCursor().position(), self.verticalScrollBar().value()
        self._place, self._line = place if keeps_place else (0, 0), 0
        self.language, self._coming, self._is_quiet = language, text, True
        wraps, modes = language in ("markdown", ""), QPlainTextEdit.LineWrapMode
        self.setUndoRedoEnabled(False)
        self.clear()
        self.setFont(theme.font("mono"))
        self.setLineWrapMode(modes.WidgetWidth if wraps else modes.NoWrap)
        self._fill()

    def text(self) -> str:
        if self._text is None:  # toPlainText would turn no-break spaces into plain ones.
            self._text = self.document().toRawText().replace("\u2029", "\n")
        return self._text + self._coming

    def replace_text(self, text: str) -> None:
        """As one step that can be undone, touching only what differs."""
        while self._coming:
            self._fill()
        old = self.text()
        head = _shared_length(old, text)
        tail = _shared_length(old[head:][::-1], text[head:][::-1])
        cursor = QTextCursor(self.document())
        cursor.setPosition(units(old[:head]))
        cursor.setPosition(units(old[: len(old) - tail]), QTextCursor.MoveMode.KeepAnchor)
        cursor.beginEditBlock()  # Or Qt would join it to the typing before it.
        cursor.insertText(text[head : len(text) - tail])
        cursor.endEditBlock()

    def lock(self, is_locked: bool) -> None:
        self._is_locked = is_locked
        self.setReadOnly(is_locked or bool(self._coming))

    def go_to_line(self, line: int) -> None:
        self._line = line
        block = self.document().findBlockByNumber(min(max(line, 1), self.blockCount()) - 1)
        self.setTextCursor(QTextCursor(block))
        self.centerCursor()

    def in_sight(self) -> Iterator[tuple[QTextBlock, int]]:
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height():
            yield block, round(top)
            top, block = top + self.blockBoundingRect(block).height(), block.next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setGeometry(0, 0, self.viewportMargins().left(), self.height())

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Tab walks on through a text that it led into, until something is done there."""
        self.setTabChangesFocus(event.reason() in BY_TAB)
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setTabChangesFocus(False)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.setTabChangesFocus(False)
        key = event.key()
        erases = key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete)
        types = event.text().isprintable() and bool(event.text())
        if erases or types or event.matches(QKeySequence.StandardKey.Paste):
            self._take_in_masks(key)
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.isReadOnly():
            before = self.textCursor().block().text()[: self.textCursor().positionInBlock()]
            self.insertPlainText("\n" + before[: len(before) - len(before.lstrip(" \t"))])
            self.ensureCursorVisible()
        elif key == Qt.Key.Key_Tab and self.language in ("yaml", "json") and not self.isReadOnly():
            self.insertPlainText("  ")
        elif key == Qt.Key.Key_Backtab:
            self.window().focusPreviousChild()
        elif key == Qt.Key.Key_Escape:
            self.window().focusNextChild()  # Tab is taken by the text.
        else:
            super().keyPressEvent(event)

    def _take_in_masks(self, key: int) -> None:
        """Widen the selection to every mask that the key would cut into."""
        cursor = self.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        if start == end:
            start, end = start - (key == Qt.Key.Key_Backspace), end + (key == Qt.Key.Key_Delete)
        for block in map(self.document().findBlock, (start, end)):
            for found in TOKEN.finditer(text := block.text()):
                first = block.position() + units(text[: found.start()])
                if first < end and start < first + len(found[0]):
                    start, end = min(start, first), max(end, first + len(found[0]))
                    cursor.setPosition(start)
                    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
                    self.setTextCursor(cursor)

    def _fill(self) -> None:
        cut = self._coming.find("\n", PIECE) + 1 or len(self._coming)
        piece, self._coming = self._coming[:cut], self._coming[cut:]
        if len(piece) > 2 * PIECE:
            self.setFont(_unshaped_font())
        cursor, own = QTextCursor(self.document()), self.textCursor()
        position = own.position()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(piece)
        if own.position() != position:
            own.setPosition(position)
            self.setTextCursor(own)
        self.lock(self._is_locked)
        if self._coming:
            self._filling.start()
            return
        self._filling.stop()
        self._is_quiet = False
        self.setUndoRedoEnabled(True)
        if self._line:
            self.go_to_line(self._line)
        elif any(self._place):
            own.setPosition(min(self._place[0], cursor.position()))
            self.setTextCursor(own)
            self.verticalScrollBar().setValue(self._place[1])

    def _count_change(self, _position: int, removed: int, added: int) -> None:
        self._revision += bool(removed or added)

    def _changed(self) -> None:
        self._text = None
        digits = max(len(str(self.blockCount())), 3)
        width = theme.metrics("mono").horizontalAdvance("0" * digits) + 22
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
            self._gutter.setGeometry(0, 0, width, self.height())
        self._gutter.update()
        self._colour()
        if not self._is_quiet:
            self.edited.emit()

    def _colour(self) -> None:
        top = self.firstVisibleBlock().blockNumber()
        first, document = max(top - LINES_ABOVE, 0), self.document()
        last = document.findBlockByNumber(min(top + LINES_BELOW, self.blockCount() - 1))
        cursor = QTextCursor(document.findBlockByNumber(first))
        cursor.setPosition(last.position() + last.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        text = cursor.selectedText().replace("\u2029", "\n")
        language, revision = self.language, self._revision

        def show(lines: list[list[Run]]) -> None:
            if revision == self._revision:
                for number, runs in enumerate(lines[max(top - first, 0) :], start=max(top, 0)):
                    self._tint(document.findBlockByNumber(number), runs)

        self._colourer.load(lambda: colour(text + "\n", language)[:-1], show)

    def _tint(self, block: QTextBlock, runs: list[Run]) -> None:
        stamp = hash((block.text(), *runs)) & 0x7FFFFFFF
        if not block.isValid() or block.userState() == stamp:
            return
        if not runs and not block.layout().formats():  # Spare a long line its second layout.
            return
        ranges = []
        for start, length, tone in runs:
            made = QTextLayout.FormatRange()
            made.start, made.length = start, length
            made.format.setForeground(theme.color(tone))
            ranges.append(made)
        block.setUserState(stamp)
        block.layout().setFormats(ranges)
        self.document().markContentsDirty(block.position(), block.length())


def _unshaped_font() -> QFont:
    """For a very long line, which Qt would shape anew, whole, at every key."""
    font = QFont(theme.font("mono"))
    font.clearFeatures()
    font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)
    return font


def _shared_length(old: str, new: str) -> int:
    return bisect_left(range(len(old)), True, key=lambda last: not new.startswith(old[: last + 1]))
