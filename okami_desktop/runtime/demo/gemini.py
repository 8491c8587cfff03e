"""Writes a past demo session as Gemini CLI would."""

from functools import cached_property
from pathlib import Path

from okami_desktop.domain.sessions import base_name
from okami_desktop.runtime.demo.claude import claude_tool, tool_output
from okami_desktop.runtime.demo.recorder import Json, Recorder
from okami_desktop.runtime.demo.stories import Step

_TOOLS = {
    "Read": "read_file",
    "Grep": "grep_search",
    "Edit": "replace",
    "Write": "write_file",
    "Bash": "run_shell_command",
}


class GeminiRecorder(Recorder):
    _latest: Json | None = None

    @cached_property
    def path(self) -> Path:
        folder = self.scene.home / ".gemini" / "tmp" / base_name(self.story.project)
        moment = self.scene.timestamp[:16].replace(":", "-")
        return folder / "chats" / f"session-{moment}-{self.id[:8]}.jsonl"

    def prompt(self, step: Step) -> None:
        scene = self.scene
        if self._latest is None:
            scene.put(self.path.parents[1] / ".project_root", self.story.project.encode())
            header = {"sessionId": self.id, "startTime": scene.timestamp, "kind": "main"}
            scene.append(self.path, header)
            scene.append(self.path, {"$set": {"summary": self.story.title}})
        self._message("user", content=[{"text": step.body}])

    def reply(self, step: Step, ref: str) -> None:
        used = self.spend()
        context = used.input + used.cache_read + used.cache_write
        self._message(
            "gemini",
            content=step.body if step.verb == "answer" else "",
            thoughts=[{"subject": "", "description": step.thought}] * bool(step.thought),
            tokens={"input": context, "output": used.output, "cached": used.cache_read},
            model=self.model,
        )

    def result(self, step: Step, ref: str) -> None:
        name, arguments = claude_tool(self.story, step)
        response = {"functionResponse": {"response": {"output": tool_output(self.story, step)}}}
        call = {"id": ref, "name": _TOOLS[name], "args": arguments, "status": "success"}
        calls = [call | {"result": [response]}]
        self.scene.append(self.path, {**(self._latest or {}), "toolCalls": calls})

    def _message(self, kind: str, **fields: object) -> None:
        scene = self.scene
        self._latest = {"id": scene.new_id(), "timestamp": scene.timestamp, "type": kind, **fields}
        scene.append(self.path, self._latest)
