"""This machine. Process and watch support is imported on use: reports need neither."""

import os
import sqlite3
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from io import BufferedReader, FileIO
from typing import TYPE_CHECKING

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
        try:
            return _info(path, os.stat(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(folder)
        except OSError:
            return []

    def walk(
        self, path: str, suffixes: tuple[str, ...], containing: str = ""
    ) -> Iterator[FileInfo]:
        pending, links_followed = [path], set()
        while pending:
            path = pending.pop()
            try:
                if path.lower().endswith(suffixes):
                    found = os.stat(path)
                    if stat.S_ISREG(found.st_mode):
                        yield _info(path, found)
                        continue
                with os.scandir(path) as entries:
                    for entry in entries:
                        if is_link := entry.is_symlink():
                            target = os.path.realpath(entry.path)
                            if target in links_followed or self.contains(target, path):
                                continue
                            links_followed.add(target)
                        name = entry.name
                        # A bad link makes is_dir raise, which would hide the rest of the folder.
                        if (containing in name and name.lower().endswith(suffixes)) or (
                            os.path.isdir(entry) if is_link else entry.is_dir()
                        ):
                            pending.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                yield FileInfo(path, 0, 0, 0, error.strerror or str(error))

    def open(self, path: str) -> BufferedReader:
        return BufferedReader(FileIO(path))  # Two system calls fewer than open() makes.

    def write(self, path: str, data: bytes, like: str = "") -> None:
        import shutil
        import tempfile

        folder, name = os.path.split(path := os.path.realpath(path))
        os.makedirs(folder, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=f".{name[:50]}.", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            with suppress(FileNotFoundError):
                shutil.copymode(path if os.path.exists(path) else like, draft)
            os.replace(draft, path)
        except BaseException:
            os.unlink(draft)
            raise

    def copy(self, source: str, target: str) -> None:
        import shutil

        self.make_folder(os.path.dirname(target))
        shutil.copy2(source, target)

    def make_folder(self, path: str) -> None:
        os.makedirs(path, exist_ok=True)

    def remove(self, path: str) -> None:
        (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)

    @contextmanager
    def database(self, path: str) -> Iterator[Database]:
        from pathlib import Path

        # Read-only mode would create the log's files beside a database that has none.
        path = os.path.realpath(path)  # The log lies beside the file itself, not beside a link.
        at_rest = not os.path.exists(path + "-wal") and not os.path.exists(path + "-journal")
        uri = Path(path).as_uri() + ("?immutable=1" if at_rest else "?mode=ro")
        try:
            with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
                connection.text_factory = lambda raw: raw.decode(errors="replace")
                connection.execute("BEGIN")
                yield connection
        except sqlite3.Error as error:
            raise OSError(str(error)) from error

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
        return self._table.named(program)

    def children(self, pid: int) -> list[Process]:
        return self._table.children(pid)

    def processes_in(self, folder: str) -> list[Process]:
        folder = self.real_path(folder)
        return self._table.working_where(lambda cwd: self.contains(folder, cwd))

    def lock_holders(self, paths: Iterable[str]) -> dict[str, int] | None:
        return self._table.lock_holders(paths)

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
        from okami_desktop.runtime.hosts.programs import run

        merged = {**self._programs.environ(), **(environ or {})}
        kept = {name: value for name, value in merged.items() if value is not None}
        return run(argv, kept, timeout_s, cwd, stdin)

    def spawn(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Child:
        from okami_desktop.runtime.hosts.children import LocalChild

        return LocalChild(argv, cwd, self._programs.environ() | dict(environ))

    def watch(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> Watch:
        from okami_desktop.runtime.hosts.watch import LocalWatch

        return LocalWatch(on_path, on_exit)


def _info(path: str, found: os.stat_result) -> FileInfo:
    return FileInfo(path, found.st_size, found.st_mtime_ns, found.st_ino)
