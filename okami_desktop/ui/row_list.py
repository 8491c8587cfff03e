"""A list whose rows are lines of spans, with an icon or a meter where wanted."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from okami_desktop.ui import theme
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.records import RecordView
from okami_desktop.ui.text import Span, paint_line

T = TypeVar("T")
LINE_HEIGHT = 19
METER_HEIGHT = 8


class Line(NamedTuple):
    left: Sequence[Span]
    right: Sequence[Span] = ()


class Row(NamedTuple):
    lines: Sequence[Line]
    icon: str = ""
    tone: str = "mute"  # Of the icon and the meter.
    meter: float | None = None  # From 0 to 1.
    hint: str = ""


def paint_meter(painter: QPainter, area: QRect, share: float, tone: str) -> None:
    painter.fillRect(area, theme.color("line"))
    if share > 0:
        width = max(round(area.width() * min(share, 1)), 2)
        painter.fillRect(area.x(), area.y(), width, area.height(), theme.fill(tone))


def meter_tone(share: float, usual: str) -> str:
    return "danger" if share >= 1 else "warning" if share >= 0.8 else usual


class RowList(RecordView[T]):
    def __init__(
        self,
        name: str,
        key: Callable[[T], Hashable],
        describe: Callable[[T], Row],
        row_height: int,
        *,
        ruled: bool = True,
    ) -> None:
        super().__init__(name, [name], key, row_height)
        self._describe, self._ruled = describe, ruled

    def text_at(self, row: int, column: int = 0) -> str:
        lines = self._describe(self.records[row]).lines
        return "\n".join(
            "  ".join(span.text for span in (*line.left, *line.right) if span.text)
            for line in lines
        )

    def hint_at(self, row: int, column: int) -> str:
        return self._describe(self.records[row]).hint or self.text_at(row)

    def paint_record(self, painter: QPainter, area: QRect, record: T) -> None:
        row = self._describe(record)
        if self._ruled:
            painter.fillRect(0, area.y(), area.width(), 1, theme.color("line", 0.7))
        height = LINE_HEIGHT * len(row.lines) + METER_HEIGHT * (row.meter is not None)
        x, y = area.x() + 14, area.y() + (area.height() - height + 1) // 2
        if row.icon:
            paint_icon(painter, row.icon, row.tone, x, y + LINE_HEIGHT // 2, 16)
            x += 26
        width = area.x() + area.width() - x - 14
        for line in row.lines:
            paint_line(painter, QRect(x, y, width, LINE_HEIGHT), line.left, line.right)
            y += LINE_HEIGHT
        if row.meter is not None:
            paint_meter(painter, QRect(x, y + 3, width, 3), row.meter, row.tone)
