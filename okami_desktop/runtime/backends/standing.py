from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.core import Runtime


async def run(runtime: Runtime) -> None:
    await runtime.service(Backends).run()
