"""The events in memory. A change is written together with the task changes of the same moment."""

from collections.abc import Iterator

from msgspec.structs import replace

from okami_desktop.domain.errors import NotFoundError
from okami_desktop.domain.events import USER, ScheduledEvent, in_order
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.runtime.tasks.book import EVENT_KEY

MOST_PAST = 50


class UnknownEventError(NotFoundError):
    api_code = "EVENT_NOT_FOUND"

    def __init__(self) -> None:
        super().__init__(_("There is no such event. It was delivered or cancelled."))


class Agenda:
    def __init__(self, runtime: Runtime) -> None:
        self._signs = runtime.service(Signs)
        self._runtime, self._book = runtime, runtime.tasks.book
        self._events: dict[str, ScheduledEvent] = {}
        runtime.tasks.is_open.subscribe(lambda is_open: self._load() if is_open else None)

    def __iter__(self) -> Iterator[ScheduledEvent]:
        return iter(list(self._events.values()))

    def __contains__(self, event_id: str) -> bool:
        return event_id in self._events

    def __getitem__(self, event_id: str) -> ScheduledEvent:
        if event_id not in self._events:
            raise UnknownEventError
        return self._events[event_id]

    def put(self, *events: ScheduledEvent) -> None:
        """Of those that are over, the latest stay: the failed ones, and the user's own."""
        if changed := [each for each in events if self._events.get(each.id) != each]:
            for event in changed:
                hold = None if event.owed_ns is None else event.hold
                self._events[event.id] = replace(event, hold=hold)
                self._book.put_document(EVENT_KEY + event.id, replace(event, hold=None))
            over = [e for e in self if e.next_ns is None and not (e.last and e.last.is_open)]
            kept = [e for e in over if e.failure or (e.sender == USER and not e.resumes)]
            kept.sort(key=lambda e: (bool(e.failure), e.last.at_ns if e.last else 0))
            self.drop(*{each.id for each in over} - {each.id for each in kept[-MOST_PAST:]})

    def drop(self, *event_ids: str) -> None:
        for event_id in event_ids:
            del self._events[event_id]
            self._book.put_document(EVENT_KEY + event_id, None)
        self._tell()

    def _tell(self) -> None:
        self._signs.events.set(tuple(in_order(self)))
        if self._events:
            self._signs.has_events.set(True)

    def _load(self) -> None:
        count = 0
        for key in self._book.document_keys(EVENT_KEY):
            event: ScheduledEvent | None = self._book.document(key, ScheduledEvent, None)
            if event:
                self._events[event.id] = event
            else:
                count += 1
        if count:
            message = ngettext(
                "{count} scheduled event is damaged and was left out.",
                "{count} scheduled events are damaged and were left out.",
                count,
            )
            self._runtime.background.failures.emit(message.format(count=count))
        self._tell()
