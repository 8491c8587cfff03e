"""Whether the server is up, and what it can run."""

import asyncio
import os
from contextlib import suppress

from msgspec import UNSET, Struct, UnsetType

from okami_desktop import __version__
from okami_desktop.domain.access import Scope
from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.api.routing import Call, Routes
from okami_desktop.runtime.tasks.runners import Runners

ROUTES = Routes("Health")


class AgentCli(Struct):
    id: str
    label: str
    command: str
    available: bool


class Health(Struct, rename="camel"):
    ok: bool
    status: str
    service: str | UnsetType = UNSET
    auth_configured: bool | UnsetType = UNSET
    version: str | UnsetType = UNSET
    api_version: int | UnsetType = UNSET
    cwd: str | UnsetType = UNSET
    data_root: str | UnsetType = UNSET
    agents: list[AgentCli] | UnsetType = UNSET


@ROUTES.add("GET", "/api/health", None)
async def health(call: Call) -> Health:
    """Whether Okami is up. With a token that may read, also its version and its agent CLIs."""
    if not (call.caller and call.caller.may(Scope.READ)):
        return Health(True, "ok")
    runners = call.runtime.tasks.runners
    agents = await asyncio.to_thread(lambda: [_cli(runners, agent) for agent in runners.ids])
    folder = call.runtime.folder.path
    return Health(True, "ok", "okami", True, __version__, 1, os.getcwd(), folder, agents)


def _cli(runners: Runners, agent: str) -> AgentCli:
    with suppress(OkamiError):
        return AgentCli(agent, agent_name(agent), runners.find(agent)[0][0], True)
    return AgentCli(agent, agent_name(agent), agent, False)
