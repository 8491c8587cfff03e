"""The tasks in memory. A change reaches the views only once it is on disk."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from msgspec import DecodeError, json
from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry, Notice, Role
from okami_desktop.domain.orders import Ending
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Card, Task, UnknownTaskError, new_id
from okami_desktop.domain.team import Told
from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.store.tasks import Batch, Run, TaskStore

T = TypeVar("T")
EVENT_KEY = "event:"  # Before its id, the key of a scheduled event.
MERGING = "merging:"  # Before a task's id, the key of the stamp that git is merging.
REST_S = 0.008  # What streams in meanwhile is written together.
UNWATCHED_S = 0.3  # How long text that nobody is reading may gather.
RETRY_AFTER_S = 2


class Book:
    def __init__(self, store: TaskStore) -> None:
        self.store = store
        self.cards: dict[str, Card] = {}  # For the rules: up to the moment.
        self.shown: dict[str, Card] = {}  # For the views.
        self.changed: Event[frozenset[str]] = Event()  # Cards that are new, different or gone.
        self.spoke: Event[frozenset[str]] = Event()  # Tasks with new or longer messages.
        self.documented: Event[frozenset[str]] = Event()  # Keys of documents that were stored.
        self.told: Event[Told] = Event()  # At once, before it is stored.
        self.heard_ms: dict[str, int] = {}  # When each running task last gave a sign of life.
        self.failure = Observable("")
        self.erasures: dict[str, int] = {}  # Counted, so that a reader knows to start again.
        self.endings: dict[str, Ending] = {}  # Of the latest run on each prompt, by its id.
        self.watched: list[str] = []  # A task for each reader that follows one.
        self._gathering: asyncio.TimerHandle | None = None
        self._documents: dict[str, bytes] = {}
        self._unsaved = Batch()  # What the file has refused so far.
        self._retry: asyncio.TimerHandle | None = None
        self._batch, self._touched = Batch(), set[str]()
        self._due, self._saved = asyncio.Event(), list[asyncio.Future[None]]()

    def __getitem__(self, task_id: str) -> Card:
        if task_id not in self.cards:
            raise UnknownTaskError(_("This task no longer exists."))
        return self.cards[task_id]

    def take_in(self, tasks: Iterable[Task], documents: dict[str, bytes]) -> None:
        self._documents = documents | self._documents
        for task in tasks:
            self._show(Card(task))

    def add(self, task: Task) -> None:
        self._batch.tasks[task.id] = task
        self._show(Card(task))

    def change(self, task_id: str, **fields: Any) -> Task:
        """A task that changes column goes to its top, unless it is given a rank."""
        card = self[task_id]
        if fields.get("column", card.task.column) is not card.task.column:
            fields.setdefault("rank", top_rank())
        task = replace(card.task, **fields)
        if task != card.task:
            self._batch.tasks[task_id] = task
            self._show(replace(card, task=task))
        return task

    def change_live(self, task_id: str, **fields: Any) -> None:
        if card := self.cards.get(task_id):
            self.change_card(task_id, live=replace(card.live, **fields))

    def change_card(self, task_id: str, **fields: Any) -> None:
        if (card := replace(self[task_id], **fields)) != self[task_id]:
            self._show(card)

    def delete(self, task_id: str) -> None:
        del self.cards[task_id]
        self._batch.tasks[task_id] = None
        self._touched.add(task_id)
        self._due.set()

    def say(self, task_id: str, entry: Entry) -> None:
        self._batch.messages[task_id, f"{entry.role}:{entry.ref}"] = entry
        if task_id in self.watched:
            self._due.set()
        elif self._gathering is None:
            self._gathering = asyncio.get_running_loop().call_later(UNWATCHED_S, self._due.set)

    @contextmanager
    def watching(self, task_id: str) -> Iterator[None]:
        """Meanwhile, what the task says is written and shown at once."""
        self.watched.append(task_id)
        if self._batch.messages:
            self._due.set()
        try:
            yield
        finally:
            self.watched.remove(task_id)

    def note(self, task_id: str, text: str, kind: Notice = Notice.INFO) -> None:
        self.say(task_id, Entry(Role.NOTICE, now_ms(), 0, text, new_id(), kind))

    def erase_messages(self, task_id: str) -> None:
        self._batch = self._batch.then(Batch(erased={task_id}))
        self._due.set()

    def unsaved_messages(self, task_id: str) -> list[Entry]:
        return [entry for key, entry in self._unsaved.messages.items() if key[0] == task_id]

    def record(self, run: Run) -> None:
        self._batch.runs[run.id] = run
        self._due.set()

    def document(self, key: str, shape: type[T], default: T) -> T:
        with suppress(KeyError, DecodeError):
            return json.decode(self._documents[key], type=shape)
        return default

    def document_keys(self, prefix: str) -> list[str]:
        return [key for key in self._documents if key.startswith(prefix)]

    def put_document(self, key: str, value: object) -> None:
        """None deletes it."""
        if (data := json.encode(value)) != self._documents.get(key, b"null"):
            self._documents[key], self._batch.documents[key] = data, value
            self._due.set()

    async def saved(self) -> None:
        """Returns once all that was changed so far has been shown."""
        self._saved.append(waiter := asyncio.get_running_loop().create_future())
        self._due.set()
        await waiter

    async def keep_saved(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            await self._save()
            if not self._saved:
                await asyncio.sleep(REST_S)

    async def _save(self) -> None:
        if self._gathering:
            self._gathering.cancel()
        batch, self._batch, self._gathering = self._batch, Batch(), None
        waiters, self._saved = self._saved, []
        cards = {task_id: self.cards.get(task_id) for task_id in self._touched}
        self._touched = set()
        due = self._unsaved.then(batch)
        if self._retry and not waiters:
            self._unsaved = due
        elif due != Batch() and await self._write(due):
            batch = due
        # The cards are shown even if it failed: the user has to be able to answer and to stop.
        for task_id, card in cards.items():
            if card:
                self.shown[task_id] = card
            else:
                self.shown.pop(task_id, None)
        for task_id in batch.erased:
            self.erasures[task_id] = self.erasures.get(task_id, 0) + 1
        if spoken := batch.erased.union(task_id for task_id, _key in batch.messages):
            self.spoke.emit(frozenset(spoken))
        if cards:
            self.changed.emit(frozenset(cards))
        if batch.documents:
            self.documented.emit(frozenset(batch.documents))
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def _write(self, batch: Batch) -> bool:
        if self._retry:
            self._retry.cancel()
        try:
            await asyncio.to_thread(self.store.write, batch)
        except Exception as error:
            self._unsaved = batch
            self._retry = asyncio.get_running_loop().call_later(RETRY_AFTER_S, self._try_again)
            self.failure.set(explain(error))
            return False
        self._unsaved, self._retry = Batch(), None
        self.failure.set("")
        return True

    def _try_again(self) -> None:
        self._retry = None
        self._due.set()

    def _show(self, card: Card) -> None:
        self.cards[card.id] = card
        self._touched.add(card.id)
        self._due.set()


def top_rank() -> float:
    """Lower than any earlier rank, without a look at the column."""
    return -time.time()
