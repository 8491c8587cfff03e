"""Compares what is on a host with what the store has read. With nothing new, it writes nothing."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec import Struct

from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import AgentKind, Stage
from okami_desktop.runtime.hosts.base import FileInfo, Host
from okami_desktop.runtime.store.database import transaction

# The path itself, what is below it, and the sessions of a database at that path.
_AT_PATH = """host = :host AND agent = :agent AND path >= :path AND path < :path || char(1114111)
    AND substr(path, length(:path) + 1, 1) IN ('', :separator, '#')"""


class Job(Struct, array_like=True, gc=False):
    agent: str
    source: FileInfo
    cursor: bytes


_Listings = list[tuple[str, Iterable[FileInfo]]]
Mapper = Callable[[Callable[[AgentKind], _Listings], Iterable[AgentKind]], Iterable[_Listings]]


def survey(
    db: sqlite3.Connection, host: Host, changed: Collection[str] | None, mapper: Mapper = map
) -> list[Job]:
    """List the sources at the changed paths, or all, and note those that came or went."""
    listed: dict[str, Job] = {}
    notes: list[tuple[str, str, bool, str]] = []

    def list_kind(kind: AgentKind) -> _Listings:
        paths = _paths_to_list(kind, host, changed)
        return [(path, list(kind.sources(host, path))) for path in paths]

    for kind, listings in zip(KINDS.values(), mapper(list_kind, KINDS.values()), strict=True):
        for path, sources in listings:
            where = {"host": host.name, "agent": kind.id, "path": path, "separator": host.separator}
            sql = f"SELECT path, gone, error FROM source WHERE {_AT_PATH}"
            known = {row[0]: row for row in db.execute(sql, where)}
            unlistable = False
            for source in sources:
                _check_name(source)
                _, gone, error = known.pop(source.path, (None, False, ""))
                unlistable = unlistable or (source.path == path and bool(source.error))
                if gone or (source.error and source.error != error):
                    notes.append((kind.id, source.path, False, source.error))
                if not source.error:
                    listed[source.path] = Job(kind.id, source, b"")
            if not unlistable:
                notes += [(kind.id, lost, True, "") for lost, gone, _ in known.values() if not gone]
    if notes:
        with transaction(db):
            db.executemany(
                """INSERT INTO source (host, agent, path, gone, error) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET gone = excluded.gone, error = excluded.error,
                       -- Only a read clears an error, so have one happen.
                       usage_stamp = iif(excluded.error || error = '', usage_stamp, '')""",
                [(host.name, *note) for note in notes],
            )
    return list(listed.values())


def pending(db: sqlite3.Connection, host: Host, listed: list[Job], stage: Stage) -> list[Job]:
    """Those of the listed sources that changed since this stage read them, with their cursors."""
    stamps = {}
    if len(listed) > 100:  # One query for all is then cheaper than one for each.
        sql = f"SELECT path, {stage}_stamp FROM source WHERE host = ?"
        stamps = dict(db.execute(sql, (host.name,)))
        if not stamps:
            return listed
    sql = f"SELECT {stage}_stamp, {stage}_cursor FROM source WHERE (host, agent, path) = (?, ?, ?)"
    jobs = []
    for job in listed:
        path, stamp = job.source.path, job.source.stamp
        if stamps.get(path) != stamp:
            stored, cursor = db.execute(sql, (host.name, job.agent, path)).fetchone() or ("", b"")
            if stored != stamp:
                jobs.append(Job(job.agent, job.source, cursor))
    return jobs


def _paths_to_list(kind: AgentKind, host: Host, changed: Collection[str] | None) -> Iterator[str]:
    affected = {kind.affected_path(host, path) for path in changed or () if _is_storable(path)}
    for location in kind.locations(host):
        if changed is None or any(host.contains(path, location) for path in affected):
            yield location
        else:
            yield from (path for path in affected if host.contains(location, path))


def _is_storable(path: str) -> bool:
    return path.isascii() or path.encode(errors="replace").decode() == path


def _check_name(source: FileInfo) -> None:
    if not _is_storable(source.path):
        source.path = source.path.encode(errors="replace").decode()
        source.error = "its name is not valid UTF-8"
