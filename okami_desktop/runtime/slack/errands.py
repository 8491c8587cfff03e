"""Follows which work is a Slack thread's, and sees to it that the thread gets its answer.

A thread's message makes a turn of the assistant's an errand. Whoever is hired or told something in
that turn works for the thread, and its result makes the next errand. A turn that the user began in
Okami is no errand, so nothing of it reaches Slack.
"""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import takewhile

from msgspec.structs import replace

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.events import Hold, Result, ScheduledEvent, hold_words
from okami_desktop.domain.orders import CONTINUED, Ending
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.slack import SENDER, Thread, reminder, thread_of
from okami_desktop.domain.tasks import Card, Phase
from okami_desktop.domain.team import ASSISTANT, OKAMI, Member, Told
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import changes_of
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.slack.inbox import not_delivered
from okami_desktop.runtime.slack.memory import Errand, Memory, Threads
from okami_desktop.runtime.slack.outbox import Outbox, messages_of
from okami_desktop.runtime.teams.service import Teams


class Errands:
    def __init__(self, runtime: Runtime, memory: Memory, outbox: Outbox) -> None:
        self._tasks, self._book = runtime.tasks, runtime.tasks.book
        self._teams, self._scheduler = runtime.service(Teams), runtime.service(Scheduler)
        self._memory, self._errands, self._outbox = memory, memory.errands, outbox
        self._members = set(self._teams.members.value)
        self._events = {event.id: event for event in self._scheduler.events.value}
        # Those from before are known already, unless they are still on their way.
        self._firings = {
            (each.id, each.last.at_ns)
            for each in self._scheduler.deliveries.value
            if each.last and (not each.last.is_open or each.last.prompt_id in self._errands.value)
        }
        self._revisions: dict[str, int] = {}  # Of a task's messages. No errand's are older.

    def threads_of(self, member: str) -> Threads:
        """Those that it is working for just now."""
        if member != ASSISTANT:
            return self._memory.workers.value.get(member, ())
        return _joined(e for key, e in self._errands.value.items() if self._is_live(key, e)).threads

    def note_reply(self, thread: Thread) -> None:
        for key, errand in self._errands.value.items():
            if self._is_live(key, errand):
                self._put(key, replace(errand, replies=(*errand.replies, (thread, now_ms()))))

    async def run(self) -> None:
        with ExitStack() as stack:
            stack.callback(self._book.told.subscribe(self._follow_prompt))
            stack.callback(self._teams.members.subscribe(self._follow_members))
            stack.callback(self._teams.removed.subscribe(self._forget))
            stack.callback(self._scheduler.events.subscribe(self._follow_events))
            stack.callback(self._scheduler.deliveries.subscribe(self._follow_deliveries))
            changed = stack.enter_context(changes_of(self._tasks.changed))
            while True:
                changed.clear()
                self._join_turns()
                for key in list(self._errands.value):
                    await self._look_at(key)
                self._remind()
                await changed.wait()

    def _follow_prompt(self, told: Told) -> None:
        task, threads = self._book[told.task_id].task, self.threads_of(told.sender)
        if task.is_assistant:
            self._put(told.prompt_id, Errand(task.id, threads, is_mixed=not threads))
        elif task.parent in self._book.cards and self._book[task.parent].task.name == told.sender:
            self._assign(task.name, threads)

    def _follow_members(self, members: dict[str, Member]) -> None:
        for name in members.keys() - self._members:
            card = self._book.cards.get(members[name].task_id)
            is_the_users = card and card.task.brief and not card.task.brief.sender
            if not is_the_users and (threads := self.threads_of(members[name].parent)):
                self._assign(name, threads)
        self._members = set(members)

    def _forget(self, gone: frozenset[str]) -> None:
        for name in gone:
            self._assign(name, ())

    def _follow_events(self, events: Sequence[ScheduledEvent]) -> None:
        """What is booked for a thread, such as a reminder, is that thread's when it fires."""
        bookings, before = self._memory.bookings, self._events
        self._events = {event.id: event for event in events}
        kept = {key: each for key, each in bookings.value.items() if key in self._events}
        for event in events:
            earlier = before.get(event.id)
            if earlier is None and (threads := self.threads_of(event.sender)):
                kept[event.id] = threads
            is_new_hold = earlier is None or earlier.hold is not event.hold
            if event.sender == SENDER and is_new_hold and event.hold in (Hold.CAP, Hold.LIMIT):
                self._outbox.say(self._threads_for(event), hold_words(event.hold))
        # One that has fired for the last time is dropped later: its delivery is told after this.
        bookings.set(kept | {key: each for key, each in bookings.value.items() if key in before})

    def _follow_deliveries(self, deliveries: Sequence[ScheduledEvent]) -> None:
        fired = {(each.id, each.last.at_ns): (each, each.last) for each in deliveries if each.last}
        for event, firing in (pair for key, pair in fired.items() if key not in self._firings):
            card = self._book.cards.get(firing.task_id)
            if firing.result is Result.SENT and card and card.task.is_assistant:
                batch = (e for e, each in fired.values() if each.prompt_id == firing.prompt_id)
                parts = (Errand(card.id, each, not each) for each in map(self._threads_for, batch))
                self._put(firing.prompt_id, _joined(parts))
            elif firing.result is Result.FAILED and not firing.prompt_id:
                self._outbox.say(self._threads_for(event), not_delivered(firing.cause))
        self._firings = set(fired)

    def _threads_for(self, event: ScheduledEvent) -> Threads:
        thread = thread_of(event.payload) if event.sender == SENDER else None
        if thread and thread in self._memory.threads.value:
            return (thread,)
        return self._memory.bookings.value.get(event.id, ())

    def _join_turns(self) -> None:
        """Prompts that went out together are one errand, under the first one's id."""
        turns: dict[object, list[str]] = {}
        for key, errand in self._errands.value.items():
            card, ending = self._book.cards.get(errand.task_id), self._book.endings.get(key)
            turn = ending.at_ms if ending and card and not _is_queued(key, card) else key
            turns.setdefault("live" if self._is_live(key, errand) else turn, []).append(key)
        known = self._errands.value
        self._errands.set({keys[0]: _joined(known[k] for k in keys) for keys in turns.values()})

    async def _look_at(self, key: str) -> None:
        errand = self._errands.value[key]
        card = self._book.cards.get(errand.task_id)
        if card and self._is_live(key, errand):
            return
        if card and _is_queued(key, card):
            task = card.task
            if (
                card.live.phase is Phase.IDLE
                and task.failure
                and task.ended_ms > errand.reported_ms
            ):
                self._put(key, replace(errand, reported_ms=task.ended_ms))
                self._outbox.say(errand.threads, _failed(task.failure.cause))
            return
        if card and errand.threads:
            task = card.task
            last = Ending(task.outcome or Outcome.INTERRUPTED, task.failure, task.ended_ms)
            await self._settle(key, errand, self._book.endings.get(key, last))
        self._errands.set({k: each for k, each in self._errands.value.items() if k != key})

    async def _settle(self, key: str, errand: Errand, ending: Ending) -> None:
        if ending.outcome is not Outcome.COMPLETED:
            stopped = _("The assistant was stopped before it answered.")
            words = _failed(ending.failure.cause) if ending.failure else stopped
            self._outbox.say(errand.threads, words)
            return
        await self._book.saved()
        after = self._revisions.get(errand.task_id, 0)
        revision, entries = await asyncio.to_thread(
            self._book.store.messages, errand.task_id, after
        )
        if list(self._errands.value) == [key]:
            self._revisions[errand.task_id] = revision
        turn = _turn_of(key, entries, ending.at_ms)
        # A reply that further work followed was only a word on the way.
        worked_ms = max((e.at_ms for e in turn or () if e.role is Role.TOOL_CALL), default=0)
        replied = {thread for thread, at_ms in errand.replies if at_ms >= worked_ms}
        waiting = [each for each in errand.threads if each not in replied]
        if turn is None or errand.is_mixed or len(errand.threads) > 1:
            owed = self._memory.owed
            owed.set(tuple(dict.fromkeys((*owed.value, *waiting))))
        elif waiting:
            messages = await asyncio.to_thread(messages_of, _last_answer(turn))
            silence = [] if errand.replies else [_("The assistant ended its turn without a word.")]
            self._outbox.add(waiting, messages or silence)

    def _remind(self) -> None:
        """One thread at a time, in a turn of its own, so that no thread reads another's answer."""
        owed, member = self._memory.owed, self._teams.members.value.get(ASSISTANT)
        card = self._book.cards.get(member.task_id) if member else None
        if owed.value and card and card.live.phase is Phase.IDLE and not card.task.queue:
            thread, *later = owed.value
            owed.set(tuple(later))
            prompt_id = self._teams.tell(card.id, reminder(thread), OKAMI)
            self._put(prompt_id, Errand(card.id, (thread,)))

    def _is_live(self, key: str, errand: Errand) -> bool:
        card = self._book.cards.get(errand.task_id)
        return card is not None and key in (card.live.prompt_id, *card.live.joined_ids)

    def _put(self, key: str, errand: Errand) -> None:
        self._errands.set(self._errands.value | {key: errand})

    def _assign(self, name: str, threads: Threads) -> None:
        workers = self._memory.workers
        workers.set({key: each for key, each in (workers.value | {name: threads}).items() if each})


def _joined(errands: Iterable[Errand]) -> Errand:
    whole = Errand("")
    for each in errands:
        whole = Errand(
            each.task_id,
            tuple(dict.fromkeys(whole.threads + each.threads)),
            whole.is_mixed or each.is_mixed,
            tuple(dict.fromkeys(whole.replies + each.replies)),
            max(whole.reported_ms, each.reported_ms),
        )
    return whole


def _is_queued(prompt_id: str, card: Card) -> bool:
    return any(each.id == prompt_id for each in card.task.queue)


def _failed(cause: str) -> str:
    return _("The assistant could not answer: {cause}").format(cause=cause)


def _turn_of(prompt_id: str, entries: list[Entry], ended_ms: int) -> list[Entry] | None:
    for at, entry in enumerate(entries):
        if entry.role is Role.PROMPT and entry.ref == prompt_id:
            later = entries[at + 1 :]
            return list(
                takewhile(lambda e: e.role is not Role.PROMPT and e.at_ms <= ended_ms, later)
            )
    return None


def _last_answer(turn: list[Entry]) -> str:
    """What it said after its last tool call; failing that, before it."""
    text, is_over = "", False
    for entry in turn:
        if entry.role is Role.ANSWER and entry.text.strip():
            gap = "" if entry.ref.endswith(CONTINUED) else "\n\n"
            text, is_over = ("" if is_over else text + gap) + entry.text, False
        is_over = is_over or entry.role is Role.TOOL_CALL
    return text
