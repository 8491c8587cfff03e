"""Installs, checks and removes the hooks. Blocks."""

from typing import NamedTuple

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.files.safe_edit import backup_path
from okami_desktop.runtime.hooks.codex import CodexHook
from okami_desktop.runtime.hooks.command_hook import CommandHook
from okami_desktop.runtime.hooks.gemini import GeminiHook
from okami_desktop.runtime.hooks.hook import Call, Hook, State
from okami_desktop.runtime.hooks.opencode import OpenCodeHook
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.relaunch import lasting_command

HOOKS: dict[str, Hook] = {
    hook.kind: hook
    for hook in (CodexHook(), OpenCodeHook(), GeminiHook())
    if not (system.WINDOWS and isinstance(hook, CommandHook))  # Their script needs sh.
}


class HookStatus(NamedTuple):
    kind: str
    state: State
    path: str
    backup: str  # Where it is, or will be. Empty if there is nothing to back up.
    note: str


class HookSetup:
    def __init__(self, host: Host, folder: DataFolder) -> None:
        self._host, self._signals = host, folder.signals

    def statuses(self) -> list[HookStatus]:
        return [self.status(kind) for kind in HOOKS]

    def status(self, kind: str) -> HookStatus:
        hook, host = HOOKS[kind], self._host
        path, backup = hook.path(host), ""
        try:
            state, note = hook.state(host, self._call(kind)), hook.caveat and _(hook.caveat)
            if state is State.STALE:
                note = _("The hook is out of date, or points to where Okami used to be.")
            elif state is State.ON:
                note = hook.obstacle(host)
                state = State.HELD if note else State.ON
            if hook.merges and host.stat(path if state is State.OFF else backup_path(path)):
                backup = backup_path(path)
        except (OkamiError, OSError) as error:
            state, note = State.UNREADABLE, str(error)
        return HookStatus(kind, state, path, backup, note)

    def install(self, kind: str) -> HookStatus:
        HOOKS[kind].install(self._host, self._call(kind))
        return self.status(kind)

    def remove(self, kind: str) -> HookStatus:
        HOOKS[kind].remove(self._host)
        return self.status(kind)

    def _call(self, kind: str) -> Call:
        argv, environ = lasting_command()
        return Call([*argv, "hook", kind, self._signals], environ)
