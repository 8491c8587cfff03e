"""state.db: what the user has seen and been told. Its own file, so indexing never holds it up."""

import sqlite3

from peewee import BigIntegerField, Model, SqliteDatabase, TextField

from okami_desktop.runtime.store.database import connect

FIRST_SCHEMA = """
CREATE TABLE mark (key TEXT PRIMARY KEY, at_ms INTEGER NOT NULL) WITHOUT ROWID
"""

STEPS = (FIRST_SCHEMA,)


class _VersionedDatabase(SqliteDatabase):
    def _connect(self) -> sqlite3.Connection:
        return connect(str(self.database), STEPS)


class Mark(Model):
    """When something last happened: a session was seen, an alert was sent."""

    key = TextField(primary_key=True)
    at_ms = BigIntegerField()


class StateStore:
    def __init__(self, path: str) -> None:
        self._db = _VersionedDatabase(path)

    def marks(self) -> dict[str, int]:
        with self._db.connection_context():
            return {mark.key: mark.at_ms for mark in Mark.select().bind(self._db)}

    def set_marks(self, marks: dict[str, int]) -> None:
        with self._db:
            for key, at_ms in marks.items():
                Mark.insert(key=key, at_ms=at_ms).on_conflict_replace().bind(self._db).execute()
