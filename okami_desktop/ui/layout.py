"""Boxes and surfaces."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QFrame,
    QLayout,
    QScrollArea,
    QSplitter,
    QWidget,
)

from okami_desktop.ui import theme
from okami_desktop.ui.text import Span, TextLine

SPACE = 12
PAGE_MARGINS = 20, 0, 20, 16
STRETCH = None

Part = QWidget | QLayout | None
Item = Part | tuple[Part, int]  # With its share of the spare room.
Margins = tuple[int, int, int, int]


def row(*items: Item, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, gap, margins)


def column(*items: Item, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, gap, margins)


def _box(
    direction: QBoxLayout.Direction, items: tuple[Item, ...], gap: int, margins: Margins
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(gap)
    box.setContentsMargins(*margins)
    for item in items:
        part, share = item if isinstance(item, tuple) else (item, 0)
        if isinstance(part, QWidget):
            box.addWidget(part, share)
        elif isinstance(part, QLayout):
            box.addLayout(part, share)
        else:
            box.addStretch(1)
    return box


def split(listing: QWidget, inspector: QWidget) -> QSplitter:
    splitter = QSplitter()
    splitter.setHandleWidth(1)
    splitter.setChildrenCollapsible(False)
    for share, pane in ((1, listing), (3, inspector)):
        splitter.addWidget(pane)
        splitter.setStretchFactor(splitter.count() - 1, share)
    splitter.setSizes([410, 820])
    return splitter


def give_viewport(area: QAbstractScrollArea) -> None:
    """Asking for Qt's own makes PySide load every widget class, which is a stall.

    Never for a text edit, which keeps a pointer to its first viewport and would crash.
    """
    area.setViewport(QWidget())


def clear(box: QLayout) -> None:
    while item := box.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


class Surface(QWidget):
    """A plain background, with a line on any of its sides: l, t, r, b."""

    def __init__(
        self, box: QLayout | None = None, tone: str = "", sides: str = "", line: str = "line"
    ) -> None:
        super().__init__()
        self._tone, self._sides, self._line = tone, sides, line
        if box is not None:
            self.setLayout(box)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        width, height = self.width(), self.height()
        if self._tone:
            painter.fillRect(0, 0, width, height, theme.color(self._tone))
        edges = {
            "l": (0, 0, 1, height),
            "t": (0, 0, width, 1),
            "r": (width - 1, 0, 1, height),
            "b": (0, height - 1, width, 1),
        }
        for side in self._sides:
            painter.fillRect(*edges[side], theme.color(self._line))


class Card(Surface):
    """A titled panel. An accent on its top edge calls for attention."""

    def __init__(self, title: str, body: Part, *actions: QWidget) -> None:
        self._title, self._accent = title, ""
        self._heading = TextLine()
        header = Surface(row((self._heading, 1), *actions, margins=(14, 4, 8, 0)))
        header.setFixedHeight(38)
        super().__init__(column(header, (body, 1), gap=0, margins=(1, 1, 1, 1)), "card", "ltrb")
        self.setAccessibleName(title)
        self.set_note("")

    def set_note(self, note: str, accent: str = "") -> None:
        self._heading.show_spans(
            [Span(self._title, "soft", "caption"), Span(note, accent or "mute", "small")]
        )
        if accent != self._accent:
            self._accent = accent
            self.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        if self._accent:
            painter.fillRect(0, 0, self.width(), 2, theme.fill(self._accent))


class Scrolling(QScrollArea):
    """Fills the room that there is, and scrolls only below its content's least height."""

    def __init__(self, box: QLayout) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(Surface(box))

    def sizeHint(self) -> QSize:
        return QSize(400, 200)
