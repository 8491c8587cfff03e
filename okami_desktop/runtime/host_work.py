"""Work that goes on for each host while it is up, woken by changes to its files."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.hosts.base import Host, Watch
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import call_on

log = logging.getLogger(__name__)

MOST_PATHS = 1000


class Changes:
    """The paths that changed. However many notices come, the loop is woken once."""

    def __init__(self, host: Host) -> None:
        self._host, self._loop = host, asyncio.get_running_loop()
        self._watch: Watch | None = None
        self._followed: list[str] = []
        self._paths: set[str] = set()
        self._due, self._is_closed = asyncio.Event(), False
        self._noting, self._placing = threading.Lock(), threading.Lock()

    def follow(self, paths: Iterable[str]) -> None:
        """Blocks."""
        with self._placing:
            if (wanted := sorted(set(paths))) != self._followed and not self._is_closed:
                self._watch = self._watch or self._host.watch(self.note, lambda: None)
                self._watch.follow(wanted)
                self._followed = wanted

    def note(self, path: str) -> None:
        """From any thread. An empty path stands for everything."""
        if path.endswith("-shm"):  # Merely reading a database touches its shared memory.
            return
        with self._noting:
            is_first = not self._paths
            self._paths.add(path if len(self._paths) < MOST_PATHS else "")
        if is_first:
            call_on(self._loop, self._due.set)

    async def wait(self) -> None:
        await self._due.wait()

    def take(self) -> set[str]:
        self._due.clear()
        with self._noting:
            paths, self._paths = self._paths, set()
        return paths

    def close(self) -> None:
        """Blocks."""
        with self._placing, suppress(OSError):
            self._is_closed = True
            if self._watch:
                self._watch.close()


async def on_every_host(hosts: Hosts, work: Callable[[Host, Changes], Awaitable[None]]) -> None:
    """Until cancelled. The work starts anew when a host comes back, and none waits for another."""
    running: dict[Host, asyncio.Task[None]] = {}  # Each connection is a new Host.
    ending: set[asyncio.Task[None]] = set()

    async def run(host: Host) -> None:
        try:
            changes = Changes(host)
            try:
                await work(host, changes)
            finally:
                await asyncio.to_thread(changes.close)
        except HostDownError:
            pass  # Its state says so.
        except Exception:
            log.exception("Work on %s failed", host.name)

    def arrange(_states: object) -> None:
        up = set()
        for state in hosts.states.value:
            with suppress(HostDownError):
                up.add(hosts.get(state.name))
        for host in [host for host, task in running.items() if host not in up or task.done()]:
            ending.add(task := running.pop(host))
            task.add_done_callback(ending.discard)
            task.cancel()
        running.update({host: asyncio.ensure_future(run(host)) for host in up - running.keys()})

    unsubscribe = hosts.states.subscribe(arrange)
    try:
        await asyncio.Event().wait()
    finally:
        unsubscribe()
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), *ending, return_exceptions=True)
