"""An ACP tool call, put together from its updates, as conversation entries."""

import asyncio
from uuid import uuid4

from okami_desktop.domain.conversation import Action, Entry
from okami_desktop.domain.driving import Progress, Request, Todo
from okami_desktop.domain.periods import now_ms
from okami_desktop.runtime.agents.driving.driver import Json
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import command_line, diff, tool_call, tool_result
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.paths import paths_of

CONTEXT_LINES = 3
_ACTIONS = {
    "execute": Action.RUN,
    "read": Action.READ,
    "edit": Action.EDIT,
    "delete": Action.EDIT,
    "move": Action.EDIT,
    "search": Action.SEARCH,
    "fetch": Action.WEB,
    "switch_mode": Action.ASK,
}


class ToolCall:
    def __init__(self, host: Host, cwd: str) -> None:
        self._host, self._paths = host, paths_of(host)
        self._cwd, self._at_ms = cwd, now_ms()
        self.ref = uuid4().hex  # Some agents number their calls afresh in each process.
        self.name = self.kind = self.title = self.status = self.output = ""
        self.arguments: Json = {}
        self._files: dict[str, None] = {}
        self._reach: set[str] = set()  # Also the folders that it asks to enter.
        self.shown: Entry | None = None
        self.allowed: Request | None = None
        self.started = asyncio.Event()
        self._diffs: list[Json] = []

    @property
    def is_over(self) -> bool:
        return self.status in ("completed", "failed")

    def take(self, update: Json) -> None:
        """An update has only some fields, and a permission request may tell less than we know."""
        self.title = update.get("title") or self.title
        self.status = update.get("status") or self.status
        if self.status not in ("", "pending"):
            self.started.set()
        if update.get("kind") in _ACTIONS:
            self.kind = update["kind"]
        if arguments := update.get("rawInput"):
            self.arguments |= arguments if isinstance(arguments, dict) else {"input": arguments}
        content = update.get("content") or []
        diffs = [part for part in content if part.get("type") == "diff"]
        self._diffs = diffs or self._diffs
        for place in [*(update.get("locations") or ()), *diffs]:
            self._reach.add(path := self._paths.join(self._cwd, place["path"]))
            if update.get("kind") != "other":
                self._files[self._paths.normpath(path)] = None
        raw = update.get("rawOutput")
        words = text_of(content) or text_of(raw.get("output") if isinstance(raw, dict) else raw)
        self.output = words if words or self.is_over else self.output

    def entry(self) -> Entry:
        name = self.name or self.kind or self.title
        entry = tool_call(self._at_ms, 0, self.ref, name, self.arguments)
        entry.action = _ACTIONS.get(self.kind, entry.action)
        if entry.action is Action.RUN:
            entry.text, entry.target = command_line(self.arguments) or self.title, ""
        elif entry.action is Action.EDIT:
            entry.files = tuple(self._files) or entry.files
            entry.target = ", ".join(entry.files) or self.title
            entry.text = self._changes() or entry.text
        elif not entry.target and self.title != name:
            entry.target = ", ".join(self._files) if entry.action is Action.READ else ""
            entry.target = entry.target or self.title
        return entry

    def result(self) -> Entry:
        return tool_result(now_ms(), 0, self.ref, self.output, self.status == "failed")

    def reaches_outside(self) -> bool:
        """Blocks, because it follows links."""
        folder = self._paths.join(self._host.real_path(self._cwd), "")
        places = [self._paths.join(self._host.real_path(path), "") for path in list(self._reach)]
        return not all(place.startswith(folder) for place in places)

    def _changes(self) -> str:
        if len(self._diffs) == 1:
            return _hunk(self._diffs[0])
        hunks = "\n".join(f"@@ {change['path']}\n{_hunk(change)}" for change in self._diffs)
        return hunks or text_of(self.arguments.get("diff"))


def todos(items: list[Json]) -> tuple[Todo, ...]:
    """Without those that were cancelled."""
    known = [item for item in items if item.get("status") in list(Progress)]
    return tuple(Todo(item["content"], Progress(item["status"])) for item in known)


def _hunk(change: Json) -> str:
    """Agents send the whole file, before and after."""
    lines = diff(change.get("oldText") or "", change.get("newText") or "").split("\n")
    changed = [at for at, line in enumerate(lines) if not line.startswith(" ")] or [0]
    return "\n".join(lines[max(changed[0] - CONTEXT_LINES, 0) : changed[-1] + CONTEXT_LINES + 1])
