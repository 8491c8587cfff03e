"""The four figures at the top of Usage."""

from collections.abc import Callable

from okami_desktop.domain.outlook import PACE_MS, Outlook
from okami_desktop.domain.periods import DAY_MS
from okami_desktop.domain.usage import Grouping, Usage
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.layout import SPACE, row
from okami_desktop.ui.text import Span
from okami_desktop.ui.tile import Tile


class Headline:
    def __init__(
        self, regroup: Callable[[Grouping], object], open_month: Callable[[], object]
    ) -> None:
        self.cost = Tile(_("Cost"), "orange", lambda: regroup(Grouping.SESSION))
        self.tokens = Tile(_("Tokens"), "cyan", lambda: regroup(Grouping.MODEL))
        self.saved = Tile(_("Saved by cache"), "success", lambda: regroup(Grouping.MODEL))
        self.forecast = Tile(_("Month forecast"), "magenta", open_month)
        self.tiles = row(
            *((tile, 1) for tile in (self.cost, self.tokens, self.saved, self.forecast)), gap=SPACE
        )

    def show_totals(self, totals: Usage) -> None:
        note = _note(_("at API list prices"))
        if totals.unpriced_tokens:
            words = _("{tokens} tokens unpriced").format(
                tokens=formats.compact(totals.unpriced_tokens)
            )
            note = [Span(words, "warning", "small", "triangle-alert")]
        self.cost.show_figure(formats.cost(totals), note, formats.cost_note(totals))
        parts = _("{requests} requests · {output} output").format(
            requests=formats.number(totals.requests), output=formats.compact(totals.output)
        )
        self.tokens.show_figure(
            formats.compact(totals.tokens), _note(parts), formats.number(totals.tokens)
        )
        share = totals.cache_hit_share
        cached = (
            ""
            if share is None
            else _("{share} of input read from cache").format(share=formats.percent(share))
        )
        method = _("What cached tokens would have cost as plain input, less what they did cost.")
        self.saved.show_figure(formats.money(totals.saved_usd), _note(cached), method)

    def show_outlook(self, outlook: Outlook) -> None:
        so_far = _note(_("{amount} so far, all agents").format(amount=formats.cost(outlook.month)))
        if outlook.forecast_usd is None:
            self.forecast.show_figure("–", so_far, _("A forecast needs a day of history."))
            return
        method = _(
            "An estimate: the month so far, and the rest at the pace of the last {days} days."
        )
        figure = "~" + formats.money(outlook.forecast_usd, 0 if outlook.forecast_usd >= 10 else 2)
        self.forecast.show_figure(
            figure + "+" * bool(outlook.month.unpriced_tokens),
            so_far,
            method.format(days=PACE_MS // DAY_MS),
        )


def _note(text: str) -> list[Span]:
    return [Span(text, "mute", "small")]
