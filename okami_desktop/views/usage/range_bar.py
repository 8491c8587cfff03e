"""Chooses the days that Usage covers."""

from collections.abc import Callable
from datetime import date

from PySide6.QtCore import QDate, QLocale, Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QCalendarWidget, QToolButton, QWidget

from okami_desktop.domain import periods
from okami_desktop.domain.periods import Zone, last_days_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Segments
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import column, row
from okami_desktop.ui.text import Label

Range = tuple[int | None, int | None]
PRESETS = ("today", "week", "thirty", "month", "all")


def preset_range(preset: str, zone: Zone) -> Range:
    today = periods.local(periods.now_ms(), zone).date()
    if preset == "all":
        return None, None
    if preset == "month":
        return periods.days_ms(*periods.month_days(today), zone)
    return last_days_ms({"today": 1, "week": 7, "thirty": 30}[preset], zone)


def range_label(start_ms: int | None, end_ms: int | None, zone: Zone) -> str:
    if start_ms is None or end_ms is None:
        return _("All time")
    first, last = periods.local(start_ms, zone), periods.local(end_ms - 1, zone)
    if first.date() != last.date():
        return f"{formats.day(first)} – {formats.day(last)}"
    is_whole_day = (start_ms, end_ms) == periods.days_ms(first.date(), first.date(), zone)
    return formats.day(first, weekday=True) if is_whole_day else formats.moment(start_ms, zone)


class RangeBar(Segments[str]):
    def __init__(self, background: Background, on_choice: Callable[[Range], object]) -> None:
        titles = _("Today"), _("7 days"), _("30 days"), _("This month"), _("All")
        super().__init__(
            [*zip(PRESETS, titles, strict=True), ("custom", _("Custom…"))], self._choose
        )
        self._background, self._on_choice = background, on_choice
        self._range: Range = None, None
        self._zone: Zone = None

    def show_range(self, shown: Range, zone: Zone) -> None:
        self._range, self._zone = shown, zone
        presets = (self.value, *PRESETS)
        self.select(
            next((p for p in presets if p in PRESETS and preset_range(p, zone) == shown), "custom")
        )

    def _choose(self, preset: str) -> None:
        if preset in PRESETS:
            self._on_choice(preset_range(preset, self._zone))
        else:
            self._background.start(self._ask())

    async def _ask(self) -> None:
        start_ms, end_ms = self._range
        now_ms = periods.now_ms()
        days = [
            periods.local(at_ms, self._zone).date()
            for at_ms in (start_ms or now_ms, (end_ms or now_ms) - 1)
        ]
        dialog = DaysDialog(self, *days)
        if await answer(dialog):
            self._on_choice(periods.days_ms(*dialog.days(), self._zone))
        else:
            self.show_range(self._range, self._zone)


class DaysDialog(Dialog):
    def __init__(self, parent: QWidget, first: date, last: date) -> None:
        super().__init__(parent, _("Choose the days"), 620)
        self.first, self.last = _calendar(_("From"), first), _calendar(_("To"), last)
        sides = (
            column(Label(each.accessibleName(), "caption", "soft"), each)
            for each in (self.first, self.last)
        )
        self.fill(row(*sides, gap=18), self.cancel_button(), self.accept_button(_("Show")))

    def days(self) -> tuple[date, date]:
        chosen = (each.selectedDate() for each in (self.first, self.last))
        first, last = sorted(date(day.year(), day.month(), day.day()) for day in chosen)
        return first, last


def _calendar(name: str, day: date) -> QCalendarWidget:
    calendar = QCalendarWidget()
    calendar.setAccessibleName(name)
    calendar.setLocale(QLocale())
    calendar.setDateRange(QDate(2000, 1, 1), QDate(2100, 1, 1))
    calendar.setSelectedDate(QDate(day.year, day.month, day.day))
    calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
    for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
        calendar.setWeekdayTextFormat(weekend, QTextCharFormat())
    calendar.setMinimumHeight(230)
    for button, arrow in (("prevmonth", "chevron-left"), ("nextmonth", "chevron-right")):
        if found := calendar.findChild(QToolButton, f"qt_calendar_{button}"):
            found.setIcon(icon(arrow))
    if days := calendar.focusProxy():
        days.setAccessibleName(name)
    return calendar
