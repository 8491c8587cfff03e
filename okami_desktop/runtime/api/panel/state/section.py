"""A share of the state. It exists only while someone asks."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from okami_desktop.domain.contract import State
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.api.panel.bridge import Bridge
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.base import Host, Watch
from okami_desktop.runtime.known_secrets import learn_host
from okami_desktop.runtime.notices import Notice
from okami_desktop.runtime.observable import Event, Observable

Sources = Sequence[Event[Any]]
Build = Callable[[], State]


def failed_sections(_runtime: Runtime) -> Observable[dict[str, str]]:
    """Why, by name. For `runtime.service`. Each keeps its last content meanwhile."""
    return Observable({})


class Section(ABC):
    name: str
    rest_s = 0.0  # Between builds that no reply waits for.

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.noticed = Notice()  # Of a file that it watches.
        self._watch: tuple[Host, Watch] | None = None
        self._watching, self._is_closed = threading.Lock(), False

    def writes(self) -> Sources:
        """What a caller of the API can change. A reply waits until the section shows it."""
        return ()

    def drifts(self) -> Sources:
        """What changes by itself. The section follows a moment later."""
        return ()

    @abstractmethod
    async def prepare(self) -> Build:
        """Takes what it needs from the services. The build then runs on a thread."""

    async def run(self) -> None:
        """Until cancelled."""
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.to_thread(self._close)

    def watch(self, host: Host, paths: Sequence[str]) -> None:
        """Blocks. Call it before reading them, so that nothing falls between the two."""
        with self._watching:
            if self._watch and self._watch[0] is not host:
                self._unwatch()
            if not self._is_closed:
                self._watch = self._watch or (host, host.watch(self._on_path, lambda: None))
                self._watch[1].follow(paths)

    def _on_path(self, path: str) -> None:
        if not path.endswith("-shm"):  # Merely reading a database touches that.
            self.noticed.post()

    def _close(self) -> None:
        with self._watching:
            self._is_closed = True
            self._unwatch()

    def _unwatch(self) -> None:
        watch, self._watch = self._watch, None
        with suppress(OSError):
            if watch:
                watch[1].close()


class HostSection(Section):
    """Of the host that the Hermes routes act on. While that is down, as it last was."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.bridge = runtime.service(Bridge)
        self._last = "", State()

    def writes(self) -> Sources:
        return (self.bridge.changed,)

    def drifts(self) -> Sources:
        return self.runtime.hosts.states, self.runtime.settings

    async def prepare(self) -> Build:
        name, settings = self.bridge.stored.host, self.runtime.settings.value

        def build() -> State:
            with suppress(HostDownError), explained("Cannot read {path}: {cause}.", name):
                learn_host(host := self.runtime.hosts.get(name), settings)
                self._last = name, self.read(host, settings)
            return self._last[1] if self._last[0] == name else State()

        return build

    @abstractmethod
    def read(self, host: Host, settings: Settings) -> State:
        """Blocks."""
