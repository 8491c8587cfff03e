"""A slider over one day, which shows how many agents were at work at each time."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QSlider

from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS, Zone, local
from okami_desktop.i18n import _
from okami_desktop.pixel_office.replay import Day
from okami_desktop.ui import formats, theme

PARTS = 288
BARS_HEIGHT = 20
SIDE = 4
LABEL_ROOM = 70
HOUR_STEPS = (1, 2, 3, 4, 6, 12)


class Timeline(QSlider):
    """Its value is milliseconds since the day began."""

    def __init__(self, zone: Zone) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._zone, self._start_ms = zone, 0
        self._counts: list[int] = []
        self.setAccessibleName(_("Time of day"))
        self.setSingleStep(MINUTE_MS)
        self.setPageStep(HOUR_MS)
        self.setFixedHeight(BARS_HEIGHT + 17)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_day(self, day: Day) -> None:
        self._start_ms, self._counts = day.start_ms, day.head_counts(PARTS)
        self.setRange(0, day.end_ms - day.start_ms - 1)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - SIDE) / (self.width() - 2 * SIDE)
            self.setSliderPosition(round(min(max(share, 0), 1) * self.maximum()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        floor, most = BARS_HEIGHT + 2, max([*self._counts, 1])
        with QPainter(self) as painter:
            painter.fillRect(SIDE, floor, self.width() - 2 * SIDE, 1, theme.color("edge"))
            if not self._counts:
                return
            for index, count in enumerate(self._counts):
                if count:
                    left, right = (self._x(self.maximum() * n / PARTS) for n in (index, index + 1))
                    height = max(round(BARS_HEIGHT * count / most), 5)
                    width = max(right - left, 1)
                    painter.fillRect(left, floor - height, width, height, theme.fill("orange"))
            self._paint_hours(painter, floor)
            x, colour = self._x(self.value()), theme.color("cyan" if self.hasFocus() else "text")
            painter.fillRect(x - 1, 0, 2, floor + 3, colour)
            painter.fillRect(x - SIDE, 0, 2 * SIDE, 4, colour)

    def _paint_hours(self, painter: QPainter, floor: int) -> None:
        hour_width = self.width() * HOUR_MS / max(self.maximum(), 1)
        step = next((each for each in HOUR_STEPS if each * hour_width >= LABEL_ROOM), 24)
        painter.setFont(theme.font("caption"))
        painter.setPen(theme.color("mute"))
        for offset_ms in range(0, self.maximum(), step * HOUR_MS):
            x, moment = self._x(offset_ms), local(self._start_ms + offset_ms, self._zone)
            painter.fillRect(x, floor, 1, 4, theme.color("edge"))
            if x + LABEL_ROOM <= self.width():
                painter.drawText(QRect(x + 3, floor + 1, LABEL_ROOM, 14), formats.clock(moment))

    def _x(self, offset_ms: float) -> int:
        return SIDE + round((self.width() - 2 * SIDE) * offset_ms / max(self.maximum(), 1))
