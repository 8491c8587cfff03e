"""Keeps a Socket Mode connection, and acknowledges each envelope once it is dealt with.

The SDK would reconnect by itself, but it closes the old socket first, tries a spent address for
ever, and tells nobody of a refusal. So each of its clients serves for one connection only.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from okami_desktop.domain.slack import SlackDownError, SlackRefusedError
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.slack.web import TIMEOUT_S, Web, quiet

PING_S = 10  # A socket that answers none is given up after one and a half of these.
FIRST_RETRY_S = 1
LONGEST_RETRY_S = 60
STEADY_AFTER_S = 30
CLOSING_S = 1  # Slack does not always answer a goodbye.
ROUTINE = ("warning", "refresh_requested")

# It says whether to acknowledge. Slack sends again what is not.
Handler = Callable[[SocketModeRequest], Awaitable[bool]]


def retry_delays() -> Iterator[float]:
    for doublings in count():
        yield min(FIRST_RETRY_S * 2 ** min(doublings, 10), LONGEST_RETRY_S) * random.uniform(0.5, 1)


class _Socket(SocketModeClient):
    def __init__(self, web: Web, address: str, handle: Handler, work: Background) -> None:
        super().__init__(web.tokens.app, quiet, web.client, ping_interval=PING_S)
        self.wss_uri, self.proxy = address, web.client.proxy
        loop = asyncio.get_running_loop()
        self.greeting: asyncio.Future[dict[str, Any]] = loop.create_future()
        self.ending: asyncio.Future[str] = loop.create_future()  # Slack's reason, if it gave one.
        self._handle, self._work = handle, work
        self.socket_mode_request_listeners.append(self._take)

    async def open(self) -> dict[str, Any]:
        with suppress(TimeoutError):
            async with asyncio.timeout(TIMEOUT_S):
                await self.connect()  # type: ignore[no-untyped-call]
                either: list[asyncio.Future[Any]] = [self.greeting, self.ending]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not self.greeting.done():
            raise SlackDownError(_("Slack's socket did not open."))
        return self.greeting.result()

    async def leave(self) -> None:
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSING_S):
                    await self.disconnect()  # type: ignore[no-untyped-call]
        finally:
            await self.close()  # type: ignore[no-untyped-call]

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        """How the SDK tells that the socket is closed or silent."""
        await asyncio.sleep(0.05)  # The reason may still be in its queue.
        self._end("")

    async def run_message_listeners(self, message: dict[str, Any], raw_message: str) -> None:
        if message.get("type") == "hello" and not self.greeting.done():
            self.greeting.set_result(message)
        elif message.get("type") == "disconnect":
            self._end(str(message.get("reason", "")))
        else:
            await super().run_message_listeners(message, raw_message)

    def _end(self, reason: str) -> None:
        if not self.ending.done():
            self.ending.set_result(reason)

    async def _take(self, _client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        self._work.start(self._deal_with(request))

    async def _deal_with(self, request: SocketModeRequest) -> None:
        if await self._handle(request):
            with suppress(ConnectionError):
                await self.send_socket_mode_response(SocketModeResponse(request.envelope_id))


async def stay_connected(
    web: Web,
    handle: Handler,
    work: Background,
    on_hello: Callable[[int], None],
    on_trouble: Callable[[str], None],
) -> None:
    """Ends only by raising a refusal. `on_hello` gets the number of the app's open sockets."""
    sockets: list[_Socket] = []
    loop, delays, was_brief = asyncio.get_running_loop(), retry_delays(), False
    try:
        while True:
            try:
                sockets.append(_Socket(web, await web.socket_address(), handle, work))
                hello = await sockets[-1].open()
                on_hello(int(hello.get("num_connections", 1)))
                opened_at = loop.time()
                await _leave(sockets, keep=1)
                reason = await asyncio.shield(sockets[-1].ending)
                if reason == "link_disabled":
                    message = _("Socket Mode is switched off for the app. Switch it on in Slack.")
                    raise SlackRefusedError(message)
                is_brief = loop.time() - opened_at < STEADY_AFTER_S
                delays = delays if is_brief else retry_delays()
                is_routine, was_brief = reason in ROUTINE and not (was_brief and is_brief), is_brief
                if not is_routine:
                    raise SlackDownError(_("The connection to Slack was lost."))
            except SlackDownError as error:
                on_trouble(str(error))
                await _leave(sockets, keep=0)
                await asyncio.sleep(next(delays))
    finally:
        await _leave(sockets, keep=0)


async def _leave(sockets: list[_Socket], keep: int) -> None:
    while len(sockets) > keep:
        await sockets[0].leave()
        del sockets[0]
