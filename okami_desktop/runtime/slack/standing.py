import asyncio
from importlib import import_module

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import changes_of


async def run(runtime: Runtime) -> None:
    with changes_of(runtime.settings) as changed:
        while not runtime.settings.value.slack.enabled:
            changed.clear()
            await changed.wait()
    module = await asyncio.to_thread(import_module, f"{__package__}.service")
    await runtime.service(module.Slack).run()
