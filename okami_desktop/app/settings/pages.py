"""The pages of the settings dialog."""

import re

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QWidget

from okami_desktop.app.appearance import Language, Theme
from okami_desktop.app.settings.parts import Editors, Page, advice, labelled
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.periods import find_zone
from okami_desktop.domain.pricing import Rates
from okami_desktop.domain.settings import Budgets, Notifications, Plan, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.ui.controls import Field, MoneyField, Segments, Select
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label, Span, TextLine


class GeneralPage(Page):
    def __init__(
        self, settings: Settings, zones: list[str], folder: str, at_login: bool, backups: QWidget
    ) -> None:
        self.theme = Segments[Theme](
            [("dark", _("Dark")), ("light", _("Light")), ("system", _("System"))],
            lambda _value: None,
        )
        self.language = Segments[Language](
            [("en", "English"), ("pt", "Português")], lambda _value: None
        )
        self._shown = settings
        self.theme.select(settings.theme)
        self.language.select(settings.language)
        self.zone = Field(_("Time zone"), settings.timezone, _("This computer's"))
        self.zone.suggest(zones)
        self.zone.setFixedWidth(280)
        self.at_login = QCheckBox(_("Start Okami when I log in"))
        self.at_login.setChecked(at_login)
        super().__init__(
            _("General"),
            labelled(_("Theme"), self.theme, STRETCH),
            labelled(_("Language"), self.language, STRETCH),
            labelled(_("Time zone"), self.zone, STRETCH),
            labelled("", self.at_login, STRETCH),
            labelled(
                _("Data folder"),
                (TextLine(Span(folder, "mute", "mono", is_path=True), height=30), 1),
            ),
            labelled(_("Backup"), (backups, 1)),
        )

    def apply(self, settings: Settings) -> Settings:
        zone = find_zone(self.zone.text().strip())
        # What the command line chose for this run is shown, but not stored unasked.
        if self.theme.value != self._shown.theme:
            settings = replace(settings, theme=self.theme.value)
        if self.language.value != self._shown.language:
            settings = replace(settings, language=self.language.value)
        return replace(settings, timezone=str(zone or ""))


class AlertsPage(Page):
    def __init__(self, settings: Settings) -> None:
        wishes = settings.notifications
        self.boxes = {
            "waiting": QCheckBox(_("An agent waits for permission or an answer")),
            "failed": QCheckBox(_("An agent fails")),
            "finished": QCheckBox(_("An agent finishes")),
            "limits": QCheckBox(_("A budget or plan limit nears")),
        }
        for name, box in self.boxes.items():
            box.setChecked(getattr(wishes, name))
        self.thresholds = Field(_("Thresholds"), ", ".join(map(str, wishes.thresholds)), "80, 100")
        self.thresholds.setFixedWidth(140)
        super().__init__(
            _("Notifications"),
            Label(_("Tell me when"), "caption", "soft"),
            *self.boxes.values(),
            labelled(_("At these percentages"), self.thresholds, STRETCH),
        )

    def apply(self, settings: Settings) -> Settings:
        words = re.findall(r"[^\s,;%]+", self.thresholds.text())
        if not all(word.isdecimal() and 1 <= int(word) <= 100 for word in words):
            raise InvalidInputError(
                _("Percentages are whole numbers from 1 to 100, such as 80, 100.")
            )
        waiting, failed, finished, limits = (box.isChecked() for box in self.boxes.values())
        thresholds = tuple(sorted(set(map(int, words))))
        return replace(
            settings, notifications=Notifications(waiting, failed, finished, limits, thresholds)
        )


class PlanEditor(Surface):
    def __init__(self, plan: Plan) -> None:
        self.name = Field(_("Name of the plan"), plan.name)
        self.agent = Select(
            _("Agent"), [(kind, agent_name(kind)) for kind in dict.fromkeys([*KINDS, plan.agent])]
        )
        self.agent.select(plan.agent)
        self.agent.setFixedWidth(150)
        self.price = MoneyField(_("Dollars a month"), plan.monthly_usd or None)
        super().__init__(row((self.name, 1), self.agent, self.price, advice(_("dollars a month"))))
        self.setFocusProxy(self.name)

    def plan(self) -> Plan:
        return Plan(
            self.name.text().strip() or agent_name(self.agent.value),
            self.agent.value,
            self.price.usd or 0.0,
        )


class SpendingPage(Page):
    def __init__(self, settings: Settings) -> None:
        self.daily = MoneyField(
            _("Daily budget"), settings.budgets.daily_usd or None, placeholder=_("none")
        )
        self.monthly = MoneyField(
            _("Monthly budget"), settings.budgets.monthly_usd or None, placeholder=_("none")
        )
        self.plans = Editors(
            _("Add a plan"),
            lambda: PlanEditor(Plan("", "claude", 0)),
            [PlanEditor(plan) for plan in settings.plans],
        )
        unit = _("dollars, at API list prices")
        super().__init__(
            _("Plans and budgets"),
            labelled(_("Daily budget"), self.daily, (advice(unit), 1)),
            labelled(_("Monthly budget"), self.monthly, (advice(unit), 1)),
            column(Label(_("Subscriptions"), "caption", "soft"), margins=(0, 12, 0, 0)),
            advice(_("The Usage view compares each with the list price of its last 30 days.")),
            self.plans,
        )

    def apply(self, settings: Settings) -> Settings:
        plans = tuple(editor.plan() for editor in self.plans.rows)
        return replace(
            settings, budgets=Budgets(self.daily.usd or 0.0, self.monthly.usd or 0.0), plans=plans
        )


def _rate_titles() -> dict[str, str]:
    return {
        "input": _("Input"),
        "output": _("Output"),
        "cache_read": _("Cache read"),
        "cache_write": _("Cache write"),
    }


class PriceEditor(Surface):
    def __init__(self, model: str, rates: Rates | None, suggestions: list[str]) -> None:
        self._rates = rates or Rates(0, 0)
        self.model = Field(_("Model"), model)
        self.model.suggest(suggestions)
        self.fields = {
            name: MoneyField(
                title, getattr(rates, name, None), _("as input") if "cache" in name else "0"
            )
            for name, title in _rate_titles().items()
        }
        super().__init__(row((self.model, 1), *self.fields.values()))
        self.setFocusProxy(self.model)

    def rates(self) -> Rates:
        """Rates that only config.toml can set are kept."""
        plain, output, read, write = (field.usd for field in self.fields.values())
        return replace(
            self._rates,
            input=plain or 0.0,
            output=output or 0.0,
            cache_read=read,
            cache_write=write,
        )


class PricesPage(Page):
    def __init__(self, settings: Settings, unpriced: list[str]) -> None:
        def new() -> PriceEditor:
            taken = {editor.model.text() for editor in self.prices.rows}
            return PriceEditor(next((m for m in unpriced if m not in taken), ""), None, unpriced)

        existing = [PriceEditor(model, rates, unpriced) for model, rates in settings.prices.items()]
        self.prices: Editors[PriceEditor] = Editors(_("Add a price"), new, existing)
        titles = [Label(title, "caption", "mute") for title in _rate_titles().values()]
        for title in titles:
            title.setFixedWidth(96)
        missing = _("No known price: {models}").format(models=", ".join(unpriced))
        super().__init__(
            _("Prices"),
            advice(
                _(
                    "Dollars per million tokens. A price here replaces the bundled one for all "
                    "dates."
                )
            ),
            *[Label(missing, "small", "warning", wrap=True)] * bool(unpriced),
            row((Label(_("Model"), "caption", "mute"), 1), *titles, margins=(0, 6, 36, 0)),
            self.prices,
        )

    def apply(self, settings: Settings) -> Settings:
        prices = {editor.model.text().strip(): editor.rates() for editor in self.prices.rows}
        if "" in prices or len(prices) < len(self.prices.rows):
            raise InvalidInputError(
                _("Each price needs the name of a model, and each model one price.")
            )
        return replace(settings, prices=prices)
