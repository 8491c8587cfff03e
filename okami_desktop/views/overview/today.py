"""Today against yesterday."""

from collections.abc import Callable
from datetime import time

from okami_desktop.domain import periods
from okami_desktop.domain.usage import Grouping, Usage, UsageFilter
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.chart import Bars, Series
from okami_desktop.ui.layout import SPACE, Card, row
from okami_desktop.ui.small_chart import SmallChart
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span
from okami_desktop.ui.tile import Tile
from okami_desktop.views.base import Context, UsagePlace
from okami_desktop.views.overview.snapshot import Snapshot, last_days


class Today:
    def __init__(self, context: Context) -> None:
        self._runtime, self._shell = context
        self.cost = Tile(_("Cost today"), "orange", lambda: self._open(Grouping.SESSION))
        self.tokens = Tile(_("Tokens today"), "cyan", lambda: self._open(Grouping.MODEL))
        self.requests = Tile(_("Requests today"), "magenta", lambda: self._open(None))
        self.saved = Tile(_("Saved by cache today"), "success", lambda: self._open(Grouping.MODEL))
        self.tiles = row(
            *((tile, 1) for tile in (self.cost, self.tokens, self.requests, self.saved)), gap=SPACE
        )
        self._chart = SmallChart(_("Cost by hour, today and yesterday"))
        self._chart.opened.connect(self._open_hour)
        self.activity = Card(_("Activity"), self._chart)
        self.activity.set_note(_("cost by hour"))

    def show(self, snapshot: Snapshot) -> None:
        days = snapshot.days

        def fill(
            tile: Tile,
            value: Callable[[Usage], float],
            text: Callable[[Usage], str],
            note: str = "",
        ) -> None:
            earlier = value(days.yesterday_so_far)
            against = _("vs {amount} by now yesterday").format(amount=text(days.yesterday_so_far))
            notes = [_change(value(days.today), earlier), Span(against, "mute", "small")]
            hint = _("All of yesterday: {amount}.").format(amount=text(days.yesterday))
            short = _("vs {amount}").format(amount=text(days.yesterday_so_far))
            brief, trend = (
                [notes[0], Span(short, "mute", "small")],
                list(map(value, snapshot.trend)),
            )
            tile.show_figure(text(days.today), notes, f"{hint} {note}", trend, brief)

        fill(self.cost, lambda usage: usage.cost_usd, formats.cost, formats.cost_note(days.today))
        fill(self.tokens, lambda usage: usage.tokens, lambda usage: formats.compact(usage.tokens))
        fill(
            self.requests,
            lambda usage: usage.requests,
            lambda usage: formats.number(usage.requests),
        )
        fill(
            self.saved, lambda usage: usage.saved_usd, lambda usage: formats.money(usage.saved_usd)
        )
        hours = [formats.clock(time(hour)) for hour in range(24)]
        series = [
            Series(_("Today"), "orange", [usage.cost_usd for usage in days.hours_today]),
            Series(_("Yesterday"), "edge", [usage.cost_usd for usage in days.hours_yesterday]),
        ]
        calm = Message(
            _("No priced usage today or yesterday"),
            _("Earlier days are in the Usage view."),
            "chart-column",
        )
        self._chart.show_bars(Bars(hours, hours, series, formats.money, formats.money_tick), calm)

    def _open(self, by: Grouping | None) -> None:
        self._shell.open_view("usage", UsagePlace(last_days(1, self._runtime.zone), by))

    def _open_hour(self, hour: int) -> None:
        zone = self._runtime.zone
        key = f"{periods.period_key(periods.now_ms(), Grouping.DAY, zone)}T{hour:02}"
        self._shell.open_view(
            "usage", UsagePlace(UsageFilter(*periods.period_ms(key, Grouping.HOUR, zone)))
        )


def _change(now: float, before: float) -> Span:
    if before <= 0 or now == before:
        return Span("")
    arrow = "arrow-up" if now > before else "arrow-down"
    return Span(formats.percent(abs(now - before) / before), "text", "small", arrow)
