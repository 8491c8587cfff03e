"""The owner's local socket: one JSON request and one JSON reply for each connection."""

import logging
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Client, Connection, Listener
from typing import TYPE_CHECKING, Any

import msgspec

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 8_000_000  # The longest prompt, with every character escaped.
TIMEOUT_S = 10

Params = dict[str, Any]
Handler = Callable[[Params], object]


class NoAnswerError(OkamiError):
    """There is no owner, or it is just starting, leaving or stuck."""


class _Request(msgspec.Struct):
    method: str
    params: dict[str, Any] = {}


class _Reply(msgspec.Struct, omit_defaults=True):
    result: Any = None
    error: str = ""
    is_invalid: bool = False


class ControlServer:
    """Start it only while holding the owner lock. Handlers run on threads of their own."""

    def __init__(self, folder: DataFolder, handlers: Mapping[str, Handler]) -> None:
        self._handlers, self._closed = handlers, False
        address = system.control_address(folder.path)
        if not system.WINDOWS:
            with suppress(FileNotFoundError):
                os.unlink(address)  # Left by an owner that crashed.
        self._listener = Listener(address, backlog=16)
        if not system.WINDOWS:
            os.chmod(address, 0o600)
        threading.Thread(target=self._accept, name="control", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            Client(self._listener.address).close()  # Wakes the thread that accepts.
        with suppress(OSError):
            self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while not self._closed:
                connection = self._listener.accept()
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: Connection) -> None:
        with connection, suppress(OSError, EOFError):
            if connection.poll(TIMEOUT_S):
                reply = self._answer(connection.recv_bytes(MAX_REQUEST_BYTES))
                connection.send_bytes(msgspec.json.encode(reply))

    def _answer(self, message: bytes) -> _Reply:
        try:
            request = msgspec.json.decode(message, type=_Request)
            if request.method not in self._handlers:
                return _Reply(error=f"unknown method: {request.method}")
            return _Reply(self._handlers[request.method](request.params))
        except (OkamiError, msgspec.DecodeError) as error:
            return _Reply(error=str(error), is_invalid=isinstance(error, InvalidInputError))
        except Exception as error:
            log.exception("A control request failed")
            return _Reply(error=repr(error))


def on_loop(loop: "AbstractEventLoop", work: Callable[[Params], Awaitable[object]]) -> Handler:
    """A handler whose work is done on the event loop."""
    import asyncio
    from concurrent.futures import CancelledError

    async def do(params: Params) -> object:
        return await work(params)

    def handle(params: Params) -> object:
        try:
            return asyncio.run_coroutine_threadsafe(do(params), loop).result()
        except CancelledError as error:
            raise OkamiError(_("Okami is closing.")) from error

    return handle


def call_owner(
    folder: DataFolder, method: str, *, timeout_s: float = TIMEOUT_S, **params: object
) -> Any:
    try:
        with Client(system.control_address(folder.path)) as connection:
            connection.send_bytes(msgspec.json.encode(_Request(method, params)))
            if not connection.poll(timeout_s):
                raise TimeoutError
            reply = msgspec.json.decode(connection.recv_bytes(), type=_Reply)
    except (OSError, EOFError) as error:
        message = _("Another Okami is using {path} but does not answer. Close it and try again.")
        raise NoAnswerError(message.format(path=folder.path)) from error
    if reply.error:
        raise (InvalidInputError if reply.is_invalid else OkamiError)(reply.error)
    return reply.result
