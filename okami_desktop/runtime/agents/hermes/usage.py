"""Hermes keeps running totals. What a total has gained since the last read becomes requests."""

from collections.abc import Iterator

from msgspec import json, msgpack

from okami_desktop.domain.usage import Request, SourceRecord
from okami_desktop.runtime.agents.hermes.storage import (
    TOKENS,
    USAGE,
    Row,
    StoredSession,
    millis,
    open_session,
)
from okami_desktop.runtime.agents.reading import Reading, request_key
from okami_desktop.runtime.agents.records import BAD_RECORD, skip
from okami_desktop.runtime.hosts.base import FileInfo, Host

_KEY = ("session_id", "model", "task", "billing_provider", "billing_base_url", "billing_mode")
_FIGURES = (*TOKENS, "estimated_cost_usd", "api_call_count")
MOST_CALLS = 100_000
MOST_TOKENS = 10**11
# A total's figures as they were last read, and its time then.
Seen = dict[int, tuple[list[float], int]]


def read(host: Host, source: FileInfo, cursor: bytes) -> Reading:
    seen = msgpack.decode(cursor, type=Seen) if cursor else {}
    with open_session(host, source.path) as stored:
        out = Reading(stored.ref, finished=True, cumulative=True, read_bytes=source.size)
        totals = list(_totals(stored))
        sql = f"""SELECT timestamp FROM messages
                  WHERE {stored.of_chain} AND role = 'assistant' AND timestamp > ? ORDER BY 1"""
        since_ms = min((seen.get(_position(row), ([], 0))[1] for row in totals), default=0)
        found = stored.tables.db.execute(sql, [*stored.ids, since_ms / 1000])
        replies = [millis(at) for (at,) in found]
    for row in totals:
        try:
            _add_growth(out, row, seen, replies, source.mtime_ns // 1_000_000)
        except BAD_RECORD as error:
            skip(out, _position(row), error)
    out.cursor = msgpack.encode(seen)
    return out


def record_at(host: Host, path: str, position: int) -> SourceRecord | None:
    with open_session(host, path) as stored:
        for row in _totals(stored):
            if _position(row) == position:
                return SourceRecord(path, None, json.encode(row).decode())
    return None


def _totals(stored: StoredSession) -> Iterator[Row]:
    """The usage rows, and whatever each session's own row holds beyond its main-loop ones."""
    rows = []
    if stored.tables.has(USAGE, "session_id"):
        columns = (*_KEY, *_FIGURES, "first_seen", "last_seen")
        rows = stored.tables.rows(USAGE, columns, f"WHERE {stored.of_chain}", *stored.ids)
    yield from rows
    for session in stored.chain:
        main = [row for row in rows if row["session_id"] == session["id"] and not row["task"]]
        rest = {
            name: max(0, _number(session[name]) - sum(_number(row[name]) for row in main))
            for name in _FIGURES
        }
        if any(rest[name] for name in TOKENS):
            named = {name: session[name] for name in ("model", "billing_provider")}
            yield {"session_id": session["id"], "beyond_usage_rows": True} | named | rest


def _number(value: object) -> float:
    return value if isinstance(value, int | float) else 0


def _position(row: Row) -> int:
    key = ("session_id",) if "beyond_usage_rows" in row else _KEY
    return request_key(f"hermes:{[row[name] for name in key]}")


def _add_growth(out: Reading, row: Row, seen: Seen, replies: list[int], updated_ms: int) -> None:
    position = _position(row)
    before, before_ms = seen.get(position, ([0.0] * len(_FIGURES), 0))
    now = [max(float(row[name] or 0), old) for name, old in zip(_FIGURES, before, strict=True)]
    if not all(figure <= MOST_TOKENS for figure in now):
        raise ValueError("a count is out of range")
    *tokens, cost, new_calls = (new - old for new, old in zip(now, before, strict=True))
    if not any(tokens):
        return
    last_ms = millis(row.get("last_seen")) or updated_ms
    seen[position] = now, last_ms
    calls = max(1, min(int(new_calls), int(max(tokens)), MOST_CALLS))
    # Only the first and last calls have times. Those between go with the replies between.
    first_ms = millis(row.get("first_seen"))
    between = (at for at in replies if max(before_ms, first_ms) < at < last_ms)
    # The first of them is the reply to a call that is counted already.
    later = [] if row.get("task") else list(between)[bool(before_ms or first_ms) :]
    times = [first_ms] * (bool(first_ms) and not before_ms) + later + [last_ms]
    for call in range(calls):
        shares = (int(count) * (call + 1) // calls - int(count) * call // calls for count in tokens)
        at_ms = times[-1 - (calls - 1 - call) * len(times) // calls]
        key = request_key(f"hermes:{position}:{before[:4]}:{now[:4]}:{call}")
        plain, output, read, written = shares
        request = Request(
            key, at_ms, position, str(row["model"] or ""), plain, output, read, written
        )
        request.provider, request.estimate_usd = str(row["billing_provider"] or ""), cost / calls
        out.add_request(request)
