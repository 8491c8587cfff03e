"""Slack as the window, the API and the assistant's tool use it. It loads no SDK while it is off."""

import asyncio
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from okami_desktop.domain.errors import ConflictError, OkamiError
from okami_desktop.domain.slack import Connection, Link, Thread, Tokens
from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, Observable, changes_of
from okami_desktop.runtime.slack.journal import Journal
from okami_desktop.runtime.vault import Vault

if TYPE_CHECKING:
    from okami_desktop.runtime.slack.bridge import Bridge

BOT_KEY, APP_KEY = "slack:bot", "slack:app"
INSTALL = "pip install 'okami-desktop[slack]'"
Source = Literal["", "vault", "environment"]


class Slack:
    def __init__(self, runtime: Runtime) -> None:
        self.connection, self.journal = Observable(Connection()), Journal()
        self.vault = Vault(runtime.folder)
        self._runtime, self._restarts = runtime, Event[None]()
        self._bridge: Bridge | None = None

    @property
    def obstacle(self) -> str:
        """Why it cannot be switched on here, if so. Blocks."""
        if self._runtime.is_demo:
            return _("The demo never connects to Slack.")
        if find_spec("slack_sdk") is None:
            message = _("Slack needs an extra package. Run this, then restart Okami: {command}")
            return message.format(command=INSTALL)
        return ""

    def tokens(self) -> tuple[Tokens, Source]:
        """Blocks. Stored ones come before the environment's."""
        if self._runtime.is_demo:
            return Tokens(), ""
        if (bot := self.vault.get(BOT_KEY)) and (app := self.vault.get(APP_KEY)):
            return Tokens(bot, app), "vault"
        environ = self._runtime.host.environ
        found = [environ.get(f"SLACK_{kind}_TOKEN", "").strip() for kind in ("BOT", "APP")]
        return Tokens(*found), "environment" if any(found) else ""

    async def save_tokens(self, typed: Tokens | None) -> None:
        """An empty one keeps what is stored. None forgets both."""

        def save() -> None:
            if self._runtime.is_demo:
                raise OkamiError(self.obstacle)
            new = Tokens()
            if typed:
                old = [self.vault.get(key) or "" for key in (BOT_KEY, APP_KEY)]
                (new := Tokens(typed.bot.strip() or old[0], typed.app.strip() or old[1])).check()
            self.vault.put(BOT_KEY, new.bot or None)
            self.vault.put(APP_KEY, new.app or None)

        await asyncio.to_thread(save)
        self.reconnect()

    async def configure(self, **fields: object) -> None:
        settings = self._runtime.settings.value
        slack = replace(settings.slack, **fields)
        await self._runtime.change_settings(replace(settings, slack=slack))

    def reconnect(self) -> None:
        self._restarts.emit(None)

    async def reply(self, thread: Thread, markdown: str) -> int:
        """Returns once Slack has taken it, with the number of messages that it made."""
        if self._bridge is None:
            message = self.connection.value.cause or _("Slack is off. Set it up in Apps.")
            raise ConflictError(message, code="SLACK_OFF")
        return await self._bridge.reply(thread, markdown)

    async def run(self) -> None:
        is_on = Observable(False)
        undo = self._runtime.settings.subscribe(lambda new: is_on.set(new.slack.enabled))
        try:
            with changes_of(is_on, self._restarts) as changed:
                while True:
                    changed.clear()
                    session = asyncio.ensure_future(self._serve(is_on.value))
                    try:
                        await changed.wait()
                    finally:
                        session.cancel()
                        self._show_switch(is_on.value)  # A goodbye may take a second.
                        await asyncio.wait([session])
        finally:
            undo()

    def _show_switch(self, is_on: bool) -> None:
        self.connection.set(Connection(Link.CONNECTING if is_on else Link.OFF))

    async def _serve(self, is_on: bool) -> None:
        self._show_switch(is_on)
        if not is_on:
            return
        try:
            tokens = await asyncio.to_thread(self.usable_tokens)
            module = await asyncio.to_thread(import_module, f"{__package__}.bridge")
            await module.prepare(self._runtime)
            self._bridge = bridge = module.Bridge(
                self._runtime, tokens, self.connection, self.journal
            )
            await bridge.run()
        except Exception as error:
            self.connection.set(Connection(Link.STOPPED, cause := explain(error)))
            message = _("Slack has stopped. {cause}").format(cause=cause)
            self._runtime.background.failures.emit(message)
        finally:
            self._bridge = None

    def usable_tokens(self) -> Tokens:
        if obstacle := self.obstacle:
            raise OkamiError(obstacle)
        tokens, source = self.tokens()
        if not source:
            raise OkamiError(_("There are no tokens. Paste them in Apps, under Integrations."))
        tokens.check()
        return tokens
