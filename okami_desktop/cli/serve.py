"""okami serve"""

import asyncio
import gc
import os
import time
from argparse import Namespace

from okami_desktop.cli.output import warn
from okami_desktop.cli.owner import chosen_folder, open_runtime
from okami_desktop.domain.access import Scope
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.owning import owning
from okami_desktop.runtime.api.standing import Listener, address_of
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.logs.own import keep_log
from okami_desktop.runtime.owner import try_to_own
from okami_desktop.runtime.owner_loop import prepare_loop

WAIT_FOR_OWNER_S = 2  # An `okami run` has the lock for a moment.


def run(arguments: Namespace) -> int:
    system.limit_memory_pools()
    folder, deadline = chosen_folder(arguments), time.monotonic() + WAIT_FOR_OWNER_S
    while time.monotonic() < deadline:
        with try_to_own(folder) as is_owner:
            if is_owner:
                keep_log(folder.log)
                with open_runtime(arguments, folder) as runtime:
                    asyncio.run(_serve(runtime, arguments))
                return 0
        time.sleep(0.05)
    message = _("Okami is running on {path} already. Switch the API on in its settings instead.")
    raise OkamiError(message.format(path=folder.path))


async def _serve(runtime: Runtime, arguments: Namespace) -> None:
    if runtime.settings_failure.value:  # Its defaults might open more, or less, than was meant.
        raise OkamiError(runtime.settings_failure.value)
    prepare_loop(runtime, (quitting := asyncio.Event()).set)
    listener = runtime.service(Listener)
    listener.insisted = address_of(runtime.settings.value.api, arguments.host, arguments.port)
    await listener.listen(listener.insisted)  # First, so that a busy port cuts no run short.
    await _provide_key(runtime)
    for source in (runtime.background.failures, runtime.settings_failure, runtime.tasks_failure):
        source.subscribe(lambda cause: warn(cause) if cause else None)
    runtime.start()
    try:
        async with owning(runtime, _no_window):
            if arguments.desktop_control:
                from okami_desktop.runtime.desktop_control.console import grant_on_console

                await grant_on_console(runtime, warn)
            print(_("Okami is listening on {url}").format(url=listener.url.value), flush=True)
            gc.freeze()
            await quitting.wait()
    finally:
        await runtime.stop()


async def _provide_key(runtime: Runtime) -> None:
    """In a file, since a service's output goes to logs that others read."""
    keys, path = runtime.service(Keys), os.path.join(runtime.folder.path, "api-token")
    if not keys.variables and not keys.all.value:
        token, _key = await keys.create("first key", [Scope.ADMIN], "okami serve")
        await asyncio.to_thread(runtime.host.write, path, f"{token}\n".encode())
        warn(_("A first key was made. Take it from {path}, then delete that.").format(path=path))


def _no_window(_params: object) -> None:
    raise OkamiError(_("`okami serve` is running on this data folder. Stop it to open the window."))
