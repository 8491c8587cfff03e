"""The user's backends. Nothing of theirs enters our store, our totals or the state we serve."""

import asyncio
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from okami_desktop.domain.backends import BackendState, Fault, Theirs
from okami_desktop.domain.hosts import Link
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.background import Background, explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable, changes_of

if TYPE_CHECKING:
    from okami_desktop.domain.contract import Agent
    from okami_desktop.domain.contract_contents import Contents
    from okami_desktop.runtime.backends.book import BackendBook

T = TypeVar("T")
RETRY_S = 60.0  # When it cannot even be asked, as with a locked keyring.


class Backends:
    def __init__(self, runtime: Runtime) -> None:
        self.states = Observable[tuple[BackendState, ...]](())
        self._runtime = runtime
        self._restarts = Observable[dict[str, int]]({})
        runtime.settings.subscribe(self._list)

    def get(self, name: str) -> BackendState | None:
        return next((each for each in self.states.value if each.name == name), None)

    def every(self, pick: "Callable[[Contents], Mapping[str, T]]") -> list[Theirs[T]]:
        """One kind of thing, from all backends."""
        return [
            Theirs(key, value, state)
            for state in self.states.value
            if state.contents
            for key, value in pick(state.contents).items()
        ]

    @property
    def agents(self) -> "list[Theirs[Agent]]":
        return self.every(lambda contents: contents.agents)

    async def book(self) -> "BackendBook":
        """Loads the network stack, which nobody without a backend needs."""
        module = await asyncio.to_thread(import_module, f"{__package__}.book")
        book: BackendBook = self._runtime.service(module.BackendBook)
        return book

    def reconnect(self, name: str) -> None:
        self._restarts.set(self._restarts.value | {name: self._restarts.value.get(name, 0) + 1})

    async def run(self) -> None:
        """Until cancelled."""
        running: dict[tuple[str, str, int], Background] = {}
        try:
            with changes_of(self._runtime.settings, self._restarts) as changed:
                while await changed.wait():
                    changed.clear()
                    restarts = self._restarts.value
                    wanted = {(s.name, s.url, restarts.get(s.name, 0)) for s in self.states.value}
                    for gone in running.keys() - wanted:
                        await running.pop(gone).stop()
                    for new in wanted - running.keys():
                        running[new] = Background()
                        running[new].start(self._follow(*new[:2]))
        finally:
            await asyncio.gather(*(each.stop() for each in running.values()))

    def _list(self, settings: Settings) -> None:
        """What came from one address is not shown as another's."""
        known = {(each.name, each.url): each for each in self.states.value}
        wanted = {} if self._runtime.is_demo else settings.backends
        places = ((name, backend.url) for name, backend in wanted.items())
        self.states.set(tuple(known.get(place) or BackendState(*place) for place in places))

    def _put(self, new: BackendState) -> None:
        place = new.name, new.url
        self.states.set(tuple(new if (s.name, s.url) == place else s for s in self.states.value))

    async def _follow(self, name: str, url: str) -> None:
        while (state := self.get(name)) and state.url == url:
            if state.link is Link.UP:
                state = replace(state, seen_ms=now_ms())
            else:
                self._put(state := replace(state, link=Link.CONNECTING))
            try:
                await (await self.book()).follow(state, self._put)
            except Exception as error:  # It must show as an outage, not as data that stands still.
                state = self.get(name) or state
                seen_ms = state.seen_ms if state.is_stale else now_ms()
                down = replace(state, link=Link.DOWN, fault=Fault.FAILING, is_streaming=False)
                self._put(replace(down, cause=explain(error), seen_ms=seen_ms))
            await asyncio.sleep(RETRY_S)
