"""The two requests that a backend gets. Neither follows a redirect or goes through a proxy."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp

from okami_desktop import __version__
from okami_desktop.domain.backends import BackendError, Fault
from okami_desktop.domain.contract_reading import clean
from okami_desktop.domain.conversation import one_line
from okami_desktop.i18n import _
from okami_desktop.runtime.apps.fetch import explain_failure
from okami_desktop.runtime.backends.address import STATE_PATH, STREAM_PATH
from okami_desktop.runtime.backends.frames import Frames

MOST_BYTES = 16_000_000
CONNECT_S = 10.0
STATE_S = 20.0  # A backend may spend 15 s collecting it.
SILENCE_S = 30.0  # A living stream pings every 25 s.
EVENTS = "text/event-stream"


class Client:
    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token

    async def state(self) -> bytes:
        async with self._get(STATE_PATH, "application/json", STATE_S) as reply:
            body = await _start_of(reply, MOST_BYTES + 1)
        _check_size(len(body))
        return body

    async def events(self) -> AsyncGenerator[tuple[str, bytes], None]:
        """Always ends with a BackendError."""
        async with self._get(STREAM_PATH, EVENTS, None) as reply:
            if reply.content_type != EVENTS:
                raise BackendError(Fault.FAILING, _("Its stream route gives no event stream."))
            frames = Frames()
            async for chunk in reply.content.iter_any():
                for frame in frames.feed(chunk):
                    _check_size(len(frame[1]))
                    yield frame
                _check_size(frames.held_bytes)
                await asyncio.sleep(0)  # A flood must not hold the loop.
        raise BackendError(Fault.UNREACHABLE, _("The server closed the connection"))

    @asynccontextmanager
    async def _get(
        self, path: str, accept: str, total_s: float | None
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        headers = {"Accept": accept, "User-Agent": f"okami/{__version__}"}
        headers |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        timeout = aiohttp.ClientTimeout(total_s, CONNECT_S, None if total_s else SILENCE_S)
        try:
            async with (
                aiohttp.ClientSession(headers=headers, timeout=timeout) as session,
                session.get(self._url + path, allow_redirects=False) as reply,
            ):
                if reply.status != 200:
                    raise await self._refusal(reply)
                yield reply
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise BackendError(Fault.UNREACHABLE, _cause(error, total_s or SILENCE_S)) from error

    async def _refusal(self, reply: aiohttp.ClientResponse) -> BackendError:
        status, fault = reply.status, Fault.FAILING
        if status in (401, 403):
            fault, words = Fault.REFUSED, _("It refused the token.")
            if not self._token:
                words = _("It needs a token.")
            elif status == 403:
                words = _("The token may not read its state.")
        elif 300 <= status < 400:
            words = _("It redirects to {address}. If you trust that address, enter it instead.")
            words = words.format(address=one_line(clean(reply.headers.get("Location", "?"))))
        elif status == 404:
            words = _("It has nothing at {path}.").format(path=reply.url.path)
        else:
            fault = Fault.UNREACHABLE if status in (502, 504) else fault  # A proxy's word.
            words = _("It answers with an error.")
        own = own_words(await _start_of(reply, 10_000))
        own = own.replace(self._token, "…") if self._token else own
        return BackendError(fault, f"{words} (HTTP {status}{': ' * bool(own)}{own})", status)


def own_words(data: bytes) -> str:
    """The message in an error's JSON, if there is one."""
    with suppress(ValueError, RecursionError):
        said = json.loads(data[:10_000])
        while isinstance(said, dict):
            said = said.get("message") or said.get("error")
        return one_line(clean(said), 200) if isinstance(said, str) else ""
    return ""


async def _start_of(reply: aiohttp.ClientResponse, most_bytes: int) -> bytes:
    body = bytearray()
    while len(body) < most_bytes and (chunk := await reply.content.readany()):
        body += chunk
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        words = _("Its state is larger than {size} MB.").format(size=MOST_BYTES // 1_000_000)
        raise BackendError(Fault.FAILING, words)


def _cause(error: Exception, timeout_s: float) -> str:
    match error:
        case aiohttp.ConnectionTimeoutError():
            return explain_failure(error, CONNECT_S)
        case aiohttp.ClientConnectorCertificateError():
            error = error.certificate_error
        case aiohttp.ClientConnectorError():
            error = error.os_error
        case aiohttp.ServerDisconnectedError() | aiohttp.ClientPayloadError():
            error = ConnectionError()
        case aiohttp.ClientResponseError():
            return _("The answer is not HTTP")
    return explain_failure(error, timeout_s)
