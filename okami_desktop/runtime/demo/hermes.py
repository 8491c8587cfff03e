"""Writes a past demo session as Hermes would."""

import sqlite3
from contextlib import closing

from msgspec import json, structs

from okami_desktop.runtime.demo.claude import tool_output
from okami_desktop.runtime.demo.recorder import Json, Recorder, Scene, Tokens
from okami_desktop.runtime.demo.stories import Step, Story

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source, parent_session_id, end_reason, model, title, cwd, git_branch,
    started_at, ended_at, api_call_count,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY, session_id, timestamp, role, content, reasoning, tool_calls,
    tool_call_id);
"""


class HermesRecorder(Recorder):
    def __init__(self, scene: Scene, story: Story, model: str, weight: float) -> None:
        super().__init__(scene, story, model, weight)
        self._messages: list[tuple[object, ...]] = []
        self._calls: list[Tokens] = []

    def prompt(self, step: Step) -> None:
        self._message("user", step.body)

    def reply(self, step: Step, ref: str) -> None:
        self._calls.append(self.spend())
        if step.verb == "answer":
            self._message("assistant", step.body, step.thought)
        else:
            name, arguments = self._tool(step)
            function = {"name": name, "arguments": json.encode(arguments).decode()}
            calls = json.encode([{"id": ref, "function": function}]).decode()
            self._message("assistant", "", step.thought, calls)
        if step is self.story.steps[-1]:
            self._save()

    def result(self, step: Step, ref: str) -> None:
        output = json.encode({"output": tool_output(self.story, step)}).decode()
        self._message("tool", output, ref=ref)

    def _tool(self, step: Step) -> tuple[str, Json]:
        file = {"path": self.story.path(step)}
        tools: dict[str, tuple[str, Json]] = {
            "read": ("read_file", file),
            "grep": ("search_files", {"pattern": step.target}),
            "edit": ("patch", file | {"old_string": step.side("-"), "new_string": step.side("+")}),
            "write": ("write_file", file | {"content": step.body}),
        }
        return tools.get(step.verb, ("terminal", {"command": step.target}))

    def _message(
        self, role: str, content: str, thought: str = "", calls: str = "", ref: str = ""
    ) -> None:
        at_s = self.scene.at_ms / 1000
        self._messages.append((self.id, at_s, role, content, thought, calls, ref))

    def _save(self) -> None:
        folder, story = self.scene.home / ".hermes", self.story
        folder.mkdir(parents=True, exist_ok=True)
        names = self.model, story.title, story.project, story.branch
        times = self._messages[0][1], self._messages[-1][1]
        totals = map(sum, zip(*map(structs.astuple, self._calls), strict=True))
        session = self.id, "cli", None, None, *names, *times, len(self._calls), *totals
        with closing(sqlite3.connect(folder / "state.db")) as db, db:
            db.executescript(_SCHEMA)
            db.execute(f"INSERT INTO sessions VALUES ({', '.join('?' * len(session))})", session)
            sql = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
            db.executemany(sql, self._messages)
