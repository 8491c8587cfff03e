"""Writes a past demo session as OpenCode would."""

import sqlite3
from contextlib import closing

from msgspec import json

from okami_desktop.runtime.demo.claude import claude_tool, tool_output
from okami_desktop.runtime.demo.recorder import Json, Recorder, Scene
from okami_desktop.runtime.demo.stories import Step, Story

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS session (
    id TEXT PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (
    id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (
    id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
"""
_KEYS = {"file_path": "filePath", "old_string": "oldString", "new_string": "newString"}
Row = tuple[str | int, ...]


class OpenCodeRecorder(Recorder):
    def __init__(self, scene: Scene, story: Story, model: str, weight: float) -> None:
        super().__init__(scene, story, model, weight)
        self.id = "ses_" + self.id.replace("-", "")[:26]
        self._messages: list[Row] = []
        self._parts: list[Row] = []

    def prompt(self, step: Step) -> None:
        self._message({"role": "user", "time": {"created": self.scene.at_ms}})
        self._part({"type": "text", "text": step.body})

    def reply(self, step: Step, ref: str) -> None:
        tokens, at_ms = self.spend(), self.scene.at_ms
        cache = {"read": tokens.cache_read, "write": tokens.cache_write}
        self._message(
            {
                "role": "assistant",
                "providerID": "anthropic",
                "modelID": self.model,
                "finish": "stop" if step.verb == "answer" else "tool-calls",
                "time": {"created": at_ms, "completed": at_ms},
                "tokens": {"input": tokens.input, "output": tokens.output, "cache": cache},
            }
        )
        if step.thought:
            self._part({"type": "reasoning", "text": step.thought})
        if step.verb == "answer":
            self._part({"type": "text", "text": step.body})
        if step is self.story.steps[-1]:
            self._save()

    def result(self, step: Step, ref: str) -> None:
        name, arguments = claude_tool(self.story, step)
        state = {
            "status": "completed",
            "input": {_KEYS.get(key, key): value for key, value in arguments.items()},
            "output": tool_output(self.story, step),
        }
        self._part({"type": "tool", "tool": name.lower(), "callID": ref, "state": state})

    def _message(self, data: Json) -> None:
        key = f"msg_{self.id[4:]}{len(self._messages):03}"
        self._messages.append((key, *self._columns(data)))

    def _part(self, data: Json) -> None:
        key = f"prt_{self.id[4:]}{len(self._parts):03}"
        self._parts.append((key, self._messages[-1][0], *self._columns(data)))

    def _columns(self, data: Json) -> Row:
        return self.id, self.scene.at_ms, self.scene.at_ms, json.encode(data).decode()

    def _save(self) -> None:
        folder = self.scene.home / ".local" / "share" / "opencode"
        folder.mkdir(parents=True, exist_ok=True)
        story, created_ms = self.story, self._messages[0][2]
        with closing(sqlite3.connect(folder / "opencode.db")) as db, db:
            db.executescript(_SCHEMA)
            session = self.id, story.project, story.title, created_ms, self.scene.at_ms
            db.execute("INSERT INTO session VALUES (?, NULL, ?, ?, ?, ?)", session)
            db.executemany("INSERT INTO message VALUES (?, ?, ?, ?, ?)", self._messages)
            db.executemany("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)", self._parts)
