"""Reads and writes config.toml."""

import os
from collections.abc import MutableMapping
from typing import Any

import msgspec

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import find_zone
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import create_private

CHOICES = ("theme", "language", "agent")


def load_settings(path: str) -> Settings:
    if not os.path.exists(path):
        return Settings()
    try:
        with open(path, encoding="utf-8-sig") as file:
            table = msgspec.toml.decode(file.read())
        settings = msgspec.convert(_lower_choices(table), Settings, strict=False)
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


def _lower_choices(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _lower_choices(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_lower_choices(inner) for inner in value]
    return value.strip().lower() if key in CHOICES and isinstance(value, str) else value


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
