"""A headline figure that leads to its details."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from okami_desktop.ui import theme
from okami_desktop.ui.focus import press_by_enter
from okami_desktop.ui.text import GAP, Span, paint_line, tooltip


class Tile(QAbstractButton):
    def __init__(self, title: str, accent: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        self._title, self._accent = title, accent
        self.figure = ""
        self._notes: Sequence[Span] = ()
        self._brief: Sequence[Span] = ()
        self._trend: Sequence[float] = ()
        self.setFixedHeight(96)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setAccessibleName(title)
        self.clicked.connect(lambda: on_click())

    def show_figure(
        self,
        figure: str,
        notes: Sequence[Span],
        hint: str = "",
        trend: Sequence[float] = (),
        brief: Sequence[Span] = (),
    ) -> None:
        """The brief notes stand in where the others do not fit."""
        self._brief = brief
        said = " ".join(note.text for note in notes).strip()
        if (figure, notes, trend) != (self.figure, self._notes, self._trend):
            self.figure, self._notes, self._trend = figure, notes, trend
            self.setAccessibleDescription(f"{figure} {said}")
            self.update()
        self.setToolTip(tooltip(f"{said}\n{hint}".strip()))  # A narrow tile cuts its notes short.

    def sizeHint(self) -> QSize:
        return QSize(160, 96)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not press_by_enter(self, event):
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        width, inner = self.width(), self.width() - 28
        with QPainter(self) as painter:
            edge = "cyan" if self.hasFocus() else "edge" if self.underMouse() else "line"
            painter.fillRect(self.rect(), theme.color(edge))
            painter.fillRect(self.rect().adjusted(1, 1, -1, -1), theme.color("card"))
            painter.fillRect(0, 0, 36, 2, theme.fill(self._accent))
            paint_line(painter, QRect(14, 12, inner, 16), [Span(self._title, "soft", "caption")])
            if not self.figure:
                painter.fillRect(14, 40, inner // 2, 18, theme.color("raised"))
                return
            figure = Span(self.figure, "text", "figure")
            paint_line(painter, QRect(14, 30, inner, 36), [figure])
            is_tight = sum(note.width() + GAP for note in self._notes if note.text) > inner + GAP
            notes = self._brief if is_tight and self._brief else self._notes
            paint_line(painter, QRect(14, 68, inner, 18), notes)
            left, top = width - 14 - 6 * len(self._trend), max(self._trend, default=0)
            for index, value in enumerate(
                self._trend if top and left > figure.width() + 24 else ()
            ):
                height = max(round(26 * value / top), 1)
                opacity = 1 if index == len(self._trend) - 1 else 0.35
                painter.fillRect(
                    left + 6 * index + 2, 59 - height, 4, height, theme.fill(self._accent, opacity)
                )
