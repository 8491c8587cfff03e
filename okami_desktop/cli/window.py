"""okami, without a command: opens the window, or raises the one that is open."""

import os
import stat
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, suppress

from okami_desktop.app.preflight import check_display
from okami_desktop.cli.owner import chosen_folder, open_runtime
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import set_language
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.owner import try_to_own
from okami_desktop.runtime.relaunch import restart
from okami_desktop.runtime.settings import load_settings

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

    settings = None if _is_error_output_read() else _chosen_settings(arguments, folder)
    if settings:
        set_language(settings.language)  # For the error that a dialog may have to show.
    with ExitStack() as stack:
        try:
            runtime = stack.enter_context(open_runtime(arguments, folder))
        except OkamiError as error:
            if settings:
                from okami_desktop.app.rescue import offer_rescue

                if offer_rescue(folder, error, settings):
                    restart()
            raise
        run_app(runtime, Choices(arguments.view, arguments.theme, arguments.lang))
    return 0


def _chosen_settings(arguments: Namespace, folder: DataFolder) -> Settings:
    stored = Settings()
    with suppress(OkamiError):  # The window says so.
        stored = load_settings(folder.settings)
    theme, language = arguments.theme or stored.theme, arguments.lang or stored.language
    return Settings(theme=theme, language=language)


def _is_error_output_read() -> bool:
    """By someone at a terminal, or by a program that started us."""
    return bool(sys.stderr) and (sys.stderr.isatty() or stat.S_ISFIFO(os.fstat(2).st_mode))
