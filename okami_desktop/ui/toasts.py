"""Short notices in the window's corner."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QMoveEvent, QPainter
from PySide6.QtWidgets import QWidget

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label, breakable

WIDTH = 330
ARMED_AFTER_MS = 500
MOST_SHOWN = 3
SHOWN_MS = 5_000
TROUBLE_SHOWN_MS = 15_000

ToastAction = tuple[str, Callable[[], object]]  # A button's title, and what it does.


class Toast(Surface):
    def __init__(self, text: str, tone: str, buttons: list[Button], close: Button) -> None:
        self.text, self._accent = text, tone
        words = Label(breakable(text[:900]), "body", wrap=True)
        self._words, self._close = words, close
        beside, below = (buttons, []) if len(buttons) < 2 else ([], [row(*buttons, STRETCH, gap=4)])
        corner = column(row(*beside, close, gap=2), STRETCH)
        box = row((column(words, *below), 1), corner, margins=(16, 10, 8, 10))
        super().__init__(box, "raised", "ltrb", "edge")
        self._answers = buttons if below else []
        self._arming = QTimer(self, singleShot=True, interval=ARMED_AFTER_MS)
        self._arming.timeout.connect(partial(self._arm, True))

    def take_theme(self) -> None:
        self._words.set_tone("text")
        self._close.setIcon(icon("x", "soft"))

    def moveEvent(self, event: QMoveEvent) -> None:
        """It has come under the pointer, and a click that was meant for another must not count."""
        self._arm(False)
        self._arming.start()

    def _arm(self, is_armed: bool) -> None:
        for button in self._answers:
            button.setEnabled(is_armed)

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        painter.fillRect(0, 0, 3, self.height(), theme.fill(self._accent))


class Toasts(QObject):
    def __init__(self, window: QWidget, left: Callable[[], int]) -> None:
        """They stand over the foot of the list, since the controls that matter are on the right."""
        super().__init__(window)
        self._window, self._left = window, left
        self.shown: list[Toast] = []

    def show(self, text: str, tone: str = "success", *actions: ToastAction) -> Toast:
        for earlier in [toast for toast in self.shown if toast.text == text]:
            self.dismiss(earlier)

        def act(action: Callable[[], object]) -> None:
            self.dismiss(toast)
            action()

        buttons = [Button(title, partial(act, action), "chip") for title, action in actions]
        close = Button("", lambda: self.dismiss(toast), "ghost", icon_name="x", hint=_("Dismiss"))
        toast = Toast(text, tone, buttons, close)
        toast.setParent(self._window)
        QTimer.singleShot(SHOWN_MS if tone == "success" else TROUBLE_SHOWN_MS, toast, close.click)
        self.shown.append(toast)
        if len(self.shown) > MOST_SHOWN:
            self.dismiss(self.shown[0])
        self.arrange()
        return toast

    def arrange(self) -> None:
        bottom = self._window.height() - 40
        for toast in reversed(self.shown):
            height = toast.heightForWidth(WIDTH)
            toast.setGeometry(self._left() + 10, bottom - height, WIDTH, height)
            toast.show()
            toast.raise_()
            bottom -= height + 8

    def dismiss(self, toast: Toast) -> None:
        if toast in self.shown:
            self.shown.remove(toast)
            toast.hide()
            toast.deleteLater()
            self.arrange()
