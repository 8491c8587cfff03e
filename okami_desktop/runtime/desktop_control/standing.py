from okami_desktop.runtime.core import Runtime


async def run(runtime: Runtime) -> None:
    pass
