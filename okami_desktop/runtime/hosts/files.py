"""File work that is the same on every host. SSH hosts run it too: see ssh/bundle.py."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress

from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Database, FileInfo


def info(path: str) -> FileInfo | None:
    try:
        return _info(path, os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def walk(path: str, suffixes: tuple[str, ...], containing: str) -> Iterator[FileInfo]:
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
                    is_link = entry.is_symlink()
                    if is_link:
                        target = os.path.realpath(entry.path)
                        if target in links_followed or is_within(path, target):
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


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def is_entry(path: str, followed: list[str]) -> bool:
    """Of a folder that is followed as `folder/*`."""
    return os.path.join(os.path.dirname(path), "*") in followed


def nearest_folder_above(path: str) -> str:
    above = os.path.dirname(path)
    while not os.path.isdir(above) and above != os.path.dirname(above):
        above = os.path.dirname(above)
    return above


def write(path: str, data: bytes, like: str) -> None:
    import shutil
    import tempfile

    path = os.path.realpath(path)
    folder, name = os.path.split(path)
    make_folder(folder)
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


def copy(source: str, target: str) -> None:
    import shutil

    make_folder(os.path.dirname(target))
    shutil.copy2(source, target)


def make_folder(path: str) -> None:
    os.makedirs(path, exist_ok=True)


def remove(path: str) -> None:
    (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)


def lock_holders(paths: Iterable[str]) -> dict[str, int] | None:
    locks = system.file_locks()
    if locks is None:
        return None
    holders = {}
    for path in paths:
        with suppress(OSError):
            holders[path] = locks.get(os.stat(path).st_ino, 0)
    return {path: pid for path, pid in holders.items() if pid}


@contextmanager
def database(path: str) -> Iterator[Database]:
    import sqlite3
    from pathlib import Path

    # Read-only mode alone would create the log's files beside a database that has none.
    path = os.path.realpath(path)  # The log lies beside the file itself, not beside a link.
    at_rest = not os.path.exists(path + "-wal") and not os.path.exists(path + "-journal")
    uri = Path(path).as_uri() + ("?mode=ro&immutable=1" if at_rest else "?mode=ro")
    try:
        connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        with closing(connection):
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _info(path: str, found: os.stat_result) -> FileInfo:
    return FileInfo(path, found.st_size, found.st_mtime_ns, found.st_ino)
