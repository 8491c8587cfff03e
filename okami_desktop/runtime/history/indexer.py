"""Brings the store up to date with a host's files."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from okami_desktop.domain.health import Progress
from okami_desktop.runtime import system
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.survey import Job, pending, survey
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.store.database import transaction

if TYPE_CHECKING:
    from okami_desktop.runtime.history.updates import Update

STAGES: tuple[Stage, ...] = ("usage", "text")
# Request keys land all over their table, so it should fit; the search index writes in order.
CACHE_KB = {"usage": 48_000, "text": 8_000}
# For the same reason a commit rewrites most of that table, so a long run commits less often.
COMMIT_EVERY_S = 0.3, 3.0
LARGE_BACKLOG_BYTES = 2_000_000_000
ROUNDS = 50

OnProgress = Callable[[Progress], None]


class Indexer:
    def __init__(self, db: sqlite3.Connection, host: Host, prices: Prices) -> None:
        self._db, self._host, self._prices = db, host, prices

    def catch_up(
        self,
        stages: Sequence[Stage] = STAGES,
        changed: Collection[str] | None = None,
        on_progress: OnProgress = lambda progress: None,
        limit_bytes: int | None = None,
    ) -> bool:
        """False, with nothing read, if there is more to read than the limit.

        With a limit, no other process is started.
        """
        self._check_prices()
        listed = survey(self._db, self._host, changed)
        if limit_bytes is not None and self._backlog(listed, stages[-1]) > limit_bytes:
            return False
        for stage in stages:
            # An update is refused when another process got there first; go on from its cursor.
            for _ in range(ROUNDS):
                jobs = pending(self._db, self._host, listed, stage)
                if not jobs or self._read(stage, jobs, on_progress, limit_bytes is not None):
                    break
        return True

    def _backlog(self, listed: list[Job], stage: Stage) -> int:
        sql = (
            f"SELECT size FROM source WHERE (host, agent, path) = (?, ?, ?) AND {stage}_stamp != ''"
        )
        backlog = 0
        for job in pending(self._db, self._host, listed, stage):
            key = self._host.name, job.agent, job.source.path
            (read,) = self._db.execute(sql, key).fetchone() or (0,)
            backlog += job.source.size - read if job.source.size >= read else job.source.size
        return backlog

    def _check_prices(self) -> None:
        sql = "SELECT 1 FROM setting WHERE name = 'prices' AND value != ?"
        if self._db.execute(sql, (self._prices.version,)).fetchone():
            from okami_desktop.runtime.history.writer import Writer

            with transaction(self._db):
                Writer(self._db, self._host.name, self._prices).use_prices()

    def _read(self, stage: Stage, jobs: list[Job], on_progress: OnProgress, alone: bool) -> bool:
        # The readers and the writer are imported only now: most runs find nothing to do.
        from okami_desktop.runtime.history.workers import Backlog
        from okami_desktop.runtime.history.writer import Writer

        if not alone:
            self._db.execute(f"PRAGMA cache_size = -{CACHE_KB[stage]}")
        writer = Writer(self._db, self._host.name, self._prices)
        total_bytes = sum(job.source.size for job in jobs)
        batches = Backlog(self._host, stage, jobs, self._prices).read(alone=alone)
        done_bytes, all_stored = 0, True
        started, (soonest_s, latest_s) = time.monotonic(), COMMIT_EVERY_S
        for first in batches:
            length_s = min(max((time.monotonic() - started) / 2, soonest_s), latest_s)
            with transaction(self._db):
                writer.use_prices()
                for batch in _for_a_while(length_s, first, batches):
                    for update in batch:
                        all_stored &= writer.store(stage, update)
                        done_bytes += update.reading.read_bytes
            on_progress(Progress(stage, min(done_bytes, total_bytes), total_bytes))
        if total_bytes > LARGE_BACKLOG_BYTES:
            self._db.execute("PRAGMA shrink_memory")
            system.return_free_memory()  # Or the next stage's workers would start with it.
        return all_stored


def _for_a_while(
    length_s: float, first: "list[Update]", rest: "Iterator[list[Update]]"
) -> "Iterator[list[Update]]":
    deadline = time.monotonic() + length_s
    yield first
    while time.monotonic() < deadline and (batch := next(rest, None)):
        yield batch
