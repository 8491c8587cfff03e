"""The navigation rail."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QEnterEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.focus import press_by_enter
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.layout import STRETCH, Surface, column
from okami_desktop.ui.text import Span, paint_line, tooltip
from okami_desktop.views import FIRST_OF_GROUP, VIEWS, view_keys
from okami_desktop.views.base import HEADER_HEIGHT, Shell

WIDE, NARROW = 196, 56
ITEM, LOWEST_ITEM = 34, 24  # Items give way in a low window, so that all stay in sight.
RESTING_MS = 60


class RailItem(QAbstractButton):
    approached = Signal()  # The pointer rests on it.

    def __init__(
        self, title: str, icon: str, accent: str, keys: str, on_click: Callable[[], object]
    ) -> None:
        super().__init__()
        self._title, self._icon, self._accent = title, icon, accent
        self._keys = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
        self.is_current, self.badge, self.shows_keys = False, 0, False
        self.setMinimumHeight(LOWEST_ITEM)
        self.setMaximumHeight(ITEM)
        self.setAccessibleName(title)
        self.setToolTip(tooltip(f"{title}  {self._keys}"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self._resting = QTimer(self, singleShot=True, interval=RESTING_MS)
        self._resting.timeout.connect(self.approached)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return QSize(NARROW, ITEM)

    def enterEvent(self, event: QEnterEvent) -> None:
        self._resting.start()

    def leaveEvent(self, event: QEvent) -> None:
        self._resting.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not press_by_enter(self, event):
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        middle = self.height() // 2
        is_lit, is_wide = self.is_current or self.underMouse(), self.width() > NARROW
        with QPainter(self) as painter:
            if is_lit:
                painter.fillRect(
                    self.rect(), theme.color("text", 0.07 if self.is_current else 0.04)
                )
            if self.is_current:
                painter.fillRect(0, 0, 2, self.height(), theme.fill(self._accent))
            if self.hasFocus():
                painter.setPen(theme.color("cyan"))
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            paint_icon(
                painter, self._icon, self._accent if self.is_current else "mute", 12, middle, 16
            )
            if is_wide:
                title = Span(self._title, "text" if is_lit else "soft", "strong")
                paint_line(
                    painter,
                    QRect(38, 0, self.width() - 48, self.height()),
                    [title],
                    [Span(self._keys * self.shows_keys, "mute", "small")],
                )
            if self.badge:
                box = (
                    QRect(self.width() - 30, middle - 8, 21, 16)
                    if is_wide
                    else QRect(25, 0, 15, 13).adjusted(-5 * (self.badge > 9), 0, 0, 0)
                )
                painter.fillRect(box, theme.fill("warning"))
                painter.setFont(theme.font("caption"))
                painter.setPen(theme.DARK["on_accent"])
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(min(self.badge, 99)))


class Rail(Surface):
    def __init__(self, shell: Shell, open_palette: Callable[[], object]) -> None:
        self.search = RailItem(_("Search"), "search", "text", "Ctrl+K", open_palette)
        self.search.shows_keys = True
        self.items = {
            view_id: RailItem(
                _(entry.title),
                entry.icon,
                entry.accent,
                view_keys(view_id),
                partial(shell.open_view, view_id),
            )
            for view_id, entry in VIEWS.items()
        }
        self.settings = RailItem(_("Settings"), "settings", "text", "Ctrl+,", shell.open_settings)
        views = column(gap=2)
        for view_id, item in self.items.items():
            if view_id in FIRST_OF_GROUP:
                views.addSpacing(10)
            views.addWidget(item)
        box = column(
            self.search, views, STRETCH, self.settings, gap=2, margins=(8, HEADER_HEIGHT, 8, 8)
        )
        super().__init__(box, "rail", "r")
        self.setFixedWidth(WIDE)

    def select(self, view_id: str) -> None:
        for each, item in self.items.items():
            item.is_current = each == view_id
            item.update()

    def set_badge(self, view_id: str, count: int) -> None:
        if (item := self.items[view_id]).badge != count:
            item.badge = count
            item.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        paint_icon(painter, "logo", "text", 16, HEADER_HEIGHT // 2, 24)
        if self.width() > NARROW:
            paint_line(painter, QRect(48, 0, 130, HEADER_HEIGHT), [Span("Okami", style="title")])
