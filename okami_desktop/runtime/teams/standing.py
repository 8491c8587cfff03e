import asyncio
from importlib import import_module

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import first_of


async def run(runtime: Runtime) -> None:
    """Takes up the team of earlier runs. Without one, nothing is loaded."""
    await runtime.first_board()
    await first_of(runtime.tasks.is_open)
    book = runtime.tasks.book
    if runtime.is_demo:
        from okami_desktop.domain.tasks import Live
        from okami_desktop.domain.team import DEMO_LIVE

        for task_id, live in book.document(DEMO_LIVE, dict[str, Live], {}).items():
            book.change_card(task_id, live=live)
    if any(card.task.is_member for card in book.cards.values()):
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.teams.service")
        await runtime.service(module.Teams).open()
