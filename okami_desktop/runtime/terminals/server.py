"""Our own tmux server on a host. It shares nothing with the user's: no socket and no config."""

import os
import re
import secrets
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL, host_label
from okami_desktop.domain.settings import Remote, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Child, Host
from okami_desktop.runtime.hosts.children import MARK_VARIABLE
from okami_desktop.runtime.hosts.programs import OWN_TOKENS
from okami_desktop.runtime.private_folder import make_private, private_path
from okami_desktop.runtime.remote_commands import ssh_running
from okami_desktop.runtime.terminals.control import Command, spell
from okami_desktop.runtime.tools import locate

OLDEST = (3, 2)
TIMEOUT_S = 30
LONGEST_SOCKET_PATH = 100
HISTORY_LINES = 10_000
HUB = "+okami-"  # Begins the name of the session that a control client is attached to.
# With the mark, a later Okami would take the terminals for orphans and end them.
WITHHELD = (*OWN_TOKENS, MARK_VARIABLE, "TMUX", "TMUX_PANE", "COLUMNS", "LINES")

# Without terminals, the server then ends too. tmux's own destroy-unattached can crash it.
# It is asked twice, since the one signal that ends the client may land on the first request.
_CLIENT = """trap : TERM; "$@" -C attach-session -t "$0"
for each in 1 2; do "$@" kill-session -t "$0" 2>/dev/null; done"""
# A hook cannot speak to a control client, but every client hears of a window's new name.
# Only what a hook leaves to the background is announced.
_TELL: Command = ("run-shell", "-bC", "rename-window -t #{window_id} terminal")
_FIT_SHELL = spell(("set", "-w", "window-size", "latest"), ("set", "-wu", "window-style"), _TELL)
_OPTIONS = {
    "activity-action": "none",
    "automatic-rename": "off",
    "escape-time": "10",
    "focus-events": "on",
    "history-limit": str(HISTORY_LINES),
    "monitor-activity": "on",
    "mouse": "on",
    "remain-on-exit": "on",
    "remain-on-exit-format": "",
    "set-titles": "on",
    "set-titles-string": "#S",
    "status": "off",
}
_HOOKS = {
    "alert-activity": spell(_TELL),
    "pane-died": spell(_TELL),
    "client-attached": _FIT_SHELL,
    "client-resized": _FIT_SHELL,
}


class NoTmuxError(OkamiError):
    """Installing or upgrading tmux would help."""


class Server(NamedTuple):
    host: Host
    program: str
    socket: str

    def connect(self) -> Child:
        """A control client. Starts the server if need be. Blocks."""
        argv = [self.program, "-u", "-f", os.devnull, "-S", self.socket]
        hub = HUB + secrets.token_hex(4)
        # Any notice crashes the server while a control client is connecting. `preparation` puts
        # the hooks back.
        silence = [word for hook in _HOOKS for word in (";", "set-hook", "-gu", hook)]
        # By `run`: whatever `spawn` starts is ended with Okami, however it has detached itself.
        started = self.host.run(
            [*argv, "new-session", "-d", "-s", hub, "-n", "hub", "/usr/bin/env", "cat", *silence],
            TIMEOUT_S,
            cwd=self.host.home,
            environ=dict.fromkeys(WITHHELD),
        )
        if started.code:
            message = _("tmux did not start: {cause}.")
            raise OkamiError(message.format(cause=started.everything.rstrip(".")))
        attach = ["/bin/sh", "-c", _CLIENT, f"={hub}", *argv]
        return self.host.spawn(attach, self.host.home, {"TMUX": ""})

    def preparation(self, inherited: Iterable[str]) -> list[Command]:
        """The server may be older than this run, so a new terminal takes the client's variables."""
        names = {*self.host.environ, *inherited, "PATH"}.difference(WITHHELD)
        variables = " ".join(sorted(filter(str.isidentifier, names)))
        return [
            ("set", "-g", "update-environment", variables),
            *(("set", "-gq", *option) for option in _OPTIONS.items()),
            *(("set-hook", "-g", *hook) for hook in _HOOKS.items()),
            ("unbind-key", "-q", "$"),  # A session with a new name would not be found again.
            ("set", "-g", "default-terminal", self._terminal_type()),
        ]

    def attach_command(self, name: str, remote: Remote | None, local: Host) -> str:
        # Quoted, since zsh would take =name for the path of a program.
        line = f"{shlex.join([self.program, '-S', self.socket])} attach -t '={name}'"
        if remote is None:
            return line
        key = remote.key and local.resolve(remote.key)
        *words, there = ssh_running("ssh", remote.target, key, line)
        plain = not re.search(r'["$`\\!]', there)
        return f"{shlex.join(words)} " + (f'"{there}"' if plain else shlex.quote(there))

    def _terminal_type(self) -> str:
        """Blocks. Older systems, macOS among them, do not know tmux's own."""
        tput = self.host.which("tput")
        asked = tput and self.host.run([tput, "-T", "tmux-256color", "colors"], TIMEOUT_S)
        return "tmux-256color" if asked and not asked.code else "screen-256color"


def find_tmux(host: Host, settings: Settings) -> str:
    """Blocks. Raises NoTmuxError."""
    where = {"host": host_label(host.name)}
    if system.WINDOWS and host.name == LOCAL:
        message = _("Terminals need tmux, which Windows lacks. Start one on an SSH host instead.")
        raise NoTmuxError(message)
    program = locate(host, settings.commands_on(host.name), "tmux", ("tmux",))
    if program is None:
        message = _(
            "{host} has no tmux, which terminals need. Install it with “sudo apt install tmux”, "
            "“sudo dnf install tmux” or “brew install tmux”."
        )
        raise NoTmuxError(message.format(**where))
    found = re.search(r"(\d+)\.(\d+)", host.run([program, "-V"], TIMEOUT_S).text)
    if found and (int(found[1]), int(found[2])) < OLDEST:
        message = _("{host} has tmux {version}. Terminals need 3.2 or later: upgrade it.")
        raise NoTmuxError(message.format(version=found[0], **where))
    return program


def find_server(host: Host, settings: Settings, data_folder: str, owner_id: str) -> Server:
    """Blocks. The id keeps apart the data folders, and hosts, that share a home folder."""
    program = find_tmux(host, settings)
    if host.name == LOCAL:
        folder = os.path.dirname(system.control_address(data_folder))
        return Server(host, program, os.path.join(folder, "tmux.sock"))
    if len(host.join(private_path(host, "tmux"), owner_id).encode()) < LONGEST_SOCKET_PATH:
        return Server(host, program, host.join(make_private(host, "tmux"), owner_id))
    folder = f"/tmp/okami-{owner_id}"
    script = 'mkdir -m 700 "$1"; test ! -L "$1" && test -O "$1" && chmod 700 "$1"'
    if host.run(["/bin/sh", "-c", script, "sh", folder], TIMEOUT_S).code:
        message = _("{path} on {host} is not yours. Have it removed, and try again.")
        raise OkamiError(message.format(path=folder, host=host.name))
    return Server(host, program, host.join(folder, "tmux.sock"))
