"""The command lines that take a terminal, an editor or an agent to a folder on another host."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath
from urllib.parse import quote

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Remote, Work
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.ssh.target import TARGET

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
    target = remote.target.strip().removeprefix("ssh://")
    if _name(program) in ZEDS:
        return [f"ssh://{target}{quote(folder)}"]
    # Without the last slash, it takes a name with a dot in it for a file.
    return ["--remote", f"ssh-remote+{target}", folder.rstrip("/") + "/"]


def ssh_command(ssh: str, target: str, key: str, folder: str) -> list[str]:
    return ssh_running(ssh, target, key, f'cd {shlex.quote(folder)} && exec "$SHELL" -l')


def ssh_agent_command(remote: Remote, folder: str, argv: Sequence[str]) -> list[str]:
    # Agents are mostly on the PATH of an interactive login shell only.
    line = f"cd {shlex.quote(folder)} && " * bool(folder) + shlex.join(argv)
    there = f'exec "$SHELL" -lic {shlex.quote(line)}'
    return ssh_running("ssh", remote.target, os.path.expanduser(remote.key), there)


def ssh_running(ssh: str, target: str, key: str, there: str) -> list[str]:
    """With -p, since OpenSSH takes no IPv6 address in an ssh:// target."""
    options = ["-i", key] if key else []
    if found := TARGET.fullmatch(target.strip()):
        target = "@".join(filter(None, found.group("user", "host", "bracketed", "six")))
        options += ["-p", found["port"]] if found["port"] else []
    return [ssh, "-t", *options, "--", target, there]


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
