"""The processes that Hermes' own records name. A record outlives a kill, so each is checked."""

from contextlib import suppress
from typing import Any

from msgspec import json

from okami_desktop.runtime.agents.hermes.homes import text_in
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.hosts.base import Host, Process

CLOCK_SLACK_MS = 2_000


def record_in(host: Host, path: str) -> dict[str, Any]:
    """Empty if the file is missing or broken."""
    with suppress(*BAD_RECORD):
        return json.decode(text_in(host, path), type=dict[str, Any])
    return {}


def gateway(host: Host, folder: str) -> Process | None:
    record = record_in(host, host.join(folder, "gateway.pid"))
    pid, start = record.get("pid"), record.get("start_time")
    if not isinstance(pid, int) or not isinstance(start, int) or not (found := host.process(pid)):
        return None
    if found.start_ticks:
        return found if found.start_ticks == str(start) else None
    return found if abs(found.started_ms - start * 10) < CLOCK_SLACK_MS else None


def leases(host: Host, folder: str) -> dict[str, Process]:
    """By session. Hermes keeps them only if `max_concurrent_sessions` is set."""
    held = {}
    entries = record_in(host, host.join(folder, "runtime", "active_sessions.json")).get("entries")
    for entry in entries if isinstance(entries, list) else ():
        with suppress(*BAD_RECORD):
            found = host.process(int(entry["pid"]))
            started_ms = float(entry["process_start_time"]) * 1000
            if found and abs(found.started_ms - started_ms) < CLOCK_SLACK_MS:
                held[str(entry["session_id"])] = found
    return held
