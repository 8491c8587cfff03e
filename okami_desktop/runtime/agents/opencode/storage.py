"""OpenCode's two stores, the database and the JSON files before it, behind one interface."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import msgspec

from okami_desktop.runtime.hosts.base import Database, FileInfo, Host

SESSION_MARK = "#"  # A session in a database has the path <database>#<session id>.
# Parts are the bulk of a database, so only those of recent sessions are checked for changes.
RECENT_MS = 6 * 3_600_000
BYTES_PER_MESSAGE = 10_000  # A rough size, for progress and for sharing out work.


class StoredSession(Protocol):
    def header(self) -> bytes:
        """The session's own record, as the JSON files have it."""

    def messages(self) -> Iterable[tuple[str, bytes]]:
        """Id and JSON, oldest first."""

    def parts(self, message_id: str, since_ms: int) -> Iterable[tuple[str, int, bytes]]:
        """Id, time of last change and JSON of a message's parts that changed since then."""


def database_sessions(host: Host, path: str) -> Iterator[FileInfo]:
    try:
        if host.stat(path) is None:
            return
        with host.database(path) as db:
            found = list(_stamps(db, path))
    except OSError as error:
        found = [FileInfo(path, 0, 0, 0, str(error))]
    yield from found


def _stamps(db: Database, path: str) -> Iterator[FileInfo]:
    sessions = list(
        db.execute(
            """SELECT s.id, count(m.id), max(s.time_updated, coalesce(max(m.time_updated), 0)),
                      total(m.time_updated % 1000000) + s.time_updated % 1000000 + length(s.title)
               FROM session s LEFT JOIN message m ON m.session_id = s.id GROUP BY s.id"""
        )
    )
    newest_ms = max((row[2] for row in sessions), default=0)
    for session, messages, updated_ms, changes in sessions:
        if updated_ms > newest_ms - RECENT_MS:
            sql = "SELECT count(*) + total(time_updated % 1000000) FROM part WHERE session_id = ?"
            ((part_changes,),) = db.execute(sql, (session,))
            changes += part_changes
        size = messages * BYTES_PER_MESSAGE
        yield FileInfo(path + SESSION_MARK + session, size, updated_ms * 1_000_000, int(changes))


def file_sessions(host: Host, path: str) -> Iterator[FileInfo]:
    for source in host.walk(path, (".json",)):
        with suppress(OSError):  # Reading the session will report it.
            folder = _Files(host, source.path).message_folder
            names = host.names(folder)
            if names and (newest := host.stat(host.join(folder, max(names)))):
                source.size += len(names) * BYTES_PER_MESSAGE + newest.size
                source.mtime_ns = max(source.mtime_ns, newest.mtime_ns)
        yield source


@contextmanager
def open_session(host: Host, path: str) -> Iterator[StoredSession]:
    if path.lower().endswith(".json"):
        yield _Files(host, path)
    else:
        database, _, session = path.rpartition(SESSION_MARK)
        with host.database(database) as db:
            yield _Rows(db, session)


class _Rows:
    def __init__(self, db: Database, session: str) -> None:
        self._db, self._session = db, session

    def header(self) -> bytes:
        sql = "SELECT parent_id, directory, title, time_created FROM session WHERE id = ?"
        for parent, directory, title, created in self._db.execute(sql, (self._session,)):
            fields = {"parentID": parent, "directory": directory, "title": title}
            return msgspec.json.encode({"id": self._session, "time": {"created": created}} | fields)
        raise FileNotFoundError(self._session)

    def messages(self) -> Iterable[tuple[str, bytes]]:
        return self._db.execute(
            """SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ?
               ORDER BY time_created, id""",
            (self._session,),
        )

    def parts(self, message_id: str, since_ms: int) -> Iterable[tuple[str, int, bytes]]:
        return self._db.execute(
            """SELECT id, time_updated, CAST(data AS BLOB) FROM part
               WHERE message_id = ? AND time_updated >= ? ORDER BY id""",
            (message_id, since_ms),
        )


class _Files:
    def __init__(self, host: Host, path: str) -> None:
        self._host, self._path = host, path
        self._storage = path.rpartition(host.join("", "session", ""))[0]
        session = path.rpartition(host.separator)[2].rpartition(".")[0]
        self.message_folder = host.join(self._storage, "message", session)

    def header(self) -> bytes:
        return self._host.read(self._path)

    def messages(self) -> Iterable[tuple[str, bytes]]:
        return ((name, data) for name, _, data in self._read(self.message_folder, 0))

    def parts(self, message_id: str, since_ms: int) -> Iterable[tuple[str, int, bytes]]:
        return self._read(self._host.join(self._storage, "part", message_id), since_ms)

    def _read(self, folder: str, since_ms: int) -> Iterator[tuple[str, int, bytes]]:
        for file in sorted(self._host.walk(folder, (".json",)), key=lambda file: file.path):
            if (changed_ms := file.mtime_ns // 1_000_000) >= since_ms:
                name = file.path.rpartition(self._host.separator)[2].rpartition(".")[0]
                yield name, changed_ms, self._host.read(file.path)
