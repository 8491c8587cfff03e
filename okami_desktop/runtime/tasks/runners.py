"""The agents that tasks can be given to: the known kinds, and the user's own ACP agents."""

from contextlib import suppress
from typing import TYPE_CHECKING

from okami_desktop.domain.faults import AgentError, Fault
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks.places import reach
from okami_desktop.runtime.tools import BadPathError, locate

if TYPE_CHECKING:
    from okami_desktop.runtime.agents.driving.process import MakeDriver


class Runners:
    def __init__(self, hosts: Hosts, settings: Observable[Settings]) -> None:
        self._hosts, self._settings = hosts, settings

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys([*KINDS, *self._settings.value.acp_agents]))

    def installed(self, host: str = LOCAL) -> list[str]:
        """The preferred one first. Blocks."""
        found = []
        for agent in self.ids:
            with suppress(AgentError, BadPathError):
                self.find(agent, host)
                found.append(agent)
        return sorted(found, key=lambda agent: agent != self._settings.value.tasks.default_agent)

    def find(self, agent: str, host: str = LOCAL) -> "tuple[list[str], MakeDriver]":
        """Its command line and its driver. Blocks."""
        if agent in KINDS:
            fix = _("Install it with: {command}, or set its path in the CLIs view.")
            fix = fix.format(command=KINDS[agent].install)
            return [self._program(host, agent, agent, fix)], KINDS[agent].driver
        from okami_desktop.runtime.agents.driving.acp import AcpDriver

        fix = _("Correct its command in Settings, under Tasks.")
        try:
            program, *arguments = system.split_command(self._settings.value.acp_agents[agent])
        except (KeyError, ValueError) as error:
            message = _("{name} has no usable command.").format(name=agent)
            raise AgentError(f"{message} {fix}", Fault.SETUP) from error
        return [self._program(host, agent, program, fix), *arguments], AcpDriver

    def tool(self, name: str, host: str = LOCAL) -> str:
        """Where git or gh is. Blocks."""
        return self._program(host, name, name, _("Install it, or set its path in the CLIs view."))

    def is_open_elsewhere(self, agent: str, session_id: str, host: Host) -> bool:
        """Ask only while we have no process for the session ourselves. Blocks."""
        with suppress(OSError):
            presences = KINDS[agent].presences(host) if agent in KINDS else None
            return any(each.session_id == session_id for each in presences or ())
        return False

    def _program(self, host: str, tool_id: str, program: str, fix: str) -> str:
        chosen = self._settings.value.commands_on(host)
        if path := locate(reach(self._hosts, host), chosen, tool_id, (program,)):
            return path
        missing = (
            _("{name} was not found.") if host == LOCAL else _("{name} was not found on {host}.")
        )
        missing = missing.format(name=agent_name(program), host=host)
        raise AgentError(f"{missing} {fix}", Fault.SETUP)


def unasked(agent: str) -> str:
    """What an agent does without asking, whatever its mode."""
    if agent not in KINDS:
        return _("This agent decides by itself what it asks permission for.")
    return _(KINDS[agent].unasked) if KINDS[agent].unasked else ""
