"""A field of several lines."""

from PySide6.QtGui import QPainter

from okami_desktop.ui import theme
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.text_box import TextBox
from okami_desktop.ui.theme import Style


class TextArea(Surface):
    def __init__(
        self,
        name: str,
        text: str,
        lines: tuple[int, int],
        placeholder: str = "",
        style: Style = "body",
    ) -> None:
        self.box = TextBox(name, lines, enter_submits=False)
        super().__init__(column(self.box, margins=(7, 5, 4, 1)), "card", "ltrb")
        self.box.setFont(theme.font(style))
        self.box.setPlaceholderText(placeholder or name)
        self.box.set_text(text)
        self.box.focus_changed.connect(self.update)
        self.setFocusProxy(self.box)

    def text(self) -> str:
        return self.box.toPlainText()

    def paint(self, painter: QPainter) -> None:
        self._line = "cyan" if self.box.hasFocus() else "line"
        super().paint(painter)
