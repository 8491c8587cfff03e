"""Tasks, their messages and their runs in state.db. Every method blocks."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import DecodeError, Struct, convert, json
from msgspec.structs import asdict
from peewee import BigIntegerField, BlobField, Model, TextField

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.tasks import Task
from okami_desktop.runtime.store.database import explained, transaction
from okami_desktop.runtime.store.state import StateDatabase

WAIT_FOR_WRITER_MS = 1000  # Cards are not shown meanwhile, and a write that fails is tried again.

# Written many times a second while agents stream, so peewee does not build these each time.
_PUT_MESSAGE = """
INSERT INTO message (task_id, key, data, revision)
VALUES (?1, ?2, ?3, (SELECT coalesce(max(revision), 0) + 1 FROM message WHERE task_id = ?1))
ON CONFLICT (task_id, key) DO UPDATE SET data = excluded.data, revision = excluded.revision
"""
_NEW_MESSAGES = "SELECT revision, data FROM message WHERE task_id = ? AND revision > ? ORDER BY id"
_RUNS = """
SELECT id, task_id, agent, started_by, started_ms, outcome, ended_ms, cause FROM run
WHERE {} ORDER BY started_ms
"""
_REVISION = "SELECT coalesce(max(revision), 0) FROM message WHERE task_id = ?"


class TaskRow(Model):
    id = TextField(primary_key=True)
    data = BlobField()  # A Task as JSON.

    class Meta:
        table_name = "task"


class Message(Model):
    task_id = TextField()


class RunRow(Model):
    id = TextField(primary_key=True)
    task_id = TextField()
    agent = TextField()
    started_by = TextField()
    outcome = TextField()
    started_ms = BigIntegerField()
    ended_ms = BigIntegerField(null=True)
    cause = TextField()

    class Meta:
        table_name = "run"


class Document(Model):
    """A small JSON value: a draft, the boards, what a CLI offers."""

    key = TextField(primary_key=True)
    data = BlobField()


class Run(Struct, frozen=True):
    id: str
    task_id: str
    agent: str
    started_by: str  # The mark of the Okami process.
    started_ms: int
    outcome: Outcome = Outcome.RUNNING
    ended_ms: int | None = None
    cause: str = ""


class Batch(Struct):
    """What is written together. None deletes."""

    tasks: dict[str, Task | None] = {}
    messages: dict[tuple[str, str], Entry] = {}  # By task and key.
    runs: dict[str, Run] = {}
    documents: dict[str, object] = {}
    erased: set[str] = set()  # Tasks whose earlier messages go.

    def then(self, later: "Batch") -> "Batch":
        kept = {key: entry for key, entry in self.messages.items() if key[0] not in later.erased}
        return Batch(
            self.tasks | later.tasks,
            kept | later.messages,
            self.runs | later.runs,
            self.documents | later.documents,
            self.erased | later.erased,
        )


class Stored(Struct):
    tasks: list[Task]
    unfinished: list[Run]
    documents: dict[str, bytes]
    unreadable: int
    marks: set[str]  # Of every process that ever started a run.


class TaskStore:
    def __init__(self, path: str) -> None:
        self._path, self._lock = path, threading.Lock()
        self._db = StateDatabase(path, thread_safe=False)

    def load(self) -> Stored:
        decode = json.Decoder(Task).decode
        with self._transaction("DEFERRED") as connection:
            rows = TaskRow.select(TaskRow.data).tuples().execute(self._db)
            runs = _runs(connection, "outcome = 'running'")
            documents = Document.select(Document.key, Document.data).tuples().execute(self._db)
            marks = RunRow.select(RunRow.started_by).distinct().tuples().execute(self._db)
            known = {key: bytes(data) for key, data in documents}
            stored = Stored([], runs, known, 0, {mark for (mark,) in marks})
            for (data,) in rows:
                try:
                    stored.tasks.append(decode(data))
                except DecodeError:  # It stays in the file, and the others still open.
                    stored.unreadable += 1
        return stored

    def runs(self, task_id: str) -> list[Run]:
        with self._transaction("DEFERRED") as connection:
            return _runs(connection, "task_id = ?", task_id)

    def messages(self, task_id: str, after: int) -> tuple[int, list[Entry]]:
        """Those written since a revision, in the order that they began, and the new one."""
        with self._transaction("DEFERRED") as connection:
            rows = connection.execute(_NEW_MESSAGES, (task_id, after)).fetchall()
        decode, entries = json.Decoder(Entry).decode, []
        for _revision, data in rows:
            with suppress(DecodeError):  # It stays in the file, and the others still show.
                entries.append(decode(data))
        return max((row[0] for row in rows), default=after), entries

    def revision(self, task_id: str) -> int:
        with self._transaction("DEFERRED") as connection:
            return int(connection.execute(_REVISION, (task_id,)).fetchone()[0])

    def write(self, batch: Batch) -> None:
        db = self._db
        deleted = [task_id for task_id, task in batch.tasks.items() if task is None]
        messages = [(*key, json.encode(entry)) for key, entry in batch.messages.items()]
        with self._transaction("IMMEDIATE") as connection:
            if batch.erased:
                Message.delete().where(Message.task_id.in_(batch.erased)).execute(db)
            connection.executemany(_PUT_MESSAGE, messages)
            for run in batch.runs.values():
                RunRow.insert(**asdict(run)).on_conflict_replace().execute(db)
            for task_id, task in batch.tasks.items():
                if task is not None:
                    row = TaskRow.insert(id=task_id, data=json.encode(task))
                    row.on_conflict_replace().execute(db)
            for key, value in batch.documents.items():
                if value is None:
                    Document.delete().where(Document.key == key).execute(db)
                else:
                    row = Document.insert(key=key, data=json.encode(value))
                    row.on_conflict_replace().execute(db)
            for task_id in deleted:
                for column in (TaskRow.id, Message.task_id, RunRow.task_id):
                    column.model.delete().where(column == task_id).execute(db)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self._path):
            if self._db.connect(reuse_if_open=True):
                self._db.pragma("secure_delete", "FAST")
                self._db.pragma("busy_timeout", WAIT_FOR_WRITER_MS)
            with transaction(self._db.sqlite, mode):
                yield self._db.sqlite


def _runs(connection: sqlite3.Connection, condition: str, *values: str) -> list[Run]:
    """Asked of every task for the API's list, where peewee's building of it took most time."""
    runs = []
    for row in connection.execute(_RUNS.format(condition), values):
        with suppress(DecodeError):  # A damaged one.
            runs.append(convert(dict(zip(Run.__struct_fields__, row, strict=True)), Run))
    return runs
