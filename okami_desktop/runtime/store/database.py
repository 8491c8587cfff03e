"""Opens a versioned SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from okami_desktop.domain.errors import DamagedStoreError, NewerStoreError, OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import create_private

WAIT_FOR_WRITER_S = 600


def connect(path: str, steps: Sequence[str]) -> sqlite3.Connection:
    """A step's position is its schema version. A released step is never edited."""
    with explained(path):
        create_private(path)
        db = sqlite3.connect(
            path, timeout=WAIT_FOR_WRITER_S, isolation_level=None, check_same_thread=False
        )
        try:
            version = _version(db, path, steps)
            db.execute("PRAGMA synchronous = NORMAL")
            if 0 < version < len(steps):
                _keep_format(db, path, version)
            if version < len(steps):
                _upgrade(db, path, steps)
            else:
                _use_write_ahead_log(db)  # A copy, such as a restored store, comes without it.
            db.execute("PRAGMA temp_store = MEMORY")  # Keeps conversations out of /tmp, too.
            db.execute("PRAGMA wal_autocheckpoint = 2000")
            db.execute("PRAGMA journal_size_limit = 4000000")
        except NewerStoreError:
            _close_untouched(db, path)
            raise
        except BaseException:
            db.close()
            raise
    return db


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    with db:
        yield


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn a failure of the file itself into a message with a way out."""
    try:
        yield
    except (sqlite3.DatabaseError, PermissionError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_PERM) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            message = _(
                "{path} is damaged: {cause}. Bring back a backup with `okami restore`, or move the "
                "file away and Okami will build a new one."
            )
            raise DamagedStoreError(message.format(path=path, cause=error), path) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            message = _("Cannot write {path}: {cause}. Free some disk space and try again.")
        else:
            message = _("Cannot use {path}: {cause}.")
        raise OkamiError(message.format(path=path, cause=error)) from error


def copy_store(db: sqlite3.Connection, path: str) -> None:
    """As it is at one moment. A copy of the file alone would lack what is still in its log."""
    create_private(path)
    db.execute("VACUUM INTO ?", (path,))


def _keep_format(db: sqlite3.Connection, path: str, version: int) -> None:
    """For going back. Another process may be upgrading too, so the copy says what it is."""
    draft = f"{path}.{os.getpid()}-{threading.get_ident()}"
    try:
        copy_store(db, draft)
        with closing(sqlite3.connect(draft)) as copy:
            is_before = copy.execute("PRAGMA user_version").fetchone()[0] == version
        if is_before:
            os.replace(draft, f"{path}.format-{version}")
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def _version(db: sqlite3.Connection, path: str, steps: Sequence[str]) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > len(steps):
        message = _(
            "{path} was written by a newer Okami (format {found}; this one reads up to {known}). "
            "It was left untouched. Upgrade Okami, or set OKAMI_DATA_DIR to another folder."
        )
        raise NewerStoreError(message.format(path=path, found=found, known=len(steps)))
    return found


def _close_untouched(db: sqlite3.Connection, path: str) -> None:
    """The last connection to close writes the log into the file, unless it is read-only."""
    from pathlib import Path

    log = Path(path + "-wal")
    with closing(sqlite3.connect(Path(path).absolute().as_uri() + "?mode=ro", uri=True)) as last:
        if log.exists() and log.stat().st_size:
            last.execute("PRAGMA user_version").fetchone()
        db.close()


def _upgrade(db: sqlite3.Connection, path: str, steps: Sequence[str]) -> None:
    db.execute("PRAGMA page_size = 16384")  # Only a new file takes it. Fewer, larger writes.
    _use_write_ahead_log(db)
    for version, step in enumerate(steps, start=1):
        with transaction(db):
            # Asked again under the lock: another process may be upgrading too.
            if _version(db, path, steps) < version:
                for statement in step.split(";\n"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {version}")


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    # SQLite does not wait for a lock here, and two first starts can meet.
    for attempts_left in reversed(range(500)):
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.01)
