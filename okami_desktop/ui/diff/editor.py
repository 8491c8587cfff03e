"""The box in which a comment is written."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from okami_desktop.domain.changes import Comment
from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.text import Span, TextLine

FEWEST_LINES, MOST_LINES = 2, 10


class Editor(Surface):
    grew = Signal()

    def __init__(self, on_save: Callable[[], object], on_cancel: Callable[[], object]) -> None:
        self.field = QPlainTextEdit()
        self._hint = TextLine()
        buttons = Button(_("Cancel"), on_cancel), Button(_("Save comment"), on_save, "primary")
        foot = row((self._hint, 1), *buttons, margins=(12, 0, 8, 8))
        super().__init__(
            column(self.field, foot, gap=0, margins=(1, 1, 1, 1)), "card", "ltrb", "cyan"
        )
        self._on_save, self._on_cancel = on_save, on_cancel
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.field.setFont(theme.font("body"))
        self.field.setAccessibleName(_("Comment"))
        self.field.setPlaceholderText(_("Tell the agent what to change"))
        self.field.setTabChangesFocus(True)
        self.field.setStyleSheet(
            "QPlainTextEdit { background: transparent; border: none; padding: 6px 8px; "
            f"color: {theme.hex_color('text')}; }}"
        )
        self.field.installEventFilter(self)
        self.field.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    @property
    def text(self) -> str:
        return self.field.toPlainText().strip()

    def begin(self, comment: Comment, text: str) -> None:
        place = _("Old line {number}") if comment.is_removed else _("Line {number}")
        self._hint.show_spans(
            [
                Span(place.format(number=comment.line), "soft", "small"),
                Span(_("Ctrl+Enter saves"), "mute", "small"),
            ]
        )
        self.field.setPlainText(text)
        self.field.moveCursor(QTextCursor.MoveOperation.End)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or not (action := self._action(event)):
            return False
        event.accept()  # Before any shortcut of the window's.
        if event.type() == QEvent.Type.KeyPress:
            action()
        return True

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        if event.key() == Qt.Key.Key_Escape:
            return self._on_cancel
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        has_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        return self._on_save if is_enter and has_control else None

    def _fit(self) -> None:
        lines = min(max(round(self.field.document().size().height()), FEWEST_LINES), MOST_LINES)
        height = lines * (theme.metrics("body").lineSpacing() + 1) + 24
        if height != self.field.maximumHeight():
            self.field.setFixedHeight(height)
            self.grew.emit()
