"""Starting at login. The system's own entry is the setting, so the two never differ. Blocks."""

import os
import plistlib
import re
import sys
from contextlib import suppress
from pathlib import Path

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.relaunch import lasting_command

MAC_LABEL = "app.okami.desktop"


def starts_at_login(host: Host) -> bool:
    with suppress(OSError):
        return b"hidden=true" not in _entry(host).read_bytes().lower()
    return False


def start_at_login(host: Host, is_wanted: bool) -> None:
    path = _entry(host)
    try:
        if is_wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_content(host))
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        message = _("Cannot save {path}: {cause}")
        raise OkamiError(message.format(path=path, cause=error.strerror)) from error


def _entry(host: Host) -> Path:
    if sys.platform == "darwin":
        return Path(host.home, "Library/LaunchAgents", f"{MAC_LABEL}.plist")
    if sys.platform == "win32":
        return Path(
            host.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Startup/okami.cmd"
        )
    config = host.environ.get("XDG_CONFIG_HOME") or os.path.join(host.home, ".config")
    return Path(config, "autostart/okami.desktop")


def _content(host: Host) -> bytes:
    command, variables = lasting_command()
    if named := host.environ.get("OKAMI_DATA_DIR"):
        variables["OKAMI_DATA_DIR"] = os.path.abspath(os.path.expanduser(named))
    if sys.platform == "darwin":
        job = {"ProgramArguments": command, "EnvironmentVariables": variables}
        return plistlib.dumps({"Label": MAC_LABEL, "RunAtLoad": True, **job})
    if sys.platform == "win32":
        lines = ["@chcp 65001 >nul", *(f'@set "{k}={v}"' for k, v in variables.items())]
        lines.append('@start "" ' + " ".join(f'"{word}"' for word in command))
        return "\r\n".join(lines).replace("%", "%%").encode()
    words = ["env", *(f"{name}={value}" for name, value in variables.items()), *command]
    line = " ".join(map(_desktop_word, words))
    return f"[Desktop Entry]\nType=Application\nName=Okami\nIcon=okami\nExec={line}\n".encode()


def _desktop_word(word: str) -> str:
    """Quoted for the command line, and then escaped for the file."""
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%")
    return '"' + quoted.replace("\\", "\\\\").replace("\n", "\\n") + '"'
