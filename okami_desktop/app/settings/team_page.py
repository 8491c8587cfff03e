"""The caps of the assistant's team, and when an agent counts as idle or stuck."""

from msgspec.structs import replace

from okami_desktop.app.settings.parts import CountField, Page, advice, labelled
from okami_desktop.domain.settings import Settings, TeamCaps
from okami_desktop.i18n import _
from okami_desktop.ui.controls import MoneyField
from okami_desktop.ui.layout import STRETCH, column
from okami_desktop.ui.text import Label

MOST_AGENTS = 1000
LONGEST_S = 86_400


class TeamPage(Page):
    def __init__(self, settings: Settings) -> None:
        caps, health = settings.team, settings.health
        self.counts = [
            CountField(_("Levels of delegation"), caps.max_depth, 1, MOST_AGENTS),
            CountField(_("Workers for each agent"), caps.max_children, 1, MOST_AGENTS),
            CountField(_("Agents in all"), caps.max_agents, 1, MOST_AGENTS),
        ]
        self.spend = MoneyField(_("Spending cap"), caps.max_spend_usd or None, _("none"))
        self.idle = CountField(_("Idle after"), health.idle_warning, 1, LONGEST_S)
        self.stuck = CountField(_("Stuck after"), health.idle_critical, 1, LONGEST_S)
        at_cap = _("dollars at API list prices. At the cap, the team stops until you raise it.")
        super().__init__(
            _("Team"),
            Label(_("Caps"), "caption", "soft"),
            *(labelled(field.accessibleName(), field, STRETCH) for field in self.counts),
            labelled(_("Spending cap"), self.spend, (advice(at_cap), 1)),
            column(Label(_("Health"), "caption", "soft"), margins=(0, 8, 0, 0)),
            labelled(_("Idle after"), self.idle, (advice(_("quiet seconds in a terminal")), 1)),
            labelled(_("Stuck after"), self.stuck, (advice(_("silent seconds in mid-turn")), 1)),
        )

    def apply(self, settings: Settings) -> Settings:
        depth, children, agents = (field.count() for field in self.counts)
        idle, stuck = self.idle.count(), self.stuck.count()
        return replace(
            settings,
            team=TeamCaps(depth, children, agents, self.spend.usd or 0.0),
            health=replace(settings.health, idle_warning=idle, idle_critical=stuck),
        )
