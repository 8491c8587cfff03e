"""What the pages of the settings dialog are made of."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QLayout, QWidget

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.layout import STRETCH, Item, Surface, column, row
from okami_desktop.ui.text import Label

Editor = TypeVar("Editor", bound=QWidget)


class Page(Surface):
    def __init__(self, title: str, *parts: Item) -> None:
        super().__init__(column(*parts, STRETCH, gap=10))
        self.title = title

    def apply(self, settings: Settings) -> Settings:
        """Raises InvalidInputError, naming what has to change."""
        raise NotImplementedError


def labelled(title: str, *parts: Item) -> QLayout:
    label = Label(title, tone="soft")
    label.setFixedWidth(170)
    return row(label, *parts)


def advice(text: str) -> Label:
    return Label(text, "small", "mute", wrap=True)


class CountField(Field):
    def __init__(self, name: str, count: int, least: int, most: int) -> None:
        super().__init__(name, str(count), " ")
        self._least, self._most = least, most
        self.setValidator(QRegularExpressionValidator("[0-9]{0,6}", self))
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFixedWidth(70)

    def count(self) -> int:
        if not (self.text().isdecimal() and self._least <= int(self.text()) <= self._most):
            message = _("{name} is a whole number from {least} to {most}.")
            name = self.accessibleName()
            raise InvalidInputError(message.format(name=name, least=self._least, most=self._most))
        return int(self.text())


class Editors(Surface, Generic[Editor]):
    """Rows that the user can add and remove."""

    def __init__(
        self, add_title: str, make_new: Callable[[], Editor], existing: Sequence[Editor]
    ) -> None:
        self.rows: list[Editor] = []
        self._box = column(gap=6)
        self.add_button = Button(
            add_title, lambda: self.add(make_new()).setFocus(), icon_name="plus"
        )
        super().__init__(column(self._box, self.add_button))
        for editor in existing:
            self.add(editor)

    def add(self, editor: Editor) -> Editor:
        def remove() -> None:
            self.rows.remove(editor)
            line.hide()
            line.deleteLater()

        line = Surface(
            row((editor, 1), Button("", remove, "ghost", icon_name="trash-2", hint=_("Remove")))
        )
        self.rows.append(editor)
        self._box.addWidget(line)
        return editor
