import asyncio

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.desktop_control.grant import Grant
from okami_desktop.runtime.observable import first_of


async def run(runtime: Runtime) -> None:
    """The grant ends with the owner, so that nothing is typed while Okami closes."""
    await first_of(runtime.service(Grant).is_given)
    from okami_desktop.runtime.desktop_control.service import DesktopControl

    try:
        await asyncio.Event().wait()
    finally:
        runtime.service(DesktopControl).stop()
