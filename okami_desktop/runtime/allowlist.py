"""The read-only commands that can be run on a host, from the window or the API. Blocks."""

import re
import shlex
from collections.abc import Collection

from msgspec import Struct

from okami_desktop.domain.conversation import printable
from okami_desktop.domain.errors import ForbiddenError, InvalidInputError, OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.secrets import MASK, mask
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.hermes import homes
from okami_desktop.runtime.hermes.status import COMMANDS
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.tools import BadPathError, locate

TIMEOUT_S = 30
LONGEST_OUTPUT = 100_000
RUNTIME_WORDS = "--version", "status", "doctor", "health"
# What scripts for the panel expect. The window offers fewer, since `hermes doctor` calls
# providers and `hermes status` deletes stale lock files.
PANEL_LINES = (
    *("hermes doctor", "hermes config", "hermes status", "hermes insights"),
    *("hermes sessions list --limit 20", "hermes sessions stats"),
    *("openclaw doctor", "openclaw gateway status", "openclaw --version", "openhuman --version"),
)
NOT_FOUND = 127  # As a shell has it.
_ENDS_OF_A_KEY = re.compile(r"(?<!\S)[\w-]{3,12}\.\.\.[\w-]{3,12}(?!\S)")


class Allowed(Struct, frozen=True):
    tool: str
    arguments: tuple[str, ...]

    @property
    def line(self) -> str:
        return shlex.join([self.tool, *self.arguments])


class Result(Struct, frozen=True):
    code: int
    text: str  # Masked.


def allowed_on(host: Host, settings: Settings) -> list[Allowed]:
    """Of the agents that are installed there."""
    profiles = homes.profiles(host) or ["default"]
    return [
        each
        for tool in (*KINDS, *settings.runtimes)
        if _program(host, settings, tool)
        for each in (
            [Allowed(tool, ("-p", name, *words)) for name in profiles for words in COMMANDS]
            if tool == "hermes"
            else [Allowed(tool, (word,)) for word in RUNTIME_WORDS[: 1 if tool in KINDS else None]]
        )
    ]


def run_allowed(host: Host, settings: Settings, command: Allowed) -> Result:
    if command not in allowed_on(host, settings):
        raise InvalidInputError(
            _("{command} is not on the allowlist.").format(command=command.line)
        )
    return _run(host, [_program(host, settings, command.tool), *command.arguments])


def run_line(host: Host, settings: Settings, line: str, approved: Collection[Allowed]) -> Result:
    """No shell sees the line. `approved` are further commands of registered runtimes."""
    program, *words = line.split() or [""]
    owners = (name for name, each in settings.runtimes.items() if each.command == program)
    command = Allowed(next(owners, program), tuple(words))
    is_usual = (
        " ".join([program, *words]) in PANEL_LINES
        or (program in KINDS and words == ["--version"])
        or (program == "hermes" and command.arguments in COMMANDS)
        or (command.tool in settings.runtimes and " ".join(words) in RUNTIME_WORDS)
    )
    if not (is_usual or command in approved or command in allowed_on(host, settings)):
        raise ForbiddenError(_("{command} is not on the allowlist.").format(command=line))
    if path := _program(host, settings, command.tool):
        return _run(host, [path, *words])
    return Result(NOT_FOUND, _("{program} is not installed on this host.").format(program=program))


def _run(host: Host, argv: list[str]) -> Result:
    try:
        output = host.run(argv, TIMEOUT_S, cwd=host.home, environ={"NO_COLOR": "1"})
    except HostDownError:
        raise
    except OSError as error:
        message = _("{path} does not start: {cause}")
        raise OkamiError(message.format(path=argv[0], cause=error.strerror or error)) from error
    # Masked before it is cut, or the cut could leave half of a secret that no rule knows.
    text = mask(printable(output.everything[: 2 * LONGEST_OUTPUT]))[:LONGEST_OUTPUT]
    return Result(output.code, _ENDS_OF_A_KEY.sub(MASK, text))


def _program(host: Host, settings: Settings, tool: str) -> str:
    name = settings.runtimes[tool].command if tool in settings.runtimes else tool
    try:
        return locate(host, settings.commands_on(host.name), tool, (name,)) or ""
    except BadPathError:  # The CLIs view names it.
        return ""
