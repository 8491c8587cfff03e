"""An ACP session's mode, model and effort: what is on offer, what is in effect, how to change it.

Agents give them as config options, or in the older `modes` and `models` fields.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from okami_desktop.domain.driving import Choices, Mode, Model
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.driver import Json

# The protocol fixes no values. These two are the ones that agents have in common.
PLAN, DEFAULT = "plan", "default"
MODE, MODEL, EFFORT = "mode", "model", "thought_level"


@dataclass
class Selector:
    current: str = ""
    names: dict[str, str] = field(default_factory=dict)  # By value.
    config_id: str = ""  # Empty for the older fields.


class Settings:
    def __init__(self) -> None:
        self.default_model = ""
        self._default_mode = ""
        self._default_efforts: dict[str, str] = {}
        self._efforts: dict[str, tuple[str, ...]] = {}  # An agent tells them for one model only.
        self._selectors = {MODE: Selector(), MODEL: Selector(), EFFORT: Selector()}

    @property
    def model(self) -> str:
        return self._selectors[MODEL].current

    @property
    def models(self) -> tuple[Model, ...]:
        names = self._selectors[MODEL].names
        return tuple(Model(key, name, self._efforts.get(key, ())) for key, name in names.items())

    @property
    def can_plan(self) -> bool:
        return PLAN in self._selectors[MODE].names

    @property
    def is_planning(self) -> bool:
        return self._selectors[MODE].current == PLAN

    def read(self, state: Json) -> None:
        """Take in a result or an update."""
        selectors = self._selectors
        if modes := state.get("modes"):
            selectors[MODE] = Selector(
                modes["currentModeId"], _names(modes["availableModes"], "id")
            )
        if models := state.get("models"):
            names = _names(models["availableModels"], "modelId")
            selectors[MODEL] = Selector(models["currentModelId"], names)
        if mode := state.get("currentModeId"):
            selectors[MODE].current = mode
        if options := state.get("configOptions"):
            selectors[EFFORT] = Selector()
            for option in reversed(options):  # The first of a category is its main one.
                category = option.get("category") or option["id"]
                if category in selectors and option.get("type") == "select":
                    flat = [
                        one for each in option["options"] for one in each.get("options", [each])
                    ]
                    names = _names(flat, "value")
                    selectors[category] = Selector(option["currentValue"], names, option["id"])
        effort = selectors[EFFORT]
        self._efforts[self.model] = tuple(value for value in effort.names if value != DEFAULT)
        self._default_efforts.setdefault(self.model, _default(effort))
        self._default_mode = self._default_mode or _default(selectors[MODE], but=PLAN)
        self.default_model = self.default_model or self.model

    def changes(self, choices: Choices) -> Iterator[tuple[str, str]]:
        """Categories and values. Make each change before asking for the next."""
        if choices.mode is Mode.PLAN and not self.can_plan:
            raise AgentError(_("This agent has no plan mode. Choose another mode."), Fault.SETUP)
        if choices.model and not self.model:
            message = _("This agent offers no choice of model. Choose the default one.")
            raise AgentError(message, Fault.SETUP)
        yield from self._change(MODE, PLAN if choices.mode is Mode.PLAN else self._default_mode)
        yield from self._change(MODEL, choices.model or self.default_model)
        is_offered = choices.effort in self._selectors[EFFORT].names
        usual = self._default_efforts.get(self.model, "")
        yield from self._change(EFFORT, choices.effort if is_offered else usual)

    def request(self, category: str, value: str) -> tuple[str, Json]:
        """The method and parameters that make a change."""
        if config_id := self._selectors[category].config_id:
            return "session/set_config_option", {"configId": config_id, "value": value}
        return f"session/set_{category}", {f"{category}Id": value}

    def confirm(self, category: str, value: str) -> None:
        self._selectors[category].current = value

    def _change(self, category: str, value: str) -> Iterator[tuple[str, str]]:
        if value and value != self._selectors[category].current:
            yield category, value


def _names(options: list[Json], key: str) -> dict[str, str]:
    return {option[key]: option.get("name") or option[key] for option in options}


def _default(selector: Selector, but: str = "") -> str:
    candidates = (DEFAULT, selector.current, *selector.names)
    return next((value for value in candidates if value in selector.names and value != but), "")
