import asyncio
from importlib import import_module

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import first_of


async def run(runtime: Runtime) -> None:
    """Takes up the team of earlier runs. Without one, nothing is loaded."""
    await runtime.first_board()
    await first_of(runtime.tasks.is_open)
    if any(card.task.is_member for card in runtime.tasks.book.cards.values()):
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.teams.service")
        await runtime.service(module.Teams).open()
