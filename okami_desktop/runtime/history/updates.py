"""Reads sources into updates that are ready to store. This is all that a worker does."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.secrets import known, mask_known
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.agents.reading import Reading
from okami_desktop.runtime.history.chunks import Chunk, build_chunks
from okami_desktop.runtime.history.pages import Page, build_page
from okami_desktop.runtime.history.prices import Prices
from okami_desktop.runtime.history.survey import Job
from okami_desktop.runtime.hosts.base import Host

BATCH_BYTES = 8_000_000  # Of source, for each message to the writer.
BATCH_UPDATES = 100


class Update(Struct, array_like=True):
    job: Job  # Its cursor is the one that this update starts from.
    reading: Reading
    error: str = ""
    page: Page | None = None
    chunks: list[Chunk] = []
    span: tuple[int, int] | None = None


def read_batches(
    host: Host, stage: Stage, jobs: Iterable[Job], prices: Prices
) -> Iterator[list[Update]]:
    batch, size = [], 0
    for job in jobs:
        for update in _read(host, stage, job, prices):
            batch.append(update)
            size += update.reading.read_bytes
            if size >= BATCH_BYTES or len(batch) >= BATCH_UPDATES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _read(host: Host, stage: Stage, job: Job, prices: Prices) -> Iterator[Update]:
    try:
        for reading in KINDS[job.agent].read(host, job.source, stage, job.cursor):
            yield prepare(job, reading, prices)
            job = Job(job.agent, job.source, reading.cursor)
    except FileNotFoundError:
        pass  # Moved or deleted since it was listed; the next listing will tell which.
    except Exception as error:  # Whatever is wrong with one source, the others are still read.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        yield Update(job, Reading(), cause or type(error).__name__)


def prepare(job: Job, reading: Reading, prices: Prices) -> Update:
    """Move a reading's requests or entries into their stored form."""
    update = Update(job, reading)
    if reading.requests:
        update.page = build_page(reading.requests.values(), prices)
        update.span = update.page.first_ms, update.page.last_ms
    if reading.entries:
        reading.entries = _without_known_secrets(reading.entries)
        update.chunks = list(build_chunks(reading.entries))
        times = [entry.at_ms for entry in reading.entries]
        update.span = min(times), max(times)
    reading.requests, reading.entries = {}, []
    return update


def _without_known_secrets(entries: list[Entry]) -> list[Entry]:
    if not known():
        return entries
    return [replace(e, text=mask_known(e.text), target=mask_known(e.target)) for e in entries]
