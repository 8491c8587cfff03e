"""The requests and conversation of one OpenCode session."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, field, msgpack

from okami_desktop.domain.conversation import Entry, Notice, Role
from okami_desktop.domain.periods import LATEST_MS
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.usage import Request, SourceRecord
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.agents.opencode.storage import StoredSession, open_session
from okami_desktop.runtime.agents.reading import Count, Reading, SessionRef, TitleRank, request_key
from okami_desktop.runtime.agents.records import (
    BAD_RECORD,
    decode_leniently,
    decoder,
    skip,
    text_of,
)
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result
from okami_desktop.runtime.hosts.base import FileInfo, Host

Millis = Annotated[float, Meta(ge=0, lt=LATEST_MS)]
LATE_WRITE_MS = 10_000  # A row's time is taken before its transaction commits.
PLACEHOLDER_TITLES = ("New session - ", "Child session - ")


class _Time(Struct, gc=False):
    created: Millis
    completed: Millis | None = None


class _Header(Struct):
    id: str
    time: _Time
    parent: str | None = field(default=None, name="parentID")
    directory: str | None = None
    title: str | None = None


class _Cache(Struct, gc=False, frozen=True):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = _Cache()


class _Message(Struct, gc=False):
    role: str
    time: _Time
    model: str = field(default="", name="modelID")
    provider: str = field(default="", name="providerID")
    tokens: _Tokens | None = None
    finish: str | None = None
    error: dict[str, Any] | None = None


class _ToolState(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Any = None
    error: Any = None


class _Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    tool: str = ""
    state: _ToolState | None = None


_decode_header, _decode_message, _decode_part = decoder(_Header), decoder(_Message), decoder(_Part)


def read_session(host: Host, source: FileInfo, stage: Stage, cursor: bytes) -> Iterator[Reading]:
    out = Reading(finished=True, revises=True, read_bytes=source.size)
    changed_ms: int = msgpack.decode(cursor)[1] if cursor else 0
    with open_session(host, source.path, is_read_whole=True) as stored:
        header = decode_leniently(_decode_header, stored.header())
        created_ms = int(header.time.created)
        out.session = SessionRef(header.id, header.parent or "", header.directory or "", created_ms)
        if header.title and not header.title.startswith(PLACEHOLDER_TITLES):
            out.set_title(TitleRank.GENERATED, header.title)
        since_ms = changed_ms - LATE_WRITE_MS
        for message_id, message in _messages(stored, out):
            if stage == "usage":
                _add_request(out, message_id, message, created_ms)
            else:
                changed_ms = max(changed_ms, _add_parts(out, stored, message_id, message, since_ms))
                _end_message(out, message_id, message)
    # With a broken row, the next read is whole again, and so tells whether it was repaired.
    out.cursor = msgpack.encode((source.stamp, 0 if out.skipped else changed_ms))
    yield out


def message_at(host: Host, path: str, position: int) -> SourceRecord | None:
    with open_session(host, path) as stored:
        for message_id, data in stored.messages():
            if request_key(message_id) == position:
                return SourceRecord(f"{path} {message_id}", None, data.decode(errors="replace"))
    return None


def entries_at(host: Host, path: str, position: int) -> list[Entry]:
    out = Reading()
    with open_session(host, path) as stored:
        for message_id, message in _messages(stored, out):
            if request_key(message_id) == position:
                _add_parts(out, stored, message_id, message, 0)
    return out.entries


def _messages(stored: StoredSession, out: Reading) -> Iterator[tuple[str, _Message]]:
    for message_id, data in stored.messages():
        try:
            yield message_id, decode_leniently(_decode_message, data)
        except BAD_RECORD as error:
            skip(out, request_key(message_id), error)


def _add_request(out: Reading, message_id: str, message: _Message, created_ms: int) -> None:
    if message.role != "assistant" or (tokens := message.tokens) is None:
        return
    output = (tokens.output or 0) + (tokens.reasoning or 0)
    counts = tokens.input or 0, output, tokens.cache.read or 0, tokens.cache.write or 0
    if any(counts):
        # A fork copies a message under a new id, but with its time and tokens.
        at_ms = int(message.time.created)
        key = request_key(f"opencode:{at_ms}:{message.model}:{counts}")
        request = Request(key, at_ms, request_key(message_id), message.model, *counts)
        request.provider, request.copied = message.provider, at_ms < created_ms
        out.add_request(request)


def _add_parts(
    out: Reading, stored: StoredSession, message_id: str, message: _Message, since_ms: int
) -> int:
    """Add the parts that changed since then, and return the time of the latest change."""
    at_ms, position, latest_ms = int(message.time.created), request_key(message_id), 0
    for ref, changed_ms, data in stored.parts(message_id, since_ms):
        latest_ms = max(latest_ms, changed_ms)
        try:
            part = decode_leniently(_decode_part, data)
        except BAD_RECORD as error:
            skip(out, request_key(ref), error)
            continue
        if part.type == "text" and not part.synthetic:
            role = Role.PROMPT if message.role == "user" else Role.ANSWER
            out.say(role, at_ms, position, part.text, ref)
        elif part.type == "reasoning":
            out.say(Role.THINKING, at_ms, position, part.text, ref)
        elif part.type == "compaction":
            out.note(Notice.COMPACTED, at_ms, position, ref=ref)
        elif part.type == "tool" and (state := part.state):
            out.entries.append(tool_call(at_ms, position, ref, part.tool, state.input))
            if state.status in ("completed", "error"):
                output, failed = text_of(state.output or state.error), state.status == "error"
                out.entries.append(tool_result(at_ms, position, ref, output, failed))
    return latest_ms


def _end_message(out: Reading, message_id: str, message: _Message) -> None:
    at_ms, position = int(message.time.completed or message.time.created), request_key(message_id)
    if message.error and message.error.get("name") == "MessageAbortedError":
        out.note(Notice.INTERRUPTED, at_ms, position, ref=message_id)
        out.set_turn(Turn.INTERRUPTED, at_ms)
    elif message.error:
        details = message.error.get("data")
        cause = details.get("message") if isinstance(details, dict) else None
        out.note(
            Notice.ERROR, at_ms, position, text_of(cause or message.error.get("name")), message_id
        )
        out.set_turn(Turn.FAILED, at_ms)
    elif message.time.completed and message.finish != "tool-calls":
        out.set_turn(Turn.DONE, at_ms)
    elif message.time.completed and out.entries and out.entries[-1].failed:
        # A rejected tool ends the turn. After any other failure the next message reopens it.
        out.set_turn(Turn.INTERRUPTED, at_ms)
    else:
        out.set_turn(Turn.OPEN, max(at_ms, out.turn_ms))
