"""Reads conversations back out of the store, with secrets masked."""

import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable

from okami_desktop.domain.conversation import Entry, Step, to_steps
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.sessions import Session, Transcript
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.history.packing import unpack_entries
from okami_desktop.runtime.history.session_queries import select_sessions, with_usage
from okami_desktop.runtime.hosts.base import Host

CACHED_CHUNKS = 64


class Transcripts:
    def __init__(self) -> None:
        self._cache: OrderedDict[int, list[Entry]] = OrderedDict()
        self._lock = threading.Lock()

    def load(self, db: sqlite3.Connection, session: Session) -> Transcript:
        subagents = with_usage(db, select_sessions(db, "parent = ?", [session.row]))
        subagents.sort(key=lambda subagent: subagent.started_ms)
        paths = [path for _host, path in places(db, session.row)]
        return Transcript(session, self.steps(db, session.row), subagents, paths)

    def steps(self, db: sqlite3.Connection, row: int, last_chunks: int = -1) -> list[Step]:
        sql = "SELECT id FROM chunk WHERE session = ? ORDER BY place DESC, id DESC LIMIT ?"
        chunks = db.execute(sql, (row, last_chunks)).fetchall()
        # Newest first, and only as many as fit: following a long session then keeps its tail.
        loaded = [
            self._chunk(db, chunk, age < CACHED_CHUNKS) for age, (chunk,) in enumerate(chunks)
        ]
        steps = to_steps(entry for entries in reversed(loaded) for entry in entries)
        if db.execute("SELECT text_source = 0 FROM session WHERE id = ?", (row,)).fetchone()[0]:
            steps.sort(key=lambda step: step.entry.at_ms)  # Its files were read in any order.
        return steps

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()

    def _chunk(self, db: sqlite3.Connection, chunk: int, keep: bool) -> list[Entry]:
        with self._lock:
            if chunk in self._cache:
                self._cache.move_to_end(chunk)
                return self._cache[chunk]
        (data,) = db.execute("SELECT data FROM chunk WHERE id = ?", (chunk,)).fetchone()
        entries = [entry.masked() for entry in unpack_entries(data)]
        if keep:
            with self._lock:
                self._cache[chunk] = entries
                if len(self._cache) > CACHED_CHUNKS:
                    self._cache.popitem(last=False)
        return entries


def whole_output(
    reach: Callable[[str], Host], agent: str, sources: list[tuple[str, str]], result: Entry
) -> Entry:
    """A tool's result with all of its output, if a source still has it; else as it is.

    Raises HostDownError if a source that may have it is out of reach.
    """
    outage = None
    for host, path in sources:
        try:
            for entry in KINDS[agent].entries_at(reach(host), path, result.position):
                if entry.identity == result.identity:
                    return entry.masked()
        except HostDownError as error:
            outage = error
        except (OSError, ValueError):
            pass
    if outage:
        raise outage
    return result


def places(db: sqlite3.Connection, row: int) -> list[tuple[str, str]]:
    """The host and path of each source that holds a session, this machine's first."""
    sql = "SELECT host, path FROM source WHERE session = ? AND NOT gone ORDER BY host != ?, path"
    return db.execute(sql, (row, LOCAL)).fetchall()
