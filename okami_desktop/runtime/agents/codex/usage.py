"""The requests and plan limits in a Codex rollout."""

import re
import struct
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Annotated

from msgspec import Meta, Raw, Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.usage import PlanLimit, Request
from okami_desktop.runtime.agents.codex import SUFFIXES, rollout_folders
from okami_desktop.runtime.agents.codex.rollout import (
    Payload,
    RolloutParser,
    RolloutState,
    parent_of,
)
from okami_desktop.runtime.agents.lines import parse_whole
from okami_desktop.runtime.agents.reading import Count, Reading, request_key
from okami_desktop.runtime.agents.records import BAD_RECORD, decoder
from okami_desktop.runtime.hosts.base import Host

RECORDS_SINCE = [0, 177]  # The earliest version known to write usage records.

Counts = tuple[int, int, int, int]  # Input with its cached parts, read, written, output.
Bounded = Annotated[int, Meta(ge=0, le=10**10)] | None


class _Tokens(Struct, gc=False, frozen=True):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    cache_write_input_tokens: Count = 0
    output_tokens: Count = 0  # Includes reasoning.

    def counts(self) -> Counts:
        return (
            self.input_tokens or 0,
            self.cached_input_tokens or 0,
            self.cache_write_input_tokens or 0,
            self.output_tokens or 0,
        )


class _Info(Struct, gc=False):
    total_token_usage: _Tokens | None = None
    last_token_usage: _Tokens | None = None


class _ThreadSettings(Struct, gc=False):
    model: str | None = None
    service_tier: str | None = None


class _Payload(Payload, gc=False):
    model: str | None = None
    thread_id: str | None = None
    response_id: str | None = None
    service_tier: str | None = None
    thread_settings: _ThreadSettings | None = None
    usage: _Tokens | None = None
    info: _Info | None = None
    rate_limits: Raw = Raw()
    cli_version: str | None = None
    history_mode: str | None = None


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: datetime | None = None
    payload: _Payload | None = None


class _Window(Struct):
    used_percent: float
    window_minutes: Bounded = None
    resets_at: Bounded = None
    resets_in_seconds: Bounded = None


class _Limits(Struct):
    limit_id: str | None = None
    limit_name: str | None = None
    primary: _Window | None = None
    secondary: _Window | None = None


class _State(RolloutState):
    model: str = ""
    service_tier: str = ""
    has_records: bool = False
    total: _Tokens = _Tokens()
    origins: list[str] = []  # The threads that it says it took history from, the earliest last.
    family: str = ""  # Once known, if no related file has usage records.
    is_switching: bool = False  # Another model was chosen, and its first turn has not begun.


_PAIR = struct.Struct("<8q")
_decode_limits = decoder(_Limits)


class UsageParser(RolloutParser):
    state_type = _State
    decode = staticmethod(decoder(_Line))
    types = ("session_meta", "token_usage_record", "turn_context", "event_msg")
    is_irrelevant = re.compile(
        rb'\{[^{]*+(?:(?<="response_item","payload":)|(?<="world_state","payload":)'
        rb'|(?<="event_msg","payload":)\{"type":"(?!token_count"|thread_settings_applied"))'
    ).match
    _limits: tuple[Raw, datetime | None] | None = None

    def handle(self, record: _Line, position: int) -> None:
        state, payload = self.state, record.payload
        if payload is None:
            return
        if not state.session.id:
            self.identify(record.type, record.timestamp, payload)
            state.has_records = _counts_by_records_alone(payload)
        if payload.type == "token_count":
            if len(payload.rate_limits) > len("null"):
                self._limits = payload.rate_limits, record.timestamp
            if payload.info and not state.has_records:
                self._running_count(payload.info, record.timestamp, position)
            elif payload.info:
                self.covered(payload.info)
        elif record.type == "token_usage_record" and payload.usage:
            state.has_records = True
            # A switch has the old model compact the history, in a record that names the new one.
            if not state.is_switching:
                state.model = payload.model or state.model
            thread, counts = payload.thread_id or state.session.id, payload.usage.counts()
            identity = payload.response_id or f"{thread}:{record.timestamp}:{counts}"
            self._add(identity, counts, record.timestamp, position).copied = (
                thread != state.session.id
            )
        elif record.type == "turn_context":
            state.model, state.is_switching = payload.model or state.model, False
            state.service_tier = payload.service_tier or state.service_tier
        elif chosen := payload.thread_settings:
            state.service_tier = chosen.service_tier or ""
            state.is_switching = bool(state.model and chosen.model and chosen.model != state.model)
        elif record.type == "session_meta":
            for origin in (payload.id, payload.forked_from_id or parent_of(payload)):
                if origin and origin != state.session.id and origin not in state.origins:
                    state.origins.append(origin)

    def covered(self, info: _Info) -> None:
        """A running count that a usage record already stands for."""

    def _running_count(self, info: _Info, at: datetime | None, position: int) -> None:
        """Versions without usage records report a running total, often more than once."""
        total, before = info.total_token_usage, self.state.total
        if total is None or total == before:
            return
        self.state.total, counts = total, total.counts()
        if info.last_token_usage:
            last = info.last_token_usage.counts()
        else:
            a, b, c, d = (max(x - y, 0) for x, y in zip(counts, before.counts(), strict=True))
            last = a, b, c, d
        if any(last):
            family, recorded = self._family
            if counts not in recorded:
                self._add(family + _PAIR.pack(*counts, *last).hex(), last, at, position)

    @cached_property
    def _family(self) -> tuple[str, set[Counts]]:
        """The thread that all related files descend from, and the totals they have records for.

        Counters are copied into forks and subagents without any id. Within a family, equal
        counters are one request; in unrelated threads they are a coincidence.
        """
        state, recorded = self.state, set[Counts]()
        if state.family:
            return state.family, recorded
        related = [state.session.id, *state.origins]
        # After a revert, a thread goes on in a second file, with the counters of its first.
        continues = f"{state.session.id}_" in self.source.path
        for thread in related:  # It grows on the way.
            if continues or thread != state.session.id:
                origins = _scan_ancestor(self.host, thread, recorded)
                related += [origin for origin in dict.fromkeys(origins) if origin not in related]
        if not recorded:
            state.family = related[-1]
        return related[-1], recorded

    def _add(self, identity: str, counts: Counts, at: datetime | None, position: int) -> Request:
        context, read, written, output = counts
        state, plain = self.state, context - read - written
        if at:
            state.at_ms = to_ms(at)
        return self.out.add_request(
            Request(
                request_key("codex:" + identity),
                state.at_ms,
                position,
                state.model,
                plain if plain > 0 else 0,
                output,
                read,
                written,
                0,
                state.branch,
                state.service_tier,
            )
        )

    def take(self) -> Reading:
        reading = super().take()
        if self._limits:
            raw, at = self._limits
            with suppress(*BAD_RECORD):
                reading.limits = _plan_limits(raw, to_ms(at) if at else self.state.at_ms)
        return reading


class _AncestorParser(UsageParser):
    """Collects the running totals that usage records stand for."""

    recorded: set[Counts]

    def covered(self, info: _Info) -> None:
        if info.total_token_usage:
            self.recorded.add(info.total_token_usage.counts())

    def _running_count(self, info: _Info, at: datetime | None, position: int) -> None:
        pass


def _counts_by_records_alone(meta: _Payload) -> bool:
    """Its counters are then inherited or repeats, whether or not their source is still there.

    A legacy fork is left out: it may hold the only copy of an older thread.
    """
    if not (parent_of(meta) or (meta.forked_from_id and meta.history_mode == "paginated")):
        return False
    return [int(number) for number in re.findall(r"\d+", meta.cli_version or "")] >= RECORDS_SINCE


def _scan_ancestor(host: Host, thread: str, recorded: set[Counts]) -> list[str]:
    """Add to the recorded totals, and return the threads that this one took history from."""
    origins = []
    for folder in rollout_folders(host):
        for source in host.walk(folder, SUFFIXES, containing=thread):
            parser = _AncestorParser(host, source, _State())
            parser.recorded = recorded
            with suppress(OSError):
                parse_whole(parser)
            origins += parser.state.origins
    return origins


def _plan_limits(raw: Raw, at_ms: int) -> list[PlanLimit]:
    limits = _decode_limits(bytes(raw))
    name = "" if limits.limit_id in (None, "codex") else limits.limit_name or limits.limit_id or ""
    found = []
    for window in (limits.primary, limits.secondary):
        if window and window.window_minutes:
            resets_ms = window.resets_at and window.resets_at * 1000
            if not resets_ms and window.resets_in_seconds:
                resets_ms = at_ms + window.resets_in_seconds * 1000
            minutes, used = window.window_minutes, window.used_percent
            found.append(PlanLimit("codex", name, minutes, used, resets_ms or None, at_ms))
    return found
