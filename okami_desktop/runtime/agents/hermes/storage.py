"""A profile's state.db. A session and those that continue it after compression are one source."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from zlib import crc32

from msgspec import json

from okami_desktop.domain.periods import LATEST_MS
from okami_desktop.runtime.agents.reading import SessionRef
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.hosts.base import Database, FileInfo, Host

Row = dict[str, Any]
SESSION_MARK = "#"  # A session has the path <database>#<session id>.
BYTES_PER_MESSAGE = 2_000  # A rough size, for progress and for sharing out work.
USAGE = "session_model_usage"
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
LINEAGE = ("id", "source", "parent_session_id", "end_reason", "model_config")
_SESSION = (
    *LINEAGE,
    *TOKENS,
    *("model", "title", "cwd", "git_branch", "started_at", "ended_at", "api_call_count"),
    *("estimated_cost_usd", "billing_provider"),
)
_FAMILY = """WHERE id IN (
    WITH RECURSIVE
        up(id) AS (SELECT ?1 UNION SELECT parent_session_id FROM sessions JOIN up USING (id)),
        down(id) AS (SELECT ?1 UNION
                     SELECT s.id FROM sessions s JOIN down ON s.parent_session_id = down.id)
    SELECT id FROM up UNION SELECT id FROM down) ORDER BY started_at"""


class Tables:
    """Columns differ between versions of Hermes. One that is missing reads as None."""

    def __init__(self, db: Database, *tables: str) -> None:
        self.db = db
        sql = " UNION ALL ".join(
            f"SELECT '{t}', name FROM pragma_table_info('{t}')" for t in tables
        )
        self._columns = {(table, column) for table, column in db.execute(sql)}

    def has(self, table: str, column: str) -> bool:
        return (table, column) in self._columns

    def rows(
        self, table: str, columns: Sequence[str], rest: str = "", *values: object, **computed: str
    ) -> list[Row]:
        wanted = {name: name if self.has(table, name) else "NULL" for name in columns} | computed
        found = self.db.execute(f"SELECT {', '.join(wanted.values())} FROM {table} {rest}", values)
        return [dict(zip(wanted, row, strict=True)) for row in found]


class StoredSession:
    def __init__(self, tables: Tables, session_id: str) -> None:
        self.tables = tables
        family = {row["id"]: row for row in tables.rows("sessions", _SESSION, _FAMILY, session_id)}
        if session_id not in family:
            raise FileNotFoundError(session_id)
        own = family[session_id]
        self.chain = [row for row in family.values() if head(row, family) is own]
        self.ids = [row["id"] for row in self.chain]
        self.of_chain = f"session_id IN ({', '.join('?' * len(self.ids))})"
        parent = family.get(own["parent_session_id"]) if _is_subagent(own) else None
        # Subagents and continuations record no folder.
        folders = (row["cwd"] or _config(row).get("cwd") for row in (own, *family.values()))
        self.ref = SessionRef(
            session_id,
            head(parent, family)["id"] if parent else "",
            str(next(filter(None, folders), "")),
            millis(own["started_at"]),
        )


@contextmanager
def open_session(host: Host, path: str) -> Iterator[StoredSession]:
    database, _, session = path.rpartition(SESSION_MARK)
    with host.database(database) as db:
        yield StoredSession(Tables(db, "sessions", "messages", USAGE), session)


def list_sessions(host: Host, path: str) -> Iterator[FileInfo]:
    try:
        info = host.stat(path)
        if info is None or not info.size:
            return
        with host.database(path) as db:
            found = list(_stamps(Tables(db, "sessions", USAGE), path))
    except OSError as error:
        if isinstance(error, ConnectionError):
            raise
        found = [FileInfo(path, 0, 0, 0, str(error))]
    yield from found


def head(row: Row, sessions: dict[str, Row]) -> Row:
    """The session that this one continues, or else itself."""
    for _ in sessions:  # Damaged rows could make a cycle.
        parent = sessions.get(row["parent_session_id"])
        if not parent or parent["end_reason"] != "compression":
            break
        if _is_subagent(row) and parent["source"] != "subagent":
            break
        if _config(row).get("_branched_from") == parent["id"]:
            break
        row = parent
    return row


def millis(seconds: object) -> int:
    """Zero for what is no time."""
    is_time = isinstance(seconds, int | float) and 0 < seconds * 1000 < LATEST_MS
    return int(seconds * 1000) if is_time else 0  # type: ignore[operator]


def _stamps(tables: Tables, path: str) -> Iterator[FileInfo]:
    def of(figure: str, table: str = "messages") -> str:
        return f"(SELECT {figure} FROM {table} WHERE session_id = sessions.id)"

    has_usage = tables.has(USAGE, "session_id")
    rows = tables.rows(
        "sessions",
        (*LINEAGE, *TOKENS, "title", "started_at", "ended_at"),
        messages=of("count(*)"),
        last_id=of("max(id)"),
        last_at=of("max(timestamp)"),
        used=of("total(input_tokens + output_tokens)", USAGE) if has_usage else "0",
    )
    sessions, chains = {row["id"]: row for row in rows}, dict[str, list[Row]]()
    for row in rows:
        chains.setdefault(head(row, sessions)["id"], []).append(row)
    for session, chain in chains.items():
        size = sum(row["messages"] for row in chain) * BYTES_PER_MESSAGE
        updated_ms = max(millis(row["last_at"] or row["started_at"]) for row in chain)
        changes = crc32(repr(chain).encode())
        yield FileInfo(f"{path}{SESSION_MARK}{session}", size, updated_ms * 1_000_000, changes)


def _is_subagent(row: Row) -> bool:
    return row["source"] == "subagent" or "_delegate_from" in _config(row)


def _config(row: Row) -> Row:
    with suppress(*BAD_RECORD):
        return json.decode(row["model_config"], type=Row)
    return {}
