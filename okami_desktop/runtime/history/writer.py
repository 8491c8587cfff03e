"""Stores updates. Each goes in together with its cursor, so a kill at any point loses nothing."""

import sqlite3

from msgspec.structs import astuple

from okami_desktop.domain.periods import now_ms
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.agents.reading import Reading
from okami_desktop.runtime.history.chunks import ChunkWriter
from okami_desktop.runtime.history.packing import unpack_entries, unpack_requests
from okami_desktop.runtime.history.pages import PageWriter
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.session_rows import SessionRow, SessionWriter
from okami_desktop.runtime.history.updates import Update, prepare
from okami_desktop.runtime.hosts.local import LocalHost


class Writer:
    """Call it inside a transaction."""

    def __init__(self, db: sqlite3.Connection, host: str, prices: Prices) -> None:
        self._db, self._host, self._prices = db, host, prices
        self._sessions = SessionWriter(db, host)
        self._pages = PageWriter(db, prices)
        self._chunks = ChunkWriter(db)

    def use_prices(self) -> None:
        """Bring stored costs in line with our prices; another process may have had others."""
        changed = self._db.execute(
            """INSERT INTO setting VALUES ('prices', :version)
               ON CONFLICT DO UPDATE SET value = :version WHERE value != :version""",
            {"version": self._prices.version},
        ).rowcount
        if changed:
            self._pages.reprice()

    def store(self, stage: Stage, update: Update) -> bool:
        """False if another process has moved this source's cursor meanwhile."""
        db, job, reading = self._db, update.job, update.reading
        key = self._host, job.agent, job.source.path
        source, cursor, session_id = db.execute(
            f"SELECT id, {stage}_cursor, session FROM source WHERE (host, agent, path) = (?, ?, ?)",
            key,
        ).fetchone() or (None, b"", None)
        if cursor != job.cursor:
            return False
        if source is None:
            sql = "INSERT INTO source (host, agent, path) VALUES (?, ?, ?)"
            source = db.execute(sql, key).lastrowid
            assert source is not None
        if update.error:
            db.execute("UPDATE source SET error = ? WHERE id = ?", (update.error, source))
            return True
        if cursor and (reading.restarted or reading.revises):
            db.execute("DELETE FROM skipped_line WHERE source = ? AND stage = ?", (source, stage))
        if reading.restarted and stage == "usage":
            db.execute("UPDATE page SET source = NULL WHERE source = ?", (source,))
        elif reading.restarted:
            # What it held may come back later, as if appended.
            db.execute("UPDATE session SET text_source = 0 WHERE id = ?", (session_id,))
        if reading.session:
            session = self._sessions.register(job.agent, reading.session, job.source.mtime_ns)
            session_id = session.id
            self._store_content(stage, session, source, self._unforgotten(update, session))
        self._store_notes(stage, job.agent, source, reading)
        stamp = job.source.stamp if reading.finished else ""
        db.execute(
            f"""UPDATE source SET {stage}_cursor = ?, {stage}_stamp = ?, session = ?, size = ?,
                    error = '', gone = 0
                WHERE id = ?""",
            (reading.cursor, stamp, session_id, job.source.size, source),
        )
        return True

    def forget(self, root: int) -> None:
        for (row,) in self._db.execute("SELECT id FROM session WHERE root = ?", (root,)).fetchall():
            self._pages.forget(row)
            self._chunks.forget(row)
            self._sessions.forget(row, now_ms())
        # Deleted words stay in the index's segments until those are merged.
        self._db.execute("INSERT INTO chunk_index (chunk_index) VALUES ('optimize')")

    def _store_content(
        self, stage: Stage, session: SessionRow, source: int, update: Update
    ) -> None:
        reading, appended = update.reading, bool(update.job.cursor)
        if update.span:
            if session.host != self._host:
                is_own_copy = self._host == LocalHost.name and not appended
                self._sessions.claim(session, update.span[1], wins_tie=is_own_copy)
            self._sessions.span(session, *update.span)
        if update.page and reading.cumulative and not appended:
            update.page = self._pages.beyond_stored(session.id, update.page)
        if update.page:
            self._pages.add(
                session.id, source, update.page, appended=appended, revises=reading.revises
            )
        if stage == "usage":
            return
        if update.chunks or reading.restarted:
            rereads = reading.restarted or reading.revises
            all_new = self._sessions.claim_text(session, source, rereads=rereads)
            self._chunks.add(session.id, update.chunks, all_new=all_new)
        self._sessions.describe(session, reading)
        if (title := reading.titles.get("")) and (update.span or session.forgotten_ms < 0):
            is_first_file = reading.session and reading.session.born_ms == session.born_ms
            is_opening = bool(is_first_file) and (reading.restarted or not appended)
            self._sessions.name(session, *title, is_opening=is_opening)

    def _store_notes(self, stage: Stage, agent: str, source: int, reading: Reading) -> None:
        for position, reason in reading.skipped:
            sql = "INSERT OR REPLACE INTO skipped_line VALUES (?, ?, ?, ?)"
            self._db.execute(sql, (source, position, stage, reason))
        for limit in reading.limits:
            self._db.execute(
                """INSERT INTO plan_limit VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                   SET used_percent = excluded.used_percent, resets_at_ms = excluded.resets_at_ms,
                       seen_at_ms = excluded.seen_at_ms
                   WHERE excluded.seen_at_ms >= seen_at_ms""",
                (self._host, *astuple(limit)),
            )
        for native_id, title in reading.titles.items():
            if native_id and (named := self._sessions.find(agent, native_id)).forgotten_ms < 0:
                self._sessions.name(named, *title, is_opening=False)

    def _unforgotten(self, update: Update, session: SessionRow) -> Update:
        """A forgotten session returns only with what happened in it afterwards."""
        since_ms, reading = session.forgotten_ms, update.reading
        if update.span is None or update.span[0] > since_ms:
            return update
        requests = unpack_requests(update.page.data) if update.page else []
        entries = (entry for chunk in update.chunks for entry in unpack_entries(chunk.data))
        reading.requests = {each.key: each for each in requests if each.at_ms > since_ms}
        reading.entries = [each for each in entries if each.at_ms > since_ms]
        reading.titles.pop("", None)
        return prepare(update.job, reading, self._prices)
