"""okami, without a command: opens the window, or raises the one that is open."""

import os
import time
from argparse import Namespace
from contextlib import ExitStack

from okami_desktop.app.preflight import check_display
from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.owner import try_to_own

WAIT_FOR_OWNER_S = 10


def run(arguments: Namespace) -> int:
    system.limit_memory_pools()  # Before the first thread.
    check_display()
    own = DataFolder.find()
    folder = DataFolder(os.path.join(own.path, "demo")) if arguments.demo else own
    deadline = time.monotonic() + WAIT_FOR_OWNER_S
    while True:
        with try_to_own(folder) as is_owner:
            if is_owner:
                return _open_window(arguments, folder, own)
        from okami_desktop.runtime.api.control import call_owner

        try:
            call_owner(folder, "show", view=arguments.view)
            return 0
        except OkamiError:  # The owner may be just starting, or just leaving.
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _open_window(arguments: Namespace, folder: DataFolder, own: DataFolder) -> int:
    from okami_desktop.app.launch import Choices, run_app
    from okami_desktop.runtime.core import Runtime
    from okami_desktop.runtime.hosts.local import LocalHost

    with ExitStack() as stack:
        host = LocalHost()
        if arguments.demo:
            from okami_desktop.runtime.demo.stage import staged_demo

            host = stack.enter_context(staged_demo(folder, own))
        runtime = Runtime(folder, host, is_demo=arguments.demo)
        run_app(runtime, Choices(arguments.view, arguments.theme, arguments.lang))
    return 0
