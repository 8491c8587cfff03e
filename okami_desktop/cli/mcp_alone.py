"""`okami mcp` for a client of the user's while no Okami runs. History needs no owner."""

import asyncio
from argparse import Namespace
from typing import Any

from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.api import mcp
from okami_desktop.runtime.api.agent_tools.team import TOOLS, Search, SessionId, is_for_anyone
from okami_desktop.runtime.api.tooling import Tool

# All are listed, since a client lists once, and Okami may be opened later.
_OFFERED = {name: tool for name, tool in TOOLS.all.items() if tool.is_offered is is_for_anyone}


def listing() -> dict[str, Any]:
    return {"tools": mcp.describe(_OFFERED)}


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return asyncio.run(mcp.answer(_OFFERED, str(name), arguments, _work))


async def _work(_tool: Tool, given: object) -> object:
    if not isinstance(given, Search | SessionId):
        raise OkamiError(_("Okami is not running. Open it, or run `okami serve`."))
    with open_history(*find_settings(Namespace(demo=False))) as history:
        return given.look_up(history)
