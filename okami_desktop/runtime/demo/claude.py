"""Writes a demo session as Claude Code would."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from okami_desktop.domain.status import Status
from okami_desktop.runtime import system
from okami_desktop.runtime.demo.recorder import Beat, Json, Recorder, iso
from okami_desktop.runtime.demo.stories import Step, Story

SUBAGENT_MODEL = "claude-haiku-4-5"
RATE_LIMITED = "API Error: 429 Rate limit reached. Wait a moment and try again."


class ClaudeRecorder(Recorder):
    largest_context = 800_000
    agent_id = ""  # Set for a subagent.
    _last_uuid: str | None = None

    @cached_property
    def path(self) -> Path:
        slug = re.sub(r"[^A-Za-z0-9]", "-", self.story.project)
        name = f"{self.id}/subagents/agent-{self.agent_id}" if self.agent_id else self.id
        return self.scene.home / ".claude" / "projects" / slug / f"{name}.jsonl"

    def prompt(self, step: Step) -> None:
        is_first = self._last_uuid is None
        self._line("user", {"content": step.body})
        if is_first and self.agent_id:
            meta = {"agentType": "Explore", "description": self.story.title}
            self.scene.put(self.path.with_suffix(".meta.json"), json.encode(meta))
        elif is_first:
            title = {"type": "ai-title", "aiTitle": self.story.title, "sessionId": self.id}
            self.scene.append(self.path, title)

    def reply(self, step: Step, ref: str) -> None:
        tokens, is_answer = self.spend(), step.verb == "answer"
        hour = 0 if self.agent_id else tokens.cache_write
        message = {
            "id": f"msg_{ref}",
            "model": self.model,
            "stop_reason": "end_turn" if is_answer else "tool_use",
            "usage": {
                "input_tokens": tokens.input,
                "output_tokens": tokens.output,
                "cache_read_input_tokens": tokens.cache_read,
                "cache_creation_input_tokens": tokens.cache_write,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": tokens.cache_write - hour,
                    "ephemeral_1h_input_tokens": hour,
                },
            },
        }
        blocks: list[Json] = [{"type": "thinking", "thinking": step.thought}] * bool(step.thought)
        if is_answer:
            blocks.append({"type": "text", "text": step.body})
        else:
            name, arguments = claude_tool(self.story, step)
            blocks.append({"type": "tool_use", "id": ref, "name": name, "input": arguments})
        for block in blocks:
            self._line("assistant", message | {"content": [block]}, requestId=f"req_{ref}")

    def result(self, step: Step, ref: str) -> None:
        output = tool_output(self.story, step)
        block = {"type": "tool_result", "tool_use_id": ref, "content": output}
        self._line("user", {"content": [block]})

    def fail(self) -> None:
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": RATE_LIMITED}]}
        self._line("assistant", message, isApiErrorMessage=True, apiErrorStatus=429)

    def delegate(self, story: Story, ref: str, stories: Mapping[str, Story]) -> Iterator[Beat]:
        story = replace(story, project=self.story.project, branch=self.story.branch)
        child = ClaudeRecorder(self.scene, story, SUBAGENT_MODEL, self.weight)
        child.id, child.agent_id = self.id, ref[:17]
        call = Step("agent", story.title, story.steps[0].body)
        yield Beat(partial(self.reply, call, ref), call)
        yield from (replace(beat, status=Status.WORKING) for beat in child.beats(stories))
        yield Beat(partial(self.result, story.steps[-1], ref), call)

    def show(self, status: Status) -> None:
        # The CLI names this file after its pid, which all of the demo's agents share.
        path = self.scene.home / ".claude" / "sessions" / f"{int(self.id[:8], 16)}.json"
        if status is Status.ENDED:
            path.unlink(missing_ok=True)
            return
        record = {
            "pid": os.getpid(),
            "procStart": system.start_ticks(os.getpid()),
            "sessionId": self.id,
            "cwd": self.story.project,
            "status": "busy" if status is Status.WORKING else status.value,
            "waitingFor": "permission prompt" if status is Status.WAITING else None,
        }
        self.scene.put(path, json.encode(record))
        self._write_limits()

    def _write_limits(self) -> None:
        windows = {
            "five_hour": self.scene.window(300, 0.7, 0.97),
            "seven_day": self.scene.window(10_080, 0.55, 0.78),
        }
        used = {k: {"utilization": u, "resets_at": iso(at)} for k, (u, at) in windows.items()}
        cached = {"fetchedAtMs": self.scene.at_ms, "utilization": used}
        account = json.encode({"cachedUsageUtilization": cached})
        self.scene.put(self.scene.home / ".claude.json", account)

    def _line(self, role: str, message: Json, **more: object) -> None:
        parent, self._last_uuid = self._last_uuid, self.scene.new_id()
        record = {
            "parentUuid": parent,
            "isSidechain": bool(self.agent_id),
            "type": role,
            "message": {"role": role, **message},
            "uuid": self._last_uuid,
            "timestamp": self.scene.timestamp,
            "cwd": self.story.project,
            "sessionId": self.id,
            "gitBranch": self.story.branch,
        }
        self.scene.append(self.path, record | more)


def claude_tool(story: Story, step: Step) -> tuple[str, Json]:
    file = {"file_path": story.path(step)}
    match step.verb:
        case "read":
            return "Read", file
        case "grep":
            return "Grep", {"pattern": step.target}
        case "edit":
            return "Edit", file | {"old_string": step.side("-"), "new_string": step.side("+")}
        case "write":
            return "Write", file | {"content": step.body}
        case "agent":
            return "Agent", {"description": step.target, "prompt": step.body}
    return "Bash", {"command": step.target}


def tool_output(story: Story, step: Step) -> str:
    if step.verb == "read":
        return "\n".join(f"{n:>4}\t{line}" for n, line in enumerate(step.body.split("\n"), 1))
    return f"Saved {story.path(step)}" if step.verb in ("edit", "write") else step.body
