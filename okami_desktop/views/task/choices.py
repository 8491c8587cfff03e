"""The switches under a prompt: agent, model, effort and mode."""

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QEnterEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy

from okami_desktop.domain.driving import Choices, Mode, Offer
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.ui.controls import QuietSelect
from okami_desktop.ui.dialogs import ask_text
from okami_desktop.ui.icons import icon, swatch
from okami_desktop.ui.layout import row
from okami_desktop.ui.task_words import MODE_LOOKS, mode_advice, mode_label
from okami_desktop.ui.text import tooltip
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views.base import Context, View

OTHER_MODEL = "\0"


class ChoicesBar(View):
    changed = Signal()  # By the user.

    def __init__(self, context: Context) -> None:
        """Until it is shown an agent, it takes the preferred one of those that are installed."""
        super().__init__(context)
        self.choices, self.host = Choices(), LOCAL
        self.offers_effort = True
        self._agent = self._model_in_use = ""
        self._offers = self.runtime.tasks.offers
        self.agents = QuietSelect[str](_("Agent"), self._choose_agent)
        self.models = QuietSelect[str](_("Model"), self._choose_model)
        self.efforts = QuietSelect[str](_("Effort"), lambda effort: self._choose(effort=effort))
        self.modes = QuietSelect[Mode](_("Permissions"), lambda mode: self._choose(mode=mode))
        self.modes.setSizePolicy(
            QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed
        )  # Never cut short.
        self.setLayout(row(self.agents, self.models, self.efforts, self.modes, gap=0))
        self.follow(self._offers.installed, lambda _agents: self._refresh())
        self.follow(self._offers.changed, lambda _agent: self._refresh())
        self.follow(self.runtime.hosts.states, self._look_again)

    @property
    def agent(self) -> str:
        return (
            self._agent
            or (self._offers.installed_on(self.host) or self.runtime.tasks.runners.ids)[0]
        )

    @property
    def offer(self) -> Offer:
        return self._offers.of(self.agent, self.host)

    def show_choices(self, agent: str, choices: Choices, model_in_use: str = "") -> None:
        if (agent, choices, model_in_use) != (self._agent, self.choices, self._model_in_use):
            self._agent, self.choices, self._model_in_use = agent, choices, model_in_use
            self._refresh()

    def use_host(self, host: str) -> None:
        if host != self.host:
            self.host = host
            self._refresh()
            if self.isVisible():
                self._look_for_agents()

    def learn(self) -> None:
        """Once the user shows an interest, and not before, since it starts the CLI."""
        self.runtime.background.start(self._offers.learn(self.agent, self.host))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look_for_agents()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.learn()

    def _look_for_agents(self) -> None:
        self.runtime.background.start(self._offers.look_for_agents(self.host))

    def _look_again(self, _states: object) -> None:
        """The host may have come up."""
        if self.host != LOCAL and self._offers.installed_on(self.host) is None:
            self._look_for_agents()

    def _refresh(self) -> None:
        offer, choices = self.offer, self.choices
        self._list_agents()
        names = {model.id: model.name for model in offer.models}
        in_use = names.get(self._model_in_use, self._model_in_use) if not choices.model else ""
        models = {"": in_use or _("Default model")} | names
        models.setdefault(choices.model, choices.model)
        self.models.set_options([*models.items(), (OTHER_MODEL, _("Another model…"))])
        self.models.select(choices.model)
        efforts = self._efforts(choices.model)
        named = [(each, each.capitalize()) for each in efforts]
        self.efforts.set_options([("", _("Default effort")), *named])
        self.efforts.select(choices.effort)
        self.efforts.setHidden(not (efforts and self.offers_effort))
        modes = [mode for mode in Mode if mode is not Mode.PLAN or offer.can_plan]
        self.modes.set_options((mode, mode_label(mode)) for mode in modes)
        for index, mode in enumerate(modes):
            self.modes.setItemIcon(index, icon(*MODE_LOOKS[mode]))
            self.modes.setItemData(index, tooltip(mode_advice(mode)), Qt.ItemDataRole.ToolTipRole)
        self.modes.select(choices.mode)
        self.modes.setToolTip(tooltip(mode_advice(choices.mode)))

    def _list_agents(self) -> None:
        installed = self._offers.installed_on(self.host)
        agents = list(dict.fromkeys([*self.runtime.tasks.runners.ids, self.agent]))
        missing = _("{agent} (not installed)")
        self.agents.set_options(
            (each, name if installed is None or each in installed else missing.format(agent=name))
            for each in agents
            for name in [agent_name(each)]
        )
        for index, each in enumerate(agents):
            self.agents.setItemIcon(index, swatch(agent_tone(each)))
        self.agents.select(self.agent)

    def _efforts(self, model_id: str) -> tuple[str, ...]:
        """A CLI lists its default model first."""
        models, wanted = self.offer.models, model_id or self._model_in_use
        found = [model for model in models if model.id == wanted] or models[: not model_id]
        return found[0].efforts if found else ()

    def _choose_agent(self, agent: str) -> None:
        if agent != self.agent:
            self._agent, self._model_in_use = agent, ""
            self.learn()
            self._choose(model="", effort="")

    def _choose_model(self, model: str) -> None:
        if model == OTHER_MODEL:
            self._refresh()
            self.runtime.background.start(self._ask_for_model())
        else:
            effort = self.choices.effort
            self._choose(model=model, effort=effort if effort in self._efforts(model) else "")

    async def _ask_for_model(self) -> None:
        name = _("The model's id, as the CLI knows it")
        if model := await ask_text(self, _("Another model"), name, "", _("Use")):
            self._choose_model(model)

    def _choose(self, **fields: object) -> None:
        self.choices = replace(self.choices, **fields)
        self._refresh()
        self.changed.emit()
