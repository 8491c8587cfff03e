"""Text on screen. It is always plain: nothing that an agent wrote is ever taken for markup."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from okami_desktop.ui import theme
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.theme import Style

GAP = 10
LEAST_WIDTH = 90
ICON_WIDTH = 18
SWATCH = "swatch"  # In place of an icon's name: a small square of the colour.
_ONE_LINE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip


class Span(NamedTuple):
    """A piece of a painted line."""

    text: str
    tone: str = "text"
    style: Style = "body"
    icon: str = ""
    icon_tone: str = ""
    marks: Sequence[tuple[int, int]] = ()
    is_path: bool = False  # Its end says more than its start.

    @property
    def indent(self) -> int:
        return 13 if self.icon == SWATCH else ICON_WIDTH * bool(self.icon)

    def width(self) -> int:
        return self.indent + theme.metrics(self.style).horizontalAdvance(self.text[:400]) + 1


def paint_line(
    painter: QPainter, area: QRect, left: Sequence[Span], right: Sequence[Span] = ()
) -> None:
    """What is on the right keeps its room; the longest of the rest is shortened first."""
    end = area.x() + area.width()
    for span in reversed([span for span in right if span.text or span.icon]):
        width = min(span.width(), end - area.x())
        _paint_span(painter, span, QRect(end - width, area.y(), width, area.height()))
        end -= width + GAP
    spans = [span for span in left if span.text or span.icon]
    x, widths = area.x(), [span.width() for span in spans]
    while len(spans) > 1 and sum(min(w, LEAST_WIDTH) + GAP for w in widths) > end - x + GAP:
        del spans[-1], widths[-1]  # A few whole words say more than many stubs.
    room = end - x - GAP * (len(spans) - 1)
    for place, index in enumerate(sorted(range(len(spans)), key=widths.__getitem__)):
        widths[index] = min(widths[index], room // (len(spans) - place))
        room -= widths[index]
    for span, width in zip(spans, widths, strict=True):
        _paint_span(painter, span, QRect(x, area.y(), width, area.height()))
        x += width + GAP


def _paint_span(painter: QPainter, span: Span, area: QRect) -> None:
    if area.width() < span.indent:
        return
    middle, tone = area.y() + area.height() // 2, span.icon_tone or span.tone
    if span.icon == SWATCH:
        painter.fillRect(area.x(), middle - 4, 8, 8, theme.fill(tone))
    elif span.icon:
        paint_icon(painter, span.icon, tone, area.x(), middle, 13)
    area, metrics = area.adjusted(span.indent, 0, 0, 0), theme.metrics(span.style)
    elide = Qt.TextElideMode.ElideLeft if span.is_path else Qt.TextElideMode.ElideRight
    text = metrics.elidedText(span.text[:400], elide, area.width())
    for start, end in span.marks:
        before, through = (
            metrics.horizontalAdvance(text[:start]),
            metrics.horizontalAdvance(text[:end]),
        )
        painter.fillRect(
            area.x() + before, middle - 8, through - before, 16, theme.fill("warning", 0.28)
        )
    painter.setFont(theme.font(span.style))
    painter.setPen(theme.color(span.tone))
    painter.drawText(area, _ONE_LINE, text)


def breakable(text: str) -> str:
    """For a label, which would otherwise cut a long word off without a sign."""
    return re.sub(r"(\S{24})(?=\S)", "\\1\u200b", text)


def tooltip(text: str) -> str:
    return (
        f'<qt><p style="white-space: pre-wrap">{html.escape(text[:1500])}</p></qt>' if text else ""
    )


class Label(QLabel):
    """Text that may wrap."""

    def __init__(
        self, text: str = "", style: Style = "body", tone: str = "text", *, wrap: bool = False
    ) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setFont(theme.font(style))
        self.setWordWrap(wrap)
        self.set_tone(tone)

    def set_tone(self, tone: str) -> None:
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.WindowText, theme.color(tone))
        self.setPalette(palette)


class TextLine(QWidget):
    """One line of spans that shortens itself to fit."""

    def __init__(self, *left: Span, height: int = 20) -> None:
        super().__init__()
        self._left: Sequence[Span] = ()
        self._right: Sequence[Span] = ()
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.show_spans(left)

    def show_spans(self, left: Sequence[Span], right: Sequence[Span] = ()) -> None:
        if (left, right) != (self._left, self._right):
            self._left, self._right = left, right
            self.setAccessibleName(self.text())
            self.update()

    def text(self) -> str:
        return "  ".join(span.text for span in (*self._left, *self._right) if span.text)

    def sizeHint(self) -> QSize:
        return QSize(40, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_line(painter, self.rect(), self._left, self._right)
