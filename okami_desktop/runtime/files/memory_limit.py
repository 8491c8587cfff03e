"""How many characters Hermes lets a memory file hold. Blocks."""

from contextlib import suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files_text import CODEC, editable
from okami_desktop.runtime.files.formats import parse
from okami_desktop.runtime.files.scope import Scoped
from okami_desktop.runtime.hosts.base import Host

_LIMITS = {"MEMORY.md": ("memory_char_limit", 2200), "USER.md": ("user_char_limit", 1375)}


def memory_limit(host: Host, scoped: Scoped) -> int:
    """Zero for any other file."""
    profile, found, name = scoped.path.rpartition(f"{host.separator}memories{host.separator}")
    if scoped.agent != "hermes" or not found or name not in _LIMITS:
        return 0
    setting, usual = _LIMITS[name]
    with suppress(OSError, OkamiError, LookupError, TypeError, ValueError):
        text = editable(host.read(host.join(profile, "config.yaml")).decode(*CODEC))
        return int(parse(text, "yaml").get(("memory", setting)))
    return usual
