"""What only the owner of a data folder runs, with a window or without."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from importlib import import_module

from msgspec import convert

from okami_desktop.runtime.api.control import ControlServer, Handler
from okami_desktop.runtime.api.handlers import handlers
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.core import Runtime

# Each has a small module `standing`, whose `run` lasts until it is cancelled, and imports the
# rest of its package only once the user has a use for it.
STANDING = ("api", "teams", "scheduler", "terminals", "backends", "slack", "desktop_control")


@asynccontextmanager
async def owning(runtime: Runtime, show_window: Callable[[str], None]) -> AsyncIterator[None]:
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
    async def keys(order: object) -> object:
        from okami_desktop.runtime.api import key_orders
        from okami_desktop.runtime.api.keys import Keys

        wanted = convert(order, key_orders.KeyOrder)
        return await key_orders.carry_out(runtime.service(Keys), wanted)

    async def restart() -> None:
        runtime.restart()

    on_loop = partial(asyncio.run_coroutine_threadsafe, loop=asyncio.get_running_loop())
    return {
        "keys": lambda params: on_loop(keys(params["order"])).result(),
        "restart": lambda _params: on_loop(restart()).result(),
    }


async def _stand(runtime: Runtime, package: str) -> None:
    module = await asyncio.to_thread(import_module, f"okami_desktop.runtime.{package}.standing")
    await module.run(runtime)
