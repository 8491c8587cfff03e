"""The team's spend against its cap, and the way to change that."""

from msgspec.structs import replace
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter, QPaintEvent

from okami_desktop.domain.team import Spending
from okami_desktop.i18n import _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui import formats, theme
from okami_desktop.ui.controls import Button, MoneyField
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, column, row
from okami_desktop.ui.row_list import meter_tone, paint_meter
from okami_desktop.ui.text import Label, Span, TextLine, tooltip
from okami_desktop.views.base import Context, View


class SpendBar(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._spending = Spending()
        self.words = TextLine()
        self.change = Button("", lambda: self.runtime.background.start(change_cap(self)), "chip")
        self.setLayout(row((self.words, 1), self.change, margins=(15, 10, 14, 8)))
        self.follow(self.runtime.service(Teams).spending, self._show)

    def paintEvent(self, event: QPaintEvent) -> None:
        spent, cap = self._spending.spent_usd, self._spending.cap_usd
        with QPainter(self) as painter:
            if self._spending.is_at_cap:
                painter.fillRect(self.rect(), theme.fill("danger", 0.1))
            share, edge = spent / cap if cap else 0, QRect(0, 0, self.width(), 2 if cap else 1)
            paint_meter(painter, edge, share, meter_tone(share, "cyan"))

    def _show(self, spending: Spending) -> None:
        self._spending = spending
        spent = formats.money(spending.spent_usd) + "+" * bool(spending.unpriced_tokens)
        cap = _("of {amount}").format(amount=formats.money(spending.cap_usd))
        title = Span(_("Spend"), "mute", "caption")
        if spending.is_at_cap:
            title = Span(_("Stopped at the cap"), "danger", "small", "circle-alert")
        cap_span = Span(cap if spending.cap_usd else _("no cap"), "mute", "small")
        self.words.show_spans([title, Span(spent, "text", "mono"), cap_span])
        self.change.set_title(_("Raise the cap…") if spending.is_at_cap else _("Change the cap…"))
        hint = _("Cost is the API list price, not what a subscription bills.")
        if spending.unpriced_tokens:
            hint += " " + _("The cap cannot count models with no known price.")
        self.words.setToolTip(tooltip(hint))
        self.update()


async def change_cap(view: View) -> None:
    runtime, teams = view.runtime, view.runtime.service(Teams)
    spending, dialog = teams.spending.value, Dialog(view, _("The team's spend cap"), 480)
    field = MoneyField(_("Cap in dollars"), spending.cap_usd or None, _("No cap"))
    words = _(
        "The team has spent {amount}. At the cap, its runs stop and its events wait. "
        "What waits goes on when you raise it."
    )
    about = Label(words.format(amount=formats.money(spending.spent_usd)), tone="soft", wrap=True)

    def count_anew() -> None:
        teams.budget.count_anew()
        dialog.reject()

    anew = Button(_("Begin the count anew"), count_anew, icon_name="rotate-ccw")
    body = column(about, row(Label(_("Cap in dollars")), field, STRETCH, anew, gap=10), gap=14)
    dialog.fill(body, dialog.cancel_button(), dialog.accept_button(_("Save")))
    field.setFocus()
    field.selectAll()
    if await answer(dialog):
        settings = runtime.settings.value
        caps = replace(settings.team, max_spend_usd=field.usd or 0.0)
        await runtime.change_settings(replace(settings, team=caps))
