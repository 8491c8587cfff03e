"""A countdown that wakes only when its words change, and only while it shows."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.periods import MINUTE_MS, now_ms
from okami_desktop.i18n import _
from okami_desktop.ui import formats

SECONDS_BELOW_MS = 2 * MINUTE_MS


def countdown(at_ms: int) -> str:
    if (left_ms := at_ms - now_ms()) <= 0:
        return _("now")
    seconds = _("{count} s").format(count=-(-left_ms // 1000))
    length = seconds if left_ms < SECONDS_BELOW_MS else formats.duration(left_ms)
    return _("in {time}").format(time=length)


class Ticker(QTimer):
    """Its owner calls `count_to` from `refresh`, and refreshes when it is shown."""

    def __init__(self, owner: QWidget, refresh: Callable[[], object]) -> None:
        super().__init__(owner, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self.timeout.connect(lambda: refresh() if owner.isVisible() else None)

    def count_to(self, times_ms: Iterable[int]) -> None:
        self.stop()
        if left := [left_ms for at_ms in times_ms if (left_ms := at_ms - now_ms()) > 0]:
            self.start(min(ms % (1000 if ms < SECONDS_BELOW_MS else MINUTE_MS) for ms in left) + 1)
