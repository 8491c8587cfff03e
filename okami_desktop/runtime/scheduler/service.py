"""Scheduled events as the views, the API and the agents' tools use them. Call it on the loop."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from okami_desktop.domain import events
from okami_desktop.domain.errors import ConflictError, InvalidInputError, LimitError, OkamiError
from okami_desktop.domain.events import MS, SECOND, USER, NewTask, ScheduledEvent, When
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.schedule_resets import reset_ms
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.tasks import Column, Prompt, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import changes_of
from okami_desktop.runtime.scheduler.agenda import Agenda, UnknownEventError
from okami_desktop.runtime.scheduler.courier import Courier
from okami_desktop.runtime.scheduler.receivers import Receivers
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.runtime.tasks.checks import check_prompt

NOW = When()
MOST_EVENTS = 1000
LONGEST_NAME = 200
AFTER_RESET_NS = 60 * SECOND  # A CLI names the minute only, and its server has another clock.
# A timer stands still while the computer sleeps and knows nothing of the clock being set.
LONGEST_NAP_S = 10
EXACT_BELOW_S = 0.02


class Scheduler:
    def __init__(self, runtime: Runtime) -> None:
        self.now_ns: Callable[[], int] = time.time_ns
        self.events = runtime.service(Signs).events
        self.agenda, self.receivers = Agenda(runtime), Receivers(runtime)
        self._runtime, self._tasks = runtime, runtime.tasks
        self._courier = Courier(runtime, self.agenda, self.receivers, lambda: self.now_ns())
        self.deliveries = self._courier.deliveries
        self._zone_name: str | None = None
        self.receivers.teams.removed.subscribe(self._forget)
        self._tasks.changed.subscribe(self._follow_tasks)

    async def open(self) -> None:
        """Returns once the stored events, and who can receive one, are known."""
        await self.receivers.teams.open()

    async def post(
        self,
        sender: str,
        receiver: str,
        payload: str,
        when: When = NOW,
        *,
        name: str = "",
        starts: NewTask | None = None,
    ) -> ScheduledEvent:
        """Stored when it returns. It goes to a member's name or a task's id, or starts a task."""
        await self.open()
        event = ScheduledEvent(
            id=new_id(), sender=sender, receiver=receiver, payload=payload, name=name, starts=starts
        )
        return await self._add(self._checked(event), when)

    async def edit(
        self,
        event_id: str,
        receiver: str,
        payload: str,
        when: When | None,
        *,
        name: str = "",
        starts: NewTask | None = None,
    ) -> None:
        """With no `when`, its times stay."""
        fields = {"receiver": receiver, "payload": payload, "name": name, "starts": starts}
        event = self.agenda[event_id]
        event = event if event.resumes else self._checked(replace(event, **fields))
        if when is not None:
            event = events.timed(event, when, self._runtime.zone, self.now_ns())
        await self._store(events.paused(event) if event.is_paused else event)

    async def set_paused(self, event_id: str, is_paused: bool) -> None:
        event, zone, now_ns = self.agenda[event_id], self._runtime.zone, self.now_ns()
        if is_paused != event.is_paused:
            change = events.paused(event) if is_paused else events.unpaused(event, zone, now_ns)
            await self._store(change)

    async def run_now(self, event_id: str) -> None:
        """A series keeps its times. A single event does not fire again at its own."""
        if self._runtime.is_demo:
            raise OkamiError(_("The demo starts no real agent."))
        event, now_ns = self.agenda[event_id], self.now_ns()
        if not event.repeats:
            event = replace(event, due_ns=None, is_paused=False, reached_ns=now_ns)
        await self._store(replace(event, owed_ns=event.owed_ns or now_ns))

    async def cancel(self, event_id: str) -> None:
        await self.open()
        event = self.agenda[event_id]
        if event.next_ns is None and event.last and event.last.is_open:
            raise UnknownEventError  # It is kept only to see how its turn ends.
        self.agenda.drop(event_id)
        await self._tasks.book.saved()

    async def limit_resets_ns(self, task_id: str) -> int | None:
        """When to resume a task that a rate limit stopped. None if nothing tells."""
        task = self._tasks.book[task_id].task
        limits = await asyncio.to_thread(self._runtime.history.plan_limits)
        own = [each for each in limits if each.agent == task.agent]
        at_ms = reset_ms(task.failure.cause if task.failure else "", task.ended_ms, own)
        return None if at_ms is None else at_ms * MS + AFTER_RESET_NS

    async def resume_at(self, task_id: str, at_ns: int) -> ScheduledEvent:
        """It lapses if the task runs, or is done with, before then."""
        if not self._is_limited(task_id):
            raise ConflictError(_("No rate limit is holding this task back."))
        receiver = self.receivers.find(task_id).key
        self.agenda.drop(*(e.id for e in self.agenda if e.resumes and e.receiver == receiver))
        event = ScheduledEvent(id=new_id(), sender=USER, receiver=receiver, resumes=True)
        return await self._add(event, When(at_ns))

    async def run(self) -> None:
        """Only the owner runs this. With nothing ahead, it has no timer."""
        await self.open()
        self._courier.recover()
        with ExitStack() as stack:
            stack.callback(self._runtime.settings.subscribe(self._follow_zone))
            try:
                while True:
                    self.look()
                    with changes_of(self.events, *self._courier.awaited()) as changed:
                        changed.clear()
                        with suppress(TimeoutError):
                            async with asyncio.timeout(self.nap_s()):
                                await changed.wait()
            finally:
                await self._courier.stop()

    def look(self) -> None:
        """Deliver what is due."""
        zone, now_ns = self._runtime.zone, self.now_ns()
        self.agenda.put(*(events.moved_on(event, zone, now_ns) for event in self.agenda))
        self._courier.deliver()

    def nap_s(self) -> float | None:
        ahead = [e.due_ns for e in self.agenda if e.due_ns is not None and not e.is_paused]
        naps = [1.0 for event in self.agenda if event.hold is events.Hold.TYPING]
        if ahead:
            left_s = max(min(ahead) - self.now_ns(), 0) / SECOND
            # Qt's timers may run 5% over, so the time is closed in on.
            naps.append(left_s if left_s < EXACT_BELOW_S else min(left_s * 0.9, LONGEST_NAP_S))
        return min(naps, default=None)

    def _checked(self, event: ScheduledEvent) -> ScheduledEvent:
        sender, name = (" ".join(each.split()) for each in (event.sender, event.name))
        if not event.payload.strip():
            raise InvalidInputError(_("Write a message first."))
        if len(event.payload) > events.LONGEST_PAYLOAD:
            message = _("An event's message may have up to {count} characters.")
            raise InvalidInputError(message.format(count=events.LONGEST_PAYLOAD))
        if not sender or max(len(sender), len(name)) > LONGEST_NAME:
            message = _("Name the sender and the event in up to {count} characters each.")
            raise InvalidInputError(message.format(count=LONGEST_NAME))
        check_prompt(Prompt(sender + name + event.payload))
        event = replace(event, sender=sender, name=name)
        if event.starts:
            return replace(event, receiver="", starts=self.receivers.checked(event.starts))
        return replace(event, receiver=self.receivers.find(event.receiver).key)

    async def _add(self, event: ScheduledEvent, when: When) -> ScheduledEvent:
        if sum(each.next_ns is not None for each in self.agenda) >= MOST_EVENTS:
            message = _("There are {count} scheduled events already. Cancel some first.")
            raise LimitError(message.format(count=MOST_EVENTS), code="LIMIT_REACHED")
        now_ns = self.now_ns()
        event = events.timed(replace(event, created_ns=now_ns), when, self._runtime.zone, now_ns)
        await self._store(event)
        is_waiting = event.id in self.agenda and self.agenda[event.id].last is None
        if (trouble := self._tasks.failure.value) and is_waiting:
            self.agenda.drop(event.id)
            raise OkamiError(trouble)
        return event

    async def _store(self, event: ScheduledEvent) -> None:
        self.agenda.put(event)
        await self._tasks.book.saved()

    def _follow_zone(self, settings: Settings) -> None:
        if settings.timezone != self._zone_name:
            self._zone_name, zone, now_ns = settings.timezone, self._runtime.zone, self.now_ns()
            self.agenda.put(*(events.rezoned(event, zone, now_ns) for event in self.agenda))

    def _forget(self, gone: frozenset[str]) -> None:
        """What a member has already sent still arrives."""
        for event in self.agenda:
            is_its_own = event.sender in gone or (event.starts and event.starts.parent in gone)
            if event.receiver in gone or (is_its_own and (event.starts or event.owed_ns is None)):
                self.agenda.drop(event.id)
            elif is_its_own:
                self.agenda.put(replace(event, due_ns=None, every_ns=0, cron=""))

    def _follow_tasks(self, task_ids: frozenset[str]) -> None:
        if deleted := frozenset(task_ids - self._tasks.book.cards.keys()):
            self._forget(deleted)
        for event in self.agenda:
            is_booked = event.resumes and event.next_ns is not None
            if is_booked and not self._is_limited(self.receivers.task_id(event.receiver)):
                self.agenda.drop(event.id)

    def _is_limited(self, task_id: str) -> bool:
        card = self._tasks.book.cards.get(task_id)
        if card is None or card.task.is_archived or card.task.column is Column.DONE:
            return False
        return card.task.failure is not None and card.task.failure.fault is Fault.RATE_LIMIT
