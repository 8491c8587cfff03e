"""Writes server-sent events at the pace of their reader."""

import asyncio
from contextlib import ExitStack, aclosing, suppress

from aiohttp import web

from okami_desktop.domain.access import Caller
from okami_desktop.domain.errors import LimitError
from okami_desktop.runtime.api.http.failures import failure_of
from okami_desktop.runtime.api.keys import Keys
from okami_desktop.runtime.api.routing import Frame, Stream, masked

HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
PING_S = 15
STALLED_S = 60  # A reader that takes nothing for this long is dropped.
MOST_STREAMS = 500


class Streams:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._open: set[asyncio.Task[None]] = set()

    def end_all(self) -> None:
        for sending in self._open:
            sending.cancel()

    async def send(
        self, request: web.Request, stream: Stream, caller: Caller | None
    ) -> web.StreamResponse:
        if len(self._open) >= MOST_STREAMS:
            raise LimitError(f"{MOST_STREAMS} streams are open already. Close one.")
        response = web.StreamResponse(headers=HEADERS)
        await response.prepare(request)
        sending = asyncio.ensure_future(_send_frames(response, stream))
        pinging = asyncio.ensure_future(_ping(response))

        def end_if_revoked(_keys: object) -> None:
            if caller and caller.key_id not in ("", *(key.id for key in self._keys.active)):
                sending.cancel()

        with ExitStack() as stack:
            self._open.add(sending)
            for undo in (sending.cancel, pinging.cancel, self._keys.all.subscribe(end_if_revoked)):
                stack.callback(undo)
            stack.callback(self._open.discard, sending)
            await asyncio.wait((sending, pinging), return_when=asyncio.FIRST_COMPLETED)
        if request.transport and request.transport.get_write_buffer_size():
            request.transport.abort()  # A polite end would wait for the reader.
        return response


async def _send_frames(response: web.StreamResponse, stream: Stream) -> None:
    with suppress(ConnectionError, TimeoutError):
        try:
            async with aclosing(stream.frames) as frames:
                async for frame in frames:
                    await _write(response, _encoded(frame))
        except (ConnectionResetError, TimeoutError):
            raise
        except Exception as error:
            cause = failure_of(error)[1]["error"]
            await _write(response, _encoded(Frame("error", masked(cause).data)))


async def _ping(response: web.StreamResponse) -> None:
    with suppress(ConnectionError, TimeoutError):
        while True:
            await asyncio.sleep(PING_S)
            await _write(response, b": ping\n\n")


async def _write(response: web.StreamResponse, data: bytes) -> None:
    async with asyncio.timeout(STALLED_S):
        await response.write(data)


def _encoded(frame: Frame) -> bytes:
    head = f"event: {frame.event}\n" + (f"id: {frame.id}\n" if frame.id else "")
    return b"".join((head.encode(), b"data: ", frame.data, b"\n\n"))
