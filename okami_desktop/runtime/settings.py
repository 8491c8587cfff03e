"""Reads and writes config.toml."""

import os
from collections.abc import Iterable, MutableMapping, Sequence
from typing import Any

import msgspec

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.periods import find_zone
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.data_folder import create_private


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
        raise OkamiError(message.format(path=path, cause=error)) from error
    return settings


def save_settings(path: str, old: Settings, new: Settings) -> None:
    """Write what changed, and keep the user's comments, order and other keys."""
    import tomlkit

    path = os.path.realpath(path)
    try:
        create_private(path)
        with open(path, encoding="utf-8-sig") as file:
            document = tomlkit.parse(file.read())
            line_end = "\r\n" if file.newlines == "\r\n" else "\n"
        _apply(document, msgspec.to_builtins(old), msgspec.to_builtins(new))
        create_private(draft := path + ".new")
        with open(draft, "w", encoding="utf-8", newline=line_end) as file:
            file.write(tomlkit.dumps(document))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except (OSError, ValueError) as error:
        message = _("Cannot save the settings to {path}: {cause}")
        raise OkamiError(message.format(path=path, cause=error)) from error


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


def _apply(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in old.keys() - new.keys():
        table.pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict) and key in table:
            _apply(table[key], old.get(key, {}), value)
        else:
            table[key] = list(value) if isinstance(value, tuple) else value
