"""Keeps the HTTP server on or off, as the settings say."""

import asyncio
import os
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.settings import Api
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, Observable, changes_of

if TYPE_CHECKING:
    from okami_desktop.runtime.api.http.server import Server

PORT_VARIABLE = "OKAMI_API_PORT"


class Address(NamedTuple):
    host: str
    port: int

    @property
    def url(self) -> str:
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class Listener:
    def __init__(self, runtime: Runtime) -> None:
        self.url, self.failure = Observable(""), Observable("")
        self.retries: Event[None] = Event()
        self.insisted: Address | None = None  # By `okami serve`, whatever the settings say.
        self._runtime = runtime
        self._server: Server | None = None
        self._address: Address | None = None

    async def listen(self, address: Address | None) -> None:
        """None is off."""
        if address == self._address:
            return
        if server := self._server:
            self._server = self._address = None
            self.url.set("")
            await server.close()
        if address:
            module = await asyncio.to_thread(import_module, f"{__package__}.http.server")
            # Or the first replies could hold a secret that is about to be learnt.
            await asyncio.to_thread(_learn_secrets, self._runtime)
            self._server = await module.open_server(self._runtime, address)
            self._address = address
            self.url.set(self._server.address.url)

    async def follow_settings(self) -> None:
        runtime = self._runtime
        try:
            with changes_of(runtime.settings, self.retries) as changed:
                while await changed.wait():
                    changed.clear()
                    await self._apply(runtime.settings.value.api)
        finally:
            await self.listen(None)

    async def _apply(self, api: Api) -> None:
        try:
            await self.listen(self.insisted or (address_of(api) if api.enabled else None))
            self.failure.set("")
        except OkamiError as error:
            if str(error) != self.failure.value:
                self.failure.set(str(error))
                self._runtime.background.failures.emit(str(error))


def _learn_secrets(runtime: Runtime) -> None:
    from okami_desktop.runtime.known_secrets import learn_host

    learn_host(runtime.host, runtime.settings.value)


def address_of(api: Api, host: str | None = None, port: int | None = None) -> Address:
    named = os.environ.get(PORT_VARIABLE, "").strip() if port is None else str(port)
    if named and not (named.isdecimal() and int(named) <= 65535):
        message = _("“{port}” is not a port. Give a number up to 65535.")
        raise InvalidInputError(message.format(port=named))
    # An empty address would mean every interface.
    return Address((host or api.host).strip() or Api().host, int(named or api.port))


async def run(runtime: Runtime) -> None:
    await runtime.service(Listener).follow_settings()
