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

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.files import is_entry, is_within, nearest_folder_above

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


class LocalWatch:
    def __init__(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> None:
        self._files, self._exits = _FileWatch(on_path), _ExitWatch(on_exit)

    def follow(self, paths: Iterable[str]) -> None:
        self._files.follow(paths)

    def follow_processes(self, pids: Iterable[int]) -> None:
        self._exits.follow(frozenset(pids))

    def close(self) -> None:
        self._exits.follow(None)
        self._files.close()


class _FileWatch(events.FileSystemEventHandler):
    def __init__(self, on_path: Callable[[str], None]) -> None:
        self._on_path = on_path
        self._paths: list[str] = []
        self._observers: list[BaseObserver] = [Observer()]
        self._watches: dict[tuple[str, bool], tuple[BaseObserver, ObservedWatch]] = {}
        self._placing = threading.Lock()
        self._closed = False
        self._observers[0].start()

    def follow(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._place(None)

    def close(self) -> None:
        with self._placing:
            self._closed = True
        for observer in self._observers:
            observer.stop()
            observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            is_above = any(is_within(followed, path) for followed in self._paths)
            if is_above and (event.is_directory or os.path.isdir(path)):
                # A folder that we follow came or went. The observer is busy with this very call.
                threading.Thread(target=self._place, args=(path,), daemon=True).start()
            # By prefix, which takes in a -wal file.
            elif path.startswith(tuple(self._paths)) or is_entry(path, self._paths):
                self._on_path(path)

    def _place(self, changed: str | None) -> None:
        with self._placing:
            if self._closed:
                return
            stale = {key for key in self._watches if changed and is_within(key[0], changed)}
            placed = None
            # Folders may appear while we work, before any watch could report them.
            while (wanted := self._wanted()) != placed:
                for key in stale | (self._watches.keys() - wanted):
                    observer, watch = self._watches.pop(key)
                    observer.unschedule(watch)
                for key in wanted - self._watches.keys():
                    self._schedule(*key)
                placed, stale = wanted, set()
        if changed:
            self._on_path(changed)

    def _wanted(self) -> set[tuple[str, bool]]:
        """Each folder with all below it, and the folder above, which shows it come and go."""
        wanted = {(path, True) for path in self._paths if os.path.isdir(path)}
        return wanted | {(nearest_folder_above(path), False) for path in self._paths}

    def _schedule(self, folder: str, recursive: bool) -> None:
        try:
            self._schedule_on(self._observers[0], folder, recursive)
        except OSError as error:  # Usually the kernel's limit on watches.
            from watchdog.observers.polling import PollingObserver

            log.warning("Polling %s, which cannot be watched: %s", folder, error)
            if len(self._observers) == 1:
                self._observers.append(PollingObserver(timeout=POLL_S))
                self._observers[1].start()
            with suppress(OSError):
                self._schedule_on(self._observers[1], folder, recursive)

    def _schedule_on(self, observer: BaseObserver, folder: str, recursive: bool) -> None:
        # The closing separator makes the kernel follow a folder that is a link.
        path = os.path.join(folder, "")
        watch = observer.schedule(self, path, recursive=recursive, event_filter=CHANGES)
        self._watches[folder, recursive] = observer, watch


class _ExitWatch:
    def __init__(self, on_exit: Callable[[], None]) -> None:
        self._on_exit = on_exit
        self._pids: frozenset[int] | None = frozenset()
        self._woken, self._wake = Pipe(duplex=False)
        threading.Thread(target=self._run, name="exit-watch", daemon=True).start()

    def follow(self, pids: frozenset[int] | None) -> None:
        """None ends the watch."""
        if self._pids is not None and pids != self._pids:
            self._pids = pids
            self._wake.send_bytes(b"!")

    def _run(self) -> None:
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
