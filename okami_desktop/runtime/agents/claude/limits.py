"""The plan limits that Claude Code caches for a subscriber."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.usage import PlanLimit
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.agents.reading import Reading
from okami_desktop.runtime.agents.records import BAD_RECORD, decode_leniently, decoder
from okami_desktop.runtime.hosts.base import FileInfo, Host

WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}


class _Window(Struct):
    utilization: float
    resets_at: datetime | None = None


class _Cached(Struct, rename="camel"):
    fetched_at_ms: int = 0
    utilization: dict[str, Any] = {}


class _Account(Struct, rename="camel"):
    """The file also holds credentials; this is all that we decode of it."""

    cached_usage_utilization: _Cached | None = None


def read_limits(host: Host, source: FileInfo, stage: Stage) -> Iterator[Reading]:
    reading = Reading(finished=True, read_bytes=source.size)
    # The CLI rewrites this undocumented file all the time: a bad read is no damage to report.
    with suppress(*BAD_RECORD):
        if stage == "usage":
            account = decode_leniently(decoder(_Account), host.read(source.path))
            reading.limits = list(_limits(account.cached_usage_utilization or _Cached(), source))
    yield reading


def _limits(cached: _Cached, source: FileInfo) -> Iterator[PlanLimit]:
    seen_ms = cached.fetched_at_ms or source.mtime_ns // 1_000_000
    for key, value in cached.utilization.items():
        for prefix, minutes in WINDOW_MINUTES.items():
            if key.startswith(prefix):
                with suppress(*BAD_RECORD):
                    window = msgspec.convert(value, _Window, strict=False)
                    resets_ms = to_ms(window.resets_at) if window.resets_at else None
                    name = key.removeprefix(prefix).replace("_", " ").strip()
                    yield PlanLimit("claude", name, minutes, window.utilization, resets_ms, seen_ms)
