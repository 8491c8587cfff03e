"""Follows the history and the agents of each connected SSH host, apart from all the others."""

import asyncio
import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from okami_desktop.domain.health import Progress, Sync
from okami_desktop.domain.hosts import LOCAL, HostDownError, HostState, Link
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.background import Background, explain
from okami_desktop.runtime.history.follower import RETRY_AFTER_S, Follower
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.base import Host, Watch
from okami_desktop.runtime.observable import Observable, call_on
from okami_desktop.runtime.status.evidence import Evidence, clock_ahead_ms, gather
from okami_desktop.runtime.status.monitor import Monitor

T = TypeVar("T")
IN_PROCESS_BYTES = 500_000  # Lower than for this machine, since many hosts may come up at once.
REST_S = 0.2
APART_S = 0.15  # A look at a host takes many threads, and ten at once would crowd out the window.


class Fleet:
    def __init__(
        self,
        history: History,
        follower: Follower,
        monitor: Monitor,
        syncs: Observable[dict[str, Sync]],
        background: Background,
    ) -> None:
        self.history, self.follower, self.monitor = history, follower, monitor
        self._syncs, self._background = syncs, background
        self._outposts: dict[str, Outpost] = {}
        self._next_start = 0.0

    def follow(self, states: tuple[HostState, ...]) -> None:
        up = {}
        for state in states:
            if state.name != LOCAL and state.link is Link.UP:
                with suppress(HostDownError):
                    up[state.name] = self.history.reach(state.name)
        for name, outpost in list(self._outposts.items()):
            if up.get(name) is not outpost.host:
                self._outposts.pop(name).stop()
                self.monitor.learn(name, None)
        for name in up.keys() - self._outposts.keys():
            wait_s = max(self._next_start - time.monotonic(), 0)
            self._next_start = time.monotonic() + wait_s + APART_S
            self._outposts[name] = Outpost(self, up[name])
            self._background.start(self._outposts[name].attend(wait_s))
        self.publish()

    def look_again(self) -> None:
        for outpost in self._outposts.values():
            outpost.notice()

    def tick(self) -> None:
        for number, outpost in enumerate(self._outposts.values()):
            asyncio.get_running_loop().call_later(number * APART_S, outpost.agents_due.set)

    def publish(self) -> None:
        self._syncs.set({name: outpost.sync for name, outpost in self._outposts.items()})


class Outpost(Follower):
    """One connection's worth of following. It has its own threads, which a frozen host can hold."""

    def __init__(self, fleet: Fleet, host: Host) -> None:
        super().__init__(fleet.history)
        self.host, self._fleet = host, fleet
        self.agents_due = asyncio.Event()
        self._threads = ThreadPoolExecutor(2, f"host-{host.name}")
        self._stopped = asyncio.Event()
        self._watch: Watch | None = None
        self._presence_paths: list[str] = []
        self._history_paths: list[str] = []
        self._agents_failure = ""

    @property
    def sync(self) -> Sync:
        failure = self.failure.value or self._agents_failure
        return Sync(self.host.name, self.is_caught_up.value, self.progress.value, failure)

    def touch(self) -> None:
        self._fleet.follower.touch()

    def stop(self) -> None:
        self._stopped.set()

    async def attend(self, wait_s: float) -> None:
        self.rereads.subscribe(self._fleet.follower.rereads.emit)
        for source in (self.progress, self.failure, self.is_caught_up):
            source.subscribe(lambda _value: self._fleet.publish())
        work = asyncio.ensure_future(self._follow(wait_s))
        try:
            await self._stopped.wait()
        finally:
            self.stop()
            work.cancel()
            if self._watch:
                self._threads.submit(self._watch.close)
            self._threads.shutdown(wait=False)

    async def _follow(self, wait_s: float) -> None:
        await asyncio.sleep(wait_s)
        loop = asyncio.get_running_loop()
        # Watching comes before the first scan, so that nothing falls between the two.
        while not await self._attempt(partial(self._place_watch, loop)):
            await asyncio.sleep(RETRY_AFTER_S)
        await asyncio.gather(super().run(), self._follow_agents())

    def _place_watch(self, loop: asyncio.AbstractEventLoop) -> Watch:
        host, kinds = self.host, KINDS.values()
        self._watch = self._watch or host.watch(
            partial(call_on, loop, self._on_change), partial(call_on, loop, self.agents_due.set)
        )
        self._presence_paths = [path for kind in kinds for path in kind.presence_locations(host)]
        self._history_paths = [path for kind in kinds for path in kind.watched(host)]
        self._watch.follow([*self._history_paths, *self._presence_paths])
        return self._watch

    def _on_change(self, path: str) -> None:
        if path.endswith("-shm"):  # Merely reading a database touches its shared memory.
            return
        self.agents_due.set()  # A CLI that records no presence is first seen by what it writes.
        if not any(self.host.contains(folder, path) for folder in self._presence_paths):
            self.notice(path)

    async def _catch_up(self, changed: Collection[str] | None) -> None:
        loop = asyncio.get_running_loop()

        def report(progress: Progress) -> None:
            if self._stopped.is_set():
                raise HostDownError(self.host.name)
            call_on(loop, partial(self._advance, progress))

        if any(self.host.changes_entries(self._history_paths, path) for path in changed or ()):
            await loop.run_in_executor(self._threads, self._place_watch, loop)
        work = partial(self._history.sync, self.host.name, changed, report, IN_PROCESS_BYTES)
        await loop.run_in_executor(self._threads, work)

    async def _follow_agents(self) -> None:
        monitor, host = self._fleet.monitor, self.host
        earlier_ms = monitor.clocks.get(host.name, 0)
        clock = partial(clock_ahead_ms, host, earlier_ms)
        ahead_ms = await self._attempt(clock)
        while True:
            self.agents_due.clear()
            evidence = await self._attempt(partial(self._gather, ahead_ms or 0))
            if not self._stopped.is_set():
                monitor.learn(host.name, evidence)
            await asyncio.sleep(REST_S)
            await self.agents_due.wait()

    def _gather(self, ahead_ms: int) -> Evidence:
        evidence = gather(self.host, ahead_ms)
        if self._watch:
            self._watch.follow_processes(evidence.pids)
        return evidence

    async def _attempt(self, work: Callable[[], T]) -> T | None:
        try:
            result = await asyncio.get_running_loop().run_in_executor(self._threads, work)
            self._agents_failure = ""
        except Exception as error:
            result, self._agents_failure = None, explain(error)
        self._fleet.publish()
        return result
