"""state.db: tasks, and what the user has seen. Its own file, so indexing never holds it up."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from peewee import BigIntegerField, Model, SqliteDatabase, TextField

from okami_desktop.runtime.store.database import connect, explained, transaction

FIRST_SCHEMA = """
CREATE TABLE mark (key TEXT PRIMARY KEY, at_ms INTEGER NOT NULL) WITHOUT ROWID
"""

ADD_TASKS = """
CREATE TABLE task (id TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE message (
    id INTEGER PRIMARY KEY, task_id TEXT NOT NULL, key TEXT NOT NULL, revision INTEGER NOT NULL,
    data BLOB NOT NULL, UNIQUE (task_id, key)
);
CREATE INDEX message_by_revision ON message (task_id, revision);
CREATE TABLE run (
    id TEXT PRIMARY KEY, task_id TEXT NOT NULL, agent TEXT NOT NULL, started_by TEXT NOT NULL,
    outcome TEXT NOT NULL, started_ms INTEGER NOT NULL, ended_ms INTEGER, cause TEXT NOT NULL
);
CREATE INDEX run_by_task ON run (task_id, started_ms);
CREATE INDEX run_unfinished ON run (outcome) WHERE outcome = 'running';
CREATE TABLE document (key TEXT PRIMARY KEY, data BLOB NOT NULL)
"""

STEPS = (FIRST_SCHEMA, ADD_TASKS)


class StateDatabase(SqliteDatabase):
    def _connect(self) -> sqlite3.Connection:
        return connect(str(self.database), STEPS)

    def execute_sql(self, sql: str, params: Any = None) -> sqlite3.Cursor:
        """With SQLite's own errors, which `explained` knows. peewee would wrap them."""
        return self.sqlite.execute(sql, params or ())

    @property
    def sqlite(self) -> sqlite3.Connection:
        connection: sqlite3.Connection = self.connection()  # type: ignore[no-untyped-call]
        return connection


class Mark(Model):
    """When something last happened: a session was seen, an alert was sent."""

    key = TextField(primary_key=True)
    at_ms = BigIntegerField()


class StateStore:
    def __init__(self, path: str) -> None:
        self._path, self._db = path, StateDatabase(path)

    def marks(self) -> dict[str, int]:
        with self._transaction("DEFERRED"):
            return {mark.key: mark.at_ms for mark in Mark.select().bind(self._db)}

    def set_marks(self, marks: dict[str, int]) -> None:
        with self._transaction("IMMEDIATE"):
            for key, at_ms in marks.items():
                Mark.insert(key=key, at_ms=at_ms).on_conflict_replace().bind(self._db).execute()

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        db = self._db
        with explained(self._path), db.connection_context(), transaction(db.sqlite, mode):
            yield
