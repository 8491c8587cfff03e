"""The conversation in a running Claude Code's output."""

import re
from collections.abc import Callable
from uuid import uuid4

from okami_desktop.domain.conversation import Entry, Notice, Role, printable
from okami_desktop.domain.driving import (
    Event,
    Measured,
    Planned,
    Progress,
    Said,
    Streamed,
    Switched,
    Todo,
)
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.claude.todos import TASK_TOOLS
from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import tool_call, tool_result

_ROLES = {"text": Role.ANSWER, "thinking": Role.THINKING}  # The type also names the text's key.
_PROMPT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_COLUMNS = re.compile(r"^[^|\n]*\w: {3,}\S", re.MULTILINE)


class Stream:
    """It is given the main agent's messages only."""

    def __init__(self, emit: Callable[[Event], None], on_tasks: Callable[[], object]) -> None:
        self.measured = Measured()
        self._emit, self._on_tasks = emit, on_tasks
        self._model = self._answering_model = ""
        self._streamed_id = self._block_ref = self._retry_ref = ""
        self._prompt_tokens = 0
        self._calls: dict[str, str] = {}  # The names of the tools that are running, by ref.

    def receive(self, message: Json) -> None:
        match message:
            case {"type": "stream_event", "event": event}:
                self._piece(event)
            case {"type": "assistant", "message": reply} if reply.get("model") != "<synthetic>":
                # Synthetic ones are errors and commands' output. The result has both, and a
                # compaction sends old ones again.
                self._reply(reply)
            case {"type": "user", "message": {"content": [*blocks]}}:
                self._results(blocks, message.get("tool_use_result"))
            case {"type": "result"}:
                self._end(message)
            case {"type": "conversation_reset"}:
                self._emit(Planned(()))
                self.measure(used=0)
            case {"subtype": "init", "model": model} if model != self._model:
                self._model = model
                self._answer_as(model)
                self.measure(window=0)
            case {"subtype": "compact_boundary"}:
                self._note(Notice.COMPACTED, "", uuid4().hex)
                self.measure(used=message["compact_metadata"].get("post_tokens", 0))
            case {"subtype": "api_retry"}:
                self._retry(message)
            case {"subtype": "informational", "level": "info"}:
                pass  # Its own terminal hides these too.
            case {
                "subtype": "informational" | "local_command_output" | "model_refusal_fallback",
                "content": text,
            }:
                self._note(Notice.INFO, text, message.get("tool_use_id") or uuid4().hex)
            case {"subtype": "task_notification", "summary": text} if (
                message.get("tool_use_id") not in self._calls
            ) and not message.get("skip_transcript"):
                self._note(Notice.INFO, text, uuid4().hex)

    def measure(self, used: int | None = None, window: int | None = None) -> None:
        before = self.measured
        self.measured = Measured(
            before.used if used is None else used, before.window if window is None else window
        )
        if self.measured != before:
            self._emit(self.measured)

    def _piece(self, event: Json) -> None:
        match event:
            case {"type": "content_block_delta", "delta": delta}:
                kind = delta["type"].removesuffix("_delta")
                if kind in _ROLES and delta[kind]:
                    self._emit(Streamed(_ROLES[kind], self._block_ref, delta[kind]))
            case {"type": "content_block_start"}:
                self._block_ref = uuid4().hex
            case {"type": "message_start", "message": reply}:
                self._streamed_id = reply["id"]
                self._begin(reply)
            case {"type": "message_delta", "usage": usage}:
                self._count(usage)

    def _begin(self, reply: Json) -> None:
        self._retry_ref = ""
        self._answer_as(reply["model"])
        self._count(reply.get("usage") or {})

    def _count(self, usage: Json) -> None:
        # A gateway may give the prompt's size at the end of a reply, instead of at its start.
        prompt_tokens = sum(usage.get(key) or 0 for key in _PROMPT_TOKENS)
        self._prompt_tokens = prompt_tokens or self._prompt_tokens
        self.measure(used=self._prompt_tokens + (usage.get("output_tokens") or 0))

    def _answer_as(self, model: str) -> None:
        if model != self._answering_model:
            self._answering_model = model
            self._emit(Switched(model=model))

    def _reply(self, reply: Json) -> None:
        is_new = reply["id"] != self._streamed_id  # When a stream breaks, it asks without one.
        if is_new:
            self._begin(reply)
        for block in reply["content"]:
            kind = block["type"]
            if kind == "tool_use":
                self._calls[block["id"]] = block["name"]
                self._emit(Said(tool_call(now_ms(), 0, block["id"], block["name"], block["input"])))
            elif is_new and kind in _ROLES and block[kind]:
                self._emit(Said(Entry(_ROLES[kind], now_ms(), 0, block[kind], uuid4().hex)))

    def _results(self, blocks: list[Json], details: object) -> None:
        for block in blocks:
            if name := self._calls.pop(ref := block.get("tool_use_id", ""), ""):
                output, failed = text_of(block.get("content")), bool(block.get("is_error"))
                self._emit(Said(tool_result(now_ms(), 0, ref, output, failed)))
                if name in TASK_TOOLS:
                    self._on_tasks()
                elif name == "TodoWrite" and isinstance(details, dict):
                    todos = (Todo(t["content"], Progress(t["status"])) for t in details["newTodos"])
                    self._emit(Planned(tuple(todos)))

    def _end(self, result: Json) -> None:
        self._retry_ref = ""
        if usage := result.get("modelUsage", {}).get(self._model):
            self.measure(window=usage.get("contextWindow"))
        if result.get("num_turns") == 0 and not result["is_error"] and result.get("result"):
            # A slash command's output. Markdown would undo columns that are made of spaces.
            text = printable(result["result"])
            text = f"```\n{text}\n```" if _COLUMNS.search(text) and "```" not in text else text
            self._emit(Said(Entry(Role.ANSWER, now_ms(), 0, text, uuid4().hex)))

    def _retry(self, retry: Json) -> None:
        self._retry_ref = self._retry_ref or uuid4().hex
        cause = " ".join(str(retry[key]) for key in ("error_status", "error") if retry.get(key))
        text = _("The request failed ({cause}). Retry {attempt} of {limit}.").format(
            cause=cause.replace("_", " "), attempt=retry["attempt"], limit=retry["max_retries"]
        )
        self._note(Notice.INFO, text, self._retry_ref)

    def _note(self, kind: Notice, text: str, ref: str) -> None:
        self._emit(Said(Entry(Role.NOTICE, now_ms(), 0, printable(text), ref, kind)))
