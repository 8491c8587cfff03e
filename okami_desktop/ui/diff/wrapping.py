"""Text laid out to a width."""

import re
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QTextCharFormat, QTextLayout, QTextOption

from okami_desktop.ui import theme
from okami_desktop.ui.diff.ink import Colour, Mark
from okami_desktop.ui.theme import Style

LINE_HEIGHT = 20
TAB_COLUMNS = 4
NEW_LINE = "\u2028"
# Controls, and what would reorder or hide the code around it.
_UNSEEN = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]")


def visible(text: str) -> str:
    """One character for each, so that columns still hold."""
    return _UNSEEN.sub(lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text)


class Wrapped:
    def __init__(self, text: str, style: Style, width: int, colours: Sequence[Colour] = ()) -> None:
        self._text = text
        self._layout = layout = QTextLayout(text, theme.font(style))
        space = QFontMetricsF(theme.font(style)).horizontalAdvance(" ")
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(space * TAB_COLUMNS)
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        layout.setTextOption(option)
        layout.setCacheEnabled(True)
        layout.setFormats([self._format(*colour) for colour in colours])
        # Wrapped code hangs below its own first word.
        indent = len(text[: len(text) - len(text.lstrip())].expandtabs(TAB_COLUMNS))
        hanging = min((indent + 2) * space, width / 3) if style == "mono" else 0
        baseline = (LINE_HEIGHT - theme.metrics(style).height()) // 2 + theme.metrics(
            style
        ).ascent()
        x, self.height = 0.0, 0
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(max(width - x, space))
            line.setPosition(QPointF(x, self.height + baseline - line.ascent()))
            x, self.height = hanging, self.height + LINE_HEIGHT
        layout.endLayout()

    def draw(self, painter: QPainter, x: int, y: int, tone: str = "text") -> None:
        painter.setPen(theme.color(tone))
        self._layout.draw(painter, QPointF(x, y))

    def areas(self, mark: Mark) -> Iterator[QRectF]:
        start, end = map(self._position, mark)
        for number in range(self._layout.lineCount()):
            line = self._layout.lineAt(number)
            first = max(start, line.textStart())
            last = min(end, line.textStart() + line.textLength())
            if first < last:
                left, right = (line.cursorToX(at)[0] for at in (first, last))  # type: ignore[index]
                yield QRectF(left, number * LINE_HEIGHT + 1, right - left, LINE_HEIGHT - 2)

    def _position(self, column: int) -> int:
        """Qt counts an emoji as two."""
        return column if self._text.isascii() else len(self._text[:column].encode("utf-16-le")) // 2

    def _format(self, start: int, end: int, tone: str) -> QTextLayout.FormatRange:
        look, made = QTextCharFormat(), QTextLayout.FormatRange()
        look.setForeground(theme.color(tone))
        made.start = self._position(start)
        made.length, made.format = self._position(end) - made.start, look
        return made
