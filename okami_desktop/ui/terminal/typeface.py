"""Draws a row of cells. It works in the screen's own pixels, so that no cell has a blurred edge."""

from itertools import groupby

from PySide6.QtCore import QPointF, QRect, QSizeF
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPixmap

from okami_desktop.ui import theme
from okami_desktop.ui.terminal.cells import PLAIN, SECOND_HALF, Row, Style
from okami_desktop.ui.terminal.colours import GROUND, inks
from okami_desktop.ui.terminal.shapes import is_shape, paint_shape

SIZE_PX = 13
OVERHANG = 1.25  # How much wider than its cells a glyph of another font may be.


class Typeface:
    def __init__(self, ratio: float) -> None:
        self.ratio = ratio
        self._base = QFont(theme.font("mono"))
        self._base.setPixelSize(round(SIZE_PX * ratio))
        self._base.setKerning(False)
        metrics = QFontMetricsF(self._base)
        self._width = round(metrics.horizontalAdvance("M"))
        self._height = round(metrics.height())
        self._baseline = round(metrics.ascent() - 0.5)
        self._fonts: dict[tuple[bool, bool], tuple[QFont, QFontMetricsF]] = {}
        self.cell = QSizeF(self._width / ratio, self._height / ratio)

    def picture(self, row: Row) -> QPixmap:
        picture = QPixmap(max(len(row.chars), 1) * self._width, self._height)
        picture.fill(theme.color(GROUND))
        runs, start = [], 0
        for style, cells in groupby(row.styles):
            end = start + len(list(cells))
            runs.append((style, start, end, [QColor(*rgb) for rgb in inks(style, theme.name)]))
            start = end
        with QPainter(picture) as painter:
            # All of the ground first, since a glyph may reach into the next cell.
            for style, start, end, colours in runs:
                if style.bg is not None or style.reverse:
                    painter.fillRect(self._cells(start, end), colours[0])
            for style, start, end, colours in runs:
                if not style.hidden:
                    self._paint_run(painter, row.chars[start:end], start, style, *colours)
        picture.setDevicePixelRatio(self.ratio)
        return picture

    def cursor(self, row: Row, column: int) -> QPixmap:
        """The cell under it, inverted."""
        chars = row.chars[column : column + 2] or (" ",)
        chars = chars if chars[1:] == (SECOND_HALF,) else chars[:1]
        return self.picture(Row(chars, (Style(reverse=True),) * len(chars), PLAIN))

    def _cells(self, start: int, end: int) -> QRect:
        return QRect(start * self._width, 0, (end - start) * self._width, self._height)

    def _paint_run(
        self,
        painter: QPainter,
        chars: tuple[str, ...],
        start: int,
        style: Style,
        ground: QColor,
        ink: QColor,
        text_ink: QColor,
    ) -> None:
        font, metrics = self._font(style.bold, style.italic)
        painter.setFont(font)
        painter.setPen(text_ink)
        area, text = self._cells(start, start + len(chars)), "".join(chars)
        if not text.isascii():
            text = "".join(char if char and char.isascii() else " " for char in chars)
            for at, char in enumerate(chars):
                if char.isascii():
                    continue
                size = 2 if chars[at + 1 : at + 2] == (SECOND_HALF,) else 1
                cell = self._cells(start + at, start + at + size)
                if is_shape(char):
                    paint_shape(painter, char, cell, ink, ground)
                else:
                    self._paint_glyph(painter, char, cell, metrics.horizontalAdvance(char))
        if text := text.rstrip():
            painter.drawText(area.x(), self._baseline, text)
        thin = round(self.ratio)
        if style.underline:
            painter.fillRect(area.x(), self._baseline + 2 * thin, area.width(), thin, text_ink)
        if style.struck:
            painter.fillRect(area.x(), self._height // 2, area.width(), thin, text_ink)

    def _paint_glyph(self, painter: QPainter, char: str, cell: QRect, advance: float) -> None:
        scale = min(cell.width() * OVERHANG / max(advance, 1), 1)
        painter.translate(cell.x() + (cell.width() - advance * scale) / 2, self._baseline)
        painter.scale(scale, scale)
        painter.drawText(QPointF(), char)
        painter.resetTransform()

    def _font(self, is_bold: bool, is_italic: bool) -> tuple[QFont, QFontMetricsF]:
        if (is_bold, is_italic) not in self._fonts:
            font = QFont(self._base)
            font.setBold(is_bold)
            font.setItalic(is_italic)
            spare = self._width - QFontMetricsF(font).horizontalAdvance("M")
            font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, spare)
            self._fonts[is_bold, is_italic] = font, QFontMetricsF(font)
        return self._fonts[is_bold, is_italic]
