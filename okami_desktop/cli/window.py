"""okami, without a command: opens the window, or raises the one that is open."""

import os
import stat
import sys
import time
from argparse import Namespace
from contextlib import ExitStack

from okami_desktop.app.preflight import check_display
from okami_desktop.cli.owner import chosen_folder, open_runtime
from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.owner import try_to_own
from okami_desktop.runtime.relaunch import restart

WAIT_FOR_OWNER_S = 10


def run(arguments: Namespace) -> int:
    system.limit_memory_pools()  # Before the first thread.
    check_display()
    folder = chosen_folder(arguments)
    deadline = time.monotonic() + WAIT_FOR_OWNER_S
    while True:
        with try_to_own(folder) as is_owner:
            if is_owner:
                return _open_window(arguments, folder)
        from okami_desktop.runtime.api.control import NoAnswerError, call_owner

        try:
            look = {"theme": arguments.theme, "language": arguments.lang}
            call_owner(folder, "show", view=arguments.view, **look)
            return 0
        except NoAnswerError:  # The owner may be just starting, or just leaving.
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def _open_window(arguments: Namespace, folder: DataFolder) -> int:
    from okami_desktop.app.launch import Choices, run_app

    with ExitStack() as stack:
        try:
            runtime = stack.enter_context(open_runtime(arguments, folder))
        except OkamiError as error:
            if not _is_error_output_read():
                from okami_desktop.app.rescue import offer_rescue

                if offer_rescue(folder, error, arguments.lang):
                    restart()
            raise
        run_app(runtime, Choices(arguments.view, arguments.theme, arguments.lang))
    return 0


def _is_error_output_read() -> bool:
    """By someone at a terminal, or by a program that started us."""
    return bool(sys.stderr) and (sys.stderr.isatty() or stat.S_ISFIFO(os.fstat(2).st_mode))
