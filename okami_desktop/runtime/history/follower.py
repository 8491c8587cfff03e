"""Keeps the store caught up while the app runs."""

import asyncio
import os
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import msgspec

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Progress
from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.relaunch import start_okami

if TYPE_CHECKING:
    from subprocess import Popen

# More than this is read by another process, so that it never competes with the window for Python.
IN_PROCESS_BYTES = 3_000_000
SHORTEST_REST_S = 0.01
RETRY_AFTER_S = 30


class Follower:
    def __init__(self, history: History) -> None:
        self.revision = Observable(0)  # Goes up when the store may hold something new.
        self.rereads: Event[None] = Event()  # Old sessions may have changed too.
        self.progress: Observable[Progress | None] = Observable(None)
        self.failure = Observable("")
        self.is_caught_up = Observable(False)  # For the first time since the start.
        self._history = history
        self._changed: set[str] | None = None  # None is everything.
        self._due = asyncio.Event()
        self._due.set()

    @property
    def has_totals(self) -> bool:
        progress = self.progress.value
        return self.is_caught_up.value or (progress is not None and progress.stage == "text")

    def notice(self, path: str | None = None) -> None:
        """Something changed at this path, or anywhere."""
        if path is None:
            self._changed = None
        elif self._changed is not None:
            self._changed.add(path)
        self._due.set()

    def touch(self) -> None:
        self.revision.set(self.revision.value + 1)

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            changed, self._changed = self._changed, set()
            started = time.monotonic()
            try:
                await self._catch_up(changed)
            except Exception as error:
                self.failure.set(explain(error))
                self.progress.set(None)
                await asyncio.sleep(RETRY_AFTER_S)
                self.notice()
                continue
            self.failure.set("")
            self.progress.set(None)
            if changed is None:
                self.rereads.emit(None)
            self.touch()
            self.is_caught_up.set(True)
            # A stream of writes is read in batches, with at most half of a core.
            await asyncio.sleep(min(max(time.monotonic() - started, SHORTEST_REST_S), 0.25))

    async def _catch_up(self, changed: Collection[str] | None) -> None:
        history = self._history
        if await asyncio.to_thread(history.catch_up, changed=changed, limit_bytes=IN_PROCESS_BYTES):
            return
        self.progress.set(Progress("usage", 0, 1))
        environ = {**history.host.environ, "OKAMI_DATA_DIR": os.path.dirname(history.path)}
        process = await asyncio.to_thread(start_okami, ["index", "--json"], environ, piped=True)
        loop = asyncio.get_running_loop()
        try:
            await asyncio.to_thread(
                _relay, process, lambda step: loop.call_soon_threadsafe(self._advance, step)
            )
        finally:
            process.kill()

    def _advance(self, progress: Progress) -> None:
        self.progress.set(progress)
        self.touch()


def _relay(process: "Popen[bytes]", on_progress: Callable[[Progress], object]) -> None:
    said = ""
    with process:
        for line in process.stdout or ():
            try:
                on_progress(msgspec.json.decode(line, type=Progress))
            except msgspec.DecodeError:
                said = line.decode(errors="replace").strip().removeprefix("okami: ")
    if process.returncode:
        raise OkamiError(said or _("An indexing process was killed. Nothing is lost; try again."))
