"""An agent schedules for itself and for those below it, and may write to its parent."""

from typing import Annotated

from msgspec import Meta, Struct

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.errors import ForbiddenError, InvalidInputError, LimitError
from okami_desktop.domain.events import (
    LONGEST_PAYLOAD,
    MS,
    SECOND,
    NewTask,
    ScheduledEvent,
    When,
    read_moment,
)
from okami_desktop.domain.periods import local
from okami_desktop.domain.tasks import Task
from okami_desktop.domain.team import CLIENT, Hire
from okami_desktop.runtime.api.tooling import Tools, Use
from okami_desktop.runtime.scheduler.receivers import key_of
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.teams import consent

TOOLS = Tools()
MOST_OF_ONE_AGENT = 50
LONGEST_S = 315_360_000


class Worker(Struct, forbid_unknown_fields=True):
    backend: Annotated[str, Meta(description="An agent kind. Yours, if left out.")] = ""
    model: str = ""
    mode: Annotated[Mode | None, Meta(description="At most your own, which is the default.")] = None


class Booking(Struct):
    payload: Annotated[
        str, Meta(max_length=LONGEST_PAYLOAD, description="The message, or the new worker's task.")
    ]
    receiver: Annotated[str, Meta(description="An agent's name. Yourself, if left out.")] = ""
    delay_s: Annotated[float, Meta(ge=0, le=LONGEST_S)] | None = None
    at: Annotated[str, Meta(description="ISO 8601. Without an offset, in the user's zone.")] = ""
    every_s: Annotated[int, Meta(ge=0, le=LONGEST_S, description="Repeat; 10 or more.")] = 0
    cron: Annotated[str, Meta(description="Five fields, in place of the other times.")] = ""
    new_worker: Annotated[
        Worker | None, Meta(description="In place of a receiver: spawn this, in your folder.")
    ] = None


class Everything(Struct):
    pass


class Chosen(Struct):
    id: str


@TOOLS.add()
async def schedule_event(use: Use, booking: Booking) -> object:
    """Schedule a message to yourself, to an agent below you or to your parent, or a new worker.

    To wake up later, book an event with `delay_s` and end your turn: never sleep or poll. With no
    time, it is due now. It arrives as a new turn once the receiver is idle. Events survive a
    restart. Each firing costs tokens, so cancel a series when it has done its job.
    """
    scheduler, task = await _open(use)
    sender = _sender(task)
    own = (e for e in scheduler.events.value if e.sender == sender and e.next_ns is not None)
    if len(list(own)) >= MOST_OF_ONE_AGENT:
        raise LimitError(f"You have {MOST_OF_ONE_AGENT} events waiting. Cancel some first.")
    if booking.new_worker and booking.receiver:
        raise InvalidInputError("Give `receiver` or `new_worker`, not both.")
    starts = _new_task(task, booking.new_worker) if booking.new_worker else None
    if starts:  # What would be refused then is refused now.
        hire = Hire(agent=starts.agent, model=starts.choices.model, mode=starts.choices.mode)
        await scheduler.receivers.teams.vet(hire, by=use.task_id)
    receiver = "" if starts else await _receiver(use, booking)
    at_ns = read_moment(booking.at or None, booking.delay_s, use.runtime.zone, scheduler.now_ns())
    when = When(at_ns, booking.every_s * SECOND, booking.cron)
    return _shown(use, await scheduler.post(sender, receiver, booking.payload, when, starts=starts))


@TOOLS.add()
async def list_events(use: Use, _arguments: Everything) -> object:
    """The waiting and the failed events that you sent, or that are for you or those below you."""
    scheduler, task = await _open(use)
    listed = (each for each in scheduler.events.value if each.next_ns is not None or each.failure)
    return {"events": [_shown(use, each) for each in listed if _may_see(scheduler, task, each)]}


@TOOLS.add()
async def cancel_event(use: Use, chosen: Chosen) -> object:
    """Cancel an event, or end a series, that you or an agent below you scheduled."""
    scheduler, task = await _open(use)
    event = scheduler.agenda[chosen.id]
    if event.sender != _sender(task) and not _is_below(scheduler, task, event.sender):
        raise ForbiddenError("You may cancel only what you or an agent below you scheduled.")
    await scheduler.cancel(event.id)
    return {"status": "cancelled", "id": event.id}


async def _open(use: Use) -> tuple[Scheduler, Task | None]:
    """The task is None for a client that the user set up."""
    await (scheduler := use.runtime.service(Scheduler)).open()
    return scheduler, use.runtime.tasks.book[use.task_id].task if use.task_id else None


def _sender(task: Task | None) -> str:
    return key_of(task) if task else CLIENT


def _is_below(scheduler: Scheduler, task: Task | None, name: str) -> bool:
    return scheduler.receivers.teams.may_control(task.id if task else "", name)


def _may_see(scheduler: Scheduler, task: Task | None, event: ScheduledEvent) -> bool:
    ends = event.sender, event.receiver
    return any(each == _sender(task) or _is_below(scheduler, task, each) for each in ends)


async def _receiver(use: Use, booking: Booking) -> str:
    scheduler, task = await _open(use)
    if not booking.receiver and task is None:
        raise InvalidInputError("Name the `receiver`.")
    found = scheduler.receivers.find(booking.receiver or _sender(task))
    is_near = task and found.task_id and found.task_id in (task.id, task.parent)
    if not is_near and not _is_below(scheduler, task, found.key):
        raise ForbiddenError("You may write only to yourself, your parent and those below you.")
    if found.is_terminal:
        repeats = bool(booking.every_s or booking.cron)
        await consent.to_type(use.runtime.tasks, use.task_id, found.key, booking.payload, repeats)
    return found.key


def _new_task(task: Task | None, worker: Worker) -> NewTask:
    if task is None or not task.is_member:
        raise ForbiddenError("Only a member of the team may schedule a worker.")
    agent = worker.backend or task.agent
    choices = Choices(worker.mode or task.choices.mode, worker.model)
    return NewTask(agent, task.cwd, task.host, choices, isolates=False, parent=task.id)


def _shown(use: Use, event: ScheduledEvent) -> dict[str, object]:
    due = None if event.next_ns is None else local(event.next_ns // MS, zone := use.runtime.zone)
    facts = {
        "id": event.id,
        "sender": event.sender,
        "receiver": event.receiver or "a new task",
        "payload": event.payload[:2000],
        "due": due and due.astimezone(zone).isoformat(timespec="seconds"),
        "every_s": event.every_ns // SECOND,
        "cron": event.cron,
        "paused": event.is_paused,
        "held": event.hold,
        "error": event.failure,
    }
    return {name: value for name, value in facts.items() if value}
