"""The user's budgets and subscriptions, against the list price of what they used."""

from collections.abc import Iterator
from typing import NamedTuple

from okami_desktop.domain.outlook import Outlook
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.usage import Usage
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import Line, Row, meter_tone
from okami_desktop.ui.text import SWATCH, Span
from okami_desktop.ui.vocabulary import agent_tone


class Allowance(NamedTuple):
    name: str
    amount_usd: float
    used: Usage
    preset: str  # The range that it covers.
    agent: str | None = None  # None for a budget.


def allowances(settings: Settings, outlook: Outlook) -> Iterator[Allowance]:
    for agent in dict.fromkeys(plan.agent for plan in settings.plans):
        # History does not say which of two plans for one agent paid, so they count as one.
        plans = [plan for plan in settings.plans if plan.agent == agent]
        name, price_usd = " + ".join(p.name for p in plans), sum(p.monthly_usd for p in plans)
        yield Allowance(name, price_usd, outlook.by_agent.get(agent, Usage()), "thirty", agent)
    if settings.budgets.monthly_usd:
        yield Allowance(_("Monthly budget"), settings.budgets.monthly_usd, outlook.month, "month")
    if settings.budgets.daily_usd:
        yield Allowance(_("Daily budget"), settings.budgets.daily_usd, outlook.today, "today")


def allowance_row(allowance: Allowance) -> Row:
    name, amount_usd, used, _preset, agent = allowance
    share = used.cost_usd / amount_usd if amount_usd else 1.0
    amounts = {"used": formats.cost(used), "amount": formats.money(amount_usd)}
    if agent is None:
        tone, title = meter_tone(share, "soft"), Span(name, style="strong")
        verdict = Span(formats.percent(share), meter_tone(share, "text"), "mono")
        detail = _("{used} of {amount}").format(**amounts)
    else:
        tone = agent_tone(agent)
        title = Span(name, "text", "strong", SWATCH, tone)
        words = _("{times}× its price").format(times=formats.number(share, 1)) if amount_usd else ""
        verdict = Span(words, "success" if share >= 1 else "soft", "small")
        detail = _("{used} used in 30 days · costs {amount}").format(**amounts)
    return Row(
        [Line([title], [verdict]), Line([Span(detail, "mute", "small")])], tone=tone, meter=share
    )
