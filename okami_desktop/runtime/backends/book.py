"""Adds, changes and removes backends: the address in the settings, the token in the vault."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.apps import check_words, clean_key
from okami_desktop.domain.backends import BackendState
from okami_desktop.domain.contract_contents import Contents
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.settings import Backend
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.address import base_url, is_unencrypted, token_name
from okami_desktop.runtime.backends.client import Client
from okami_desktop.runtime.backends.follower import Follower, first_contents
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.registry import NAME
from okami_desktop.runtime.vault import Vault


class Tested(Struct, frozen=True):
    name: str
    url: str
    token: str
    contents: Contents


class BackendBook:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.vault = Vault(runtime.folder)

    async def follow(
        self, state: BackendState, on_change: Callable[[BackendState], object]
    ) -> None:
        url = base_url(state.url)
        await Follower(state, Client(url, await self._token(state.name, url)), on_change).run()

    async def test(
        self, name: str, url: str, token: str, *, is_new: bool, may_be_unencrypted: bool = False
    ) -> Tested:
        """Stores nothing. Without a token, one stored for the same origin is used."""
        if self._runtime.is_demo:
            raise OkamiError(_("The demo contacts nothing and stores no keys."))
        url, token = base_url(url), token.strip().removeprefix("Bearer ")
        if is_new:
            self._check_name(name)
        check_words(name, url)
        if token and is_unencrypted(url) and not may_be_unencrypted:
            raise InvalidInputError(
                _("Plain http shows the token to the network. Use https or an SSH tunnel.")
            )
        if token or is_new:
            token = token and clean_key(token)
        else:
            token = await self._token(name, url)
        contents = await first_contents(BackendState(name, url), Client(url, token))
        return Tested(name, url, token, contents)

    async def save(self, tested: Tested) -> None:
        name, old = tested.name, self._runtime.settings.value.backends.get(tested.name)
        place = token_name(name, tested.url)
        await asyncio.to_thread(self.vault.put, place, tested.token or None)
        await self._change(lambda backends: backends | {name: Backend(tested.url)})
        if old:
            self._runtime.service(Backends).reconnect(name)
            await self._forget_token(name, old, unless=place)

    async def remove(self, name: str) -> None:
        if old := self._runtime.settings.value.backends.get(name):
            await self._change(lambda backends: {n: b for n, b in backends.items() if n != name})
            await self._forget_token(name, old)

    def _check_name(self, name: str) -> None:
        settings = self._runtime.settings.value
        if not NAME.fullmatch(name):
            raise InvalidInputError(
                _("A name has up to 40 letters, digits, dots, dashes or underscores.")
            )
        if name.casefold() in map(str.casefold, [*self._runtime.hosts.names, *settings.backends]):
            message = _("The name {name} is taken. Choose another.")
            raise InvalidInputError(message.format(name=name))

    async def _token(self, name: str, url: str) -> str:
        return await asyncio.to_thread(self.vault.get, token_name(name, url)) or ""

    async def _forget_token(self, name: str, old: Backend, unless: str = "") -> None:
        with suppress(InvalidInputError):  # Mistyped in the file, it never had a token.
            if (place := token_name(name, base_url(old.url))) != unless:
                await asyncio.to_thread(self.vault.put, place, None)

    async def _change(self, edit: Callable[[dict[str, Backend]], dict[str, Backend]]) -> None:
        settings = self._runtime.settings.value
        await self._runtime.change_settings(replace(settings, backends=edit(settings.backends)))
