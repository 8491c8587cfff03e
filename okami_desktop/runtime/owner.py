"""One process owns a data folder. The system releases its lock if it crashes."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from okami_desktop.runtime.data_folder import DataFolder


@contextmanager
def try_to_own(folder: DataFolder) -> Iterator[bool]:
    lock = FileLock(folder.lock, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
