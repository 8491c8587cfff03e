"""Starting at login. The system's own entry is the setting, so the two never differ. Blocks."""

import plistlib
import re
import sys
from contextlib import suppress
from pathlib import Path

from okami_desktop.i18n import _
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.relaunch import owner_command

MAC_LABEL = "app.okami.desktop"
# How a desktop's own settings switch an entry off.
_DISABLED = re.compile(rb"(?im)^(hidden *= *true|x-\w+-autostart-enabled *= *false)")


def starts_at_login(host: Host) -> bool:
    with suppress(OSError):
        return not _DISABLED.search(_entry(host).read_bytes())
    return False


def start_at_login(host: Host, is_wanted: bool) -> None:
    path = _entry(host)
    with explained(_("Cannot save {path}: {cause}"), str(path)):
        if is_wanted:
            host.write(str(path), _content(host))
        else:
            path.unlink(missing_ok=True)


def _entry(host: Host) -> Path:
    if sys.platform == "darwin":
        return Path(host.home, "Library/LaunchAgents", f"{MAC_LABEL}.plist")
    if sys.platform == "win32":
        return Path(
            host.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs/Startup/okami.cmd"
        )
    return Path(host.setting("XDG_CONFIG_HOME", ".config"), "autostart/okami.desktop")


def _content(host: Host) -> bytes:
    command, variables = owner_command(), {}
    if named := host.environ.get("OKAMI_DATA_DIR"):
        variables["OKAMI_DATA_DIR"] = host.resolve(named)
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
