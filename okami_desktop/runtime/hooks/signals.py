"""The files that hooks leave, one for each request. Blocks."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, json

from okami_desktop.domain.conversation import Action, Entry, one_line, printable
from okami_desktop.domain.periods import HOUR_MS, now_ms
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.hosts.base import Host, Process

KEPT_MS = 7 * 24 * HOUR_MS
CLOCK_SLACK_MS = 2_000  # A process's start is known only to about a second.


class Request(NamedTuple):
    session_id: str
    call: Entry
    folder: str = ""
    ref: str = ""  # Given only by a CLI that reports the answer too.


class Answer(NamedTuple):
    ref: str


class Signal(Struct, frozen=True):
    agent: str
    session_id: str  # May be a subagent's.
    pid: int
    at_ms: int
    folder: str
    tool: str
    action: Action
    headline: str  # Masked. The rest of a request is not kept.
    ref: str


class Found(NamedTuple):
    path: str
    signal: Signal
    process: Process


def record(host: Host, folder: str, agent: str, pid: int, news: Request | Answer) -> None:
    for found in read_signals(host, folder):  # Which also tidies up while Okami is closed.
        if news.ref and (found.signal.pid, found.signal.ref) == (pid, news.ref):
            discard(host, found.path)
    if isinstance(news, Request):
        call, at_ms = news.call.masked(), now_ms()
        tool, headline = one_line(printable(call.name)), printable(call.headline)
        signal = Signal(
            agent, news.session_id, pid, at_ms, news.folder, tool, call.action, headline, news.ref
        )
        name = f"{agent}-{at_ms}-{hash(signal) % 2**32:x}.json"
        host.write(host.join(folder, name), json.encode(signal))


def read_signals(host: Host, folder: str) -> list[Found]:
    """Oldest first. Those that are old, damaged or of a process that has ended are removed."""
    kept = []
    for file in host.walk(folder, (".json",)):
        with suppress(OSError, *BAD_RECORD):
            signal = json.decode(host.read(file.path), type=Signal)
            process = host.process(signal.pid)
            is_same = process and process.started_ms <= signal.at_ms + CLOCK_SLACK_MS
            if process and is_same and now_ms() - signal.at_ms < KEPT_MS:
                kept.append(Found(file.path, signal, process))
                continue
        if not file.error:
            discard(host, file.path)
    return sorted(kept, key=lambda found: found.signal.at_ms)


def discard(host: Host, path: str) -> None:
    with suppress(OSError):  # Another reader may have come first.
        host.remove(path)
