"""Finds text in the editor or its preview."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, SearchField
from okami_desktop.ui.layout import Surface, row
from okami_desktop.ui.text import Label


class FindBar(Surface):
    def __init__(self, target: Callable[[], QPlainTextEdit | QTextEdit]) -> None:
        self.field, self.count = SearchField(_("Find")), Label("", "small", "mute")
        buttons = (
            Button("", lambda: self.step(-1), "ghost", icon_name="chevron-up", hint=_("Previous")),
            Button("", lambda: self.step(1), "ghost", icon_name="chevron-down", hint=_("Next")),
            Button("", self._leave, "ghost", icon_name="x", hint=_("Close")),
        )
        super().__init__(row((self.field, 1), self.count, *buttons, margins=(12, 6, 8, 6)), "", "t")
        self._target = target
        self.field.textChanged.connect(lambda: self.step(0))
        self.hide()

    def begin(self) -> None:
        if selected := self._target().textCursor().selectedText():
            self.field.setText(selected.partition("\u2029")[0])
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def step(self, direction: int) -> None:
        """With no direction, the match at the cursor counts."""
        target, wanted = self._target(), self.field.text()
        document, cursor = target.document(), target.textCursor()
        flags = QTextDocument.FindFlag.FindBackward if direction < 0 else QTextDocument.FindFlag(0)
        if not direction:
            cursor.setPosition(cursor.selectionStart())
        count = document.toPlainText().lower().count(wanted.lower()) if wanted else 0
        found = document.find(wanted, cursor, flags) if count else cursor
        if found.isNull():
            moves = QTextCursor.MoveOperation
            cursor.movePosition(moves.End if direction < 0 else moves.Start)
            found = document.find(wanted, cursor, flags)
        if not found.isNull():
            target.setTextCursor(found)
        words = ngettext("{count} match", "{count} matches", count)
        self.count.setText(words.format(count=formats.number(count)) * bool(wanted))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self._leave()
        else:
            super().keyPressEvent(event)

    def _leave(self) -> None:
        self._target().setFocus()
        self.hide()
