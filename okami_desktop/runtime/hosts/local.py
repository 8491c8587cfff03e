"""This machine. Process and watch support is imported on use: reports need neither."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from io import BufferedReader, FileIO
from typing import TYPE_CHECKING

from okami_desktop.runtime.hosts import files
from okami_desktop.runtime.hosts.base import Child, Database, FileInfo, Host, Output, Process, Watch

if TYPE_CHECKING:
    from okami_desktop.runtime.hosts.processes import ProcessTable
    from okami_desktop.runtime.hosts.programs import Programs


class LocalHost(Host):
    name = "local"
    separator = os.sep

    def __init__(
        self, environ: Mapping[str, str] | None = None, *, is_in_terminal: bool = False
    ) -> None:
        self._is_in_terminal = is_in_terminal
        self.environ = dict(os.environ if environ is None else environ)
        variable = "USERPROFILE" if os.name == "nt" else "HOME"
        self.home = os.path.abspath(self.environ.get(variable) or os.path.expanduser("~"))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.environ,)

    def resolve(self, path: str) -> str:
        return os.path.abspath(self.home + path[1:] if path[:2] in ("~", "~/", "~\\") else path)

    def stat(self, path: str) -> FileInfo | None:
        return files.info(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def names(self, folder: str) -> list[str]:
        return files.names(folder)

    def walk(
        self, path: str, suffixes: tuple[str, ...], containing: str = ""
    ) -> Iterator[FileInfo]:
        return files.walk(path, suffixes, containing)

    def open(self, path: str) -> BufferedReader:
        return BufferedReader(FileIO(path))  # Two system calls fewer than open() makes.

    def write(self, path: str, data: bytes, like: str = "") -> None:
        files.write(path, data, like)

    def copy(self, source: str, target: str) -> None:
        files.copy(source, target)

    def make_folder(self, path: str) -> None:
        files.make_folder(path)

    def remove(self, path: str) -> None:
        files.remove(path)

    def database(self, path: str) -> AbstractContextManager[Database]:
        return files.database(path)

    @cached_property
    def _table(self) -> "ProcessTable":
        from okami_desktop.runtime.hosts.processes import ProcessTable

        return ProcessTable()

    @cached_property
    def _programs(self) -> "Programs":
        from okami_desktop.runtime.hosts.programs import Programs

        return Programs(self.environ, self.home, is_in_terminal=self._is_in_terminal)

    def process(self, pid: int) -> Process | None:
        return self._table.get(pid)

    def processes(self, program: str) -> list[Process]:
        return self._table.named(program, self.home)

    def children(self, pid: int) -> list[Process]:
        return self._table.children(pid)

    def processes_in(self, folder: str) -> list[Process]:
        folder = self.real_path(folder)
        return self._table.working_where(lambda cwd: self.contains(folder, cwd))

    def lock_holders(self, paths: Iterable[str]) -> dict[str, int] | None:
        return files.lock_holders(paths)

    def which(self, program: str) -> str | None:
        return self._programs.which(program)

    def run(
        self,
        argv: Sequence[str],
        timeout_s: float,
        *,
        cwd: str | None = None,
        environ: Mapping[str, str | None] | None = None,
        stdin: bytes = b"",
    ) -> Output:
        return self._programs.run(argv, timeout_s, cwd, environ or {}, stdin)

    def spawn(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Child:
        from okami_desktop.runtime.hosts.children import LocalChild

        return LocalChild(argv, cwd, self._programs.environ() | dict(environ))

    def watch(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> Watch:
        from okami_desktop.runtime.hosts.watch import LocalWatch

        return LocalWatch(on_path, on_exit)
