"""Codex's tool items as entries. Rollouts and the app-server spell the same items differently."""

import re
import shlex
from functools import lru_cache
from typing import Any

from okami_desktop.domain.conversation import Action, Entry, Role
from okami_desktop.runtime.agents.records import text_of
from okami_desktop.runtime.agents.tool_calls import command_line, diff, tool_call

Item = dict[str, Any]

_SUBAGENT_TOOLS = {
    "started": "spawn_agent",
    "interacted": "send_message",
    "interrupted": "interrupt_agent",
    "wait": "wait_agent",
}


def has_failed(item: Item) -> bool:
    exit_code = item.get("exit_code") or item.get("exitCode")
    return item.get("status") in ("failed", "declined") or bool(exit_code)


def mcp_call(at_ms: int, position: int, ref: str, item: Item) -> Entry:
    name = f"{item.get('server')}.{item.get('tool')}"
    return tool_call(at_ms, position, ref, name, item.get("arguments"))


def file_change(at_ms: int, position: int, ref: str, changes: dict[str, Item]) -> Entry:
    """The changes are by path, as a rollout has them."""
    parts: list[str] = []
    files: list[str] = []
    for path, change in changes.items():
        paths = [path, *filter(None, [text_of(change.get("move_path"))])]
        content = text_of(change.get("content"))
        whole = diff(content, "") if change.get("type") == "delete" else diff("", content)
        if len(changes) > 1 or len(paths) > 1:
            parts.append(f"*** {' → '.join(paths)}")
        parts.append(text_of(change.get("unified_diff")).rstrip("\n") or whole)
        files += paths
    text, target = "\n".join(parts), ", ".join(files)
    return Entry(
        Role.TOOL_CALL, at_ms, position, text, ref, "apply_patch", Action.EDIT, target, tuple(files)
    )


def shell_call(at_ms: int, ref: str, quoted: str) -> Entry:
    return tool_call(at_ms, 0, ref, "shell", {"command": _unquoted(quoted)})


def live_call(at_ms: int, item: Item) -> Entry | None:
    """The call that an app-server item stands for, if it is one."""
    ref = item["id"]
    match item["type"]:
        case "commandExecution":
            return shell_call(at_ms, ref, item["command"])
        case "fileChange":
            changes = {change["path"]: _as_in_rollout(change) for change in item["changes"]}
            return file_change(at_ms, 0, ref, changes)
        case "mcpToolCall":
            return mcp_call(at_ms, 0, ref, item)
        case "webSearch":
            name, arguments = "web_search", {"query": item["query"], **(item.get("action") or {})}
        case "imageView":
            name, arguments = "view_image", {"path": item["path"]}
        case "imageGeneration":
            name, arguments = "image_generation", {"prompt": item.get("revisedPrompt")}
        case "collabAgentToolCall":
            name = _SUBAGENT_TOOLS.get(item["tool"]) or re.sub("(?=[A-Z])", "_", item["tool"])
            arguments = {"message": item.get("prompt"), "targets": item["receiverThreadIds"]}
        case "subAgentActivity" if item["kind"] in _SUBAGENT_TOOLS:
            name = _SUBAGENT_TOOLS[item["kind"]]
            arguments = {"task_name": item["agentPath"].rpartition("/")[2]}
        case _:
            return None
    return tool_call(at_ms, 0, ref, name.lower(), {k: v for k, v in arguments.items() if v})


def live_output(item: Item) -> str:
    reports = [state.get("message") for state in (item.get("agentsStates") or {}).values()]
    error = (item.get("error") or {}).get("message")
    result = item.get("savedPath") if item["type"] == "imageGeneration" else item.get("result")
    return text_of([item.get("aggregatedOutput"), result, error, *reports])


@lru_cache(maxsize=8)  # A command comes three times, and a long one is slow to split.
def _unquoted(quoted: str) -> str:
    return command_line({"command": shlex.split(quoted)})


def _as_in_rollout(change: Item) -> Item:
    kind, body = change["kind"], change["diff"]
    if kind["type"] != "update":
        return {**kind, "content": body}
    return {**kind, "unified_diff": body.removesuffix(f"\n\nMoved to: {kind.get('move_path')}")}
