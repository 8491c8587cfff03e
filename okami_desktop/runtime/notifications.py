"""Desktop notifications on Linux, over D-Bus. Elsewhere the tray icon shows them."""

import asyncio
import html
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from okami_desktop.assets import asset_path
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.background import Background

SERVICE = "org.freedesktop.Notifications"
TIMEOUT_S = 3

Action = Callable[[], object]


class DesktopNotifier:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._router: Any = None
        self._actions: dict[int, dict[str, Action]] = {}
        self._connecting = asyncio.Lock()

    async def notify(
        self, title: str, body: str, on_click: Action, buttons: Sequence[tuple[str, Action]] = ()
    ) -> int:
        """Its number, or 0 if no notification service took it. One with buttons stays."""
        if not (system.LINUX and os.environ.get("DBUS_SESSION_BUS_ADDRESS")):
            return 0
        keyed = {"default": (_("Open"), on_click)} | {str(i): b for i, b in enumerate(buttons)}
        labels = [word for key, (label, _action) in keyed.items() for word in (key, label)]
        async with _unless_it_fails():
            await self._connect()
            (abilities,) = await self._call("GetCapabilities")
            text = html.escape(body, quote=False) if "body-markup" in abilities else body
            details = asset_path("logo.svg"), title, text.replace("\0", ""), labels
            values: tuple[object, ...] = "Okami", 0, *details, {}, 0 if buttons else -1
            number: int = (await self._call("Notify", "susssasa{sv}i", values))[0]
            self._actions[number] = {key: action for key, (_label, action) in keyed.items()}
            return number
        return 0

    def withdraw(self, number: int) -> None:
        async def close() -> None:
            async with _unless_it_fails():
                await self._call("CloseNotification", "u", (number,))

        self._background.start(close())

    async def _connect(self) -> None:
        from jeepney import MatchRule, message_bus
        from jeepney.io.asyncio import DBusRouter, open_dbus_connection

        async with self._connecting:
            if self._router is None:
                router = DBusRouter(await open_dbus_connection())
                rule = MatchRule(type="signal", interface=SERVICE)
                await router.send_and_get_reply(message_bus.AddMatch(rule))
                self._router = router
                self._background.start(self._listen(rule))

    async def _call(
        self, method: str, signature: str | None = None, values: tuple[object, ...] = ()
    ) -> Any:
        from jeepney import DBusAddress, new_method_call
        from jeepney.wrappers import unwrap_msg

        address = DBusAddress("/org/freedesktop/Notifications", SERVICE, SERVICE)
        return unwrap_msg(
            await self._router.send_and_get_reply(
                new_method_call(address, method, signature, values)
            )
        )

    async def _listen(self, rule: Any) -> None:
        from jeepney import HeaderFields

        async with self._router:
            with self._router.filter(rule, bufsize=64) as signals:
                while True:
                    signal = await signals.get()
                    name = signal.header.fields[HeaderFields.member]
                    if name in ("ActionInvoked", "NotificationClosed"):
                        actions = self._actions.pop(signal.body[0], {})
                        if name == "ActionInvoked" and signal.body[1] in actions:
                            actions[signal.body[1]]()


@asynccontextmanager
async def _unless_it_fails() -> AsyncIterator[None]:
    from jeepney import DBusErrorResponse
    from jeepney.io.common import RouterClosed

    with suppress(OSError, EOFError, RuntimeError, ValueError, DBusErrorResponse, RouterClosed):
        async with asyncio.timeout(TIMEOUT_S):
            yield
