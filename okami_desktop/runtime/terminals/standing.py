import asyncio
from importlib import import_module

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import first_of

PREFIX = "terminals."  # Of the keys of all that is stored.


async def run(runtime: Runtime) -> None:
    """Finds the terminals of earlier runs again. Without any, nothing is loaded."""
    await runtime.first_board()
    await first_of(runtime.tasks.is_open)
    if runtime.tasks.book.document_keys(PREFIX):
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.terminals.service")
        await runtime.service(module.Terminals).open()
