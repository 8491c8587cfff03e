"""The services of the process that owns a data folder, wired to the changes on its hosts."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar, cast

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Sync
from okami_desktop.domain.hosts import LOCAL, HostState, Link
from okami_desktop.domain.periods import Zone, find_zone
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.status import Attention, Board
from okami_desktop.runtime import system
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.follower import Follower
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.base import Host, Watch
from okami_desktop.runtime.hosts.registry import PARTING_SILENCE_S, Hosts
from okami_desktop.runtime.observable import Observable, call_on, first_of
from okami_desktop.runtime.owner import agents_at_work
from okami_desktop.runtime.settings import load_settings, save_settings
from okami_desktop.runtime.status.monitor import Monitor

if TYPE_CHECKING:
    from okami_desktop.runtime.status.fleet import Fleet
    from okami_desktop.runtime.tasks.service import Tasks

T = TypeVar("T")


class Runtime:
    def __init__(self, folder: DataFolder, host: Host, *, is_demo: bool = False) -> None:
        """Blocks briefly, and raises if the store cannot be used."""
        self.folder, self.host, self.is_demo = folder, host, is_demo
        self.settings = Observable(Settings())
        self.settings_failure = Observable("")
        try:
            self.settings.set(load_settings(folder.settings))
        except OkamiError as error:  # A typing mistake should not lock the user out of the window.
            self.settings_failure.set(str(error))
        self.hosts = Hosts(folder, host, self.settings)
        self.history = History(folder.history, host, Prices(self.settings.value.prices), self.hosts)
        with self.history.connection():
            pass
        self.background = Background()
        self.follower = Follower(self.history)
        self.monitor = Monitor(self.history, folder.state, self.settings)
        self.syncs = Observable[dict[str, Sync]]({})  # Of the SSH hosts that are up.
        self.minute = Observable(0)  # Ages, "today" and stale evidence all move with the clock.
        self.tasks_failure = Observable("")
        self.must_restart = Observable(False)
        self._services: dict[object, object] = {}
        self._fleet: Fleet | None = None
        self._watch: Watch | None = None
        self._presence_paths: list[str] = []
        self._history_paths: list[str] = []
        self._placing = asyncio.Lock()
        self._settings_due = asyncio.Event()

    @property
    def zone(self) -> Zone:
        return find_zone(self.settings.value.timezone)

    @cached_property
    def tasks(self) -> "Tasks":
        """Imported on use, which is after the first screen."""
        from okami_desktop.runtime.tasks.service import Tasks

        return Tasks(self.folder, self.hosts, self.settings, self.background, is_demo=self.is_demo)

    def service(self, make: "Callable[[Runtime], T]") -> T:
        """The one instance that the views and the API share, made on first use."""
        if make not in self._services:
            self._services[make] = make(self)
        return cast(T, self._services[make])

    async def open_tasks(self) -> "Tasks":
        return await self.tasks.opened(self.tasks_failure)

    @property
    def running_tasks(self) -> int:
        return len(self.tasks.crew.running) if "tasks" in vars(self) else 0

    @property
    def outages(self) -> list[HostState]:
        """The hosts whose latest history and agents are unknown."""
        return [state for state in self.hosts.states.value if state.link is not Link.UP]

    def restart(self) -> None:
        """Have the owning process leave and start anew."""
        if self.running_tasks or ("tasks" in vars(self) and self.tasks.with_guests):
            raise agents_at_work()
        self.must_restart.set(True)

    def look_again(self) -> None:
        self.follower.notice()
        if self._fleet:
            self._fleet.look_again()

    def start(self) -> None:
        for source in (self.follower.revision, self.settings, self.minute):
            source.subscribe(lambda _value: self.monitor.refresh(spending=True))
        for work in (self.monitor.run, self.monitor.announce, self._tick, self._follow_host):
            self.background.start(work())
        self.background.start(self._open_tasks())
        self.background.start(self._follow_remotes())
        self.background.start(self._learn_secrets())

    async def stop(self) -> None:
        self.hosts.hurry(PARTING_SILENCE_S)
        if "tasks" in vars(self):
            await self.tasks.close()
        await self.background.stop()
        await self.hosts.stop()
        if self._watch:
            await asyncio.to_thread(self._watch.close)
        await asyncio.to_thread(self.history.close)

    async def change_settings(self, new: Settings) -> None:
        await asyncio.to_thread(save_settings, self.folder.settings, self.settings.value, new)
        await self._reload_settings()

    async def forget(self, session: Session) -> None:
        self.tasks.forget(session.id)
        await asyncio.to_thread(lambda: self.history.sessions.forget(session))
        self.follower.rereads.emit(None)
        self.follower.touch()

    async def mark_seen(self, needs: Sequence[Attention]) -> None:
        for need in needs:
            if need.task_id:
                self.tasks.mark_seen(need.task_id)
        await self.monitor.mark_seen(need.session for need in needs if not need.task_id)

    async def _open_tasks(self) -> None:
        await self.first_board()
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.tasks.ledger")
        tasks, follower = self.tasks, self.follower
        ledger = module.Ledger(tasks, self.history)
        self.monitor.add_tasks, self.monitor.driven = ledger.add_tasks, ledger.driven
        tasks.changed.subscribe(lambda _ids: self.monitor.publish())
        follower.revision.subscribe(lambda _revision: ledger.refresh())
        follower.rereads.subscribe(lambda _none: ledger.refresh(everything=True))
        tasks.failure.subscribe(self.tasks_failure.set)
        try:
            await tasks.open()
        except OkamiError as error:
            self.tasks_failure.set(str(error))
            return
        self.minute.subscribe(lambda _minute: self._look_for_guests())
        await ledger.run()

    def _look_for_guests(self) -> None:
        """One that ends tells us; one that is killed cannot."""
        if self.tasks.with_guests:
            self.background.start(self.tasks.take_over())

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(60 - time.time() % 60)
            await asyncio.to_thread(self._tidy)
            self.minute.set(int(time.time() / 60 + 0.5))

    def _tidy(self) -> None:
        if not self.monitor.known.agents:
            self.history.sessions.transcripts.clear()
        self.history.release_caches()
        system.return_free_memory()

    async def _follow_host(self) -> None:
        await self.first_board()
        loop = asyncio.get_running_loop()
        watch = self._watch = await asyncio.to_thread(
            self.host.watch,
            partial(call_on, loop, self._on_change),
            partial(call_on, loop, self.monitor.refresh),
        )
        self.monitor.board.subscribe(
            lambda board: watch.follow_processes(
                a.presence.pid for a in (board or Board()).agents if a.session.host == LOCAL
            )
        )
        # Watching comes before the first scan, so that nothing falls between the two.
        await asyncio.to_thread(self._place_watches, watch)
        self.background.start(self._follow_settings())
        await self.follower.run()

    async def _learn_secrets(self) -> None:
        """History learns them by itself, before it stores any text."""
        await self.first_board()
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.known_secrets")
        await module.keep_learning(self.hosts, self.settings)

    async def _follow_remotes(self) -> None:
        await self.first_board()
        self.hosts.start()
        has_remotes = asyncio.Event()
        self.hosts.states.subscribe(lambda states: has_remotes.set() if states[1:] else None)
        await has_remotes.wait()
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.status.fleet")
        parts = self.history, self.follower, self.monitor, self.syncs, self.background
        fleet = self._fleet = module.Fleet(*parts)
        self.hosts.states.subscribe(fleet.follow)
        self.minute.subscribe(lambda _minute: fleet.tick())

    async def first_board(self) -> None:
        """Returns once live status is known, which matters more than new history."""
        await first_of(self.monitor.outlook, self.monitor.failure)

    def _place_watches(self, watch: Watch) -> None:
        kinds, host = KINDS.values(), self.host
        self._presence_paths = [path for kind in kinds for path in kind.presence_locations(host)]
        self._presence_paths.append(self.folder.signals)
        self._history_paths = [path for kind in kinds for path in kind.watched(host)]
        watch.follow([*self._history_paths, *self._presence_paths, self.folder.settings])

    async def _watch_anew(self, watch: Watch, changed: str) -> None:
        async with self._placing:
            await asyncio.to_thread(self._place_watches, watch)
        self.follower.notice(changed)

    def _on_change(self, path: str) -> None:
        if path.startswith(self.folder.settings):
            self._settings_due.set()
        elif any(self.host.contains(folder, path) for folder in self._presence_paths):
            self.monitor.refresh()
        elif self._watch and self.host.changes_entries(self._history_paths, path):
            self.background.start(self._watch_anew(self._watch, path))
        elif not path.endswith("-shm"):  # Merely reading a database touches its shared memory.
            self.follower.notice(path)

    async def _follow_settings(self) -> None:
        while True:
            await self._settings_due.wait()
            await asyncio.sleep(0.1)  # An editor empties the file before it writes.
            self._settings_due.clear()
            await self._reload_settings()

    async def _reload_settings(self) -> None:
        try:
            settings = await asyncio.to_thread(load_settings, self.folder.settings)
        except OkamiError as error:
            self.settings_failure.set(str(error))
            return
        self.settings_failure.set("")
        if settings.prices != self.history.prices.overrides:
            self.history.prices = await asyncio.to_thread(Prices, settings.prices)
            self.follower.notice()
        self.settings.set(settings)
