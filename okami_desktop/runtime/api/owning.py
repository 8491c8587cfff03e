"""What only the owner of a data folder runs, with a window or without."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib import import_module

from msgspec import convert

from okami_desktop.runtime.api.control import ControlServer, Handler, Params, on_loop
from okami_desktop.runtime.api.handlers import handlers
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.core import Runtime

# Each has a small module `standing`, whose `run` lasts until it is cancelled, and imports the
# rest of its package only once the user has a use for it.
STANDING = ("api", "teams", "scheduler", "terminals", "backends", "slack", "desktop_control")


@asynccontextmanager
async def owning(runtime: Runtime, show_window: Handler) -> AsyncIterator[None]:
    """Leave it before the runtime stops, so that nothing takes the agents' end for news."""
    standing = Background()
    standing.failures.subscribe(runtime.background.failures.emit)
    served = handlers(runtime, show_window) | _upkeep_handlers(runtime)
    with closing(ControlServer(runtime.folder, served)):
        for package in STANDING:
            standing.start(_stand(runtime, package))
        try:
            yield
        finally:
            await standing.stop()


def _upkeep_handlers(runtime: Runtime) -> dict[str, Handler]:
    async def keys(params: Params) -> object:
        from okami_desktop.runtime.api import key_orders
        from okami_desktop.runtime.api.keys import Keys

        order = convert(params["order"], key_orders.KeyOrder)
        return await key_orders.carry_out(runtime.service(Keys), order)

    async def restart(_params: Params) -> None:
        runtime.restart()

    loop = asyncio.get_running_loop()
    return {"keys": on_loop(loop, keys), "restart": on_loop(loop, restart)}


async def _stand(runtime: Runtime, package: str) -> None:
    module = await asyncio.to_thread(import_module, f"okami_desktop.runtime.{package}.standing")
    await module.run(runtime)
