"""All file and process access goes through Host, so a feature works on any machine.

Methods block: call them off the UI thread. File methods raise OSError.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader
from typing import IO, Any, Protocol

from msgspec import Struct


class FileInfo(Struct, gc=False):
    path: str
    size: int
    mtime_ns: int
    inode: int
    error: str = ""  # Set for a folder that could not be listed.

    @property
    def stamp(self) -> str:
        """Changes whenever the file does."""
        return f"{self.size}:{self.mtime_ns}:{self.inode}"


class Process(Struct, frozen=True):
    pid: int
    argv: list[str]
    cwd: str
    started_ms: int
    start_ticks: str = ""  # The kernel's own record of the start, where it has one.


class Output(Struct, frozen=True):
    code: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def everything(self) -> str:
        return f"{self.text}\n{self.errors}".strip()


class Child(Protocol):
    """A program that runs until it ends, is ended, or Okami is gone; and so do its own children."""

    pid: int
    stdin: IO[bytes]
    stdout: BufferedReader

    def errors(self) -> str:
        """The end of what it has written to stderr. Does not block."""

    def end(self) -> None:
        """Ask it to end, then force it. Does not block."""

    def wait(self) -> int:
        """Its exit status, or the negative of the signal that killed it."""


class Database(Protocol):
    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Iterable[Any]: ...


class Watch(Protocol):
    def follow(self, paths: Iterable[str]) -> None:
        """Report changes at or below these paths, which need not exist yet.

        `folder/*` stands for the coming and going of that folder's entries, and nothing below.
        """

    def follow_processes(self, pids: Iterable[int]) -> None:
        """Report the end of each of these processes, and of no others."""

    def close(self) -> None: ...


class Host(ABC):
    name: str
    home: str
    environ: Mapping[str, str]
    separator: str

    def join(self, folder: str, *parts: str) -> str:
        return self.separator.join((folder.rstrip(self.separator), *parts))

    def contains(self, folder: str, path: str) -> bool:
        return path == folder or path.startswith(folder + self.separator)

    def changes_entries(self, followed: Iterable[str], changed: str) -> bool:
        """Whether a change may have added to a folder that is followed as `folder/*`."""
        above = changed.rpartition(self.separator)[0]
        folders = (path[:-2] for path in followed if path.endswith(self.separator + "*"))
        return any(each == above or self.contains(changed, each) for each in folders)

    def setting(self, variable: str, *default: str) -> str:
        """The path that an environment variable names, else the default below the home folder."""
        value = self.environ.get(variable)
        return self.resolve(value) if value else self.join(self.home, *default)

    @abstractmethod
    def resolve(self, path: str) -> str:
        """The absolute form of a path that may be relative or begin with ~."""

    @abstractmethod
    def stat(self, path: str) -> FileInfo | None: ...

    def stats(self, paths: Iterable[str]) -> list[FileInfo | None]:
        """`stat` for each, in one round trip."""
        return [self.stat(path) for path in paths]

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def real_path(self, path: str) -> str:
        """With every link resolved. The path need not exist."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """What a folder holds; nothing if it is missing or cannot be listed."""

    @abstractmethod
    def walk(
        self, path: str, suffixes: tuple[str, ...], containing: str = ""
    ) -> Iterator[FileInfo]:
        """The files so named at or below a path, and any folder that cannot be listed."""

    @abstractmethod
    def open(self, path: str) -> BufferedReader: ...

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def prefetch(self, ranges: Iterable[tuple[str, int]]) -> AbstractContextManager[None]:
        """A hint that this thread will read these paths, in this order, each from its offset.

        A file's first bytes and those just before its offset come along. Files may be left out.
        Meanwhile, a file may seem to end where it did when it was sent.
        """
        return nullcontext()

    @abstractmethod
    def write(self, path: str, data: bytes, like: str = "") -> None:
        """All or nothing, through links, making folders.

        The file keeps its mode. A new one takes that of `like`, or else is its owner's alone.
        """

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """A file, with its mode and times, making folders."""

    @abstractmethod
    def make_folder(self, path: str) -> None:
        """With its parents. It may exist."""

    @abstractmethod
    def remove(self, path: str) -> None:
        """A file or an empty folder."""

    @abstractmethod
    def database(self, path: str) -> AbstractContextManager[Database]:
        """One consistent view of another program's SQLite file, which stays unchanged."""

    @abstractmethod
    def process(self, pid: int) -> Process | None: ...

    @abstractmethod
    def processes(self, program: str) -> list[Process]:
        """The user's running instances of a program, also as a script run by node or bun.

        One with another home folder keeps its sessions there, and is left out.
        """

    @abstractmethod
    def children(self, pid: int) -> list[Process]: ...

    @abstractmethod
    def processes_in(self, folder: str) -> list[Process]:
        """Those whose working folder is at or below this one."""

    @abstractmethod
    def lock_holders(self, paths: Iterable[str]) -> dict[str, int] | None:
        """The process that holds each locked file; None where the system does not tell."""

    @abstractmethod
    def which(self, program: str) -> str | None:
        """Where a program is, by the PATH that the user's terminal would have."""

    @abstractmethod
    def run(
        self,
        argv: Sequence[str],
        timeout_s: float,
        *,
        cwd: str | None = None,
        environ: Mapping[str, str | None] | None = None,
        stdin: bytes = b"",
    ) -> Output:
        """Run a program without a shell. Raises TimeoutError, which is an OSError.

        `environ` is laid over the host's own; None unsets a variable.
        """

    @abstractmethod
    def spawn(self, argv: Sequence[str], cwd: str, environ: Mapping[str, str]) -> Child:
        """Start a program, given by its full path, without a shell."""

    @abstractmethod
    def watch(self, on_path: Callable[[str], None], on_exit: Callable[[], None]) -> Watch:
        """The callbacks come from another thread."""
