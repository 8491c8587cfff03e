"""What another process may ask of the owner. Each handler is a thin call to a service."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from importlib import import_module

from okami_desktop import __version__
from okami_desktop.domain.status import Board
from okami_desktop.runtime.api.control import Handler, Params, on_loop
from okami_desktop.runtime.api.tasks import task_handlers
from okami_desktop.runtime.core import Runtime


def handlers(runtime: Runtime, show_window: Callable[[str], None]) -> dict[str, Handler]:
    """Call it on the event loop."""

    def status(_params: Params) -> Board | None:
        return runtime.monitor.board.value

    async def tools(method: str, params: Params) -> object:
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.api.mcp")
        await asyncio.to_thread(module.all_tools)  # Importing them would stall the window.
        return await runtime.service(module.ToolDesk).serve(method, params)

    loop = asyncio.get_running_loop()
    return {
        "ping": lambda _params: {"pid": os.getpid(), "version": __version__},
        "status": status,
        "show": lambda params: show_window(str(params.get("view") or "")),
        **{
            f"mcp.{each}": on_loop(loop, partial(tools, each))
            for each in ("list", "call", "cancel")
        },
        **task_handlers(loop, lambda: runtime.tasks, runtime.tasks_failure),
    }
