"""Where Hermes and each of its profiles keep their files."""

import re

from okami_desktop.runtime.hosts.base import Host

DEFAULT = "default"
STATE = "state.db"
PROFILES = "profiles"
MANAGED, MANAGED_FOLDER = "HERMES_MANAGED_DIR", "/etc/hermes"  # Settings over every profile's own.
_NAME = "[a-z0-9][a-z0-9_-]{0,63}"  # Hermes takes nothing else for a profile.
_PROFILE = rf"[\\/]profiles[\\/]({_NAME})"


def root(host: Host) -> str:
    """The default profile's folder, which also holds the boards. It need not exist."""
    if host.separator == "\\" and not host.environ.get("HERMES_HOME"):
        return host.join(host.setting("LOCALAPPDATA", "AppData", "Local"), "hermes")
    # Inside a profile's own shell, the variable names that profile.
    return re.sub(_PROFILE + "$", "", host.setting("HERMES_HOME", ".hermes"))


def profiles(host: Host) -> dict[str, str]:
    """Folders by name. The default one is first, and is there even without Hermes."""
    top = root(host)
    names = sorted(host.names(host.join(top, PROFILES)))
    named = (name for name in names if re.fullmatch(_NAME, name) and name != DEFAULT)
    return {DEFAULT: top} | {name: host.join(top, PROFILES, name) for name in named}


def text_in(host: Host, path: str) -> str:
    try:
        return host.read(path).decode("utf-8-sig", "replace")
    except ConnectionError:
        raise
    except OSError:
        return ""


def chosen(host: Host) -> str:
    """The profile that a plain `hermes` runs in. It need not exist."""
    if found := re.search(_PROFILE + "$", host.setting("HERMES_HOME", ".hermes")):
        return found[1]
    return text_in(host, host.join(root(host), "active_profile")).strip() or DEFAULT


def databases(host: Host) -> list[str]:
    return [host.join(folder, STATE) for folder in profiles(host).values()]


def profile_of(source: str) -> str:
    found = re.search(_PROFILE + r"[\\/]state\.db#", source)
    return found[1] if found else DEFAULT
