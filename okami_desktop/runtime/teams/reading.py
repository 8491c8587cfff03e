"""Conversations and search results in the plain text that an agent reads. Blocks."""

from collections.abc import Sequence

from okami_desktop.domain.conversation import Role, Step, one_line, to_steps
from okami_desktop.domain.periods import iso
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import SessionFilter
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.store.tasks import TaskStore
from okami_desktop.runtime.tasks.scribe import clip

LONGEST_STEP = 20_000
LONGEST_OUTPUT = 600
LONGEST_TEXT = 40_000  # Claude Code refuses a tool's result of 25,000 tokens.


def latest_steps(store: TaskStore, task_id: str, count: int) -> str:
    return _as_text(to_steps(store.messages(task_id, 0)[1]), count)


def session_steps(history: History, session_id: str, count: int) -> str:
    return _as_text(history.sessions.transcript(session_id).steps, count)


def search(history: History, words: str, limit: int) -> dict[str, object]:
    page = history.sessions.page(SessionFilter(words), limit)
    sessions = [
        {
            "id": hit.session.id,
            "backend": hit.session.agent,
            "host": hit.session.host,
            "folder": hit.session.project,
            "title": hit.session.title,
            "updated_at": iso(hit.session.updated_ms),
            "snippet": hit.snippet.text if hit.snippet else "",
        }
        for hit in page.hits
    ]
    return {"total": page.total, "sessions": sessions}


def _as_text(steps: Sequence[Step], count: int) -> str:
    shown = [step for step in steps if step.entry.role is not Role.THINKING][-count:]
    return "\n".join(map(_step, shown))[-LONGEST_TEXT:]


def _step(step: Step) -> str:
    entry = step.entry
    if entry.role is not Role.TOOL_CALL:
        return f"{entry.role.name.lower()}: {clip(mask(entry.text), LONGEST_STEP) or entry.name}"
    if step.result is None:
        outcome = "no result yet"
    else:
        outcome = "failed: " * step.failed + clip(mask(step.result.text).strip(), LONGEST_OUTPUT)
    return f"tool {entry.name}: {one_line(mask(entry.target or entry.text))}\n  -> {outcome}"
