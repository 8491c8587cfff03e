"""Hands over what is owed, once, and follows what becomes of it.

A turn for a task is queued in the same write that marks its events as sent. Whatever cannot be
part of a write is marked first and done afterwards, so a crash in between shows as a failure.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.events import Firing, Hold, Result, ScheduledEvent, in_order, turn_text
from okami_desktop.domain.orders import Ending
from okami_desktop.domain.tasks import Phase, Task
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background, explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.scheduler.agenda import Agenda
from okami_desktop.runtime.scheduler.receivers import Receiver, Receivers

Batch = Sequence[ScheduledEvent]
MOST_DELIVERIES = 50
LONGEST_HEADING = 1000
LONGEST_TURN = 500_000  # What does not fit goes with the next.


class Courier:
    def __init__(
        self, runtime: Runtime, agenda: Agenda, receivers: Receivers, now_ns: Callable[[], int]
    ) -> None:
        self.deliveries = Observable[tuple[ScheduledEvent, ...]](())  # Each as it was last fired.
        self._runtime, self._agenda, self._receivers = runtime, agenda, receivers
        self._tasks, self._now_ns = runtime.tasks, now_ns
        self._errands, self._under_way = Background(), set[str]()
        self._errands.failures.subscribe(runtime.background.failures.emit)
        self._returned: Event[None] = Event()

    def recover(self) -> None:
        cause = _("Okami closed during this delivery. It may not have arrived.")
        self._fail([e for e in self._agenda if e.last and e.last.result is Result.SENDING], cause)

    async def stop(self) -> None:
        await self._errands.stop()

    def awaited(self) -> list[Event[Any]]:
        """What can end a wait. Nothing is followed while nothing waits."""
        if any(e.owed_ns is not None or (e.last and e.last.is_open) for e in self._agenda):
            return [self._returned, self._tasks.failure, *self._receivers.changes]
        return []

    def deliver(self) -> None:
        self._settle()
        for key, batch in self._batches():
            if key in self._under_way:
                continue
            try:
                self._try(key, batch)
            except OkamiError as error:
                self._fire(batch, Result.FAILED, cause=str(error))

    def _batches(self) -> Iterator[tuple[str, Batch]]:
        owed: dict[str, list[ScheduledEvent]] = {}
        for event in in_order(e for e in self._agenda if e.owed_ns is not None):
            owed.setdefault(event.receiver or event.id, []).append(event)
        for key, batch in owed.items():
            if resumes := [each for each in batch if each.resumes]:
                yield key, resumes
            left = [each for each in batch if not each.resumes]
            while left:
                sizes = accumulate(len(each.payload) + LONGEST_HEADING for each in left)
                fitting = sum(size <= LONGEST_TURN for size in sizes)
                yield key, left[:fitting]
                del left[:fitting]

    def _try(self, key: str, batch: Batch) -> None:
        first = batch[0]
        receiver = None if first.starts else self._receivers.find(key)
        if hold := self._hold(receiver, first):
            self._agenda.put(*(replace(each, hold=hold) for each in batch))
        elif receiver is None:
            self._start_task(first)
        elif receiver.is_terminal:
            self._send_off(key, batch, partial(self._receivers.type_into, key, self._text(batch)))
        elif not receiver.task_id:
            self._run_errand(key, partial(self._start_assistant, batch))
        else:
            self._queue_turn(receiver.task_id, batch)

    def _hold(self, receiver: Receiver | None, first: ScheduledEvent) -> Hold | None:
        if self._runtime.is_demo:
            return Hold.DEMO
        if self._tasks.failure.value:
            return Hold.STORE
        if receiver is None:
            return self._receivers.hold_on_new(first)
        awaits_reset = not first.resumes and any(
            e.resumes and e.is_pending and e.receiver == receiver.key for e in self._agenda
        )
        return Hold.LIMIT if awaits_reset else self._receivers.hold_on(receiver)

    def _queue_turn(self, task_id: str, batch: Batch) -> None:
        """A series whose last turn never reached the agent tries that again, and adds none."""
        queued = {each.id for each in self._tasks.book[task_id].task.queue}
        stuck = {e.id: e.last.prompt_id for e in batch if e.last and e.last.prompt_id in queued}
        new = [each for each in batch if each.id not in stuck]
        prompt_id = ""
        if stuck or batch[0].resumes:
            self._tasks.start(task_id)
        if new and not batch[0].resumes:
            prompt_id = self._receivers.teams.tell(task_id, self._text(new), "")
        for event in batch:
            sent = stuck.get(event.id, prompt_id)
            self._fire([event], Result.SENT, task_id=task_id, prompt_id=sent)

    def _start_task(self, event: ScheduledEvent) -> None:
        assert event.starts
        if event.starts.parent:
            self._send_off(event.id, [event], partial(self._receivers.spawn, event))
        else:
            task = self._tasks.book[self._receivers.create(event)].task
            self._fire([event], Result.SENT, task_id=task.id, prompt_id=task.brief.id)

    async def _start_assistant(self, batch: Batch) -> None:
        try:
            await self._receivers.teams.assistant()
        except Exception as error:
            self._fire(batch, Result.FAILED, cause=explain(error))

    def _send_off(self, key: str, batch: Batch, work: Callable[[], Awaitable[str]]) -> None:
        """The work gives the id of the task that it started, if any."""

        async def send() -> None:
            await self._tasks.book.saved()
            try:
                if trouble := self._tasks.failure.value:
                    raise OkamiError(trouble)
                task_id = await work()
            except Exception as error:
                self._fail(batch, explain(error))
            else:
                self._amend(batch, result=Result.SENT if task_id else Result.DONE, task_id=task_id)

        self._fire(batch, Result.SENDING)
        self._run_errand(key, send)

    def _run_errand(self, key: str, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            finally:
                self._under_way.discard(key)
                self._returned.emit(None)

        self._under_way.add(key)
        self._errands.start(run())

    def _settle(self) -> None:
        for event in self._agenda:
            if event.last and event.last.result is Result.SENT and (end := self._end(event.last)):
                if end.failure:
                    self._fail([event], end.failure.cause)
                else:
                    is_done = end.outcome is Outcome.COMPLETED
                    self._amend([event], result=Result.DONE if is_done else Result.STOPPED)

    def _end(self, firing: Firing) -> Ending | Task | None:
        """None while its turn is queued or running. After a restart, only the task tells."""
        if (card := self._tasks.book.cards.get(firing.task_id)) is None:
            return Ending(Outcome.INTERRUPTED, None, 0)
        ending = self._tasks.book.endings.get(firing.prompt_id) if firing.prompt_id else None
        if card.live.phase is Phase.IDLE:
            return ending or card.task
        # A prompt that is tried again still has the ending of its earlier try.
        ahead = card.live.prompt_id, *card.live.joined_ids, *(each.id for each in card.task.queue)
        return None if firing.prompt_id in ahead else ending

    def _text(self, batch: Batch) -> str:
        return turn_text(batch, self._runtime.zone, self._now_ns())

    def _fire(self, batch: Batch, result: Result, **more: str) -> None:
        now_ns = self._now_ns()
        self._record(
            [
                replace(e, owed_ns=None, last=Firing(now_ns, result, e.lag_ns(now_ns), **more))
                for e in self._current(batch)
            ]
        )

    def _fail(self, batch: Batch, cause: str) -> None:
        self._amend(batch, result=Result.FAILED, cause=cause)

    def _amend(self, batch: Batch, **fields: object) -> None:
        current = self._current(batch)
        self._record([replace(e, last=replace(e.last, **fields)) for e in current if e.last])

    def _current(self, batch: Batch) -> Batch:
        """An event may have been edited or cancelled meanwhile."""
        return [self._agenda[each.id] for each in batch if each.id in self._agenda]

    def _record(self, fired: Batch) -> None:
        self._agenda.put(*fired)
        log = {(e.id, e.last and e.last.at_ns): e for e in (*self.deliveries.value, *fired)}
        self.deliveries.set(tuple(log.values())[-MOST_DELIVERIES:])
