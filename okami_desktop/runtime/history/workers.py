"""Spreads a large backlog over worker processes."""

import gc
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait

from msgspec import msgpack

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.survey import Job
from okami_desktop.runtime.history.updates import Update, read_batches
from okami_desktop.runtime.hosts.base import Host

BYTES_PER_FILE = 60_000  # What opening a file costs, as bytes read.
FINISHED = b""


def read_in_parallel(
    host: Host, stage: Stage, jobs: list[Job], prices: Prices, workers: int
) -> Iterator[list[Update]]:
    """A full pipe holds a worker back, so memory does not grow with the backlog."""
    # Forking skips the imports, but is safe only in a process without other threads.
    forks = system.LINUX and threading.active_count() == 1
    context = get_context("fork") if forks else get_context("spawn")
    decode = msgpack.Decoder(list[Update]).decode
    pipes: list[Connection] = []
    processes = []
    try:
        for share in _share_out(jobs, workers):
            ours, theirs = context.Pipe(duplex=False)
            system.widen_pipe(ours.fileno())
            pipes.append(ours)
            arguments = (theirs, pipes if forks else (), host, stage, share, prices)
            processes.append(context.Process(target=_work, args=arguments, daemon=True))
            processes[-1].start()
            theirs.close()
        while pipes:
            ready = wait(pipes)
            for pipe in [pipe for pipe in pipes if pipe in ready]:
                if (message := pipe.recv_bytes()) == FINISHED:
                    pipes.remove(pipe)
                else:
                    yield decode(message)
    except EOFError:
        raise OkamiError(_("An indexing process was killed. Nothing is lost; try again.")) from None
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.join()


def _share_out(jobs: list[Job], workers: int) -> list[list[Job]]:
    """Equal shares by size, each newest first so that today's work shows up soonest."""
    shares: list[list[Job]] = [[] for _worker in range(workers)]
    loads = [0] * workers
    for job in sorted(jobs, key=lambda job: -job.source.size):
        lightest = loads.index(min(loads))
        shares[lightest].append(job)
        loads[lightest] += job.source.size + BYTES_PER_FILE
    return [sorted(share, key=lambda job: -job.source.mtime_ns) for share in shares if share]


def _work(
    pipe: Connection,
    inherited: Sequence[Connection],
    host: Host,
    stage: Stage,
    jobs: list[Job],
    prices: Prices,
) -> None:
    # With the reading ends closed here, a killed writer ends this process at its next send.
    for other in inherited:
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    with suppress(BrokenPipeError):
        for batch in read_batches(host, stage, jobs, prices):
            pipe.send_bytes(msgpack.encode(batch))
        pipe.send_bytes(FINISHED)
    os._exit(0)
