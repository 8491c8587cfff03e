"""okami index"""

from argparse import Namespace

from msgspec import json

from okami_desktop.cli.opening import find_settings, open_history
from okami_desktop.domain.health import Progress
from okami_desktop.runtime import system


def run(arguments: Namespace) -> int:
    system.lower_priority()
    folder, settings = find_settings(arguments)
    if arguments.json:
        with open_history(folder, settings, stages=(), warns=False) as history:
            history.catch_up(on_progress=_print_progress)
    else:
        with open_history(folder, settings):
            pass
    return 0


def _print_progress(progress: Progress) -> None:
    print(json.encode(progress).decode(), flush=True)
