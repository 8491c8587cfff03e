"""The one connection to a host's tmux server, which all of its terminals share."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from okami_desktop.runtime.hosts.base import Host, Process
from okami_desktop.runtime.terminals.control import Control, TmuxError
from okami_desktop.runtime.terminals.pane import WATCHER, watcher_of
from okami_desktop.runtime.terminals.server import HUB, TIMEOUT_S, Server

GRACE_S = 2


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
        family = await asyncio.to_thread(_running_on, host, list(filter(None, devices)))
        for session in (name, watcher_of(name)):
            await self._kill_session(session)
        await asyncio.to_thread(_end, host, family)

    async def _kill_session(self, name: str) -> None:
        try:
            await self.control.ask(("kill-session", "-t", f"={name}"))
        except TmuxError:
            if self.control.closed.is_set():
                raise


def _running_on(host: Host, devices: list[str]) -> list[Process]:
    if not (devices and (ps := host.which("ps"))):
        return []
    names = ",".join(device.removeprefix("/dev/") for device in devices)
    pids = host.run([ps, "-o", "pid=", "-t", names], TIMEOUT_S).text.split()
    return [process for pid in pids if (process := host.process(int(pid)))]


def _end(host: Host, family: list[Process]) -> None:
    def lives(process: Process) -> bool:
        found = host.process(process.pid)
        return found is not None and abs(found.started_ms - process.started_ms) < 1000

    deadline = time.monotonic() + GRACE_S
    while (family := list(filter(lives, family))) and time.monotonic() < deadline:
        time.sleep(0.02)
    if pids := [str(process.pid) for process in family]:
        host.run(["/bin/sh", "-c", 'kill -KILL "$@"', "sh", *pids], TIMEOUT_S)
