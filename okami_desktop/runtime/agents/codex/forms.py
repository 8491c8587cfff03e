"""An MCP server's form as questions, and the answers as the values that its schema wants."""

from collections.abc import Sequence

import msgspec

from okami_desktop.domain.driving import Option, Question
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.driving.driver import Json

_TYPES = {"boolean": bool, "integer": int, "number": float}


def form_questions(fields: Json) -> tuple[Question, ...]:
    return tuple(_question(name, field) for name, field in fields.items())


def form_content(fields: Json, answers: Sequence[Sequence[str]]) -> Json:
    """Raises ValueError, worded for the user."""
    pairs = zip(fields.items(), answers, strict=False)
    return {name: _value(field, said) for (name, field), said in pairs if said}


def _question(name: str, field: Json) -> Question:
    choices = field.get("items") or field
    values = choices.get("enum") or ()
    labelled = [
        *zip(values, choices.get("enumNames") or values, strict=False),
        *((o["const"], o["title"]) for o in choices.get("oneOf") or choices.get("anyOf") or ()),
    ]
    if field["type"] == "boolean":
        labelled = [("true", _("Yes")), ("false", _("No"))]
    title = field.get("title") or name
    options = tuple(Option(value, label) for value, label in labelled)
    takes_several = field["type"] == "array"
    return Question(field.get("description") or title, options, title, takes_several, not options)


def _value(field: Json, said: Sequence[str]) -> object:
    if field["type"] not in _TYPES:
        return list(said) if field["type"] == "array" else said[0]
    try:
        return msgspec.convert(said[0].strip(), _TYPES[field["type"]], strict=False)
    except msgspec.ValidationError as error:
        is_whole = field["type"] == "integer"
        words = _("“{text}” is not a whole number.") if is_whole else _("“{text}” is not a number.")
        raise ValueError(words.format(text=said[0])) from error
