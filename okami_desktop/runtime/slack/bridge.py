"""One spell of being connected to Slack, with one pair of tokens."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Any

import msgspec
from msgspec.structs import replace
from slack_sdk.socket_mode.request import SocketModeRequest

from okami_desktop.domain.errors import ForbiddenError, InvalidInputError
from okami_desktop.domain.slack import (
    Connection,
    Link,
    SlackDownError,
    SlackError,
    SlackRefusedError,
    Thread,
    Tokens,
)
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background, explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable, first_of
from okami_desktop.runtime.slack.errands import Errands
from okami_desktop.runtime.slack.inbox import Inbox, Message
from okami_desktop.runtime.slack.journal import Journal
from okami_desktop.runtime.slack.memory import Memory
from okami_desktop.runtime.slack.outbox import Outbox, messages_of
from okami_desktop.runtime.slack.requests import Press, Requests
from okami_desktop.runtime.slack.sockets import retry_delays, stay_connected
from okami_desktop.runtime.slack.web import Web
from okami_desktop.runtime.teams.service import Teams

URL_VARIABLE = "OKAMI_SLACK_API_URL"


async def prepare(runtime: Runtime) -> None:
    await runtime.open_tasks()
    await runtime.service(Teams).open()


class Bridge:
    def __init__(
        self, runtime: Runtime, tokens: Tokens, connection: Observable[Connection], journal: Journal
    ) -> None:
        self._runtime, self._connection, self._journal = runtime, connection, journal
        work = self._work = Background()
        web = self._web = Web(tokens, runtime.host.environ.get(URL_VARIABLE, ""))
        memory = self._memory = Memory(runtime.tasks.book)
        outbox = Outbox(web, memory.unsent, journal, work)
        self._inbox = Inbox(runtime, web, memory, outbox, journal)
        self._errands = Errands(runtime, memory, outbox)
        self._requests = Requests(runtime, web, self._errands.threads_of, journal, work)
        self._own_id, self._is_first_socket = "", True

    async def run(self) -> None:
        """Until it is cancelled, or Slack refuses."""
        tasks, work, refusal = self._runtime.tasks, self._work, self._web.refusal
        with ExitStack() as stack:
            stack.callback(self._web.close)
            stack.callback(work.failures.subscribe(self._runtime.background.failures.emit))
            stack.callback(tasks.changed.subscribe(self._requests.follow))
            work.start(self._depend_on(self._errands.run))
            work.start(self._depend_on(self._connect))
            self._requests.follow(frozenset(tasks.cards))
            try:
                await first_of(refusal)
            finally:
                await work.stop()
        raise SlackRefusedError(refusal.value)

    async def reply(self, thread: Thread, markdown: str) -> int:
        if thread not in self._memory.threads.value:
            message = _("Okami writes only in threads where an allowed person addressed it.")
            raise ForbiddenError(message, code="UNKNOWN_THREAD")
        if not (messages := await asyncio.to_thread(messages_of, markdown)):
            raise InvalidInputError(_("Write a message first."))
        try:
            await self._web.post(thread, *((each, None) for each in messages))
        except SlackError as error:
            self._journal.note("failed", thread.channel, str(error))
            raise
        self._errands.note_reply(thread)
        self._journal.note("out", thread.channel, markdown)
        return len(messages)

    async def _depend_on(self, part: Callable[[], Awaitable[None]]) -> None:
        try:
            await part()
        except Exception as error:
            self._web.refusal.set(explain(error))

    async def _connect(self) -> None:
        await self._introduce()
        await stay_connected(self._web, self._handle, self._work, self._greeted, self._troubled)

    async def _check_token(self) -> None:
        """The news may be of an earlier token. If it is of this one, the refusal stops us."""
        with suppress(SlackError):
            await self._web.identity()

    async def _introduce(self) -> None:
        for delay_s in retry_delays():
            try:
                found = await self._web.identity()
                self._own_id = found["user_id"]
                self._change(workspace=found.get("team", ""), bot=found.get("user", ""))
                return
            except SlackDownError as error:
                self._troubled(str(error))
                await asyncio.sleep(delay_s)

    def _greeted(self, sockets: int) -> None:
        if self._is_first_socket:  # Later, the other may be our own last one.
            self._change(is_shared=sockets > 1)
        self._is_first_socket = False
        self._change(link=Link.CONNECTED, cause="")

    def _troubled(self, cause: str) -> None:
        self._change(link=Link.RETRYING, cause=cause)

    def _change(self, **fields: Any) -> None:
        self._connection.set(replace(self._connection.value, **fields))

    async def _handle(self, request: SocketModeRequest) -> bool:
        event = request.payload.get("event", {}) if request.type == "events_api" else {}
        kind = event.get("type") or request.payload.get("type")
        with suppress(msgspec.ValidationError):  # Such as an edit, which has no sender.
            if kind in ("message", "app_mention"):
                return await self._inbox.take(msgspec.convert(event, Message), self._own_id)
            if kind == "block_actions":
                self._work.start(self._requests.take(msgspec.convert(request.payload, Press)))
        if kind in ("app_uninstalled", "tokens_revoked"):
            self._work.start(self._check_token())
        return True
