"""The stream of all hosts' logs: followed while someone looks, paged back, searched whole."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.logs import (
    LogFilter,
    LogLine,
    Selection,
    Source,
    as_text,
    matching,
    select,
)
from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.exports import write_export
from okami_desktop.runtime.host_work import Changes, on_every_host
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Event, Observable

if TYPE_CHECKING:
    from okami_desktop.runtime.logs.shelf import Shelf

MOST_LINES = 20_000  # Shared by the hosts.
LEAST_PER_HOST = 2000
MOST_FOUND = 5000
REST_S = 0.25


class Findings(Struct):
    """Of a search through whole files."""

    files: list[list[LogLine]] = []
    problems: list[tuple[str, str]] = []
    is_complete: bool = False


class LogPage(Struct, frozen=True):
    where: LogFilter
    selection: Selection
    sources: list[Source]
    has_older: bool
    problems: list[tuple[str, str]]  # What cannot be read, and why.
    is_read: bool


class Logs:
    def __init__(
        self,
        hosts: Hosts,
        folder: DataFolder,
        settings: Observable[Settings],
        most_lines: int | None = None,
    ) -> None:
        self._most_lines = most_lines
        self.changed: Event[None] = Event()
        self.has_news = Observable(False)  # Something was written during a pause.
        self._hosts, self._folder, self._settings = hosts, folder, settings
        self._shelves: dict[str, Shelf] = {}
        self._following, self._changes = asyncio.Event(), set[Changes]()
        self._following.set()
        self._went_back = False

    @property
    def is_following(self) -> bool:
        return self._following.is_set()

    def pause(self) -> None:
        """Nothing is read, and so nothing moves, until `resume`."""
        self._following.clear()

    def resume(self) -> None:
        self._following.set()
        self.has_news.set(False)
        if self._went_back:  # The newest lines may have made room for older ones.
            self._went_back = False
            for changes in self._changes:
                changes.note("")

    async def run(self) -> None:
        """Until cancelled."""
        await on_every_host(self._hosts, self._follow)

    async def load_older(self, where: LogFilter) -> None:
        self.pause()
        self._went_back = True

        async def load(name: str, shelf: "Shelf") -> None:
            with suppress(HostDownError):
                await asyncio.to_thread(shelf.read_older, self._hosts.get(name), where, self._share)
                self.changed.emit(None)

        await asyncio.gather(*(load(name, shelf) for name, shelf in self._shelves.items()))

    def page(self, where: LogFilter, found: Findings | None = None) -> LogPage:
        """Of the lines in memory, or of a search. Takes a moment, but reads no file."""
        shelves = self._current()
        every = [file for shelf in shelves for file in shelf.files if file.info.size]
        files = [file for file in every if where.takes(file.source)]
        problems = [problem for shelf in shelves for problem in shelf.problems]
        problems += [(file.info.path, file.error) for file in files if file.error]
        # By path, so that the same one of two overlapping files supplies a line each time.
        held = [file.lines for file in sorted(files, key=lambda file: file.info.path)]
        return LogPage(
            where,
            select(found.files if found else held, where),
            sorted({file.source for file in every}),
            not found and any(file.has_older for file in files),
            list(dict.fromkeys(problems + (found.problems if found else []))),
            any(shelf.is_read for shelf in shelves),
        )

    def search(
        self, where: LogFilter, stop: threading.Event, on_progress: Callable[[float], object]
    ) -> Findings:
        """Blocks. Newest first, until it is stopped or has as many lines as may be held."""
        files = [f for shelf in self._current() for f in shelf.files if where.takes(f.source)]
        files.sort(key=lambda file: -file.info.mtime_ns)
        found, room = Findings(), MOST_FOUND
        total, done = sum(file.info.size for file in files) or 1, 0
        for file in files:
            lines: list[LogLine] = []
            found.files.append(lines)
            try:
                for share, page in file.scan(self._hosts.get(file.source.host), where.words):
                    hits = [
                        line
                        for line in matching(page, where.words)
                        if where.level in (None, line.level)
                    ]
                    lines[:0] = hits[-room:]
                    room -= sum(hit.weight for hit in hits)
                    on_progress((done + share * file.info.size) / total)
                    if stop.is_set() or room <= 0:
                        return found
            except OSError as error:
                found.problems.append((file.info.path, error.strerror or str(error)))
            done += file.info.size
        return replace(found, is_complete=True)

    def export(self, path: str, where: LogFilter, found: Findings | None = None) -> None:
        """Blocks. Every line that passes the filters, repeats included."""
        page = self.page(replace(where, is_grouped=False), found)
        write_export(path, map(as_text, page.selection.rows))

    @property
    def _share(self) -> int:
        return max((self._most_lines or MOST_LINES) // len(self._hosts.names), LEAST_PER_HOST)

    def _current(self) -> "list[Shelf]":
        return [self._shelves[name] for name in self._hosts.names if name in self._shelves]

    async def _follow(self, host: Host, changes: Changes) -> None:
        module = await asyncio.to_thread(import_module, "okami_desktop.runtime.logs.shelf")
        shelf = self._shelves.setdefault(host.name, module.Shelf(self._folder.log))
        self._changes.add(changes)
        unsubscribe = self._settings.subscribe(lambda _settings: changes.note(""))
        try:
            while True:
                await changes.wait()
                if shelf.is_read and not self.is_following:
                    self.has_news.set(True)
                    await self._following.wait()
                due = host, self._settings.value, changes.take(), self._share, changes.follow
                await asyncio.to_thread(shelf.refresh, *due)
                self.changed.emit(None)
                await asyncio.sleep(REST_S)
                for file in shelf.files:
                    if file.is_unfinished and not file.error:
                        changes.note(file.info.path)
        finally:
            unsubscribe()
            self._changes.discard(changes)
