"""Writes a demo session as Codex would."""

import shlex
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from msgspec import json

from okami_desktop.domain.status import Status
from okami_desktop.runtime import system
from okami_desktop.runtime.demo.recorder import Json, Recorder
from okami_desktop.runtime.demo.stories import Step


class CodexRecorder(Recorder):
    _has_begun = False

    @cached_property
    def path(self) -> Path:
        moment = self.scene.timestamp[:19].replace(":", "-")
        day = self.scene.home.joinpath(".codex", "sessions", *moment[:10].split("-"))
        return day / f"rollout-{moment}-{self.id}.jsonl"

    @cached_property
    def _lock(self) -> BinaryIO:
        folder = self.scene.home / ".codex" / "thread-writer-locks"
        folder.mkdir(parents=True, exist_ok=True)
        return (folder / f"{self.id}.lock").open("wb")

    def prompt(self, step: Step) -> None:
        story = self.story
        if not self._has_begun:
            self._has_begun = True
            meta = {"id": self.id, "cwd": story.project, "git": {"branch": story.branch}}
            self._line("session_meta", meta)
            name = {"id": self.id, "thread_name": story.title}
            self.scene.append(self.scene.home / ".codex" / "session_index.jsonl", name)
        self._event("task_started")
        self._line("turn_context", {"cwd": story.project, "model": self.model})
        self._item("UserMessage", content=[{"type": "text", "text": step.body}])

    def reply(self, step: Step, ref: str) -> None:
        if step.thought:
            self._item("Reasoning", summary_text=[step.thought])
        if step.verb == "answer":
            self._item("AgentMessage", content=[{"type": "Text", "text": step.body}])
        elif step.verb in ("edit", "write"):
            verb = "Update" if step.verb == "edit" else "Add"
            lines = step.body if step.verb == "edit" else "+" + step.body.replace("\n", "\n+")
            patch = f"*** Begin Patch\n*** {verb} File: {step.target}\n{lines}\n*** End Patch"
            self._call("custom_tool_call", ref, name="apply_patch", input=patch)
        else:
            arguments = json.encode({"cmd": _command(step)}).decode()
            self._call("function_call", ref, name="exec_command", arguments=arguments)
        self._count(ref)
        if step.verb == "answer":
            self._event("task_complete")

    def result(self, step: Step, ref: str) -> None:
        done = {"id": ref, "status": "completed"}
        if step.verb in ("edit", "write"):
            update = {"type": "update", "unified_diff": step.body}
            change = update if step.verb == "edit" else {"type": "add", "content": step.body}
            changes, output = {self.story.path(step): change}, f"Saved {step.target}"
            self._item("FileChange", **done, changes=changes, stdout=output)
        else:
            command = ["/bin/bash", "-lc", _command(step)]
            self._item("CommandExecution", **done, command=command, aggregated_output=step.body)

    def show(self, status: Status) -> None:
        if status is Status.ENDED:
            self._lock.close()
        elif not self._lock.closed:
            system.try_lock(self._lock.fileno())

    def _count(self, ref: str) -> None:
        tokens = self.spend()
        usage = {
            "input_tokens": tokens.input + tokens.cache_read + tokens.cache_write,
            "cached_input_tokens": tokens.cache_read,
            "output_tokens": tokens.output,
        }
        record = {"thread_id": self.id, "response_id": f"resp_{ref}", "model": self.model}
        self._line("token_usage_record", record | {"usage": usage})
        limits = {
            "primary": self._window(300, 0.4, 0.6),
            "secondary": self._window(10_080, 0.7, 0.5),
        }
        self._event("token_count", info=None, rate_limits=limits)

    def _window(self, minutes: int, elapsed: float, pace: float) -> Json:
        used, resets_ms = self.scene.window(minutes, elapsed, pace)
        return {"used_percent": used, "window_minutes": minutes, "resets_at": resets_ms // 1000}

    def _call(self, kind: str, ref: str, **fields: object) -> None:
        self._line("response_item", {"type": kind, "call_id": ref, **fields})

    def _item(self, kind: str, **fields: object) -> None:
        self._event("item_completed", item={"type": kind, **fields})

    def _event(self, kind: str, **fields: object) -> None:
        self._line("event_msg", {"type": kind, **fields})

    def _line(self, kind: str, payload: Json) -> None:
        record = {"timestamp": self.scene.timestamp, "type": kind, "payload": payload}
        self.scene.append(self.path, record)


def _command(step: Step) -> str:
    program = {"read": "cat", "grep": "rg -n"}.get(step.verb)
    return f"{program} {shlex.quote(step.target)}" if program else step.target
