"""Writes history as the agent CLIs do. Every call reaches the disk at once."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from uuid import UUID

from tests.sandbox import FIXTURES

SONNET, GPT = "claude-sonnet-4-6", "gpt-5.5"
PROJECT = "/home/dev/shop"
OPENCODE = ".local/share/opencode"
_numbers = count(1)


def ms(moment: str) -> int:
    return round(datetime.fromisoformat(moment).timestamp() * 1000)


START_MS = ms("2026-06-01T12:00Z")


def new_id() -> str:
    return str(UUID(int=next(_numbers) << 96))


def put(path: Path, data: str | bytes, mode: str = "wb") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.write(data.encode() if isinstance(data, str) else data)
    return path


class Log:
    """A JSON Lines file, with a clock that moves on a millisecond for each line."""

    def __init__(self, home: Path, path: Path, at_ms: int):
        self.home, self.path, self.at_ms = home, path, at_ms

    def at(self, at_ms: int):
        self.at_ms = at_ms
        return self

    def tick(self) -> str:
        self.at_ms += 1
        moment = datetime.fromtimestamp(self.at_ms / 1000, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def raw(self, data: str | bytes):
        put(self.path, data, "ab")
        return self

    def add(self, record: dict):
        return self.raw(json.dumps(record, separators=(",", ":")) + "\n")

    def records(self) -> list[dict]:
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]


class Claude(Log):
    def __init__(self, home: Path, at_ms=START_MS, cwd=PROJECT, branch="main"):
        self.id, self.cwd, self.branch = new_id(), cwd, branch
        super().__init__(home, home / ".claude/projects/-slug" / f"{self.id}.jsonl", at_ms)

    def line(self, kind: str, **fields):
        head = {"parentUuid": None, "cwd": self.cwd, "sessionId": self.id, "gitBranch": self.branch}
        return self.add(
            {**head, "type": kind, **fields, "uuid": new_id(), "timestamp": self.tick()}
        )

    def prompt(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, output=1, said="Done", *, id=None, model=SONNET, stop="end_turn", **usage):
        """`said` is text or a content block. Replies go without a request id, as by a gateway."""
        block = {"type": "text", "text": said} if isinstance(said, str) else said
        message = {"id": id or new_id(), "model": model, "content": [block], "stop_reason": stop}
        return self.line(
            "assistant", message=message | {"usage": {"output_tokens": output} | usage}
        )

    def call(self, name: str, **arguments):
        self.last_call = new_id()
        block = {"type": "tool_use", "id": self.last_call, "name": name, "input": arguments}
        return self.reply(0, block, stop="tool_use")

    def result(self, output="ok", failed=False):
        block = {"type": "tool_result", "tool_use_id": self.last_call, "content": output}
        return self.prompt([block | {"is_error": failed}])

    def failure(self, text: str):
        content = [{"type": "text", "text": text}]
        message = {"id": new_id(), "model": "<synthetic>", "content": content, "usage": {}}
        return self.line("assistant", message=message, isApiErrorMessage=True)

    def subagent(self, below="subagents") -> "Claude":
        child = Claude(self.home, self.at_ms, self.cwd)
        child.path = self.path.parent / self.id / below / f"agent-{child.id[:8]}.jsonl"
        child.id = self.id
        return child

    def fork(self) -> "Claude":
        fork = Claude(self.home, self.at_ms + 1000, self.cwd)
        fork.add({"type": "queue-operation", "timestamp": fork.tick(), "sessionId": fork.id})
        return fork.raw(self.path.read_text().replace(self.id, fork.id))


class Codex(Log):
    """`records` is off for the versions that wrote only running counters."""

    def __init__(
        self, home: Path, at_ms=START_MS, *, records=True, version=None, id=None, suffix="", **meta
    ):
        self.id, self.writes_records = id or new_id(), records
        self.info, self.version = None, version
        name = f"rollout-2026-06-01T12-00-00-{self.id}{suffix}.jsonl"
        super().__init__(home, home / ".codex/sessions/2026/06/01" / name, at_ms)
        self.line("session_meta", id=self.id, cwd=PROJECT, cli_version=version, **meta)
        self.line("turn_context", model=GPT)

    def line(self, kind: str, /, **payload):
        return self.add({"timestamp": self.tick(), "type": kind, "payload": payload})

    def event(self, kind: str, /, **payload):
        return self.line("event_msg", type=kind, **payload)

    def prompt(self, text: str):
        self.event("task_started")
        self.line("response_item", type="message", role="user", content=[{"text": text}])
        return self.event("user_message", message=text)

    def counters(self, **fields):
        return self.event("token_count", info=self.info, **fields)

    def request(self, output: int, **usage):
        last = {"input_tokens": 100, "output_tokens": output} | usage
        before = self.info["total_token_usage"] if self.info else {}
        total = before | {kind: before.get(kind, 0) + figure for kind, figure in last.items()}
        self.info = {"total_token_usage": total, "last_token_usage": last}
        if self.writes_records:
            self.line("token_usage_record", thread_id=self.id, response_id=new_id(), usage=last)
        return self.counters()

    def reply(self, output=1, said="Done"):
        return self.request(output).event("agent_message", message=said).event("task_complete")

    def fork(self, copies=True) -> "Codex":
        fork = self._child(forked_from_id=self.id, history_mode="legacy" if copies else "paginated")
        return fork._copy(self.records() if copies else [])

    def subagent(self, inherits=False) -> "Codex":
        """Inherited history brings the counters, but not the records that they stand for."""
        history = [r for r in self.records() if inherits and r["type"] != "token_usage_record"]
        child = self._child(parent_thread_id=self.id)._copy(history)
        child.info = self.info if inherits else None
        return child

    def revert(self) -> "Codex":
        return self._child(id=self.id, suffix=f"_{new_id()}")

    def _child(self, **meta) -> "Codex":
        child = Codex(
            self.home, self.at_ms + 1000, records=self.writes_records, version=self.version, **meta
        )
        child.info = self.info
        return child

    def _copy(self, records: list[dict]) -> "Codex":
        for record in records:
            self.add(record | {"timestamp": self.tick()})
        return self


class OpenCode:
    """Its database, with the recorded schema. It stays open, so rows stay in the log."""

    def __init__(self, home: Path, at_ms=START_MS):
        self.path, self.at_ms = put(home / OPENCODE / "opencode.db", ""), at_ms
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        uri = (FIXTURES / "agents-home" / OPENCODE / "opencode.db").as_uri() + "?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as recorded:
            sql = "SELECT sql FROM sqlite_master WHERE name IN ('session', 'message', 'part')"
            for (table,) in recorded.execute(sql):
                self.db.execute(table)

    def put(self, table: str, **row) -> str:
        self.at_ms += 1
        row = {"id": new_id(), "time_created": self.at_ms, "time_updated": self.at_ms} | row
        marks = ", ".join("?" * len(row))
        self.db.execute(
            f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )
        return row["id"]

    def session(self, directory=PROJECT, title="New session - today", **row) -> str:
        fixed = {"project_id": "p", "slug": "s", "version": "1"}
        return self.put("session", directory=directory, title=title, **fixed, **row)

    def message(self, session: str, data: dict, said: str, **row) -> str:
        row |= {"session_id": session, "time_created": data["time"]["created"]}
        message = self.put("message", data=json.dumps(data), **row)
        text = json.dumps({"type": "text", "text": said})
        self.put("part", id=f"part-{message}", message_id=message, session_id=session, data=text)
        return message

    def prompt(self, session: str, said: str) -> str:
        return self.message(session, {"role": "user", "time": {"created": self.at_ms}}, said)

    def reply(self, session: str, output=1, said="Done", *, at_ms=None, done=True, **row) -> str:
        at_ms = at_ms or self.at_ms
        data = {
            "role": "assistant",
            "modelID": SONNET,
            "providerID": "anthropic",
            "time": {"created": at_ms} | ({"completed": at_ms + 1} if done else {}),
            "tokens": {"input": 0, "output": output, "reasoning": 0, "cache": {}},
        }
        return self.message(session, data | ({"finish": "stop"} if done else {}), said, **row)

    def write_legacy_files(self) -> None:
        """The same sessions, as versions before the database stored them."""
        storage = self.path.parent / "storage"
        sql = "SELECT id, directory, title, time_created FROM session"
        for id, directory, title, created in self.db.execute(sql):
            header = {
                "id": id,
                "directory": directory,
                "title": title,
                "time": {"created": created},
            }
            put(storage / "session/p" / f"{id}.json", json.dumps(header, indent=2))
        for table, owner in (("message", "session_id"), ("part", "message_id")):
            for id, folder, data in self.db.execute(f"SELECT id, {owner}, data FROM {table}"):
                put(storage / table / folder / f"{id}.json", data)
