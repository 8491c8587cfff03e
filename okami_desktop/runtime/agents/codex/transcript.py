"""Turns the app-server's notifications into the events that show a conversation."""

from collections.abc import Callable

from okami_desktop.domain.conversation import Entry, Notice, Role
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
from okami_desktop.runtime.agents.codex.items import has_failed, live_call, live_output
from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import tool_result

_DELTAS = {
    "item/agentMessage/delta": Role.ANSWER,
    "item/plan/delta": Role.ANSWER,
    "item/reasoning/summaryTextDelta": Role.THINKING,
    "item/reasoning/textDelta": Role.THINKING,
}
_PROGRESS = {"inProgress": Progress.ACTIVE, "completed": Progress.DONE}


class Transcript:
    """Shows one thread. Of its subagents it only keeps the open calls, which requests refer to."""

    def __init__(self, thread: str, emit: Callable[[Event], None]) -> None:
        self.open_calls: dict[tuple[str, str], Entry] = {}  # By thread and item.
        self._thread, self._emit = thread, emit

    def notified(self, method: str, params: Json) -> None:
        thread = params.get("threadId") or self._thread
        if method == "item/started":
            self._begin(thread, params["item"])
        elif method == "item/completed":
            self.open_calls.pop((thread, params["item"]["id"]), None)
        if thread == self._thread:
            self._show(method, params)

    def record(self, call: Entry, output: str, failed: bool) -> None:
        call.failed = failed
        self._emit(Said(call))
        self._emit(Said(tool_result(now_ms(), 0, call.ref, output, failed)))

    def end_turn(self, is_cut_short: bool) -> None:
        """Codex never ends a call that was cut short. Any other goes on in the background."""
        for thread, ref in self.open_calls:
            if is_cut_short and thread == self._thread:
                self._emit(Said(tool_result(now_ms(), 0, ref, "", True)))
        self.open_calls.clear()

    def _begin(self, thread: str, item: Json) -> None:
        if call := live_call(now_ms(), item):
            self.open_calls[thread, call.ref] = call
            if thread == self._thread:
                self._emit(Said(call))

    def _show(self, method: str, params: Json) -> None:
        match method:
            case _ if method in _DELTAS:
                self._emit(Streamed(_DELTAS[method], _ref(params), params["delta"]))
            case "item/reasoning/summaryPartAdded" if params["summaryIndex"]:
                self._emit(Streamed(Role.THINKING, _ref(params), "\n"))
            case "item/completed":
                self._complete(params["item"], _ref(params))
            case "turn/plan/updated":
                steps = [(step["step"], _PROGRESS.get(step["status"])) for step in params["plan"]]
                self._emit(Planned(tuple(Todo(s, how or Progress.PENDING) for s, how in steps)))
            case "thread/tokenUsage/updated":
                usage = params["tokenUsage"]
                window = usage.get("modelContextWindow") or 0
                self._emit(Measured(usage["last"]["totalTokens"], window))
            case "thread/settings/updated":
                self._emit(Switched(model=params["threadSettings"]["model"]))
            case "model/rerouted":
                self._emit(Switched(model=params["toModel"]))
            case "error" if params["willRetry"]:
                self._note(Notice.INFO, error_words(params["error"]), f"retry:{params['turnId']}")
            case "warning" | "configWarning" | "mcpServer/startupStatus/updated":
                parts = [params.get(key) for key in ("message", "summary", "details", "error")]
                if words := text_of(parts):
                    self._note(Notice.INFO, words, words)  # Each start repeats it; show it once.

    def _complete(self, item: Json, ref: str) -> None:
        match item["type"]:
            case "agentMessage" | "plan":
                self._say(Role.ANSWER, item["text"], ref)
            case "reasoning":
                self._say(Role.THINKING, text_of(item.get("summary") or item.get("content")), ref)
            case "contextCompaction":
                self._note(Notice.COMPACTED, "", ref)
            case _ if call := live_call(now_ms(), item):
                self.record(call, live_output(item), has_failed(item))

    def _say(self, role: Role, text: str, ref: str) -> None:
        if text.strip():
            self._emit(Said(Entry(role, now_ms(), 0, text, ref)))

    def _note(self, notice: Notice, text: str, ref: str) -> None:
        self._emit(Said(Entry(Role.NOTICE, now_ms(), 0, text, ref, notice)))


def error_words(error: Json) -> str:
    return text_of([error.get("message"), error.get("additionalDetails")])


def _ref(params: Json) -> str:
    """An item's id is the model provider's, and some providers count from zero each time."""
    return f"{params['turnId']}/{params.get('itemId') or params['item']['id']}"
