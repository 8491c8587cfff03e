"""A task's conversation as the API shows it: a user's and an assistant's message for each run."""

from bisect import bisect_right
from typing import Literal
from uuid import NAMESPACE_OID, uuid5

from msgspec import Struct

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.orders import CONTINUED
from okami_desktop.domain.periods import iso
from okami_desktop.domain.secrets_unfinished import settled
from okami_desktop.domain.tasks import Column, Prompt, Task
from okami_desktop.runtime.store.tasks import Run, TaskStore
from okami_desktop.runtime.tasks.scribe import prompt_entry

STOPPED = "The run was stopped."
NOTHING_SAID = "The agent ended without an answer."


class Message(Struct, frozen=True, rename="camel"):
    id: str
    task_id: str
    role: Literal["user", "assistant"]
    content: str
    created_at: str
    pending: bool = False
    error: bool = False


class Turn(Struct):
    number: int  # Among all of the task's runs.
    task_id: str
    run: Run | None  # None while its prompt waits.
    prompt: Entry | None = None  # None if the agent began by itself.
    answers: list[Entry] = []
    is_withdrawn: bool = False  # Stopped while it waited.

    @property
    def key(self) -> str:
        return self.prompt.ref if self.prompt else self.run.id if self.run else ""

    @property
    def outcome(self) -> Outcome:
        waiting = Outcome.INTERRUPTED if self.is_withdrawn else Outcome.RUNNING
        return self.run.outcome if self.run else waiting

    @property
    def text(self) -> str:
        parts = (("" if e.ref.endswith(CONTINUED) else "\n\n") + e.text for e in self.answers)
        text = "".join(parts).strip()
        return settled(text) if self.outcome in (Outcome.RUNNING, Outcome.INTERRUPTED) else text

    def user(self) -> Message | None:
        if (prompt := self.prompt) is None:
            return None
        return Message(prompt.ref, self.task_id, "user", prompt.text, iso(prompt.at_ms))

    def pending(self, text: str = "") -> Message:
        return self._assistant(text, pending=True)

    def assistant(self) -> Message:
        if self.outcome is Outcome.RUNNING:
            return self.pending(self.text)
        instead = STOPPED if self.outcome is Outcome.INTERRUPTED else NOTHING_SAID
        text = self.text or (self.run.cause if self.run else "") or instead
        return self._assistant(text, error=self.outcome is Outcome.FAILED)

    def _assistant(self, text: str, *, pending: bool = False, error: bool = False) -> Message:
        at_ms = self.prompt.at_ms if self.prompt else self.run.started_ms if self.run else 0
        message_id = str(uuid5(NAMESPACE_OID, self.key))
        return Message(message_id, self.task_id, "assistant", text, iso(at_ms), pending, error)


class TurnReader:
    """Reads only what is new since its last call. Blocks."""

    def __init__(self, store: TaskStore) -> None:
        self._store, self._revision = store, 0
        self._entries: dict[tuple[Role, str], Entry] = {}

    def read(self, task: Task) -> list[Turn]:
        before, runs = None, self._store.runs(task.id)
        while runs != before:  # Or a new run's messages would be taken for the last one's.
            self._revision, new = self._store.messages(task.id, self._revision)
            spoken = (each for each in new if each.role in (Role.PROMPT, Role.ANSWER))
            self._entries.update(((each.role, each.ref), each) for each in spoken)
            before, runs = runs, self._store.runs(task.id)
        turns = [Turn(number, task.id, run) for number, run in enumerate(runs)]
        self._share_out(turns, runs)
        # A prompt that is tried again moves to its new run, and may leave nothing behind.
        shown = [t for t in turns if t.prompt or t.answers or t.outcome is Outcome.RUNNING]
        is_running = any(run.outcome is Outcome.RUNNING for run in runs)
        return shown if is_running else shown + self._waiting(task, len(runs))

    def _share_out(self, turns: list[Turn], runs: list[Run]) -> None:
        starts = [run.started_ms for run in runs]
        for entry in self._entries.values() if turns else ():
            number = max(bisect_right(starts, entry.at_ms) - 1, 0)
            if entry.role is Role.ANSWER:
                turns[number].answers.append(entry)
                continue
            turn, before = turns[number], turns[max(number - 1, 0)]
            if turn.prompt is None and turn is not before:
                # An answer from the moment of a prompt, but stored before it, ended the last run.
                early = [each for each in turn.answers if each.at_ms == starts[number]]
                before.answers += early
                turn.answers = turn.answers[len(early) :]
            turn.prompt = entry

    def _waiting(self, task: Task, number: int) -> list[Turn]:
        due = task.next_prompt if task.is_due else None
        prompt = due or _just_stopped(task)
        if prompt is None or (Role.PROMPT, prompt.id) in self._entries:
            return []
        entry = prompt_entry(prompt, task.updated_ms)
        return [Turn(number, task.id, None, entry, is_withdrawn=due is None)]


def _just_stopped(task: Task) -> Prompt | None:
    """A prompt that was stopped while it waited stays queued, but no later run comes before it."""
    is_latest = task.column is Column.TODO and task.updated_ms > task.ended_ms
    return task.queue[-1] if is_latest and task.queue and task.queue[-1].is_parked else None
