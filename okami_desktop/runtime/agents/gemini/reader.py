"""The requests and conversation in a Gemini CLI chat: JSON Lines, or one older JSON document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, field

from okami_desktop.domain.conversation import Entry, Notice, Role
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.usage import Request, SourceRecord
from okami_desktop.runtime.agents import lines
from okami_desktop.runtime.agents.gemini import root_record
from okami_desktop.runtime.agents.kind import Stage
from okami_desktop.runtime.agents.reading import Count, Reading, TitleRank, request_key
from okami_desktop.runtime.agents.records import decode_leniently, decoder, repair, text_of
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result
from okami_desktop.runtime.hosts.base import FileInfo, Host

_CONTEXT = "<session_context>"
_INJECTED = (_CONTEXT, "<hook_context>")
_SUMMARY = re.compile(r"<state_snapshot>.*</state_snapshot>\W*$", re.DOTALL)
_WRAPPED = re.compile(r"<untrusted_context[^>]*>\n(.*)\n</untrusted_context>", re.DOTALL)
_FAILED_STATUSES = ("error", "cancelled")
_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]+)"')
HEADER_BYTES = 200


class _Tokens(Struct, gc=False):
    input: Count = 0  # Includes cached.
    output: Count = 0  # Excludes thoughts.
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0  # Prompt tokens of the provider's own tools, outside input.


class _Thought(Struct):
    subject: str = ""
    description: str = ""


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    args: Any = None
    result: Any = None
    status: str = ""
    timestamp: datetime | None = None  # Of its latest status.


class _Record(Struct, rename="camel"):
    """A header, a message or an update: the format tells them apart by their fields."""

    session_id: str | None = None
    start_time: datetime | None = None
    summary: str | None = None
    messages: "list[_Record] | None" = None
    update: "_Record | None" = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    # It changes only the model's view of the history, by trimming output or dropping messages.
    patch: msgspec.Raw = field(default=msgspec.Raw(), name="$patch")
    id: str | None = None
    type: str | None = None
    timestamp: datetime | None = None
    content: Any = None
    display_content: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    thoughts: list[_Thought] | None = None
    tool_calls: list[_ToolCall] | None = None


class _ChatParser(lines.Parser):
    decode = staticmethod(decoder(_Record))

    def handle(self, record: _Record, position: int) -> None:
        if not self.state.session.id:
            self._identify(record)
        if record.id and record.type:
            if record.timestamp:
                self.state.at_ms = to_ms(record.timestamp)
            self.message(record, record.id, position)
        for inner in [record.update] if record.update else record.messages or ():
            self.handle(inner, position)

    def message(self, message: _Record, ref: str, position: int) -> None:
        if message.type == "gemini" and (tokens := message.tokens):
            cached = tokens.cached or 0
            plain = max((tokens.input or 0) - cached, 0) + (tokens.tool or 0)
            output = (tokens.output or 0) + (tokens.thoughts or 0)
            key, at_ms = request_key("gemini:" + ref), self.state.at_ms
            request = Request(key, at_ms, position, message.model or "", plain, output, cached, 0)
            request.copied = at_ms < self.state.session.born_ms  # Imported from another session.
            self.out.add_request(request)

    def _identify(self, header: _Record) -> None:
        host, session = self.host, self.state.session
        inside = self.source.path.rpartition(host.join("", "chats", ""))[2]
        session.parent, _, name = inside.rpartition(host.separator)
        session.id = header.session_id or self._continued_session(name.partition(".")[0])
        session.born_ms = to_ms(header.start_time) if header.start_time else self.state.at_ms
        with suppress(OSError):
            root = host.read(root_record(host, self.source.path))
            session.project = root.decode("utf-8-sig", "replace").strip()

    def _continued_session(self, stem: str) -> str:
        """A resumed chat can go on in a file with no header, whose name ends as its id begins."""
        host, short_id = self.host, stem.rpartition("-")[2]
        folder = self.source.path.rpartition(host.separator)[0]
        for sibling in host.walk(folder, (".jsonl", ".json"), containing=short_id):
            with suppress(OSError), host.open(sibling.path) as file:
                found = _SESSION_ID.search(file.read(HEADER_BYTES))
                if found and found[1].decode().startswith(short_id):
                    return found[1].decode()
        return stem


class _TextState(lines.State):
    has_spoken: bool = False
    # To shorten its history, the CLI records what it keeps again, under new ids, and then a patch.
    is_replaying: bool = False


class _TextParser(_ChatParser):
    state_type = _TextState

    def handle(self, record: _Record, position: int) -> None:
        out, state = self.out, self.state
        out.revises = True  # A changed message is appended again.
        super().handle(record, position)
        if record.patch or record.rewind_to or record.messages or record.model:
            state.is_replaying = False
        if record.summary and state.session.parent:
            out.set_turn(Turn.DONE, state.at_ms)  # A subagent's summary is its result.
        elif record.summary:
            out.set_title(TitleRank.GENERATED, record.summary)
        if record.rewind_to:
            # Also written when a request fails or is cancelled.
            out.note(Notice.REWOUND, state.at_ms, position, ref=record.rewind_to)
            out.set_turn(Turn.INTERRUPTED, state.at_ms)

    def message(self, message: _Record, ref: str, position: int) -> None:
        out, at_ms = self.out, self.state.at_ms
        text = _spoken(message.display_content or message.content)
        if message.type == "user":
            self._user(text, ref, position)
        elif message.type == "gemini":
            # Parts without a model are words that the CLI put in the model's mouth.
            if message.model or not isinstance(message.content, list):
                self._reply(message, text, ref, position)
        elif message.type == "error":
            out.note(Notice.ERROR, at_ms, position, text, ref)
            out.set_turn(Turn.FAILED, at_ms)
        elif text:
            out.note(Notice.INFO, at_ms, position, text, ref)

    def _user(self, text: str, ref: str, position: int) -> None:
        out, state = self.out, self.state
        if state.is_replaying:
            return
        if state.has_spoken and _SUMMARY.search(text):
            state.is_replaying = True
            out.note(Notice.COMPACTED, state.at_ms, position, ref=ref)
        elif text.startswith(_INJECTED):
            state.is_replaying = state.has_spoken and text.startswith(_CONTEXT)
        elif text:
            state.has_spoken = True
            out.say(Role.PROMPT, state.at_ms, position, text, ref)
            out.set_turn(Turn.OPEN, state.at_ms)

    def _reply(self, message: _Record, text: str, ref: str, position: int) -> None:
        out, at_ms, calls = self.out, self.state.at_ms, message.tool_calls or []
        thoughts = (f"{each.subject}\n{each.description}" for each in message.thoughts or ())
        out.say(Role.THINKING, at_ms, position, "\n\n".join(thoughts), ref)
        out.say(Role.ANSWER, at_ms, position, text, ref)
        for call in calls:
            out.entries.append(tool_call(at_ms, position, call.id, call.name, call.args))
            failed = call.status in _FAILED_STATUSES
            # A call is first recorded as scheduled, before it is approved or run.
            if failed or call.status == "success" or call.result is not None:
                ended_ms = to_ms(call.timestamp) if call.timestamp else at_ms
                out.entries.append(tool_result(ended_ms, position, call.id, _output(call), failed))
        if calls and all(call.status == "cancelled" for call in calls):
            out.set_turn(Turn.INTERRUPTED, at_ms)
        else:
            out.set_turn(Turn.OPEN if calls or not text else Turn.DONE, at_ms)


def _spoken(content: Any) -> str:
    if isinstance(content, list):
        content = [part for part in content if not (isinstance(part, dict) and part.get("thought"))]
    return text_of(content).strip()


def _output(call: _ToolCall) -> str:
    match call.result:
        case [{"functionResponse": {"response": dict(response)}}, *_]:
            text = text_of(response.get("output") or response.get("error"))
            return wrapped[1] if (wrapped := _WRAPPED.fullmatch(text)) else text
    return text_of(call.result)


def _is_document(path: str) -> bool:
    return path.lower().endswith(".json")


def _read_document(parser_type: type[_ChatParser], host: Host, source: FileInfo) -> Reading:
    """A message's position is its index."""
    parser = parser_type(host, source, parser_type.state_type())
    document = decode_leniently(parser.decode, host.read(source.path))
    messages, document.messages = document.messages or [], None
    parser.handle(document, 0)
    for index, message in enumerate(messages):
        parser.handle(message, index)
    reading = parser.take()
    reading.cursor, reading.read_bytes, reading.finished = source.stamp.encode(), source.size, True
    return reading


def read_chat(host: Host, source: FileInfo, stage: Stage, cursor: bytes) -> Iterator[Reading]:
    parser_type = _ChatParser if stage == "usage" else _TextParser
    if _is_document(source.path):
        yield _read_document(parser_type, host, source)
    else:
        yield from lines.read_lines(parser_type, host, source, cursor)


def record_at(host: Host, path: str, position: int) -> SourceRecord | None:
    if not _is_document(path):
        return lines.line_at(host, path, position)
    messages = msgspec.json.decode(repair(host.read(path)))["messages"][position : position + 1]
    return SourceRecord(path, None, msgspec.json.encode(messages[0]).decode()) if messages else None


def entries_at(host: Host, path: str, position: int) -> list[Entry]:
    if not _is_document(path):
        return lines.entries_at(_TextParser, host, path, position)
    return _read_document(_TextParser, host, FileInfo(path, 0, 0, 0)).entries
