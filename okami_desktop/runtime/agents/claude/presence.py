"""Claude Code keeps one small file for each running process."""

from contextlib import suppress

from msgspec import Struct

from okami_desktop.domain.status import Presence, Status
from okami_desktop.runtime.agents.records import BAD_RECORD, decode_leniently, decoder
from okami_desktop.runtime.hosts.base import FileInfo, Host, Process

STATUSES = {"busy": Status.WORKING, "waiting": Status.WAITING, "idle": Status.IDLE}
CLOCK_SLACK_MS = 5_000


class _Record(Struct, rename="camel"):
    pid: int
    session_id: str
    cwd: str = ""
    started_at: int | None = None
    proc_start: str | int | None = None
    status: str | None = None
    waiting_for: str | None = None


_decode = decoder(_Record)


def read_presences(host: Host, folder: str) -> list[Presence] | None:
    if host.stat(folder) is None:
        return None
    found = []
    for file, record in _records(host, folder):
        with suppress(OSError, *BAD_RECORD):
            process = host.process(record.pid)
            if process and _is_same(process, record):
                found.append(
                    Presence(
                        "claude",
                        record.session_id,
                        process.pid,
                        process.started_ms,
                        record.cwd,
                        STATUSES.get(record.status or ""),
                        file.mtime_ns // 1_000_000,
                        record.waiting_for or "",
                    )
                )
    return found


def _records(host: Host, folder: str) -> list[tuple[FileInfo, _Record]]:
    files, records = list(host.walk(folder, (".json",))), []
    with host.prefetch([(file.path, 0) for file in files]):
        for file in files:
            with suppress(OSError, *BAD_RECORD):
                records.append((file, decode_leniently(_decode, host.read(file.path))))
    return records


def _is_same(process: Process, record: _Record) -> bool:
    """A killed process leaves its file behind, and its pid is given out again."""
    if process.start_ticks and str(record.proc_start).isdigit():
        return process.start_ticks == str(record.proc_start)
    return record.started_at is None or process.started_ms <= record.started_at + CLOCK_SLACK_MS
