"""Tells a view when the files that it shows change."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer
from shiboken6 import isValid

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import call_on

SETTLE_MS = 120  # An editor empties a file before it writes.


class Watcher(QObject):
    def __init__(self, owner: QObject, runtime: Runtime, on_change: Callable[[], object]) -> None:
        super().__init__(owner)
        self._runtime, self._ended = runtime, asyncio.Event()
        self._wanted: tuple[str, Sequence[str]] = "", ()
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settling.timeout.connect(on_change)

    def follow(self, host: str, paths: Sequence[str]) -> None:
        if (host, paths) != self._wanted:
            self.stop()
            self._wanted, self._ended = (host, paths), asyncio.Event()
            self._runtime.background.start(self._watch(host, paths, self._ended))

    def stop(self) -> None:
        self._wanted = "", ()
        self._ended.set()
        self._settling.stop()

    async def _watch(self, host: str, paths: Sequence[str], ended: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()

        def notice() -> None:
            if not ended.is_set() and isValid(self) and not self._settling.isActive():
                self._settling.start()

        def on_path(_path: str) -> None:
            call_on(loop, notice)

        with suppress(OSError):  # The view shows a host that is down, and follows it again later.
            watch = await asyncio.to_thread(
                self._runtime.hosts.get(host).watch, on_path, lambda: None
            )
            try:
                await asyncio.to_thread(watch.follow, paths)
                notice()  # For a change between the reading and now.
                await ended.wait()
            finally:
                await asyncio.to_thread(watch.close)
