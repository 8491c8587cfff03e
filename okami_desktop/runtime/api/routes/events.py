"""The queue of scheduled events. Times are integer nanoseconds since the Unix epoch."""

from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.access import Scope
from okami_desktop.domain.errors import NotFoundError
from okami_desktop.domain.events import (
    LATEST_NS,
    LONGEST_PAYLOAD,
    Hold,
    Result,
    ScheduledEvent,
    When,
    read_moment,
)
from okami_desktop.runtime.api.routing import Call, Routes
from okami_desktop.runtime.scheduler.service import LONGEST_NAME, Scheduler

ROUTES = Routes("Events")
Nanoseconds = Annotated[int, Meta(ge=0, le=LATEST_NS)]
Name = Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME)]
Payload = Annotated[str, Meta(min_length=1, max_length=LONGEST_PAYLOAD)]
Seconds = Annotated[float, Meta(ge=0, le=315_360_000)]
Text = Annotated[str, Meta(max_length=500)]


class NewEvent(Struct):
    sender: Name
    receiver: Name
    payload: Payload
    timestamp: Nanoseconds | Text | None = None
    delay_s: Seconds | None = None
    recurring_ns: Nanoseconds | None = None
    cron: Text | None = None


class Booked(Struct):
    id: str
    timestamp: int


class LastFiring(Struct):
    timestamp: int
    result: Result
    late: bool
    error: str


class Event(Struct, omit_defaults=True):
    id: str
    sender: str
    receiver: str
    timestamp: int
    payload: str
    created_at: int
    recurring_ns: int | None = None
    cron: str | None = None
    paused: bool = False
    held: Hold | None = None
    last: LastFiring | None = None


class Events(Struct):
    events: list[Event]
    failed: list[Event]


class Cancelled(Struct):
    status: Literal["cancelled"]
    id: str


@ROUTES.add("POST", "/api/events", Scope.TASKS, errors=(404, 429))
async def schedule_event(call: Call, body: NewEvent) -> Booked:
    """Schedule a message to a team member by name, or to any task by its id.

    The time is `timestamp`, in nanoseconds or as ISO 8601 (in the user's zone without an offset),
    or `delay_s`. A past time, or none, is now. `recurring_ns` repeats it, every 10 s at most;
    with no time, it begins after one period. `cron` takes five fields in place of all these.
    """
    scheduler, zone = call.runtime.service(Scheduler), call.runtime.zone
    at_ns = read_moment(body.timestamp, body.delay_s, zone, scheduler.now_ns())
    when = When(at_ns, body.recurring_ns or 0, body.cron or "")
    event = await scheduler.post(body.sender, body.receiver, body.payload, when)
    return Booked(event.id, event.next_ns or 0)


@ROUTES.add("GET", "/api/events", Scope.READ)
async def list_events(call: Call, receiver: str = "") -> Events:
    """The events that are still to fire, soonest first, and those that failed and are over.

    A series keeps its id. `held` says why one that is due waits. The receiver of one that starts
    a task is empty.
    """
    await (scheduler := call.runtime.service(Scheduler)).open()
    with suppress(NotFoundError):
        receiver = receiver and scheduler.receivers.find(receiver).key
    found = [each for each in scheduler.events.value if receiver in ("", each.receiver)]
    return Events(
        [_shown(each) for each in found if each.next_ns is not None],
        [_shown(each) for each in found if each.next_ns is None and each.failure],
    )


@ROUTES.add("DELETE", "/api/events/{event_id}", Scope.TASKS, errors=(404,))
async def cancel_event(call: Call, event_id: str) -> Cancelled:
    """Cancel an event or end a series, or clear one that failed."""
    await call.runtime.service(Scheduler).cancel(event_id)
    return Cancelled("cancelled", event_id)


def _shown(event: ScheduledEvent) -> Event:
    fired = event.last
    last = LastFiring(fired.at_ns, fired.result, fired.is_late, fired.cause) if fired else None
    return Event(
        event.id,
        event.sender,
        event.receiver,
        event.reached_ns if event.next_ns is None else event.next_ns,
        event.payload,
        event.created_ns,
        event.every_ns or None,
        event.cron or None,
        event.is_paused,
        event.hold,
        last,
    )
