"""A machine behind one SSH connection. Once that is lost, the registry makes a new SshHost."""

import posixpath
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Any

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.hosts.base import Child, Database, FileInfo, Host, Output, Process, Watch
from okami_desktop.runtime.hosts.children import MARK_VARIABLE, own_mark
from okami_desktop.runtime.hosts.ssh.channel import Channel, Request
from okami_desktop.runtime.hosts.ssh.children import RemoteChild
from okami_desktop.runtime.hosts.ssh.helper import frames
from okami_desktop.runtime.hosts.ssh.reading import Prefetch, RemoteFile


class SshHost(Host):
    separator = "/"

    def __init__(
        self,
        channel: Channel,
        system: str,
        environ: Mapping[str, str],
        close: Callable[[], None],
        hurry: Callable[[float], None],
    ) -> None:
        self.name, self.environ, self.home = channel.name, environ, environ["HOME"]
        self.channel, self.system, self.close, self.hurry = channel, system, close, hurry
        self._this_thread = threading.local()

    def measure_latency_ms(self) -> float:
        started = time.perf_counter()
        self._call("ping")
        return round((time.perf_counter() - started) * 1000, 1)

    def resolve(self, path: str) -> str:
        path = self.home + path[1:] if path[:2] in ("~", "~/") else path
        return posixpath.normpath(posixpath.join(self.home, path))

    def stat(self, path: str) -> FileInfo | None:
        return self.stats([path])[0]

    def stats(self, paths: Iterable[str]) -> list[FileInfo | None]:
        return [found and FileInfo(*found) for found in self._call("stats", list(paths))]

    def is_folder(self, path: str) -> bool:
        return bool(self._call("is_folder", path))

    def real_path(self, path: str) -> str:
        return str(self._call("real_path", path))

    def names(self, folder: str) -> list[str]:
        return list(self._call("names", folder))

    def walk(
        self, path: str, suffixes: tuple[str, ...], containing: str = ""
    ) -> Iterator[FileInfo]:
        return (FileInfo(*found) for found in self._call("walk", path, suffixes, containing))

    def open(self, path: str) -> BufferedReader:
        return BufferedReader(self._prefetched(path) or RemoteFile.open(self.channel, path))

    def read(self, path: str) -> bytes:
        if file := self._prefetched(path):
            with file:
                return file.readall()
        return self.channel.call("read", path)[1]

    @contextmanager
    def prefetch(self, ranges: Iterable[tuple[str, int]]) -> Iterator[None]:
        outer, wanted = getattr(self._this_thread, "prefetch", None), list(ranges)
        inner = self._this_thread.prefetch = Prefetch(self.channel, wanted) if wanted else None
        try:
            yield
        finally:
            self._this_thread.prefetch = outer
            if inner:
                inner.close()

    def write(self, path: str, data: bytes, like: str = "") -> None:
        self.channel.call("write", path, like, data=data)

    def copy(self, source: str, target: str) -> None:
        self._call("copy", source, target)

    def make_folder(self, path: str) -> None:
        self._call("make_folder", path)

    def remove(self, path: str) -> None:
        self._call("remove", path)

    @contextmanager
    def database(self, path: str) -> Iterator[Database]:
        opened = self.channel.open("database", path)[0]
        try:
            yield _RemoteDatabase(opened)
        finally:
            opened.release()

    def process(self, pid: int) -> Process | None:
        found = self._call("process", pid)
        return Process(*found) if found else None

    def processes(self, program: str) -> list[Process]:
        return self._processes("processes", program, self.home, MARK_VARIABLE, own_mark())

    def children(self, pid: int) -> list[Process]:
        return self._processes("children", pid)

    def processes_in(self, folder: str) -> list[Process]:
        return self._processes("processes_in", folder)

    def lock_holders(self, paths: Iterable[str]) -> dict[str, int] | None:
        holders: dict[str, int] | None = self._call("lock_holders", list(paths))
        return holders

    def which(self, program: str) -> str | None:
        found: str | None = self._call("which", program)
        return found

    def run(
        self,
        argv: Sequence[str],
        timeout_s: float,
        *,
        cwd: str | None = None,
        environ: Mapping[str, str | None] | None = None,
        stdin: bytes = b"",
    ) -> Output:
        arguments = list(argv), timeout_s, cwd, dict(environ or {})
        (code, errors), data = self.channel.call("run", *arguments, data=stdin, extra_s=timeout_s)
        return Output(code, data, errors)

    def spawn(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Child:
        return RemoteChild(self.channel, argv, cwd, environ)

    def watch(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> Watch:
        return _RemoteWatch(self.channel.open("watch")[0], on_path, on_exit)

    def _call(self, operation: str, *arguments: Any) -> Any:
        return self.channel.call(operation, *arguments)[0]

    def _processes(self, operation: str, *arguments: Any) -> list[Process]:
        return [Process(*found) for found in self._call(operation, *arguments)]

    def _prefetched(self, path: str) -> RemoteFile | None:
        self.channel.check()
        prefetch: Prefetch | None = getattr(self._this_thread, "prefetch", None)
        return prefetch.open(path) if prefetch else None


class _RemoteDatabase:
    def __init__(self, opened: Request) -> None:
        self._opened = opened

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Iterable[Any]:
        query = frames.pack_values([sql, list(parameters)])
        rows = self._opened.channel.call("query", self._opened.number, data=query)[1]
        return map(tuple, frames.unpack_values(rows))


class _RemoteWatch:
    """Only `follow` waits or raises. It reports nothing once the link is lost."""

    def __init__(
        self, opened: Request, on_path: Callable[[str], None], on_exit: Callable[[], None]
    ) -> None:
        self._opened, self._on_path, self._on_exit = opened, on_path, on_exit
        self._pids: list[int] = []
        threading.Thread(target=self._report, name="ssh-watch", daemon=True).start()

    def follow(self, paths: Iterable[str]) -> None:
        self._opened.channel.call("follow", self._opened.number, list(paths))

    def follow_processes(self, pids: Iterable[int]) -> None:
        if (wanted := sorted(pids)) != self._pids:
            self._pids = wanted
            self._opened.tell("pids", *wanted)

    def close(self) -> None:
        self._opened.release()

    def _report(self) -> None:
        with suppress(HostDownError):
            while (frame := self._opened.next(None))[0] == frames.NOTICE:
                if frame[1] is None:
                    self._on_exit()
                for path in frame[1] or ():
                    self._on_path(path)
