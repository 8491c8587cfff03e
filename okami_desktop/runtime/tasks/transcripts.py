"""A task's conversation in the shape of a session's, so that one reader shows both. Blocks."""

import threading
from contextlib import suppress

from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry, Role, Step, to_steps
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.sessions import Session, Transcript
from okami_desktop.domain.tasks import Task
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.scribe import prompt_entry


class TaskTranscripts:
    """Follows one task at a time. Any other id is history's: a subagent, or a plain session."""

    def __init__(self, book: Book, history: History) -> None:
        self._book, self._history = book, history
        self._lock = threading.Lock()
        self._holds = "", 0
        self._revision = 0
        self._entries: dict[tuple[object, ...], Entry] = {}
        self._inherited: list[Step] = []
        self._subagents: list[Session] = []
        self._history_for: object = None

    def transcript(self, session_id: str) -> Transcript:
        card = self._book.shown.get(session_id)
        if card is None:
            return self._history.sessions.transcript(session_id)
        task = card.task
        with self._lock:
            if self._holds != (holds := (task.id, self._book.erasures.get(task.id, 0))):
                self._holds, self._revision, self._entries = holds, 0, {}
                self._inherited, self._history_for = self._inherit(task), None
            self._revision, new = self._book.store.messages(task.id, self._revision)
            self._entries.update((entry.identity, entry.masked()) for entry in new)
            if self._history_for != (state := (card.recorded, task.sessions)):
                self._history_for = state
                self._subagents = self._history.sessions.subagents([s.id for s in task.sessions])
            steps = [*self._inherited, *to_steps(self._entries.values())]
            brief = None if task.is_briefed else task.next_prompt
            if brief and (Role.PROMPT, brief.id) not in self._entries:
                steps.append(Step(prompt_entry(brief, 0).masked()))
            # The place is the one that paths are shown relative to.
            cwd = task.sessions[-1].cwd if task.sessions else task.cwd
            session = replace(card.session, id=task.id, project=cwd)
            return Transcript(session, steps, self._subagents, [])

    def whole_output(self, session: Session, result: Entry) -> Entry:
        card = self._book.shown.get(session.id)
        if card and result.omitted:
            session = self._history.sessions.find(card.task.sessions[0].id)
        return self._history.sessions.whole_output(session, result) if result.omitted else result

    def _inherit(self, task: Task) -> list[Step]:
        if task.inherited_ms:
            with suppress(OkamiError):  # The user had it forgotten.
                steps = self._history.sessions.transcript(task.sessions[0].id).steps
                return [step for step in steps if step.entry.at_ms <= task.inherited_ms]
        return []
