"""Reads a backlog, with the help of worker processes when it is large."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import msgpack

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.secrets import known, learn
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.survey import Job
from okami_desktop.runtime.history.updates import Update, read_batches
from okami_desktop.runtime.hosts.base import Host

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

SHARE_BYTES = 8_000_000
BYTES_PER_FILE = 60_000  # What opening a file costs, as bytes read.
SHARES_PER_WORKER = 3  # Fewer than this are read before a process would have started.
SHARES_AHEAD = 6  # Keeps a worker busy while the writer is.
MAX_WORKERS = 4  # More would only wait for the one writer.
SHARE_DONE = b""

_decode_batch = msgpack.Decoder(list[Update]).decode


class Backlog:
    def __init__(self, host: Host, stage: Stage, jobs: list[Job], prices: Prices) -> None:
        self._host, self._stage, self._prices = host, stage, prices
        self._shares = _share_out(jobs)
        self.secrets = known()  # For a worker, which starts without them.

    def read(self, *, alone: bool) -> Iterator[list[Update]]:
        """The caller reads too, whenever no worker has anything for it to store."""
        unclaimed = deque(range(len(self._shares)))
        count = min(system.usable_cores() - 1, MAX_WORKERS, len(unclaimed) // SHARES_PER_WORKER)
        workers: list[_Worker] = []
        try:
            for _number in range(0 if alone else count):
                workers.append(_Worker(self, workers))
            while True:
                for worker in workers:
                    # Toward the end a long queue would leave one process working alone.
                    ahead = min(SHARES_AHEAD, 1 + len(unclaimed) // (2 * len(workers)))
                    while unclaimed and worker.shares < ahead:
                        worker.assign(unclaimed.popleft())
                if ready := _ready(workers, wait=not unclaimed):
                    yield from filter(None, (worker.receive() for worker in ready))
                elif unclaimed:
                    yield from self.read_share(unclaimed.popleft())
                else:
                    return
        finally:
            for worker in workers:
                worker.stop()

    def read_share(self, index: int) -> Iterator[list[Update]]:
        return read_batches(self._host, self._stage, self._shares[index], self._prices)


def _share_out(jobs: list[Job]) -> list[list[Job]]:
    """Newest first, so that today's work shows soonest; but a huge file must not come last."""
    shares: list[list[Job]] = []
    size = SHARE_BYTES
    for job in sorted(jobs, key=lambda j: (j.source.size < 4 * SHARE_BYTES, -j.source.mtime_ns)):
        if size >= SHARE_BYTES:
            shares.append([])
            size = 0
        shares[-1].append(job)
        size += job.source.size + BYTES_PER_FILE
    return shares


def _ready(workers: "list[_Worker]", wait: bool) -> "list[_Worker]":
    busy = {worker.results: worker for worker in workers if worker.shares}
    if not busy:
        return []
    from multiprocessing import connection

    readable = connection.wait(list(busy), None if wait else 0)
    return [worker for pipe, worker in busy.items() if pipe in readable]


class _Worker:
    """A full pipe holds a worker back, so memory does not grow with the backlog."""

    def __init__(self, backlog: Backlog, others: "list[_Worker]") -> None:
        from multiprocessing import get_context

        # Forking skips the imports, but is safe only in a process without other threads.
        forks = system.LINUX and threading.active_count() == 1
        context = get_context("fork") if forks else get_context("spawn")
        self.shares = 0
        self.results, their_results = context.Pipe(duplex=False)
        their_orders, self.orders = context.Pipe(duplex=False)
        system.widen_pipe(self.results.fileno())
        inherited = [end for w in (*others, self) for end in (w.results, w.orders) if forks]
        arguments = backlog, their_orders, their_results, inherited
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        self._process.start()
        their_orders.close()
        their_results.close()

    def assign(self, share: int) -> None:
        self.shares += 1
        with suppress(BrokenPipeError):  # The next receive reports it.
            self.orders.send(share)

    def receive(self) -> list[Update]:
        try:
            message = self.results.recv_bytes()
        except (EOFError, OSError):
            cause = _("An indexing process was killed. Nothing is lost; try again.")
            raise OkamiError(cause) from None
        if message == SHARE_DONE:
            self.shares -= 1
            return []
        return _decode_batch(message)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def _work(
    backlog: Backlog, orders: "Connection", results: "Connection", inherited: "Sequence[Connection]"
) -> None:
    # With the writer's ends closed here, its death ends this process at the next send or receive.
    for end in inherited:
        end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    learn(backlog.secrets)
    gc.freeze()
    with suppress(BrokenPipeError, EOFError):
        while True:
            for batch in backlog.read_share(orders.recv()):
                results.send_bytes(msgpack.encode(batch))
            results.send_bytes(SHARE_DONE)
    os._exit(0)
