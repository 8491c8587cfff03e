"""Keeps the session table: who is whose subagent, and each one's title, times and turn."""

import sqlite3

from msgspec import Struct

from okami_desktop.runtime.agents.reading import Reading, SessionRef, TitleRank


class SessionRow(Struct, gc=False):
    id: int
    root: int
    parent: int | None = None
    project: str = ""
    born_ms: int | None = None
    text_source: int | None = None
    forgotten_ms: int = -1
    host: str = ""


class SessionWriter:
    """Call it inside a transaction."""

    def __init__(self, db: sqlite3.Connection, host: str) -> None:
        self._db, self._host = db, host

    def find(self, agent: str, native_id: str) -> SessionRow:
        """A subagent or a name may be read before its session, so a missing row is made."""
        return self.register(agent, SessionRef(native_id), None)

    def register(self, agent: str, ref: SessionRef, mtime_ns: int | None) -> SessionRow:
        """A session that several hosts hold, as with a synced home, is one session."""
        db, key = self._db, (ref.id, agent)
        found = db.execute(
            """SELECT id, root, parent, project, born_ms, text_source, forgotten_ms, host
               FROM session WHERE native_id = ? AND agent = ?""",
            key,
        ).fetchone()
        if found:
            row = SessionRow(*found)
        else:
            made = db.execute(
                """INSERT INTO session (native_id, agent, host, project, born_ms, first_mtime_ns,
                                        root)
                   VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(id), 0) + 1 FROM session))""",
                (*key, self._host, ref.project, ref.born_ms, mtime_ns),
            ).lastrowid
            assert made is not None
            row = SessionRow(made, made, None, ref.project, ref.born_ms, host=self._host)
        if ref.born_ms is not None and (row.born_ms is None or ref.born_ms < row.born_ms):
            row.born_ms, row.project = ref.born_ms, ref.project or row.project
            sql = "UPDATE session SET born_ms = ?, first_mtime_ns = ?, project = ? WHERE id = ?"
            db.execute(sql, (row.born_ms, mtime_ns, row.project, row.id))
        elif ref.project and not row.project:
            self._default_project(row.id, ref.project)
        if ref.parent and row.parent is None:
            self._adopt(self.find(agent, ref.parent), row, ref.project)
        return row

    def _adopt(self, parent: SessionRow, child: SessionRow, project: str) -> None:
        if parent.root == child.id:
            return  # Damaged records could make a cycle.
        db = self._db
        db.execute(
            "UPDATE session SET root = ?, parent = iif(id = root, ?, parent) WHERE root = ?",
            (parent.root, parent.id, child.id),
        )
        child.parent, child.root = parent.id, parent.root
        if parent.forgotten_ms > child.forgotten_ms:
            child.forgotten_ms = parent.forgotten_ms
            sql = "UPDATE session SET forgotten_ms = ? WHERE id = ?"
            db.execute(sql, (child.forgotten_ms, child.id))
        if not parent.project:
            self._default_project(parent.id, project)
        sql = "SELECT started_ms, updated_ms FROM session WHERE id = ?"
        started_ms, updated_ms = db.execute(sql, (child.id,)).fetchone()
        if started_ms is not None:
            self.span(child, started_ms, updated_ms)

    def _default_project(self, row: int, project: str) -> None:
        self._db.execute("UPDATE session SET project = ? WHERE id = ?", (project, row))

    def span(self, row: SessionRow, first_ms: int, last_ms: int) -> None:
        # One row at a time: a statement over several makes the search index flush its buffer.
        self._db.executemany(
            """UPDATE session SET started_ms = min(coalesce(started_ms, ?), ?),
                                  updated_ms = max(coalesce(updated_ms, ?), ?)
               WHERE id = ?""",
            [(first_ms, first_ms, last_ms, last_ms, each) for each in {row.id, row.root}],
        )

    def claim(self, row: SessionRow, last_ms: int, *, wins_tie: bool) -> None:
        """It belongs to the host where it last went on. Call this before `span`."""
        self._db.executemany(
            """UPDATE session SET host = ?1
               WHERE id = ?2 AND host != ?1 AND coalesce(updated_ms, 0) < ?3""",
            [(self._host, each, last_ms + wins_tie) for each in {row.id, row.root}],
        )

    def name(self, row: SessionRow, rank: TitleRank, title: str, *, is_opening: bool) -> None:
        """A newer name replaces an older one, but a later prompt does not replace the first."""
        replaces_equal = rank > TitleRank.FIRST_PROMPT or is_opening
        self._db.execute(
            "UPDATE session SET title = ?, title_rank = ? WHERE id = ? AND title_rank < ?",
            (title, int(rank), row.id, rank + replaces_equal),
        )

    def describe(self, row: SessionRow, reading: Reading) -> None:
        if reading.branch:
            self._db.execute("UPDATE session SET branch = ? WHERE id = ?", (reading.branch, row.id))
        if reading.turn and reading.turn_ms > row.forgotten_ms:
            self._db.execute(
                "UPDATE session SET turn = ?, turn_ms = ? WHERE id = ? AND turn_ms <= ?",
                (str(reading.turn), reading.turn_ms, row.id, reading.turn_ms),
            )

    def claim_text(self, row: SessionRow, source: int, *, rereads: bool) -> bool:
        """Whether entries from this source cannot repeat any that are stored."""
        only = source if row.text_source is None else row.text_source
        if row.text_source is not None and (rereads or only != source):
            only = 0
        if only != row.text_source:
            self._db.execute("UPDATE session SET text_source = ? WHERE id = ?", (only, row.id))
        return only == source

    def forget(self, row: int, at_ms: int) -> None:
        """The row stays, with nothing but its id, so that its files are not read in again."""
        self._db.execute(
            """UPDATE session SET forgotten_ms = max(?, coalesce(updated_ms, 0)), title = '',
                   title_rank = -1, branch = '', started_ms = NULL, updated_ms = NULL, turn = '',
                   turn_ms = 0
               WHERE id = ?""",
            (at_ms, row),
        )
