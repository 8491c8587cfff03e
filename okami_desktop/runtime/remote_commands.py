"""The command lines that take a terminal or an editor to a folder on another host."""

import shlex
from contextlib import suppress
from pathlib import PurePath
from urllib.parse import quote

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Remote, Work
from okami_desktop.i18n import _
from okami_desktop.runtime import system

VS_CODES = ("code", "code-insiders", "cursor", "windsurf", "codium")
ZEDS = ("zed", "zeditor")
# What comes between a terminal's own options and the program to run. The rest take -e.
_BEFORE_PROGRAM = {
    **dict.fromkeys(("gnome-terminal", "ptyxis", "kgx", "wezterm"), ("--",)),
    **dict.fromkeys(("xfce4-terminal", "terminator", "mate-terminal"), ("-x",)),
    **dict.fromkeys(("xdg-terminal-exec", "kitty", "foot"), ()),
}
_MAC_TERMINAL = 'on run argv\ntell app "Terminal"\nactivate\ndo script (item 1 of argv)\nend\nend'


def edits_remotely(work: Work) -> bool:
    """Where the user named no editor, one that can is looked for."""
    return not work.editor.strip() or is_remote_editor(work.editor)


def is_remote_editor(line: str) -> bool:
    with suppress(ValueError, IndexError):
        return _name(system.split_command(line)[0]) in (*VS_CODES, *ZEDS)
    return False


def editor_arguments(program: str, remote: Remote, folder: str) -> list[str]:
    if _name(program) in ZEDS:
        return [f"ssh://{remote.target}{quote(folder)}"]
    # Without the last slash, it takes a name with a dot in it for a file.
    return ["--remote", f"ssh-remote+{remote.target}", folder.rstrip("/") + "/"]


def ssh_command(ssh: str, target: str, key: str, folder: str) -> list[str]:
    return ssh_running(ssh, target, key, f'cd {shlex.quote(folder)} && exec "$SHELL" -l')


def ssh_running(ssh: str, target: str, key: str, there: str) -> list[str]:
    destination = f"ssh://{target}" if ":" in target else target
    return [ssh, "-t", *["-i", key] * bool(key), "--", destination, there]


def in_terminal(terminal: list[str], command: list[str]) -> tuple[list[str], list[str]]:
    """The terminal's command line, and the words that have it run the command."""
    name = _name(terminal[0])
    if name == "open":
        return ["/usr/bin/osascript", "-e", _MAC_TERMINAL], [shlex.join(command)]
    if name in ("wt", "cmd"):  # Each reads its arguments as a command line of its own.
        message = _("This terminal cannot be taken to another host. Run: {command}")
        raise OkamiError(message.format(command=shlex.join(command)))
    return terminal, [*_BEFORE_PROGRAM.get(name, ("-e",)), *command]


def _name(program: str) -> str:
    return PurePath(program).stem.lower()
