"""Puts the requests of work that a thread asked for into that thread, and takes the answers."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.slack import SlackDownError, SlackError, Thread
from okami_desktop.domain.slack_forms import (
    ALLOW,
    DENY,
    FOR_TASK,
    Entered,
    Form,
    form_for,
    remark,
    reply_to,
)
from okami_desktop.domain.slack_text import escape
from okami_desktop.domain.tasks import Card, Pending
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.slack.inbox import is_allowed
from okami_desktop.runtime.slack.journal import Journal
from okami_desktop.runtime.slack.memory import Threads
from okami_desktop.runtime.slack.sockets import retry_delays
from okami_desktop.runtime.slack.web import Web


class _Named(Struct):
    id: str


class _Action(Struct):
    action_id: str
    value: str = ""


class _Posted(Struct):
    ts: str
    thread_ts: str = ""


class _State(Struct):
    values: dict[str, dict[str, Entered]] = {}


class Press(Struct):
    user: _Named
    channel: _Named
    message: _Posted
    actions: tuple[_Action]
    state: _State | None = None


@dataclass
class _Open:
    task_id: str
    pending: Pending
    thread: Thread
    form: Form | None = None
    verdict: str = ""  # If it was given in Slack.
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class Requests:
    def __init__(
        self,
        runtime: Runtime,
        web: Web,
        threads_of: Callable[[str], Threads],
        journal: Journal,
        work: Background,
    ) -> None:
        self._runtime, self._web, self._threads_of = runtime, web, threads_of
        self._journal, self._work = journal, work
        self._open: dict[str, _Open] = {}

    def follow(self, task_ids: frozenset[str]) -> None:
        cards = [card for each in task_ids if (card := self._runtime.tasks.cards.get(each))]
        waiting = {each.id: (card, each) for card in cards for each in card.live.requests}
        for key in [k for k, e in self._open.items() if e.task_id in task_ids and k not in waiting]:
            self._open.pop(key).is_over.set()
        for key, (card, pending) in waiting.items():
            # A worker that has reported and works again does so for the user at the window.
            is_on_duty = card.task.is_assistant or card.task.owes_result
            if (
                key not in self._open
                and is_on_duty
                and (threads := self._threads_of(card.task.name))
            ):
                thread = max(threads, key=lambda each: each.is_direct)  # Where the fewest read it.
                self._open[key] = _Open(card.id, pending, thread)
                self._work.start(self._ask(card, self._open[key]))

    async def take(self, press: Press) -> None:
        (action,), user = press.actions, press.user.id
        if action.action_id not in (ALLOW, FOR_TASK, DENY):  # A choice was made, but not sent yet.
            return
        thread = Thread(press.channel.id, press.message.thread_ts)
        try:
            if not is_allowed(self._runtime, user):
                self._journal.note("ignored", user, _("Not on the list of allowed people."))
                raise OkamiError(_("Only people on Okami's list can answer this."))
            name = await self._web.name_of(user)
            self._answer(press, thread, name)
        except OkamiError as error:
            with suppress(SlackError):
                await self._web.whisper(thread, user, escape(str(error)))

    def _answer(self, press: Press, thread: Thread, name: str) -> None:
        (action,) = press.actions
        asked = self._open.get(action.value)
        offers = asked.form.offers if asked and asked.form and asked.thread == thread else ()
        if not asked or action.action_id not in offers:
            raise OkamiError(_("The agent no longer waits for this answer."))
        blocks = press.state.values.values() if press.state else ()
        entered = {key: value for block in blocks for key, value in block.items()}
        reply = reply_to(asked.pending.request, action.action_id, entered)
        tasks, for_task = self._runtime.tasks, action.action_id == FOR_TASK
        tasks.approvals.answer(asked.task_id, asked.pending.id, reply, for_task=for_task)
        asked.verdict = {
            ALLOW: _("Answered by {name}") if reply.answers else _("Allowed by {name}"),
            FOR_TASK: _("Allowed for this task by {name}"),
            DENY: _("Denied by {name}"),
        }[action.action_id].format(name=name)
        tasks.book.note(asked.task_id, _("In Slack: {verdict}").format(verdict=asked.verdict))
        self._journal.note("answered", name, asked.verdict)

    async def _ask(self, card: Card, asked: _Open) -> None:
        form = asked.form = await asyncio.to_thread(form_for, card, asked.pending)
        text, (*earlier, last), delays = escape(form.title), form.pages, retry_delays()
        while not asked.is_over.is_set():
            try:
                pages = ((text, blocks) for blocks in (*earlier, last + form.controls))
                ts = (await self._web.post(asked.thread, *pages))[-1]
                self._journal.note("asked", asked.thread.channel, form.title)
                await asked.is_over.wait()
                verdict = remark(asked.verdict or _("It no longer waits for an answer here."))
                await self._web.rewrite(asked.thread.channel, ts, text, [*last, verdict])
            except SlackDownError:
                await asyncio.sleep(next(delays))
            except SlackError as error:
                self._journal.note("failed", asked.thread.channel, str(error))
                return
