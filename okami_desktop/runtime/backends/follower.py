"""Keeps one backend current: by its stream, and by polling for as long as that is not flowing."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress

from msgspec.structs import replace

from okami_desktop.domain.backends import BackendError, BackendState, Fault
from okami_desktop.domain.contract_contents import Contents, read_contents
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import Link
from okami_desktop.domain.periods import now_ms
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.client import STATE_S, Client, own_words

POLL_S = 8.0
REFUSED_S = 60.0  # Some servers lock out whoever keeps trying a wrong token.
HEAD_START_S = 1.0  # Of the stream, before the first poll.
STREAM_AGAIN_S = 1.0, 30.0  # At first, and at most.
REST_S = 0.25  # Between two states. Of those that come meanwhile, only the last is read.


class Follower:
    def __init__(
        self, state: BackendState, client: Client, on_change: Callable[[BackendState], object]
    ) -> None:
        self._state, self._client, self._on_change = state, client, on_change
        self._seen_ms = self._heard_ms = state.seen_ms
        self._is_flowing = False
        self._poll_now, self._stream_now, self._has_news = (asyncio.Event() for _each in range(3))
        self._latest: bytes | None = None
        self._failure: BackendError | None = None  # If one came after the latest state.
        self._stream_cause = ""

    async def run(self) -> None:
        """Until cancelled."""
        async with asyncio.TaskGroup() as group:
            for work in (self._stream, self._poll, self._read):
                group.create_task(work())

    async def _stream(self) -> None:
        wait_s = STREAM_AGAIN_S[0]
        while True:
            began_ms = now_ms()
            try:
                async with aclosing(self._client.events()) as events:
                    async for event, data in events:
                        self._take(event, data)
            except BackendError as error:
                if self._is_flowing or self._state.link is Link.CONNECTING:
                    self._poll_now.set()
                self._is_flowing, self._stream_cause = False, str(error)
                if now_ms() - began_ms > STREAM_AGAIN_S[1] * 1000:
                    wait_s = STREAM_AGAIN_S[0]
                self._has_news.set()
                await _wait(self._stream_now, REFUSED_S if error.fault is Fault.REFUSED else wait_s)
                wait_s = min(wait_s * 2, STREAM_AGAIN_S[1])

    def _take(self, event: str, data: bytes) -> None:
        if event == "state":
            self._is_flowing = True
            self._hear(data, None)
        elif event == "heartbeat" and self._is_flowing:
            self._hear(self._latest, None)
        elif event == "error" and self._is_flowing:
            cause = own_words(data) or _("It answers with an error.")
            self._hear(self._latest, BackendError(Fault.FAILING, cause))
        elif self._is_flowing and not self._failure:
            self._heard_ms = now_ms()

    async def _poll(self) -> None:
        """Only a poll can tell an outage: a stream may fail for reasons of its own."""
        wait_s = HEAD_START_S
        while True:
            await _wait(self._poll_now, None if self._is_flowing else wait_s)
            if self._is_flowing:
                continue
            wait_s, data, failure = POLL_S, None, None
            try:
                data = await self._client.state()
            except BackendError as error:
                wait_s, failure = REFUSED_S if error.fault is Fault.REFUSED else POLL_S, error
            if not self._is_flowing:  # Else the stream has brought something newer.
                if self._failure and not failure:
                    self._stream_now.set()
                self._hear(self._latest if failure else data, failure)

    def _hear(self, data: bytes | None, failure: BackendError | None) -> None:
        self._latest, self._failure = data, failure
        if not failure:
            self._heard_ms = now_ms()
        self._has_news.set()

    async def _read(self) -> None:
        read: bytes | None = None
        unreadable: BackendError | None = None
        while True:
            await _wait(self._has_news, None)
            contents, data = self._state.contents, self._latest
            rest_s = 0.0
            if data is not None and data != read:
                read, unreadable, rest_s = data, None, REST_S
                try:
                    contents = await _contents(self._state, data)
                except OkamiError as error:
                    unreadable = BackendError(Fault.FAILING, str(error))
            if read is not None and not unreadable:
                self._seen_ms = self._heard_ms
            if read is not None or self._failure:
                self._publish(contents, self._failure or unreadable)
            await asyncio.sleep(rest_s)

    def _publish(self, contents: Contents | None, failure: BackendError | None) -> None:
        state = replace(
            self._state,
            link=Link.DOWN if failure else Link.UP,
            is_streaming=self._is_flowing,
            stream_cause="" if self._is_flowing or failure else self._stream_cause,
            fault=failure.fault if failure else None,
            cause=str(failure or ""),
            seen_ms=self._seen_ms if failure else 0,
            contents=contents,
        )
        if state != self._state:
            self._state = state
            self._on_change(state)


async def first_contents(state: BackendState, client: Client) -> Contents:
    """Raises OkamiError with the cause."""
    try:
        data = await client.state()
    except BackendError as error:
        if error.status != 404 or (streamed := await _first_streamed(client)) is None:
            raise
        data = streamed
    return await _contents(state, data)


async def _first_streamed(client: Client) -> bytes | None:
    with suppress(BackendError, TimeoutError):
        async with asyncio.timeout(STATE_S), aclosing(client.events()) as events:
            async for event, data in events:
                if event == "state":
                    return data
    return None


async def _contents(state: BackendState, data: bytes) -> Contents:
    """The same object while nothing in it changes, which spares the UI thread the comparing."""

    def read() -> Contents:
        contents = read_contents(state.name, data, now_ms(), state.contents)
        return state.contents if state.contents == contents else contents

    return await asyncio.to_thread(read)


async def _wait(event: asyncio.Event, most_s: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(most_s):
            await event.wait()
    event.clear()
