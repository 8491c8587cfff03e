"""Change notices for this machine's files and processes, from the kernel rather than by polling."""

import logging
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Pipe, wait

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch
from watchdog.observers.polling import PollingObserver

from okami_desktop.runtime import system

log = logging.getLogger(__name__)

POLL_S = 2  # Only where the kernel cannot tell us.
# Opening and closing are left out: our own reads would wake us.
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class LocalWatch(events.FileSystemEventHandler):
    def __init__(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> None:
        self._on_path, self._on_exit = on_path, on_exit
        self._observers: list[BaseObserver] = [Observer(), PollingObserver(timeout=POLL_S)]
        self._watches: dict[tuple[str, bool, int], tuple[BaseObserver, ObservedWatch]] = {}
        self._pids: frozenset[int] | None = frozenset()
        self._woken, self._wake = Pipe(duplex=False)
        self._observers[0].start()
        threading.Thread(target=self._await_exits, name="process-watch", daemon=True).start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._on_path(os.fsdecode(path))

    def follow(self, paths: Iterable[str]) -> None:
        wanted = set()
        for path in paths:
            # The folder above shows a path being made, replaced or removed.
            above = os.path.dirname(path)
            while not os.path.isdir(above) and above != os.path.dirname(above):
                above = os.path.dirname(above)
            for folder, recursive in ((above, False), (path, True)):
                with suppress(OSError):
                    if os.path.isdir(folder):
                        wanted.add((folder, recursive, os.stat(folder).st_ino))
        for key in [key for key in self._watches if key not in wanted or not self._is_alive(key)]:
            observer, watch = self._watches.pop(key)
            observer.unschedule(watch)
        for key in wanted - self._watches.keys():
            self._schedule(key)

    def _is_alive(self, key: tuple[str, bool, int]) -> bool:
        """A watch ends with its folder, even if another takes the name and the inode."""
        observer, watch = self._watches[key]
        return any(each.watch == watch and each.is_alive() for each in observer.emitters)

    def _schedule(self, key: tuple[str, bool, int]) -> None:
        folder, recursive, _inode = key
        for observer in self._observers:
            try:
                if not observer.is_alive():
                    observer.start()
                watch = observer.schedule(self, folder, recursive=recursive, event_filter=CHANGES)
            except OSError as error:  # Usually the kernel's limit on watches.
                log.warning("Cannot watch %s with %s: %s", folder, type(observer).__name__, error)
            else:
                self._watches[key] = observer, watch
                return

    def follow_processes(self, pids: Iterable[int]) -> None:
        wanted = frozenset(pids)
        if self._pids is not None and wanted != self._pids:
            self._pids = wanted
            self._wake.send_bytes(b"!")

    def _await_exits(self) -> None:
        ended: set[int] = set()
        while (pids := self._pids) is not None:
            ended &= pids
            handles = {pid: system.exit_handle(pid) for pid in pids - ended}
            usable = [handle for handle in handles.values() if handle is not None]
            ready = wait([self._woken, *usable], None if len(usable) == len(handles) else POLL_S)
            ended.update(pid for pid, handle in handles.items() if handle in ready)
            for handle in usable:
                os.close(handle)
            if self._woken in ready:
                self._woken.recv_bytes()
            if ready != [self._woken]:
                self._on_exit()

    def close(self) -> None:
        self._pids = None
        self._wake.send_bytes(b"!")
        for observer in self._observers:
            if observer.is_alive():
                observer.stop()
                observer.join()
