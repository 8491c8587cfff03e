import asyncio
from importlib import import_module

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import first_of
from okami_desktop.runtime.scheduler.signs import Signs


async def run(runtime: Runtime) -> None:
    await runtime.first_board()
    await first_of(runtime.service(Signs).has_events)
    module = await asyncio.to_thread(import_module, "okami_desktop.runtime.scheduler.service")
    await runtime.service(module.Scheduler).run()
