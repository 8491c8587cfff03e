"""The one connection to a host's tmux server, which all of its terminals share."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from okami_desktop.runtime.terminals.control import Control, TmuxError
from okami_desktop.runtime.terminals.pane import WATCHER, watcher_of
from okami_desktop.runtime.terminals.processes import kill_stragglers, running_on
from okami_desktop.runtime.terminals.server import HUB, TIMEOUT_S, Server


class Link:
    def __init__(self, server: Server, control: Control) -> None:
        self.server, self.control = server, control

    @classmethod
    async def open(cls, server: Server, on_notice: Callable[[list[str]], None]) -> "Link":
        is_attached = asyncio.Event()

        def hear(words: list[str]) -> None:
            if words[0] in ("%session-changed", "%exit"):
                is_attached.set()
            on_notice(words)

        child = await asyncio.to_thread(server.connect)
        control = Control(child, hear)
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await is_attached.wait()
                (lines,) = await control.ask(("show-environment", "-g"))
                names = [line.partition("=")[0] for line in lines]
                await control.ask(*await asyncio.to_thread(server.preparation, names))
        except BaseException:
            control.close()
            raise
        return cls(server, control)

    async def windows(self) -> dict[str, str]:
        """The first window of each terminal, by name. Ends what is left of any other."""
        listed = "#{window_id} #{session_attached} #{session_name}"
        (lines,) = await self.control.ask(("list-windows", "-aF", listed))
        rows = [line.split(" ", 2) for line in reversed(lines)]
        windows = {name: window_id for window_id, _attached, name in rows}
        for _window_id, attached, name in rows:
            is_stale_hub = name.startswith(HUB) and attached == "0"
            if is_stale_hub or name.removesuffix(WATCHER) not in windows:
                await self._kill_session(name)
        return windows

    async def kill(self, name: str) -> None:
        """A hang-up, as when a window closes. What ignores that is killed.

        A daemon that has left the terminal stays: Codex, for one, shares its own among sessions.
        """
        host, devices = self.server.host, []
        with suppress(TmuxError):
            living = "#{?pane_dead,,#{pane_tty}}"
            (devices,) = await self.control.ask(("list-panes", "-sF", living, "-t", f"={name}:"))
        processes = await asyncio.to_thread(running_on, host, list(filter(None, devices)))
        for session in (name, watcher_of(name)):
            await self._kill_session(session)
        await asyncio.to_thread(kill_stragglers, host, processes)

    async def _kill_session(self, name: str) -> None:
        try:
            await self.control.ask(("kill-session", "-t", f"={name}"))
        except TmuxError:
            if self.control.closed.is_set():
                raise
