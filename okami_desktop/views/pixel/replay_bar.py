"""The controls for watching a past day."""

import time
from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from okami_desktop.domain.periods import local, now_ms
from okami_desktop.i18n import _
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.pixel_office.replay import Day, read_day
from okami_desktop.runtime.history.activity import active_days
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Select
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.text import Label
from okami_desktop.views.base import Context, View
from okami_desktop.views.pixel.timeline import Timeline

T = TypeVar("T")
SPEEDS = (10, 1, 60, 300)  # The usual one first.
STEP_MS = 200
EMPTY_S = 2.0  # For how long an empty office is played before the next arrival is skipped to.


class ReplayBar(View):
    def __init__(self, context: Context, show: Callable[[Picture, bool], object]) -> None:
        """`show` is also told whether time has jumped."""
        super().__init__(context)
        self._show = show
        self.day: Day | None = None
        self.failure = ""
        self._days: list[date] = []
        self._loader = Loader(self, self.runtime.background, self._fail)
        self._played_s = self._peopled_s = 0.0
        self._is_stepping = False
        self._player = QTimer(self, interval=STEP_MS)
        self._player.timeout.connect(self._advance)
        self.play = Button("", self.toggle, "primary", icon_name="play", hint=_("Play or pause"))
        self.earlier = Button(
            "", lambda: self._turn(1), icon_name="chevron-left", hint=_("Earlier day")
        )
        self.later = Button(
            "", lambda: self._turn(-1), icon_name="chevron-right", hint=_("Later day")
        )
        self.days = Select[date](_("Day"), (), self.open_day)
        self.days.setFixedWidth(180)
        self.speed = Select[int](_("Speed"), [(each, f"{each}×") for each in sorted(SPEEDS)])
        self.speed.setFixedWidth(76)
        self.speed.select(SPEEDS[0])
        self.timeline = Timeline(self.runtime.zone)
        self.timeline.valueChanged.connect(self._show_moment)
        self.time = Label("", "mono")
        self.time.setFixedWidth(84)
        days = row(self.earlier, self.days, self.later, gap=2)
        box = row(
            days, self.play, self.speed, self.time, (self.timeline, 1), margins=(20, 5, 16, 4)
        )
        self.setLayout(column(Surface(box, sides="t")))
        self.setFocusProxy(self.timeline)

    @property
    def at_ms(self) -> int:
        return self.day.start_ms + self.timeline.value() if self.day else now_ms()

    @property
    def is_playing(self) -> bool:
        return self._player.isActive()

    def begin(self) -> None:
        """With the day that was last watched, or else the latest."""
        query = partial(active_days, self.runtime.history, self.runtime.zone)
        self._load(query, self._list_days)

    def end(self) -> None:
        self._loader.drop()
        self._set_playing(False)
        self.day = None

    def open_day(self, day: date) -> None:
        self.days.select(day)
        self.earlier.setEnabled(day != self._days[-1])
        self.later.setEnabled(day != self._days[0])
        runtime, cards = self.runtime, list(self.runtime.tasks.cards.values())
        self._load(partial(read_day, runtime.history, day, runtime.zone, cards), self._show_day)

    def toggle(self) -> None:
        if self.day and self.day.stays:
            if not self.is_playing and self.timeline.value() == self.timeline.maximum():
                self._go_to(self.day.stays[0].start_ms)
            self._set_playing(not self.is_playing)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._set_playing(False)

    def _load(self, query: Callable[[], T], show: Callable[[T], object]) -> None:
        self._set_playing(False)
        self.day, self.failure = None, ""
        self._loader.load(query, show, drop_earlier=True)
        self._show_moment()

    def _fail(self, cause: str) -> None:
        self.failure = cause
        self._show_moment()

    def _list_days(self, days: list[date]) -> None:
        self._days = days or [local(now_ms(), self.runtime.zone).date()]
        moments = ((day, datetime.combine(day, datetime.min.time())) for day in self._days)
        self.days.set_options((day, formats.day(moment, weekday=True)) for day, moment in moments)
        self.open_day(self.days.value)

    def _turn(self, step: int) -> None:
        if self._days:
            self.open_day(self._days[self.days.currentIndex() + step])

    def _show_day(self, day: Day) -> None:
        self.timeline.show_day(day)
        self._go_to(day.stays[0].start_ms if day.stays else day.start_ms, day)
        self.day = day
        self._show_moment()

    def _go_to(self, at_ms: int, day: Day | None = None) -> None:
        if day := day or self.day:
            self.timeline.setValue(at_ms - day.start_ms)

    def _set_playing(self, is_playing: bool) -> None:
        self.play.setIcon(icon("pause" if is_playing else "play", "on_accent"))
        self._played_s = self._peopled_s = time.monotonic()
        if is_playing:
            self._player.start()
        else:
            self._player.stop()

    def _advance(self) -> None:
        before_s, self._played_s = self._played_s, time.monotonic()
        if self.day is None or self.timeline.isSliderDown():
            return
        at_ms = self.at_ms + round((self._played_s - before_s) * 1000 * self.speed.value)
        if self.day.people_at(at_ms):
            self._peopled_s = self._played_s
        elif self._played_s - self._peopled_s > EMPTY_S:
            at_ms = self.day.next_arrival_ms(self.at_ms)
        self._is_stepping = True
        self._go_to(min(at_ms, self.day.end_ms))
        self._is_stepping = False
        if self.timeline.value() == self.timeline.maximum():
            self._set_playing(False)

    def _show_moment(self) -> None:
        day, at_ms, zone = self.day, self.at_ms, self.runtime.zone
        for each in (self.play, self.timeline):
            each.setEnabled(bool(day and day.stays))
        self.time.setText(formats.clock(local(at_ms, zone), seconds=True) if day else "")
        words = [
            _("Demo") * self.runtime.is_demo,
            _("Replay"),
            formats.moment(at_ms, zone) * bool(day),
        ]
        caption = " · ".join(filter(None, words))
        people = day.people_at(at_ms) if day else {}
        self._show(Picture(people, at_ms, zone, caption=caption), not self._is_stepping)
