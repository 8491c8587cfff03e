"""The conversation in a Codex rollout, and the names given to threads."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from okami_desktop.domain.conversation import Entry, Notice, Role
from okami_desktop.domain.periods import to_ms
from okami_desktop.domain.sessions import Turn
from okami_desktop.runtime.agents.codex.items import file_change, has_failed, mcp_call
from okami_desktop.runtime.agents.codex.rollout import Payload, RolloutParser, RolloutState
from okami_desktop.runtime.agents.lines import Parser
from okami_desktop.runtime.agents.reading import TitleRank
from okami_desktop.runtime.agents.records import decoder, text_of
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result

_LEGACY_ROLES = {
    "user_message": Role.PROMPT,
    "agent_message": Role.ANSWER,
    "agent_reasoning": Role.THINKING,
}
_FAILED_EXIT = re.compile(r"(?:Exit code:|exited with code|\"exit_code\":) ?-?[1-9]")


class _Payload(Payload, gc=False):
    message: Any = None
    text: Any = None
    item: dict[str, Any] | None = None
    error: Any = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    agent_nickname: str | None = None


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: datetime | None = None
    payload: _Payload | None = None


class _State(RolloutState):
    marks_turns: bool = False


class TextParser(RolloutParser):
    state_type = _State
    decode = staticmethod(decoder(_Line))
    types = ("session_meta", "event_msg", "response_item")
    checks_every_line = True
    # A message or reasoning item is the model's view of what an event already shows.
    is_irrelevant = re.compile(
        rb'\{[^{]*+(?:(?<="response_item","payload":)\{"type":"(?:message|reasoning)"'
        rb'|(?<="event_msg","payload":)\{"type":"token_count"|(?<="world_state","payload":))'
    ).match

    def handle(self, record: _Line, position: int) -> None:
        state, payload = self.state, record.payload
        if payload is None:
            return
        if record.timestamp:
            state.at_ms = to_ms(record.timestamp)
        if not state.session.id:
            self.identify(record.type, record.timestamp, payload)
            self.out.branch = state.branch
            self.out.set_title(TitleRank.FALLBACK, payload.agent_nickname or "")
            if payload.forked_from_id and not state.session.parent:
                self.out.note(Notice.FORKED, state.at_ms, position, payload.forked_from_id)
        if record.type == "event_msg":
            self._event(payload, position)
        elif record.type == "response_item":
            self._tool_traffic(payload, position)
        elif record.type == "compacted":
            self.out.note(Notice.COMPACTED, state.at_ms, position)

    def _event(self, event: _Payload, position: int) -> None:
        out, at_ms = self.out, self.state.at_ms
        if (role := _LEGACY_ROLES.get(event.type or "")) is not None:
            out.say(role, at_ms, position, text_of(event.message or event.text))
            if not self.state.marks_turns:
                out.set_turn(Turn.DONE if role is Role.ANSWER else Turn.OPEN, at_ms)
        elif event.type == "item_completed" and event.item:
            self._item(event.item, position)
        elif event.type == "task_started":
            self.state.marks_turns = True
            out.set_turn(Turn.OPEN, at_ms)
        elif event.type == "task_complete":
            out.set_turn(Turn.FAILED if event.error else Turn.DONE, at_ms)
            if event.error:
                cause = event.error.get("message") if isinstance(event.error, dict) else event.error
                out.note(Notice.ERROR, at_ms, position, text_of(cause))
        elif event.type == "turn_aborted":
            out.set_turn(Turn.INTERRUPTED, at_ms)
            out.note(Notice.INTERRUPTED, at_ms, position)
        elif event.type == "thread_rolled_back":
            out.note(Notice.REWOUND, at_ms, position)

    def _item(self, item: dict[str, Any], position: int) -> None:
        """A tool's item has the id of its call, and so replaces it; in a script, it is extra."""
        out, at_ms, ref = self.out, self.state.at_ms, text_of(item.get("id"))
        failed = has_failed(item)
        match item.get("type"):
            case "UserMessage":
                out.say(Role.PROMPT, at_ms, position, text_of(item.get("content")))
            case "AgentMessage" | "Plan":
                out.say(Role.ANSWER, at_ms, position, text_of(item))
            case "Reasoning":
                thought = text_of(item.get("summary_text") or item.get("raw_content"))
                out.say(Role.THINKING, at_ms, position, thought)
            case "CommandExecution":
                output = text_of(item.get("aggregated_output"))
                self._finished(tool_call(at_ms, position, ref, "shell", item), output, failed)
            case "FileChange":
                output = text_of([item.get("stdout"), item.get("stderr")])
                call = file_change(at_ms, position, ref, item.get("changes") or {})
                self._finished(call, output, failed)
            case "McpToolCall":
                call = mcp_call(at_ms, position, ref, item)
                self._finished(call, text_of(item.get("result")), failed)

    def _finished(self, call: Entry, output: str, failed: bool) -> None:
        call.failed = failed
        self.out.entries += call, tool_result(call.at_ms, call.position, call.ref, output, failed)

    def _tool_traffic(self, item: _Payload, position: int) -> None:
        kind, at_ms = item.type or "", self.state.at_ms
        ref = item.call_id or item.id or ""
        if kind.endswith("_call"):
            arguments = item.arguments or item.input or item.action
            if isinstance(item.arguments, str):
                with suppress(msgspec.DecodeError):
                    arguments = msgspec.json.decode(item.arguments)
            name = item.name or kind.removesuffix("_call")
            self.out.entries.append(tool_call(at_ms, position, ref, name, arguments))
            if not self.state.marks_turns:
                self.out.set_turn(Turn.OPEN, at_ms)
        elif kind.endswith("_call_output"):
            output = text_of(item.output)
            failed = _FAILED_EXIT.search(output, 0, 120) is not None
            self.out.entries.append(tool_result(at_ms, position, ref, output, failed))


class _Name(Struct):
    id: str
    thread_name: str | None = None


class NameParser(Parser):
    decode = staticmethod(decoder(_Name))

    def handle(self, record: _Name, position: int) -> None:
        self.out.set_title(TitleRank.CHOSEN, record.thread_name or "", record.id)
