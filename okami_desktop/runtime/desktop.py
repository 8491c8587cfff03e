"""Opens a folder in the user's editor or terminal, which then outlives Okami. Blocks."""

import subprocess
import tempfile
import threading
from collections.abc import Sequence
from functools import cache

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.settings import Work
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.programs import Programs

FOLDER = "{folder}"  # In a command line, where the folder goes.
FAILS_WITHIN_S = 1


class LaunchError(OkamiError):
    """Another command in the settings would help."""


def open_editor(host: Host, work: Work, folder: str) -> None:
    none = _("No editor was found. Name yours in Settings, under Tasks.")
    argv = _choose(host, work.editor, system.EDITORS, none)
    if not any(FOLDER in word for word in argv[1:]):
        argv.append(FOLDER)
    # An editor that stayed in a worktree would keep it from being removed.
    _launch(host, argv, folder, host.home)


def open_terminal(host: Host, work: Work, folder: str) -> None:
    none = _("No terminal was found. Name yours in Settings, under Tasks.")
    usual = (host.environ.get("TERMINAL", ""), *system.TERMINALS)
    _launch(host, _choose(host, work.terminal, usual, none), folder, folder)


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


def _launch(host: Host, argv: list[str], folder: str, cwd: str) -> None:
    if not host.is_folder(folder):
        raise OkamiError(_("The folder {path} does not exist.").format(path=folder))
    program = argv[0]
    if system.is_batch_file(program):
        folder, cwd = ".", folder
    failed = _("{program} did not open: {cause}. Choose another command in Settings, under Tasks.")
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            process = subprocess.Popen(
                [program, *(word.replace(FOLDER, folder) for word in argv[1:])],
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
