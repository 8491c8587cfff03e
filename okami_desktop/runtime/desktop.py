"""Opens a folder in the user's editor or terminal, which then outlives Okami. Blocks."""

import subprocess
import tempfile
import threading
from collections.abc import Sequence
from functools import cache

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.settings import Remote, Work
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.programs import Programs
from okami_desktop.runtime.remote_commands import (
    editor_arguments,
    in_terminal,
    is_remote_editor,
    ssh_command,
)

FOLDER = "{folder}"  # In a command line, where the folder goes.
FAILS_WITHIN_S = 1


class LaunchError(OkamiError):
    """Another command in the settings would help."""


def open_editor(host: Host, work: Work, folder: str, remote: Remote | None = None) -> None:
    """The host is this machine. With a remote, the folder is there."""
    if remote:
        none = _(
            "Only VS Code, its forks and Zed open a folder on another host. Name one in Settings."
        )
        argv = _choose(host, work.editor, [*filter(is_remote_editor, system.EDITORS)], none)
        argv = [word for word in argv if FOLDER not in word]
        _launch(host, argv, host.home, host.home, editor_arguments(argv[0], remote, folder))
        return
    none = _("No editor was found. Name yours in Settings, under Tasks.")
    argv = _choose(host, work.editor, system.EDITORS, none)
    if not any(FOLDER in word for word in argv[1:]):
        argv.append(FOLDER)
    # An editor that stayed in a worktree would keep it from being removed.
    _launch(host, argv, folder, host.home)


def open_terminal(host: Host, work: Work, folder: str, remote: Remote | None = None) -> None:
    none = _("No terminal was found. Name yours in Settings, under Tasks.")
    usual = (host.environ.get("TERMINAL", ""), *system.TERMINALS)
    argv = _choose(host, work.terminal, usual, none)
    if remote is None:
        _launch(host, argv, folder, folder)
    elif ssh := host.which("ssh"):
        key = remote.key and host.resolve(remote.key)
        argv, more = in_terminal(argv, ssh_command(ssh, remote.target, key, folder))
        _launch(host, argv, host.home, host.home, more)
    else:
        raise OkamiError(_("The ssh command was not found. Install OpenSSH's client."))


def _choose(host: Host, chosen: str, usual: Sequence[str], none: str) -> list[str]:
    """What the user chose is never passed over for another program."""
    if not chosen.strip():
        if found := next(filter(None, (_find(host, line) for line in usual)), None):
            return found
        raise LaunchError(none)
    if found := _find(host, chosen):
        return found
    message = _("No program was found for “{command}”. Correct it in Settings, under Tasks.")
    raise LaunchError(message.format(command=chosen))


def _find(host: Host, line: str) -> list[str] | None:
    try:
        words = system.split_command(line)
        program, *arguments = (host.resolve(w) if w[:2] in ("~/", "~\\") else w for w in words)
    except ValueError:
        return None
    path = host.which(program)
    return [path, *arguments] if path else None


def _launch(host: Host, argv: list[str], folder: str, cwd: str, more: Sequence[str] = ()) -> None:
    if not host.is_folder(folder):
        raise OkamiError(_("The folder {path} does not exist.").format(path=folder))
    program = argv[0]
    if system.is_batch_file(program):
        if any(sign in word for word in more for sign in '"%&<>^|!'):  # cmd.exe would act on them.
            raise OkamiError(
                _("{program} cannot be given this folder's name.").format(program=program)
            )
        folder, cwd = ".", folder
    failed = _("{program} did not open: {cause}. Choose another command in Settings, under Tasks.")
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            process = subprocess.Popen(
                [program, *(word.replace(FOLDER, folder) for word in argv[1:]), *more],
                cwd=cwd,
                env=_programs(host).environ() | {"PWD": cwd},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                start_new_session=True,
                creationflags=system.NO_CONSOLE,
            )
        except OSError as error:
            raise LaunchError(failed.format(program=program, cause=error.strerror)) from error
        reaper = threading.Thread(target=process.wait, daemon=True)
        reaper.start()
        reaper.join(FAILS_WITHIN_S)
        if code := process.returncode:
            errors.seek(0)
            cause = one_line(mask(errors.read(2000))).rstrip(".") or f"exit status {code}"
            raise LaunchError(failed.format(program=program, cause=cause))


@cache
def _programs(host: Host) -> Programs:
    return Programs(host.environ, host.home)
