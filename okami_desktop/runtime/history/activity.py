"""What sessions were at, now or on a past day, without what was said. Every function blocks."""

import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry, Role, Step, to_steps
from okami_desktop.domain.periods import QUARTER_MS, Zone, local, now_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import LiveAgent, current_step, is_busy_subagent
from okami_desktop.runtime.history.packing import unpack_entries
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.session_queries import select_sessions

KEPT_CHARACTERS = 1000  # Of a step's text: enough to mask a secret that begins in its headline.


class Track(Struct, frozen=True):
    session: Session
    steps: list[Step]  # Oldest first.


def busy_families(history: History, agents: Iterable[LiveAgent]) -> dict[int, list[Track]]:
    """By session row: the session and its busy subagents, each with the step that it is on."""
    families = {}
    with history.reading() as db:
        for agent in agents:
            row = agent.session.row
            subagents = select_sessions(db, "root = ? AND parent IS NOT NULL", [row])
            # The count is the board's, which knows how far ahead the host's clock is.
            busy = [s for s in subagents if is_busy_subagent(s, agent.presence, s.updated_ms)]
            families[row] = [
                Track(each, [step] if step else [])
                for each in (agent.session, *busy[: agent.busy_subagents])
                for step in [current_step(history.sessions.transcripts.steps(db, each.row, 2))]
            ]
    return families


def active_days(history: History, zone: Zone) -> list[date]:
    """Those on which some session was at work, newest first."""
    with history.reading() as db:
        quarters = db.execute(
            """SELECT at_ms / ?1 FROM bucket UNION SELECT started_ms / ?1 FROM session
               UNION SELECT updated_ms / ?1 FROM session""",
            (QUARTER_MS,),
        ).fetchall()
    days = {local(quarter * QUARTER_MS, zone).date() for (quarter,) in quarters if quarter}
    today = local(now_ms(), zone).date()
    return sorted((day for day in days if day <= today), reverse=True)


def tracks_between(history: History, start_ms: int, end_ms: int) -> Iterator[Track]:
    """Every session with steps in that time, subagents included. Texts are masked and cut."""
    with history.reading() as db:
        for session in select_sessions(
            db, "started_ms < ? AND updated_ms >= ?", [end_ms, start_ms]
        ):
            entries = _entries_since(db, session.row, start_ms)
            steps = to_steps(_brief(each) for each in entries if each.at_ms < end_ms)
            if steps:
                yield Track(session, sorted(steps, key=lambda step: step.entry.at_ms))


def _entries_since(db: sqlite3.Connection, row: int, start_ms: int) -> list[Entry]:
    """From the end backwards, so that a session of many weeks is not read whole for today."""
    (is_in_order,) = db.execute(
        "SELECT text_source != 0 FROM session WHERE id = ?", (row,)
    ).fetchone()
    sql = "SELECT id FROM chunk WHERE session = ? ORDER BY place DESC, id DESC"
    found: list[list[Entry]] = []
    for (chunk,) in db.execute(sql, (row,)).fetchall():
        (data,) = db.execute("SELECT data FROM chunk WHERE id = ?", (chunk,)).fetchone()
        found.append([entry for entry in unpack_entries(data) if entry.at_ms >= start_ms])
        if is_in_order and not found[-1]:
            break
    return [entry for entries in reversed(found) for entry in entries]


def _brief(entry: Entry) -> Entry:
    is_shown = entry.role in (Role.TOOL_CALL, Role.NOTICE) and not entry.target
    text, target = entry.text[:KEPT_CHARACTERS] * is_shown, entry.target[:KEPT_CHARACTERS]
    return replace(entry, text=text, target=target).masked()
