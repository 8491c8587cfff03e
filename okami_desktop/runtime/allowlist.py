"""The read-only commands that can be run on a host from the window. Blocks."""

import re
import shlex

from msgspec import Struct

from okami_desktop.domain.conversation import printable
from okami_desktop.domain.errors import InvalidInputError, OkamiError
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
    argv = [_program(host, settings, command.tool), *command.arguments]
    try:
        output = host.run(argv, TIMEOUT_S, cwd=host.home, environ={"NO_COLOR": "1"})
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
