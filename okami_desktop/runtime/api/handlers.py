"""What another process may ask of the owner. Each handler is a thin call to a service."""

import asyncio
import os
from functools import partial

from okami_desktop import __version__
from okami_desktop.domain.status import Board
from okami_desktop.runtime.api.control import Handler, Params, on_loop
from okami_desktop.runtime.api.tasks import task_handlers
from okami_desktop.runtime.core import Runtime


def handlers(runtime: Runtime, show_window: Handler) -> dict[str, Handler]:
    """Call it on the event loop."""

    def status(_params: Params) -> Board | None:
        return runtime.monitor.board.value

    async def tools(method: str, params: Params) -> object:
        from okami_desktop.runtime.api.mcp import ToolDesk

        return await runtime.service(ToolDesk).serve(method, params)

    def with_tools(method: str, params: Params) -> object:
        from okami_desktop.runtime.api.agent_tools import all_tools

        all_tools()  # On this thread, since importing them would stall the window.
        return on_loop(loop, partial(tools, method))(params)

    loop = asyncio.get_running_loop()
    return {
        "ping": lambda _params: {"pid": os.getpid(), "version": __version__},
        "status": status,
        "show": show_window,
        **{f"mcp.{each}": partial(with_tools, each) for each in ("list", "call", "cancel")},
        **task_handlers(loop, lambda: runtime.tasks, runtime.tasks_failure),
    }
