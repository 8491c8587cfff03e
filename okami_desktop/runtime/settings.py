"""Reads and writes config.toml."""

import os
from collections.abc import Callable, Iterable, MutableMapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.periods import find_zone
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.data_folder import create_private
from okami_desktop.runtime.hosts import files

Table = MutableMapping[str, Any]


def load_settings(path: str) -> Settings:
    if not os.path.exists(path):
        return Settings()
    try:
        with open(path, encoding="utf-8-sig") as file:
            table = msgspec.toml.decode(file.read())
        _respell(table)
        settings = msgspec.convert(table, Settings, strict=False)
        check_agent_names(list(settings.acp_agents))
        find_zone(settings.timezone)
    except (OSError, ValueError, msgspec.DecodeError, OkamiError) as error:
        message = _("Cannot read the settings in {path}: {cause}")
        cause = getattr(error, "strerror", None) or error
        raise OkamiError(message.format(path=path, cause=cause)) from error
    return settings


def save_settings(path: str, old: Settings, new: Settings) -> None:
    """Write what changed, and keep the user's comments, order and other keys."""
    path = os.path.realpath(path)
    try:
        create_private(path)
        with open(path, encoding="utf-8-sig") as file:
            text = _edited(file.read(), _plain(old), _plain(new))
            line_end = "\r\n" if file.newlines == "\r\n" else "\n"
        files.write(path, text.replace("\n", line_end).encode(), "")
    except (OSError, ValueError) as error:
        message = _("Cannot save the settings to {path}: {cause}")
        cause = getattr(error, "strerror", None) or error
        raise OkamiError(message.format(path=path, cause=cause)) from error


def check_agent_names(names: Sequence[str]) -> None:
    """Of the user's own agents."""
    taken = {name.casefold() for kind in KINDS.values() for name in (kind.id, kind.name)}
    for name in names:
        if name.casefold() in taken:
            message = _("There is an agent called {name} already. Give yours another name.")
            raise InvalidInputError(message.format(name=name))
        taken.add(name.casefold())


def _respell(table: dict[str, Any]) -> None:
    """Only where a choice is expected: an agent or a folder of the user's may have any name."""

    def respell(place: object, key: str, known: Iterable[str] = ()) -> None:
        if isinstance(place, dict) and isinstance(place.get(key), str):
            word = place[key].strip().lower()
            place[key] = next((each for each in known if each.lower() == word), word)

    own, plans = table.get("acp_agents"), table.get("plans")
    agents = list(own) if isinstance(own, dict) else []
    respell(table, "theme")
    respell(table, "language")
    respell(table.get("tasks"), "default_agent", agents)
    for plan in plans if isinstance(plans, list) else ():
        respell(plan, "agent", agents)


def _plain(settings: Settings) -> Table:
    """With lists for tuples, as a file reads back."""
    return msgspec.json.decode(msgspec.json.encode(settings), type=dict)


def _edited(text: str, old: Table, new: Table) -> str:
    """tomlkit puts a new [table] amid dotted keys, which then fall into it. Those get it inline."""
    import tomlkit

    def inline(value: Any) -> Any:
        if isinstance(value, dict):
            (table := tomlkit.inline_table()).update({k: inline(v) for k, v in value.items()})
            return table
        return value

    def filled(table: Table) -> Table:
        return {key: value for key, value in table.items() if value != {}}

    meant = tomlkit.parse(text).unwrap()
    _apply(meant, old, new, lambda value: value)
    for write in (lambda value: value, inline):
        _apply(document := tomlkit.parse(text), old, new, write)
        with suppress(ValueError):
            edited = tomlkit.dumps(document)
            if filled(tomlkit.parse(edited).unwrap()) == filled(meant):
                return edited
    raise ValueError(_("its layout cannot be kept. Make this change in the file itself."))


def _apply(table: Table, old: Table, new: Table, write: Callable[[Any], Any]) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict) and key in table:
            _apply(table[key], old.get(key, {}), value, write)
        else:
            table[key] = write(value)
