"""OpenCode's two stores, the database and the JSON files before it, behind one interface."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import msgspec

from okami_desktop.runtime.hosts.base import Database, FileInfo, Host
from okami_desktop.runtime.hosts.local import LocalHost

SESSION_MARK = "#"  # A session in a database has the path <database>#<session id>.
# Parts are the bulk of a database, so only those of recent sessions are checked for changes.
RECENT_MS = 6 * 3_600_000
MOST_PARAMETERS = 900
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
    recent = [row[0] for row in sessions if row[2] > newest_ms - RECENT_MS]
    part_changes: dict[str, float] = {}
    for start in range(0, len(recent), MOST_PARAMETERS):
        some = recent[start : start + MOST_PARAMETERS]
        sql = f"""SELECT session_id, count(*) + total(time_updated % 1000000) FROM part
                  WHERE session_id IN ({", ".join("?" * len(some))}) GROUP BY 1"""
        part_changes.update(db.execute(sql, some))
    for session, messages, updated_ms, changes in sessions:
        size, stamp = messages * BYTES_PER_MESSAGE, int(changes + part_changes.get(session, 0))
        yield FileInfo(path + SESSION_MARK + session, size, updated_ms * 1_000_000, stamp)


def file_sessions(host: Host, path: str) -> Iterator[FileInfo]:
    for source in host.walk(path, (".json",)):
        with suppress(OSError):  # Reading the session will report it.
            count, newest = _Files(host, source.path).newest_message()
            if newest:
                source.size += count * BYTES_PER_MESSAGE + newest.size
                source.mtime_ns = max(source.mtime_ns, newest.mtime_ns)
        yield source


def session_files(host: Host, path: str) -> list[str]:
    """All that a session is stored in, unless that is the database."""
    return _Files(host, path).paths() if path.lower().endswith(".json") else []


@contextmanager
def open_session(host: Host, path: str, *, is_read_whole: bool = False) -> Iterator[StoredSession]:
    if path.lower().endswith(".json"):
        yield _Files(host, path)
    else:
        database, _, session = path.rpartition(SESSION_MARK)
        with host.database(database) as db:
            yield (_AllRows if is_read_whole else _Rows)(db, session)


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


class _AllRows(_Rows):
    """Asks once for the parts of all messages."""

    def __init__(self, db: Database, session: str) -> None:
        super().__init__(db, session)
        self._parts: dict[str, list[tuple[str, int, bytes]]] | None = None

    def parts(self, message_id: str, since_ms: int) -> Iterable[tuple[str, int, bytes]]:
        if self._parts is None:
            self._parts = {}
            sql = """SELECT message_id, id, time_updated, CAST(data AS BLOB) FROM part
                     WHERE session_id = ? AND time_updated >= ?"""
            for row in self._db.execute(sql, (self._session, since_ms)):
                self._parts.setdefault(row[0], []).append(tuple(row[1:]))
        return sorted(self._parts.pop(message_id, ()))


class _Files:
    def __init__(self, host: Host, path: str) -> None:
        self._host, self._path = host, path
        self._storage = path.rpartition(host.join("", "session", ""))[0]
        session = path.rpartition(host.separator)[2].rpartition(".")[0]
        self.message_folder = host.join(self._storage, "message", session)

    def newest_message(self) -> tuple[int, FileInfo | None]:
        """And how many there are."""
        host, folder = self._host, self.message_folder
        if host.name != LocalHost.name:
            files = self._listed("message", folder)
            return len(files), max(files, key=lambda file: file.path, default=None)
        names = host.names(folder)
        return len(names), host.stat(host.join(folder, max(names))) if names else None

    def paths(self) -> list[str]:
        messages = self._listed("message", self.message_folder)
        folders = (self._host.join(self._storage, "part", self._name(each)) for each in messages)
        parts = [part for folder in folders for part in self._listed("part", folder)]
        return [self._path, *(file.path for file in (*messages, *parts))]

    def header(self) -> bytes:
        return self._host.read(self._path)

    def messages(self) -> Iterable[tuple[str, bytes]]:
        return ((name, data) for name, _, data in self._read(self.message_folder, 0))

    def parts(self, message_id: str, since_ms: int) -> Iterable[tuple[str, int, bytes]]:
        return self._read(self._host.join(self._storage, "part", message_id), since_ms)

    def _read(self, folder: str, since_ms: int) -> Iterator[tuple[str, int, bytes]]:
        for file in sorted(self._host.walk(folder, (".json",)), key=lambda file: file.path):
            if (changed_ms := file.mtime_ns // 1_000_000) >= since_ms:
                yield self._name(file), changed_ms, self._host.read(file.path)

    def _name(self, file: FileInfo) -> str:
        return file.path.rpartition(self._host.separator)[2].rpartition(".")[0]

    def _listed(self, tree: str, folder: str) -> list[FileInfo]:
        """A far host lists the whole tree once, and its mirror then knows each folder in it."""
        self._host.walk(self._host.join(self._storage, tree), (".json",))
        return list(self._host.walk(folder, (".json",)))
