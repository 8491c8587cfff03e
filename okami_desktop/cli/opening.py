"""Opens the history for a command, caught up with the files."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from okami_desktop.cli.output import warn
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.health import Progress, source_problem
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.indexer import STAGES
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.settings import load_settings

if TYPE_CHECKING:
    from okami_desktop.domain.hosts import HostState

SHOW_PROGRESS_ABOVE_BYTES = 100_000_000
MOST_WARNINGS = 5


def find_settings(arguments: Namespace) -> tuple[DataFolder, Settings]:
    if arguments.demo:
        raise InvalidInputError(_("--demo opens the window and takes no command."))
    folder = DataFolder.find()
    return folder, load_settings(folder.settings)


@contextmanager
def open_history(
    folder: DataFolder,
    settings: Settings,
    stages: Sequence[Stage] = STAGES,
    warns: bool = True,
    on_hosts: "Callable[[list[HostState]], object]" = lambda states: None,
) -> Iterator[History]:
    """An SSH host is always read in both stages, so that its bytes come over once."""
    with ExitStack() as stack:
        history = History(folder.history, LocalHost(), Prices(settings.prices))
        stack.enter_context(closing(history))
        remotes = None
        if settings.hosts and stages:
            from okami_desktop.cli.remotes import catching_up

            remotes = stack.enter_context(catching_up(history, folder, settings, _show_progress))
        history.catch_up(stages, on_progress=_show_progress)
        states = remotes.result() if remotes else []
        on_hosts(states)
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        if warns:
            _warn_of_damage(history)
        if warns and states:
            from okami_desktop.cli.remotes import outage_problems

            for problem in outage_problems(states, settings):
                warn(problem.message)
        yield history


def _show_progress(progress: Progress) -> None:
    if progress.total_bytes > SHOW_PROGRESS_ABOVE_BYTES and sys.stderr.isatty():
        share = progress.done_bytes / progress.total_bytes
        print(f"\r{progress.label} {share:.0%}\x1b[K", end="", file=sys.stderr, flush=True)


def _warn_of_damage(history: History) -> None:
    damaged = history.damaged()
    for source in [source for source in damaged if source.error][:MOST_WARNINGS]:
        warn(source_problem(source).message)
    if count := sum(source.skipped_lines for source in damaged):
        message = ngettext(
            "{count} broken line was skipped; see `okami doctor`.",
            "{count} broken lines were skipped; see `okami doctor`.",
            count,
        )
        warn(message.format(count=count))
