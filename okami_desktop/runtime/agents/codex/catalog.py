"""Codex's models, skills and defaults, and the requests that a prompt and its choices make."""

from okami_desktop.domain.driving import Choices, Input, Mode, Model, Offer, Option
from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents.driving.driver import Json

_COMMANDS = {
    "compact": N_("Summarise the conversation to free up context"),
    "review": N_("Review the uncommitted changes, or what you name; runs commands without asking"),
}


class Catalog:
    def __init__(self, config: Json, models: list[Json], thread_model: str) -> None:
        self._config, self._models = config, models
        self._skills: dict[str, Json] = {}
        # Not the thread's: that is whichever was last chosen for it.
        usual = next((model["model"] for model in models if model["isDefault"]), thread_model)
        self._default_model: str = config.get("model") or usual

    def set_skills(self, folders: list[Json]) -> None:
        skills = (skill for folder in folders for skill in folder["skills"] if skill["enabled"])
        self._skills = {s["name"]: s for s in skills if s["name"] not in _COMMANDS}

    def offer(self) -> Offer:
        commands = [Option(name, description=_(words)) for name, words in _COMMANDS.items()]
        for name, skill in self._skills.items():
            commands.append(Option(name, description=skill["description"]))
        return Offer(tuple(map(_model, self._models)), tuple(commands))

    def collaboration_mode(self, choices: Choices) -> Json:
        """It names the model and effort too, and is the only way to clear an effort."""
        is_planning = choices.mode is Mode.PLAN
        usual = is_planning and self._config.get("plan_mode_reasoning_effort")
        effort = choices.effort or usual or self._config.get("model_reasoning_effort")
        settings = {"model": choices.model or self._default_model, "reasoning_effort": effort}
        return {"mode": "plan" if is_planning else "default", "settings": settings}

    def request(self, prompt: Input) -> tuple[str, Json]:
        """The method that carries out a prompt, and its parameters."""
        first, *others = prompt.text.split(maxsplit=1) or [""]
        name, rest = first[1:] if first.startswith("/") else "", "".join(others).strip()
        if name in _COMMANDS and (prompt.images or (name == "compact" and rest)):
            words = _("Codex's /{name} cannot take what came with it. Send that as a message.")
            raise AgentError(words.format(name=name), Fault.SETUP)
        if name == "compact":
            return "thread/compact/start", {}
        if name == "review":
            custom = {"type": "custom", "instructions": rest}
            return "review/start", {"target": custom if rest else {"type": "uncommittedChanges"}}
        if skill := self._skills.get(name):
            parts = text_input(f"${name} {rest}".strip())
            parts.append({"type": "skill", "name": name, "path": skill["path"]})
        else:
            parts = text_input(prompt.text)
        for image in prompt.images:
            parts.append({"type": "image", "url": f"data:{image.media_type};base64,{image.data}"})
        return "turn/start", {"input": parts}


def text_input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}] if text else []


def _model(model: Json) -> Model:
    efforts = tuple(each["reasoningEffort"] for each in model["supportedReasoningEfforts"])
    return Model(model["model"], model["displayName"], efforts)
