"""A strip that says what stands in a review's way, for as long as it does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QPlainTextEdit

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, clear, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.ui.toasts import ToastAction

MOST_LINES = 5


class Saying(NamedTuple):
    message: Message  # What follows its advice's first line is a program's output, or a list.
    actions: Sequence[ToastAction] = ()
    dismiss: Callable[[], object] | None = None


class Notice(Surface):
    def __init__(self) -> None:
        self._title, self._advice = TextLine(height=26), Label("", "small", wrap=True)
        self._advice.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._output = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._output.setAccessibleName(_("Details"))
        self._output.setFont(theme.font("mono"))
        self._buttons = row(gap=4)
        self._said: object = None
        self._saying = Saying(Message(""))
        self._body = Surface(column(self._advice, self._output, gap=6, margins=(18, 0, 6, 6)))
        top = row((self._title, 1), self._buttons)
        super().__init__(column(top, self._body, gap=0, margins=(14, 5, 10, 5)))
        self.hide()

    def say(self, saying: Saying | None) -> None:
        self._saying = saying or Saying(Message(""))
        message, actions, dismiss = self._saying
        said = message, [title for title, _action in actions], bool(dismiss)
        if said == self._said:
            return
        self._said = said
        advice, _newline, output = message.advice.partition("\n")
        self._title.show_spans([Span(message.title, message.tone, "strong", message.icon)])
        self._advice.setText(advice)
        self._output.setPlainText(output := output.strip())
        lines = min(output.count("\n") + 1, MOST_LINES)
        self._output.setFixedHeight(lines * theme.metrics("mono").lineSpacing() + 26)
        self._output.setVisible(bool(output))
        self._body.setVisible(bool(advice))
        clear(self._buttons)
        for index, (title, _action) in enumerate(actions):
            self._buttons.addWidget(self._button(index, title))
        if dismiss:
            self._buttons.addWidget(Button("", dismiss, "ghost", icon_name="x", hint=_("Dismiss")))
        self.setVisible(saying is not None)
        self.update()

    def text(self) -> str:
        return f"{self._saying.message.title} {self._saying.message.advice}".strip()

    def paint(self, painter: QPainter) -> None:
        tone = self._saying.message.tone
        painter.fillRect(self.rect(), theme.fill(tone, 0.1))
        painter.fillRect(0, 0, 2, self.height(), theme.fill(tone))

    def _button(self, index: int, title: str) -> Button:
        return Button(title, lambda: self._saying.actions[index][1](), "chip")
