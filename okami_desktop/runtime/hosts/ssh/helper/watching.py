"""Notices changes on the host, so that only real ones cross the link."""

import errno
import os
import select
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from okami_desktop.runtime.hosts import files
from okami_desktop.runtime.hosts.ssh.helper import processes
from okami_desktop.runtime.hosts.ssh.helper.peer import in_background

POLL_S = 0.5
GATHER_S = 0.05
EVENT = struct.Struct("iIII")
CHANGES = 0x3C6  # Modified, attributes, moved from and to, created, deleted.
OVERFLOW, IGNORED = 0x4000, 0x8000
CAME_OR_WENT = 0x3C0


class Notified:
    """By inotify. Raises OSError where there is none, and at the kernel's limit on watches."""

    def __init__(self) -> None:
        try:
            import ctypes

            self._libc, self._errno = ctypes.CDLL(None, use_errno=True), ctypes.get_errno
            self._descriptor = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        except (ImportError, AttributeError) as error:
            raise OSError(str(error)) from error
        if self._descriptor < 0:
            raise OSError(self._errno(), "inotify")
        self._paths: list[str] = []
        self._folders: dict[int, set[str]] = {}  # Links give one folder several names.

    def follow(self, paths: list[str]) -> None:
        self._paths, before, self._folders = paths, self._folders, {}
        for path in paths:
            above = None
            # Folders may appear while we work, before any watch could report them.
            while above != files.nearest_folder_above(path):
                above = files.nearest_folder_above(path)
                self._add(above)
            self._add_tree(path)
        for watch in before.keys() - self._folders.keys():
            self._libc.inotify_rm_watch(self._descriptor, watch)

    def wait(self) -> None:
        if select.select([self._descriptor], [], [], POLL_S)[0]:
            time.sleep(GATHER_S)

    def changes(self) -> set[str]:
        changed, is_stale = set(), False
        for path, mask in self._events():
            is_above = any(files.is_within(followed, path) for followed in self._paths)
            if mask & OVERFLOW:
                changed.update(self._paths)
                is_stale = True
            elif is_above and mask & CAME_OR_WENT:
                changed.add(path)
                is_stale = is_stale or not os.path.isfile(path)
            elif path.startswith(tuple(self._paths)):  # By prefix, which takes in a -wal file.
                changed.add(path)
                if mask & CAME_OR_WENT and any(files.is_within(path, p) for p in self._paths):
                    self._add_tree(path)
            elif files.is_entry(path, self._paths):
                changed.add(path)
        if is_stale:
            self.follow(self._paths)
        return changed

    def close(self) -> None:
        os.close(self._descriptor)

    def _events(self) -> Iterator[tuple[str, int]]:
        data, offset = b"", 0
        with suppress(BlockingIOError):
            data = os.read(self._descriptor, 1 << 20)
        while offset < len(data):
            watch, mask, _, size = EVENT.unpack_from(data, offset)
            offset += EVENT.size + size
            name = os.fsdecode(data[offset - size : offset].rstrip(b"\0"))
            if mask & OVERFLOW:
                yield "", mask
            elif mask & IGNORED:
                self._folders.pop(watch, None)
            elif name:
                for folder in list(self._folders.get(watch, ())):
                    yield os.path.join(folder, name), mask

    def _add_tree(self, root: str) -> None:
        if os.path.isdir(root):
            self._add(root)
            for folder, inner, _ in os.walk(root):
                for name in inner:  # Before it is listed, so that nothing falls between.
                    self._add(os.path.join(folder, name))

    def _add(self, folder: str) -> None:
        watch = self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), CHANGES)
        if watch >= 0:
            self._folders[watch] = {folder, *filter(os.path.isdir, self._folders.get(watch, ()))}
        elif self._errno() in (errno.ENOSPC, errno.ENOMEM):
            raise OSError(self._errno(), "inotify")


class Polled:
    def __init__(self) -> None:
        self._paths: list[str] = []
        self._seen: set[tuple[str, int, int, int]] = set()

    def follow(self, paths: list[str]) -> None:
        self._paths = paths
        self._seen = self._look()

    def wait(self) -> None:
        time.sleep(POLL_S)

    def changes(self) -> set[str]:
        before, self._seen = self._seen, self._look()
        return {found[0] for found in before ^ self._seen}

    def close(self) -> None:
        pass

    def _look(self) -> set[tuple[str, int, int, int]]:
        roots = [path + ending for path in self._paths for ending in ("", "-wal")]
        found = (file for root in roots for file in files.walk(root, ("",), ""))
        seen = {(file.path, file.size, file.mtime_ns, file.inode) for file in found}
        for folder in (os.path.dirname(path) for path in self._paths if path.endswith("/*")):
            with suppress(OSError):
                seen.update((os.path.join(folder, name), 0, 0, 0) for name in os.listdir(folder))
        return seen


class Watch:
    """Reports lists of changed paths, and None when a followed process has ended."""

    def __init__(self, report: Callable[[list[str] | None], None]) -> None:
        self.pids: list[int] = []
        self._report = report
        self._paths: list[str] = []
        self._is_closed = False
        self._lock = threading.Lock()
        self._source: Notified | Polled = Polled()
        with suppress(OSError):
            self._source = Notified()
        in_background(self._run)

    def follow(self, paths: list[str]) -> None:
        with self._lock:
            self._report_changes()
            self._paths = paths
            try:
                self._source.follow(paths)
            except OSError:
                self._fall_back()

    def close(self) -> None:
        self._is_closed = True

    def _run(self) -> None:
        reported: set[int] = set()
        while not self._is_closed:
            with suppress(OSError):  # It has just been replaced.
                self._source.wait()
            with self._lock:
                self._report_changes()
            ended = {pid for pid in self.pids if not processes.get(pid)}
            if ended - reported:
                self._report(None)
            reported = ended
        self._source.close()

    def _report_changes(self) -> None:
        try:
            changed = sorted(self._source.changes())
        except OSError:
            self._fall_back()
            changed = self._paths
        if changed:
            self._report(changed)

    def _fall_back(self) -> None:
        self._source.close()
        self._source = Polled()
        self._source.follow(self._paths)
