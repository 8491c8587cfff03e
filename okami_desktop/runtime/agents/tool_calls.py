"""Gives every agent's tool calls one shape: an action, a target and a body."""

import re
import shlex
from itertools import takewhile
from typing import Any

from msgspec import json

from okami_desktop.domain.conversation import Action, Entry, Role

_TOOLS = {
    Action.RUN: "bash powershell shell shell_command exec_command local_shell exec "
    "run_shell_command terminal",
    Action.READ: "read read_file read_many_files view_image notebookread",
    Action.EDIT: "edit multiedit write notebookedit apply_patch patch write_file replace",
    Action.SEARCH: "grep glob ls list list_directory grep_search search_file_content search_files",
    Action.WEB: "webfetch websearch web_fetch web_search google_web_search web_extract",
    Action.DELEGATE: "task agent spawn_agent invoke_agent delegate_task",
    Action.ASK: "askuserquestion question request_user_input ask_user exitplanmode clarify",
    Action.PLAN: "todowrite update_plan write_todos taskcreate taskupdate tasklist todo",
}
_ACTIONS = {name: action for action, names in _TOOLS.items() for name in names.split()}
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path", "dir_path")
_NAME_KEYS = ("subject", "description", "skill", "task_name", "goal")
_TARGET_KEYS = ("pattern", "query", "url", *_PATH_KEYS, *_NAME_KEYS)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def tool_call(at_ms: int, position: int, ref: str, name: str, arguments: Any) -> Entry:
    action = _ACTIONS.get(name.lower(), Action.OTHER)
    entry = Entry(Role.TOOL_CALL, at_ms, position, "", ref, name, action)
    if not isinstance(arguments, dict):
        arguments = {"input": arguments} if arguments else {}
    if action is Action.EDIT:
        _describe_edit(entry, arguments)
    elif action is Action.RUN and (command := command_line(arguments)):
        entry.text = command
    elif action is Action.DELEGATE:
        entry.target = _first_text(arguments, (*_TARGET_KEYS, "agent_name"))
        entry.text = _first_text(arguments, ("prompt", "message", "objective", "goal"))
    else:
        entry.target = _first_text(arguments, _TARGET_KEYS) or _first_question(arguments)
        if len(arguments) > bool(entry.target) or "questions" in arguments:
            entry.text = "\n".join(f"{key}: {_plain(value)}" for key, value in arguments.items())
    return entry


def tool_result(at_ms: int, position: int, ref: str, output: str, failed: bool) -> Entry:
    return Entry(Role.TOOL_RESULT, at_ms, position, output, ref, failed=failed)


def command_line(arguments: dict[str, Any]) -> str:
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    through_shell = len(command) == 3 and command[1] in ("-c", "-lc", "-Command")
    return str(command[2]) if through_shell else shlex.join(map(str, command))


def diff(old: str, new: str) -> str:
    """The changed middle of two texts, between the lines that they share at both ends."""
    before, after = old.splitlines(), new.splitlines()
    head = _shared_start(before, after)
    before, after = before[len(head) :], after[len(head) :]
    tail = _shared_start(before[::-1], after[::-1])[::-1]
    parts = (
        (" ", head),
        ("-", before[: len(before) - len(tail)]),
        ("+", after[: len(after) - len(tail)]),
        (" ", tail),
    )
    return "\n".join(sign + f"\n{sign}".join(lines) for sign, lines in parts if lines)


def _shared_start(one: list[str], other: list[str]) -> list[str]:
    return [line for line, _ in takewhile(lambda p: p[0] == p[1], zip(one, other, strict=False))]


def _describe_edit(entry: Entry, arguments: dict[str, Any]) -> None:
    if patch := _first_text(arguments, ("patchText", "patch", "input")):
        entry.text, entry.files = patch, tuple(map(str.strip, _PATCHED_FILE.findall(patch)))
    else:
        path = _first_text(arguments, _PATH_KEYS)
        edits = arguments.get("edits")
        entry.files = (path,) if path else ()
        entry.text = "\n@@\n".join(
            diff(
                _first_text(edit, ("old_string", "oldString")),
                _first_text(edit, ("new_string", "newString", "content", "new_source")),
            )
            for edit in (edits if isinstance(edits, list) else [arguments])
            if isinstance(edit, dict)
        )
    entry.target = ", ".join(entry.files)


def _first_text(arguments: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str) and value:
            return value
    return ""


def _first_question(arguments: dict[str, Any]) -> str:
    match arguments.get("questions"):
        case [{"question": str(question)}, *_]:
            return question
    return ""


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.format(json.encode(value), indent=2).decode()
