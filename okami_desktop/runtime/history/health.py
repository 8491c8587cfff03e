"""How much of each source was read, and what could not be."""

import sqlite3
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial

from okami_desktop.domain.health import DamagedSource, SkippedLine, SourceHealth
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.hosts.base import Host

EXAMPLES = 5
_SKIPPED = "(SELECT source, count(DISTINCT position) AS lines FROM skipped_line GROUP BY 1)"
_SOURCES = f"source LEFT JOIN {_SKIPPED} ON source = id"


def source_health(
    db: sqlite3.Connection, host: str, locations: Mapping[str, list[str]]
) -> list[SourceHealth]:
    # One pass in table order: through the index, each row would be a seek.
    files = db.execute(
        """SELECT agent, total(NOT gone AND session IS NOT NULL), total(size * (NOT gone)),
                  total(gone AND session IS NOT NULL), total(error != '')
           FROM source NOT INDEXED WHERE host = ? GROUP BY 1""",
        (host,),
    )
    counts = {agent: [int(figure) for figure in figures] for agent, *figures in files}
    sql = f"""SELECT agent, sum(lines) FROM {_SKIPPED} CROSS JOIN source ON source = id
              WHERE host = ? AND NOT gone GROUP BY 1"""
    skipped = dict(db.execute(sql, (host,)))
    sql = """SELECT agent, count(updated_ms), max(updated_ms) FROM session
             WHERE host = ? AND parent IS NULL GROUP BY 1"""
    sessions = {agent: figures for agent, *figures in db.execute(sql, (host,))}
    return [
        SourceHealth(
            kind.id,
            host,
            locations.get(kind.id, []),
            *counts.get(kind.id, [0] * 4),
            *(skipped.get(kind.id, 0), *sessions.get(kind.id, ())),
        )
        for kind in KINDS.values()
    ]


def damaged_sources(
    db: sqlite3.Connection, hosts: Collection[str], reach: Callable[[str], Host] | None
) -> list[DamagedSource]:
    """With examples, if given a way to reach the hosts."""
    rows = db.execute(
        f"""SELECT id, host, agent, path, error, coalesce(lines, 0) FROM {_SOURCES}
            WHERE NOT gone AND (error != '' OR lines) ORDER BY host, path"""
    )
    return [
        DamagedSource(agent, path, error, lines, examples, host)
        for row, host, agent, path, error, lines in rows.fetchall()
        if host in hosts
        for examples in [_examples(db, partial(reach, host), row, agent, path) if reach else []]
    ]


def _examples(
    db: sqlite3.Connection, reach: Callable[[], Host], source: int, agent: str, path: str
) -> list[SkippedLine]:
    sql = "SELECT position, min(reason) FROM skipped_line WHERE source = ? GROUP BY 1 LIMIT ?"
    examples = []
    for position, reason in db.execute(sql, (source, EXAMPLES)).fetchall():
        record = None
        with suppress(OSError, ValueError):
            record = KINDS[agent].record_at(reach(), path, position)
        examples.append(SkippedLine(record.line if record else None, reason))
    return examples
