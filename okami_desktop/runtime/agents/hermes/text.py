"""The conversation of one Hermes session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct, json, msgpack

from okami_desktop.domain.conversation import Entry, Notice, Role
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.usage import SourceRecord
from okami_desktop.runtime.agents.hermes.storage import Row, StoredSession, millis, open_session
from okami_desktop.runtime.agents.reading import Reading, TitleRank, request_key
from okami_desktop.runtime.agents.records import BAD_RECORD, skip, text_of
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result
from okami_desktop.runtime.hosts.base import FileInfo, Host

_COLUMNS = ("id", "role", "content", "tool_calls", "tool_call_id", "timestamp", "reasoning")
_SUMMARY = re.compile(
    r"^\[(?:(?:context )?compaction |context summary\])", re.IGNORECASE | re.MULTILINE
)
PARTS = "\0json:"  # Marks content that is a list of parts.
BATCH_S = 0.005  # Rows that were inserted together are this close in time.


class _Cursor(Struct, array_like=True):
    last_id: int = 0
    rows: int = 0
    said: dict[int, int] = {}  # How often each text or call has come.
    turn: Turn = Turn.NONE
    turn_ms: int = 0


def read(host: Host, source: FileInfo, cursor: bytes) -> Reading:
    state = msgpack.decode(cursor, type=_Cursor) if cursor else _Cursor()
    with open_session(host, source.path) as stored:
        out = Reading(stored.ref, finished=True, read_bytes=source.size)
        if state.rows and _count_to(stored, state.last_id) != state.rows:
            # Over ACP, Hermes may delete a session's rows and write them again with new ids.
            state, out.revises = _Cursor(), True
        rows = _messages(stored, "id > ?", state.last_id)
        tells_ends = stored.tables.has("messages", "finish_reason")
    for batch in _batches(rows):
        is_compaction = any(map(_is_summary, batch))
        for row in batch:
            try:
                _add(out, state, row, is_compaction=is_compaction)
            except BAD_RECORD as error:
                skip(out, row["id"], error)
    if rows:
        state.last_id, state.rows = rows[-1]["id"], state.rows + len(rows)
        state.turn, state.turn_ms = _turn(rows[-1], tells_ends), millis(rows[-1]["timestamp"])
    out.set_turn(state.turn, state.turn_ms)
    if state.turn is Turn.OPEN:
        out.set_turn(Turn.INTERRUPTED, millis(stored.chain[-1]["ended_at"]))
    for session in stored.chain:
        out.set_title(TitleRank.GENERATED, str(session["title"] or ""))
        out.branch = str(session["git_branch"] or out.branch)
    out.cursor = msgpack.encode(state)
    return out


def record_at(host: Host, path: str, position: int) -> SourceRecord | None:
    with open_session(host, path) as stored:
        rows = _messages(stored, "id = ?", position)
    return SourceRecord(path, None, json.encode(rows[0]).decode()) if rows else None


def entries_at(host: Host, path: str, position: int) -> list[Entry]:
    out = Reading()
    with open_session(host, path) as stored:
        for row in _messages(stored, "id = ?", position):
            _add(out, _Cursor(), row, is_compaction=False)
    return out.entries


def _count_to(stored: StoredSession, last_id: int) -> int:
    sql = f"SELECT count(*) FROM messages WHERE {stored.of_chain} AND id <= ?"
    ((count,),) = stored.tables.db.execute(sql, [*stored.ids, last_id])
    return int(count)


def _messages(stored: StoredSession, condition: str, value: int) -> list[Row]:
    rest = f"WHERE {stored.of_chain} AND {condition} ORDER BY id"
    return stored.tables.rows("messages", (*_COLUMNS, "finish_reason"), rest, *stored.ids, value)


def _batches(rows: list[Row]) -> Iterator[list[Row]]:
    """A copy has either the time of its batch, or the earlier time of its original."""
    batch: list[Row] = []
    latest_ms = 0
    for row in rows:
        at_ms = millis(row["timestamp"])
        if batch and at_ms > latest_ms + BATCH_S * 1000:
            yield batch
            batch = []
        batch.append(row)
        latest_ms = max(latest_ms, at_ms)
    yield batch


def _is_summary(row: Row) -> bool:
    return row["role"] != "tool" and bool(_SUMMARY.search(str(row["content"])))


def _add(out: Reading, state: _Cursor, row: Row, *, is_compaction: bool) -> None:
    """Compaction writes a summary, together with copies of the messages that it keeps."""

    def ref(*identity: object) -> str:
        """Outlasts the row's id. Empty for a copy."""
        key = request_key(repr(identity))
        if is_compaction and key in state.said:
            return ""
        state.said[key] = state.said.get(key, 0) + 1
        return f"{key:x}.{state.said[key]}"

    at_ms, position, role, text = millis(row["timestamp"]), row["id"], row["role"], _content(row)
    if role == "tool":
        if ref(role, row["tool_call_id"]):
            call_id = str(row["tool_call_id"] or "")
            out.entries.append(tool_result(at_ms, position, call_id, *_outcome(text)))
        return
    if row["reasoning"] and (own := ref("thought", row["reasoning"])):
        out.say(Role.THINKING, at_ms, position, str(row["reasoning"]), own)
    if role in ("user", "assistant") and text and (own := ref(role, text)):
        if _is_summary(row):
            out.note(Notice.COMPACTED, at_ms, position, ref=own)
        else:
            out.say(Role.PROMPT if role == "user" else Role.ANSWER, at_ms, position, text, own)
    for call in json.decode(row["tool_calls"] or "[]"):
        if ref("call", call["id"]):
            name, arguments = call["function"]["name"], call["function"].get("arguments")
            out.entries.append(tool_call(at_ms, position, call["id"], name, _decoded(arguments)))


def _content(row: Row) -> str:
    content = str(row["content"] or "")
    return text_of(json.decode(content[len(PARTS) :])) if content.startswith(PARTS) else content


def _decoded(text: Any) -> Any:
    with suppress(*BAD_RECORD):
        return json.decode(text)
    return text


def _outcome(text: str) -> tuple[str, bool]:
    """A tool's output, and whether it failed."""
    result = _decoded(text)
    if not isinstance(result, dict):
        return text, False
    failed = bool(result.get("error") or result.get("exit_code")) or result.get("success") is False
    words = [result[key] for key in ("output", "content", "error") if result.get(key) is not None]
    return "\n".join(filter(None, map(text_of, words))) if words else text, failed


def _turn(last: Row, tells_ends: bool) -> Turn:
    if last["role"] != "assistant" or last["tool_calls"]:
        return Turn.OPEN
    return Turn.INTERRUPTED if tells_ends and not last["finish_reason"] else Turn.DONE
