"""Short notices in the window's corner."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label

WIDTH = 360
MOST_SHOWN = 3
SHOWN_MS = 5_000
FAILURE_SHOWN_MS = 15_000


class Toast(Surface):
    def __init__(self, text: str, tone: str, *actions: QWidget) -> None:
        self.text, self._accent = text, tone
        words = Label(text[:500], "body", wrap=True)
        box = row((words, 1), column(row(*actions, gap=2), STRETCH), margins=(16, 10, 8, 10))
        super().__init__(box, "raised", "ltrb", "edge")

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        painter.fillRect(0, 0, 3, self.height(), theme.fill(self._accent))


class Toasts(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.shown: list[Toast] = []

    def show(
        self, text: str, tone: str = "success", on_open: Callable[[], object] | None = None
    ) -> None:
        if any(toast.text == text for toast in self.shown):
            return

        def open_it() -> None:
            self._dismiss(toast)
            assert on_open
            on_open()

        actions = [Button(_("Open"), open_it, "chip")] if on_open else []
        close = Button("", lambda: self._dismiss(toast), "ghost", icon_name="x", hint=_("Dismiss"))
        toast = Toast(text, tone, *actions, close)
        toast.setParent(self._window)
        QTimer.singleShot(FAILURE_SHOWN_MS if tone == "danger" else SHOWN_MS, toast, close.click)
        self.shown.append(toast)
        if len(self.shown) > MOST_SHOWN:
            self._dismiss(self.shown[0])
        self.arrange()

    def arrange(self) -> None:
        bottom = self._window.height() - 40
        for toast in reversed(self.shown):
            height = toast.heightForWidth(WIDTH)
            toast.setGeometry(self._window.width() - WIDTH - 20, bottom - height, WIDTH, height)
            toast.show()
            toast.raise_()
            bottom -= height + 8

    def _dismiss(self, toast: Toast) -> None:
        if toast in self.shown:
            self.shown.remove(toast)
            toast.hide()
            toast.deleteLater()
            self.arrange()
