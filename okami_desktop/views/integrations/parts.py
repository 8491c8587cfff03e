"""What the two cards have in common."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.text import Label, Span, TextLine, breakable

T = TypeVar("T")


class Standing(Surface):
    """The state in a word, what follows from it, and the buttons that change it."""

    def __init__(self, *buttons: QWidget) -> None:
        self.word, self.detail = TextLine(height=30), Label("", "small", "soft", wrap=True)
        box = column(row((self.word, 1), *buttons), self.detail, gap=4, margins=(14, 0, 14, 12))
        super().__init__(box)

    def say(self, word: Span, detail: str, tone: str = "soft") -> None:
        self.word.show_spans([word._replace(style="heading")])
        self.detail.setText(breakable(detail))
        self.detail.set_tone(tone)


def recent(
    title: str, key: Callable[[T], Hashable], describe: Callable[[T], Row]
) -> tuple[Surface, RowList[T]]:
    rows = RowList[T](title, key, describe, 48)
    rows.is_clickable = False
    rows.setMinimumHeight(96)
    heading = row(Label(title, "caption", "soft"), margins=(14, 12, 14, 8))
    return Surface(column(heading, (rows, 1), gap=0), sides="t"), rows
