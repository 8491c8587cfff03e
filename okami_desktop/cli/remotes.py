"""Catches a command up with the SSH hosts, all at once. One that is down only gets a warning."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

from msgspec.structs import replace

from okami_desktop.domain import periods
from okami_desktop.domain.health import Problem
from okami_desktop.domain.hosts import LOCAL, HostState, Link
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.indexer import OnProgress
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.status.evidence import Evidence, clock_ahead_ms, gather

PATIENCE_S = 5


class Remotes:
    def __init__(self, history: History, hosts: Hosts, pool: ThreadPoolExecutor) -> None:
        self._history, self._hosts, self._pool = history, hosts, pool

    def catch_up(self, on_progress: OnProgress) -> list[HostState]:
        self._hosts.hurry(PATIENCE_S)
        states = [each for each in self._hosts.connect_all(PATIENCE_S) if each.name != LOCAL]
        return list(self._pool.map(lambda state: self._sync(state, on_progress), states))

    def _sync(self, state: HostState, on_progress: OnProgress) -> HostState:
        if state.link is Link.UP:
            try:
                self._history.sync(state.name, on_progress=on_progress)
            except OSError as error:
                return replace(state, link=Link.DOWN, cause=str(error))
        return state


@contextmanager
def catching_up(
    history: History, folder: DataFolder, settings: Settings, on_progress: OnProgress
) -> Iterator[Future[list[HostState]]]:
    """The hosts stay connected for as long as this lasts."""
    history.hosts = Hosts(folder, history.host, Observable(settings))
    # Closing the hosts comes first, which is what ends the threads after Ctrl+C.
    with ThreadPoolExecutor(len(settings.hosts) + 1) as pool, closing(history.hosts):
        yield pool.submit(Remotes(history, history.hosts, pool).catch_up, on_progress)


def gather_all(history: History) -> dict[str, Evidence]:
    def look(name: str) -> Evidence | None:
        with suppress(OSError):  # It was warned of.
            host = history.reach(name)
            return gather(host, clock_ahead_ms(host))
        return None

    names = [name for name in history.host_names if name != LOCAL]
    with ThreadPoolExecutor(len(names)) as pool:
        return {
            name: found for name, found in zip(names, pool.map(look, names), strict=True) if found
        }


def outage_problems(states: list[HostState], settings: Settings) -> list[Problem]:
    return [_outage(state, settings) for state in states if state.link is not Link.UP]


def _outage(state: HostState, settings: Settings) -> Problem:
    if state.seen_ms:
        seen = periods.local(state.seen_ms, periods.find_zone(settings.timezone))
        message = _("{host} is down, so its latest history is missing. Last seen {time}. {cause}")
        time = f"{seen:%Y-%m-%d %H:%M}"
    else:
        message, time = _("{host} is down, so its history may be missing. {cause}"), ""
    return Problem(
        message.format(host=state.name, time=time, cause=state.cause).strip(),
        _("`okami hosts test {host}` names the step that fails.").format(host=state.name),
    )
