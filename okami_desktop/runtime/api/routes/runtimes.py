"""Agent runtimes, and their keys."""

import os

from okami_desktop.domain.access import Scope
from okami_desktop.domain.apps import web_address
from okami_desktop.domain.contract import AgentRuntime
from okami_desktop.domain.contract_hermes import Camel
from okami_desktop.runtime.api.fields import Deleted, HostName, Id, Line
from okami_desktop.runtime.api.panel.bridge import Bridge
from okami_desktop.runtime.api.panel.connecting import Connected, connect
from okami_desktop.runtime.api.panel.runtimes import RuntimeChange, Runtimes, checked_id, slug
from okami_desktop.runtime.api.routing import Call, Routes, naming

ROUTES = Routes("Runtimes")
ROOT = "/api/mission-control/agent-runtimes"


class Connection(Camel, frozen=True):
    runtime: RuntimeChange = RuntimeChange()
    api_base_url: Line | None = None


@ROUTES.add("GET", ROOT, Scope.READ)
async def list_runtimes(call: Call) -> list[AgentRuntime]:
    """The agents that Okami drives, the registered runtimes, and those that wait for approval."""
    return (await _runtimes(call)).all()


@ROUTES.add("PUT", f"{ROOT}/{{id}}", Scope.WRITE)
async def put_runtime(call: Call, id: Id, body: RuntimeChange) -> AgentRuntime:
    """Add a runtime, or change the given fields of one.

    With `admin` it is registered, which opens its files and commands to the Hermes routes. With
    only `write` it is listed, and waits for the user's approval in the CLIs view.
    """
    is_admin = bool(call.caller and call.caller.may(Scope.ADMIN))
    return await (await _runtimes(call)).put(checked_id(id), body, is_admin=is_admin)


@ROUTES.add("DELETE", f"{ROOT}/{{id}}", Scope.WRITE)
async def delete_runtime(call: Call, id: Id) -> Deleted:
    """Remove a runtime, if there is one, and revoke its key. Its files stay."""
    await (await _runtimes(call)).delete(slug(id))
    return Deleted(True, id)


@ROUTES.add("POST", f"{ROOT}/{{id}}/connect", Scope.ADMIN, status=201, errors=(404, 409))
async def connect_runtime(call: Call, id: Id, body: Connection, host: HostName = "") -> Connected:
    """Register the runtime, make a key with its `recommendedScopes`, and revoke its earlier one.

    The key goes to the vault and to `.okami.env` in its workspace, never into the reply.
    """
    assert call.caller
    bridge = call.runtime.service(Bridge)
    bridge.refuse_in_demo()
    url = body.api_base_url or os.environ.get("OKAMI_PUBLIC_API_BASE_URL") or call.base_url
    with naming("apiBaseUrl"):
        web_address(url)
    name = await bridge.name(host)
    return await connect(call.runtime, checked_id(id), body.runtime, name, url, call.caller.name)


async def _runtimes(call: Call) -> Runtimes:
    await call.runtime.open_tasks()
    return call.runtime.service(Runtimes)
