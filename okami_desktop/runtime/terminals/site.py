"""The terminals of one host, kept in step with its tmux server through outages and restarts."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.terminals import Health
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.control import TmuxError
from okami_desktop.runtime.terminals.link import Link
from okami_desktop.runtime.terminals.pane import Pane, creation
from okami_desktop.runtime.terminals.records import Records
from okami_desktop.runtime.terminals.server import find_server

FIRST_RETRY_S = 0.1
LONGEST_RETRY_S = 60


class Site:
    def __init__(
        self, runtime: Runtime, host: str, records: Records, agents: Callable[[], list[Agent]]
    ) -> None:
        self._runtime, self._host, self._records, self._agents = runtime, host, records, agents
        self._link: Link | None = None
        self._turn = asyncio.Lock()  # A list of the sessions is true only until the next change.
        self._due = asyncio.Event()
        runtime.background.start(self._keep_up())

    @property
    def is_connected(self) -> bool:
        return self._link is not None and not self._link.control.closed.is_set()

    def review(self) -> None:
        self._due.set()

    async def reach(self) -> None:
        """Raises what keeps the terminals out of reach."""
        async with self._turn:
            await self._connected()

    async def create(
        self, agent: Agent, command: str, colours: str, adopt: Callable[[], None]
    ) -> None:
        """It is stored first, so that a crash leaves no program running that nobody knows of."""
        name, cwd = agent.terminal.name, agent.terminal.cwd
        async with self._turn:
            link = await self._connected()
            await self._kill_doomed(link)
            self._records.write(agent)
            try:
                await self._records.book.saved()
                answers = await link.control.ask(*creation(name, command, cwd, colours))
            except TmuxError:
                self._records.delete(name)
                raise
            try:
                await self._connect(link, agent, answers[0][0])
            finally:
                adopt()

    async def kill(self, name: str) -> None:
        """Now, or else once the host is back."""
        self._records.set_doomed(self._host, [*self._records.doomed(self._host), name])
        with suppress(OkamiError, OSError):
            async with self._turn:
                await self._kill_doomed(await self._connected())

    async def _connected(self) -> Link:
        if self._link and self.is_connected:
            return self._link
        runtime, self._link = self._runtime, None
        host, owner_id = runtime.hosts.get(self._host), self._records.owner_id(self._host)
        try:
            where = host, runtime.settings.value, runtime.folder.path, owner_id
            link = await Link.open(await asyncio.to_thread(find_server, *where), self._hear)
        except OSError as error:
            if isinstance(error, HostDownError):
                raise
            cause = error.strerror or str(error) or _("It gave no answer")
            raise TmuxError(_("tmux failed: {cause}.").format(cause=cause)) from error
        self._link = link
        runtime.background.start(self._hold(link))
        await self._kill_doomed(link)
        await self._match(link)
        return link

    async def _hold(self, link: Link) -> None:
        try:
            await link.control.closed.wait()
        finally:
            link.control.close()
        self.review()

    async def _kill_doomed(self, link: Link) -> None:
        while doomed := self._records.doomed(self._host):
            await link.kill(doomed[0])
            self._records.set_doomed(self._host, self._records.doomed(self._host)[1:])

    async def _match(self, link: Link) -> None:
        windows, found = await link.windows(), []
        for agent in self._agents():
            window_id, pane = windows.get(agent.terminal.name), agent.pane
            is_followed = pane is not None and pane.control is link.control
            if window_id is None:
                closed = _("Its tmux session was closed.")
                gone = _("tmux no longer has it. Its server ended, or the machine was restarted.")
                agent.disconnect(Health.LOST, closed if is_followed else gone)
            elif not (is_followed and pane and pane.window_id == window_id):
                found.append(self._connect(link, agent, window_id))
        await asyncio.gather(*found)

    async def _connect(self, link: Link, agent: Agent, window_id: str) -> None:
        name, runtime = agent.terminal.name, self._runtime
        remote = runtime.settings.value.hosts.get(self._host)
        command = link.server.attach_command(name, remote, runtime.host)
        await agent.connect(Pane(link.control, name, window_id), command)

    def _hear(self, words: list[str]) -> None:
        kind = words[0]
        if kind in ("%sessions-changed", "%unlinked-window-close"):
            self.review()
        elif kind in ("%unlinked-window-renamed", "%client-detached"):
            # A client that leaves may take the notice of any terminal with it.
            for agent in self._agents():
                if kind == "%client-detached" or (agent.pane and agent.pane.window_id == words[1]):
                    agent.notice()

    async def _keep_up(self) -> None:
        pause_s: float | None = None
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause_s):
                    await self._due.wait()
            self._due.clear()
            healths = {agent.terminal.health for agent in self._agents()}
            if not (healths - {Health.LOST} or self._records.doomed(self._host)):
                pause_s = None
                continue
            try:
                async with self._turn:
                    await self._match(await self._connected())
                pause_s = None
            except OkamiError as error:
                if not self.is_connected:
                    for agent in self._agents():
                        agent.disconnect(Health.UNKNOWN, str(error))
                # A host says when it is back; tmux does not.
                longer_s = min(pause_s * 4, LONGEST_RETRY_S) if pause_s else FIRST_RETRY_S
                is_awaited = not all(health.is_over for health in healths)
                pause_s = longer_s if is_awaited and not isinstance(error, HostDownError) else None
            await asyncio.sleep(FIRST_RETRY_S)
