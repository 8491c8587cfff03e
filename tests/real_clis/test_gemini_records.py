"""Records that Gemini CLI writes only in a race or in a very long chat: the tests write them."""

import json

from okami_desktop.domain.sessions import SessionFilter

SESSION = "e9efc24a-5d35-4925-8396-ad22d2e9589b"
HEADER = {"sessionId": SESSION, "startTime": "2027-01-02T10:00:00Z", "kind": "main"}
CONTEXT = "<session_context>\nToday is Saturday.\n</session_context>"


def message(number, kind, text):
    at = f"2027-01-02T10:00:{number:02}Z"
    return {"id": f"m{number}", "timestamp": at, "type": kind, "content": [{"text": text}]}


def reply(number, text):
    usage = {"model": "gemini-3.1-pro-preview", "tokens": {"input": 10, "output": 1}}
    return message(number, "gemini", "") | usage | {"content": text}


def append(sandbox, name, *records):
    """Each record is indexed on its own, as when the window follows a session."""
    path = sandbox.home / ".gemini" / "tmp" / "project" / "chats" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    for record in records:
        with path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        sandbox.history.catch_up()


def only_conversation(sandbox):
    sessions = sandbox.history.sessions
    (hit,) = sessions.page(SessionFilter(), None).hits
    assert (hit.session.id, hit.session.usage.tokens) == (SESSION, 22)
    return [step.entry.text for step in sessions.transcript(SESSION).steps]


def test_a_resumed_chat_that_goes_on_in_a_file_without_a_header(sandbox):
    name = "session-2027-01-02T10-00-{}e9efc24a.jsonl"
    append(sandbox, name.format(""), HEADER, message(1, "user", "One"), reply(2, "Two"))
    append(sandbox, name.format("1-"), message(3, "user", "Three"), reply(4, "Four"))
    assert only_conversation(sandbox) == ["One", "Two", "Three", "Four"]


def test_history_recorded_again_after_tool_output_was_trimmed(sandbox):
    first = message(1, "user", CONTEXT), message(2, "user", "Go on"), reply(3, "Done")
    again = message(4, "user", CONTEXT), message(5, "user", "Go on"), message(6, "gemini", "Done")
    patch = {"$patch": {"removeIds": ["m1", "m2", "m3"]}}
    later = message(7, "user", "Go on"), reply(8, "Done again")
    append(sandbox, "session-e9efc24a.jsonl", HEADER, *first, *again, patch, *later)
    assert only_conversation(sandbox) == ["Go on", "Done", "Go on", "Done again"]
