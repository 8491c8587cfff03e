"""History as the views, the commands and the API use it. Every method blocks."""

import sqlite3
import threading
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import (
    DamagedSource,
    Problem,
    SourceHealth,
    source_problem,
    unpriced_problem,
)
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.usage import (
    Grouping,
    Origin,
    PlanLimit,
    RequestRow,
    SourceRecord,
    Usage,
    UsageFilter,
    UsageReport,
)
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.history import health, usage_queries
from okami_desktop.runtime.history.indexer import STAGES, Indexer, OnProgress
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.store.database import connect, explained, transaction
from okami_desktop.runtime.store.history_schema import STEPS

if TYPE_CHECKING:
    from okami_desktop.domain.sessions import Session
    from okami_desktop.runtime.history.sessions import Sessions
    from okami_desktop.runtime.hosts.registry import Hosts


class History:
    def __init__(self, path: str, host: Host, prices: Prices, hosts: "Hosts | None" = None) -> None:
        self.path, self.host, self.prices, self.hosts = path, host, prices, hosts
        # By host and agent kind, as last seen: a view must not wait for a host to tell.
        self.remote_locations: dict[str, dict[str, list[str]]] = {}
        self._idle: list[sqlite3.Connection] = []
        self._witness: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    @property
    def host_names(self) -> list[str]:
        return self.hosts.names if self.hosts else [self.host.name]

    def reach(self, name: str) -> Host:
        """Does not wait. Raises HostDownError unless the host is connected."""
        if name == self.host.name:
            return self.host
        if self.hosts and name in self.hosts.names:
            return self.hosts.get(name)
        from okami_desktop.domain.hosts import HostDownError

        message = _("{host} is no longer one of your hosts. Add it again to read its files.")
        raise HostDownError(message.format(host=name))

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            db = self._idle.pop() if self._idle else connect(self.path, STEPS)
        try:
            with explained(self.path):
                yield db
        finally:
            self._idle.append(db)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view of the store, whatever is being written meanwhile."""
        with self.connection() as db, transaction(db, "DEFERRED"):
            yield db

    def version(self) -> Hashable:
        """Changes when anything is stored, also by another process."""
        with self._lock, explained(self.path):
            # SQLite leaves out a connection's own writes, so this one makes none.
            db = self._witness = self._witness or connect(self.path, STEPS)
            return db, db.execute("PRAGMA data_version").fetchone()[0]

    def close(self) -> None:
        with self._lock:
            if witness := self._witness:
                self._witness = None
                witness.close()
            while self._idle:
                self._idle.pop().close()

    def release_caches(self) -> None:
        """One connection stays, so that the log is not folded in and made anew each time."""
        with self._lock:
            while len(self._idle) > 1:
                self._idle.pop().close()
            for db in self._idle:
                db.execute("PRAGMA shrink_memory")

    def catch_up(
        self,
        stages: Sequence[Stage] = STAGES,
        changed: Collection[str] | None = None,
        on_progress: OnProgress = lambda progress: None,
        limit_bytes: int | None = None,
    ) -> bool:
        if "text" in stages:
            from okami_desktop.runtime.known_secrets import learn_host

            learn_host(self.host)
        with self.connection() as db:
            indexer = Indexer(db, self.host, self.prices)
            return indexer.catch_up(stages, changed, on_progress, limit_bytes)

    def sync(
        self,
        name: str,
        changed: Collection[str] | None = None,
        on_progress: OnProgress = lambda progress: None,
        limit_bytes: int | None = None,
    ) -> None:
        """Catch up with an SSH host. More than the limit is read by another process."""
        from okami_desktop.runtime.history.remote.sync import sync

        sync(self, self.reach(name), changed, on_progress, limit_bytes)

    @cached_property
    def sessions(self) -> "Sessions":
        from okami_desktop.runtime.history.sessions import Sessions

        return Sessions(self)

    def usage(self, where: UsageFilter, by: Grouping, zone: Zone = None) -> UsageReport:
        with self.reading() as db:
            return usage_queries.usage_report(db, where, by, zone)

    def series(self, where: UsageFilter, by: Grouping, zone: Zone) -> dict[str, dict[str, Usage]]:
        with self.reading() as db:
            return usage_queries.usage_series(db, where, by, zone)

    def span(self, where: UsageFilter) -> tuple[int, int] | None:
        with self.reading() as db:
            return usage_queries.usage_span(db, where)

    def requests(self, where: UsageFilter) -> list[RequestRow]:
        with self.reading() as db:
            return usage_queries.request_rows(db, where, self.prices)

    def record(self, origin: Origin) -> SourceRecord:
        """The record behind a request, from the agent's own file."""
        from okami_desktop.domain.secrets import mask

        try:
            host = self.reach(origin.host)
            record = KINDS[origin.agent].record_at(host, origin.path, origin.position)
        except OkamiError:  # Its host is down.
            raise
        except (OSError, ValueError):
            record = None
        if record is None:
            raise OkamiError(_("{path} no longer holds this record.").format(path=origin.path))
        return SourceRecord(record.path, record.line, mask(record.text))

    def recent_sessions(self, count: int) -> "list[Session]":
        """Not on `sessions`, whose imports the first screen can do without."""
        from okami_desktop.runtime.history.session_queries import recent_sessions

        with self.reading() as db:
            return recent_sessions(db, count)

    def plan_limits(self) -> list[PlanLimit]:
        with self.reading() as db:
            return usage_queries.plan_limits(db)

    def health(self, name: str = "") -> list[SourceHealth]:
        """Of this machine, unless told. An SSH host's paths are empty until it was reached."""
        if name in ("", self.host.name):
            name, locations = self.host.name, {k.id: k.locations(self.host) for k in KINDS.values()}
        else:
            locations = self.remote_locations.get(name, {})
        with self.reading() as db:
            return health.source_health(db, name, locations)

    def damaged(self, examples: bool = False) -> list[DamagedSource]:
        with self.reading() as db:
            return health.damaged_sources(db, self.host_names, self.reach if examples else None)

    def problems(self, damaged: list[DamagedSource] | None = None) -> list[Problem]:
        """Whatever makes the totals less than complete. It waits for no SSH host."""
        if damaged is None:
            with self.reading() as db:
                own = health.damaged_sources(db, [self.host.name], self.reach)
                damaged = own + health.damaged_sources(db, self.host_names[1:], None)
        models = self.usage(UsageFilter(), Grouping.MODEL).rows
        return [
            *map(source_problem, damaged),
            *(unpriced_problem(row.key) for row in models if row.usage.unpriced_tokens),
        ]
