"""What passes between the scheduler and the rest, without the scheduler being loaded for it."""

import time
from typing import TYPE_CHECKING

from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.tasks.book import EVENT_KEY

if TYPE_CHECKING:
    from okami_desktop.domain.events import ScheduledEvent

SHORTEST_DRAFT = 3
TYPING_S = 30  # A draft that is left alone for this long holds nothing back.


class Signs:
    def __init__(self, runtime: Runtime) -> None:
        self.has_events = Observable(False)  # It stays true from the first one on.
        self.events: Observable[tuple[ScheduledEvent, ...]] = Observable(())  # Soonest first.
        self.typed: Event[str] = Event()
        self._typed_at: dict[str, float] = {}
        self._book = runtime.tasks.book
        runtime.tasks.is_open.subscribe(self._look)

    def note_draft(self, task_id: str, text: str) -> None:
        """The user has changed what they are writing to a task."""
        if len("".join(text[:1000].split())) >= SHORTEST_DRAFT:
            self._typed_at[task_id] = time.monotonic()
        else:
            self._typed_at.pop(task_id, None)
        self.typed.emit(task_id)

    def is_typed_to(self, task_id: str) -> bool:
        return time.monotonic() - self._typed_at.get(task_id, float("-inf")) < TYPING_S

    def _look(self, _is_open: bool) -> None:
        if self._book.document_keys(EVENT_KEY):
            self.has_events.set(True)
