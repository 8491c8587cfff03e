"""An ACP elicitation form as questions, and the answers as its content."""

from collections.abc import Callable, Sequence

from okami_desktop.domain.driving import Option, Question
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.driver import Json

_SCALARS: dict[str, Callable[[str], object]] = {
    "integer": int,
    "number": float,
    "boolean": lambda value: value == "true",
}


def questions(fields: Json, message: str) -> tuple[Question, ...]:
    return tuple(_question(key, field, message) for key, field in fields.items())


def content(fields: Json, answers: Sequence[Sequence[str]]) -> Json:
    """Raises ValueError for words where the agent wants a number."""
    found: Json = {}
    for (key, field), answer in zip(fields.items(), answers, strict=False):
        if answer and field["type"] == "array":
            found[key] = list(answer)
        elif answer:
            found[key] = _SCALARS.get(field["type"], str)(", ".join(answer))
    return found


def _question(key: str, field: Json, message: str) -> Question:
    choice = field.get("items") or field
    options = [Option(value, value) for value in choice.get("enum") or ()]
    for each in choice.get("oneOf") or choice.get("anyOf") or ():
        options.append(Option(each["const"], each["title"], each.get("description") or ""))
    if field["type"] == "boolean":
        options = [Option("true", _("Yes")), Option("false", _("No"))]
    header = field.get("title") or ""
    return Question(
        field.get("description") or message or header or key,
        tuple(options),
        header,
        takes_several=field["type"] == "array",
        takes_text=not options or bool((field.get("_meta") or {}).get("takesText")),
    )
