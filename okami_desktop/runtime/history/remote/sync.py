"""Brings the store up to date with a far host, one share at a time and both stages at once.

A share is fetched and read before its transaction begins, so no writer waits for the network.
"""

import os
import sqlite3
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from okami_desktop.domain.health import Progress
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.history.indexer import ROUNDS, STAGES, OnProgress
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.remote.courier import Courier
from okami_desktop.runtime.history.remote.mirror import Cut, Mirror
from okami_desktop.runtime.history.survey import Job, pending, survey
from okami_desktop.runtime.history.updates import read_batches
from okami_desktop.runtime.history.writer import Writer
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.known_secrets import learn_host
from okami_desktop.runtime.store.database import transaction

if TYPE_CHECKING:
    from okami_desktop.runtime.history.service import History

SHARE_BYTES = 8_000_000
SHARE_SOURCES = 200


class Share(Struct):
    jobs: dict[Stage, list[Job]]
    starts: dict[str, int] = {}  # By file.
    unread: list[str] = []
    sources: int = 0
    size: int = 0


def sync(
    history: "History",
    host: Host,
    changed: Collection[str] | None = None,
    on_progress: OnProgress = lambda progress: None,
    limit_bytes: int | None = None,
) -> None:
    """More than the limit is read by another process, through this one's connection."""
    courier = Courier(host)
    mirror = Mirror(host, courier, os.path.dirname(history.path))
    try:
        with history.connection() as db:
            with ThreadPoolExecutor(len(KINDS)) as pool, mirror.share([], []):
                listed = survey(db, mirror.as_host, changed, pool.map)
                if changed is None:
                    found = {kind.id: kind.locations(mirror.as_host) for kind in KINDS.values()}
                    history.remote_locations[host.name] = found
            # An update is refused when another process got there first; go on from its cursor.
            for _ in range(ROUNDS):
                shares = plan(db, mirror.as_host, listed)
                if shares:
                    learn_host(host)
                if limit_bytes is not None and sum(each.size for each in shares) > limit_bytes:
                    from okami_desktop.runtime.history.remote.helper import read_elsewhere

                    is_done = read_elsewhere(history, mirror, shares, on_progress)
                else:
                    report = on_progress if limit_bytes is None else lambda progress: None
                    is_done = read(db, mirror, shares, history.prices, report)
                if is_done:
                    break
    except Cut as cut:
        raise HostDownError(str(cut)) from cut
    finally:
        with suppress(OSError):
            courier.close()


def plan(db: sqlite3.Connection, host: Host, listed: list[Job]) -> list[Share]:
    """Newest first. Each file is fetched from the earliest place that either stage needs."""
    due: dict[str, list[tuple[Stage, Job]]] = {}
    newest_first = sorted(listed, key=lambda job: -job.source.mtime_ns)
    for stage in STAGES:
        for job in pending(db, host, newest_first, stage):
            due.setdefault(job.source.path, []).append((stage, job))
    shares: list[Share] = []
    for source in (job.source for job in newest_first if job.source.path in due):
        if not shares or shares[-1].size >= SHARE_BYTES or shares[-1].sources >= SHARE_SOURCES:
            shares.append(Share({stage: [] for stage in STAGES}))
        share = shares[-1]
        for stage, job in due[source.path]:
            share.jobs[stage].append(job)
            for path, start in KINDS[job.agent].ranges(host, source, job.cursor):
                share.starts[path] = min(start, share.starts.get(path, start))
        if not any(job.cursor for _stage, job in due[source.path]):
            share.unread.append(source.path)
        share.sources += 1
        share.size += source.size - share.starts.get(source.path, 0)
    return shares


def read(
    db: sqlite3.Connection,
    mirror: Mirror,
    shares: list[Share],
    prices: Prices,
    on_progress: Callable[[Progress], None],
) -> bool:
    """False if some update was refused."""
    writer, all_stored = Writer(db, mirror.name, prices), True
    done_bytes, total_bytes = 0, sum(share.size for share in shares)
    mirror.order([each for share in shares for each in share.starts.items()])
    for share in shares:
        with mirror.share(list(share.starts.items()), share.unread):
            for stage, jobs in share.jobs.items():
                for batch in read_batches(mirror.as_host, stage, jobs, prices):
                    with transaction(db):
                        writer.use_prices()
                        for update in batch:
                            all_stored &= writer.store(stage, update)
        done_bytes += share.size
        on_progress(Progress("usage", done_bytes, total_bytes))
    return all_stored
