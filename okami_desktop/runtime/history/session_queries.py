"""Lists and finds sessions."""

import sqlite3
from collections.abc import Collection, Sequence

from msgspec import json
from msgspec.structs import replace

from okami_desktop.domain.errors import NotFoundError, OkamiError
from okami_desktop.domain.sessions import Session, SessionFilter, Turn
from okami_desktop.domain.usage import Usage
from okami_desktop.i18n import _
from okami_desktop.runtime.history.usage_queries import SUMS

_IN_LIST = "IN (SELECT value FROM json_each(?))"


def json_list(values: Collection[object]) -> str:
    return json.encode(list(values)).decode()


def select_sessions(db: sqlite3.Connection, where: str, values: Sequence[object]) -> list[Session]:
    """Newest first, without usage. A session that holds nothing is never listed."""
    rows = db.execute(
        f"""SELECT id, native_id, agent, host, project, branch, title, started_ms, updated_ms, turn,
                   turn_ms, parent
            FROM session WHERE updated_ms IS NOT NULL AND ({where}) ORDER BY updated_ms DESC, id""",
        values,
    )
    return [Session(*row[:9], Turn(row[9]), *row[10:]) for row in rows]  # type: ignore[call-arg]


def sessions_at(db: sqlite3.Connection, rows: Collection[int]) -> list[Session]:
    return with_usage(db, select_sessions(db, f"id {_IN_LIST}", [json_list(rows)]))


def sessions_among(db: sqlite3.Connection, ids: Collection[str], since_ms: int) -> list[Session]:
    named = select_sessions(db, f"native_id {_IN_LIST}", [json_list(ids)])
    recent = select_sessions(db, "parent IS NULL AND updated_ms >= ?", [since_ms])
    return with_usage(db, list({each.row: each for each in (*named, *recent)}.values()))


def subagents_of(db: sqlite3.Connection, ids: Collection[str]) -> list[Session]:
    """Oldest first."""
    parents = f"parent IN (SELECT id FROM session WHERE native_id {_IN_LIST})"
    found = with_usage(db, select_sessions(db, parents, [json_list(ids)]))
    return sorted(found, key=lambda subagent: subagent.started_ms)


def with_usage(db: sqlite3.Connection, sessions: list[Session]) -> list[Session]:
    tops = json_list([session.row for session in sessions if session.parent_row is None])
    others = json_list([session.row for session in sessions if session.parent_row is not None])
    found = db.execute(
        f"""SELECT s.root, {SUMS} FROM session s JOIN bucket b ON b.session = s.id
            WHERE s.root {_IN_LIST} GROUP BY 1
            UNION ALL SELECT session, {SUMS} FROM bucket b WHERE session {_IN_LIST} GROUP BY 1""",
        (tops, others),
    )
    usage = {row: Usage(*sums) for row, *sums in found}
    return [replace(session, usage=usage.get(session.row, Usage())) for session in sessions]


def top_rows(
    db: sqlite3.Connection, where: SessionFilter, test: str = "1", *values: object
) -> list[tuple[int, str, str]]:
    """Row, id and title of each top-level session that passes the filter, text aside."""
    rows = db.execute(
        f"""SELECT id, native_id, title FROM session
           WHERE parent IS NULL AND updated_ms >= coalesce(?, 0)
             AND agent = coalesce(?, agent) AND project = coalesce(?, project)
             AND host = coalesce(?, host) AND ({test})
           ORDER BY updated_ms DESC, id""",
        (where.since_ms, where.agent, where.project, where.host, *values),
    )
    return [row for row in rows if where.rows is None or row[0] in where.rows]


def find_session(db: sqlite3.Connection, session_id: str) -> Session:
    """By its id, or by a beginning that only one top-level session has."""
    wanted = session_id.strip()
    found = select_sessions(db, "native_id = ?", [wanted]) or select_sessions(
        db, "parent IS NULL AND instr(lower(native_id), lower(?)) = 1", [wanted]
    )
    if not found or not wanted:
        message = _("No session has the id “{id}”. `okami sessions` lists them.")
        raise NotFoundError(message.format(id=session_id), code="SESSION_NOT_FOUND")
    if len({session.id for session in found}) > 1:
        message = _("{count} sessions begin with “{id}”. Give more of the id.")
        raise OkamiError(message.format(count=len(found), id=session_id))
    return with_usage(db, found[:1])[0]


def projects(db: sqlite3.Connection, host: str = "") -> list[str]:
    """Most recently used first. Without a host, those of all hosts."""
    sql = """SELECT project FROM session WHERE parent IS NULL AND updated_ms IS NOT NULL
             AND ? IN ('', host) GROUP BY 1 ORDER BY max(updated_ms) DESC"""
    return [project for (project,) in db.execute(sql, (host,))]


def hosts(db: sqlite3.Connection) -> list[str]:
    """Those with history, be they still configured or not."""
    sql = "SELECT DISTINCT host FROM session WHERE parent IS NULL AND updated_ms IS NOT NULL"
    return sorted(host for (host,) in db.execute(sql))


def recent_sessions(db: sqlite3.Connection, count: int) -> list[Session]:
    sql = "SELECT id FROM session WHERE parent IS NULL ORDER BY updated_ms DESC LIMIT ?"
    return sessions_at(db, [row for (row,) in db.execute(sql, (count,))])
