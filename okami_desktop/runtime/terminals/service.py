"""Terminal agents on all hosts, by name."""

import asyncio
from functools import cached_property, partial

from okami_desktop.domain.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
)
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import MASK, mask
from okami_desktop.domain.terminals import Health, Terminal, check_name, free_name, name_taken
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Event, Observable, Undo
from okami_desktop.runtime.terminals import delivery
from okami_desktop.runtime.terminals.agent import Agent, pasteable
from okami_desktop.runtime.terminals.records import Records
from okami_desktop.runtime.terminals.server import HISTORY_LINES, find_tmux
from okami_desktop.runtime.terminals.sessions import keep_matched
from okami_desktop.runtime.terminals.site import Site

GATHER_S = 0.25  # New output of many terminals is told together.
LONGEST_COMMAND = 100_000  # Linux takes 128 KiB in one argument.


class Terminals:
    def __init__(self, runtime: Runtime) -> None:
        # Once `is_open`, one that is not here does not exist. Out of reach, its health is unknown.
        self.agents = Observable[dict[str, Terminal]]({})
        self.is_open = Observable(False)
        self.drafts: Event[str] = Event()  # The name of one whose draft began or ended.
        self.colours = "default"  # For a program that asks: a tmux style, which the window sets.
        self._runtime = runtime
        self._agents: dict[str, Agent] = {}
        self._undo: dict[str, Undo] = {}
        self._starting: set[str] = set()
        self._sites: dict[str, Site] = {}
        self._gathering: asyncio.TimerHandle | None = None

    async def open(self) -> None:
        """Returns once the stored terminals are listed. Finding them again goes on after that."""
        runtime = self._runtime
        await runtime.open_tasks()
        if self.is_open.value:
            return
        for record in self._records.read():
            self._adopt(Agent(runtime, record.terminal, record.text, is_new=False))
        self._publish()
        self.is_open.set(True)
        runtime.hosts.states.subscribe(lambda _states: self._review())
        runtime.settings.subscribe(lambda _settings: self._judge())
        runtime.background.start(keep_matched(runtime, self._agents.values(), self.agents))

    def agent(self, name: str) -> Agent:
        """For the window, which shows its screen and types to it."""
        if name not in self._agents:
            raise NotFoundError(_("There is no terminal called {name}.").format(name=name))
        return self._agents[name]

    def taken_names(self) -> set[str]:
        """Terminals and the team's tasks are addressed alike."""
        tasks = (card.task for card in self._runtime.tasks.book.cards.values())
        return {*self._agents, *self._starting, *(task.name for task in tasks if task.is_member)}

    async def check(self, host: str = LOCAL) -> None:
        """Raises what would keep a terminal from starting there."""
        runtime = self._runtime
        if runtime.is_demo:
            raise ForbiddenError(_("The demo runs no commands. Leave it to start a terminal."))
        if host not in runtime.hosts.names:
            raise InvalidInputError(_("There is no host called {name}.").format(name=host))
        if host not in self._sites or not self._sites[host].is_connected:
            await asyncio.to_thread(find_tmux, runtime.hosts.get(host), runtime.settings.value)

    async def start(
        self, name: str, command: str, cwd: str, host: str = LOCAL, parent: str = ""
    ) -> Terminal:
        """Without a name it takes the program's. Without a command it runs the user's shell."""
        await self.open()
        command = command.strip()
        name = name or free_name(command, self.taken_names())
        check_name(name)
        if "\0" in command + cwd or len(command.encode(errors="replace")) > LONGEST_COMMAND:
            raise InvalidInputError(_("This command is too long, or is not text."))
        if name in self.taken_names():
            raise ConflictError(name_taken(name), code="NAME_TAKEN")
        self._starting.add(name)
        # A caller that gives up, such as an HTTP client, must not leave it half done.
        await asyncio.shield(self._start(name, command, cwd, host, parent))
        return self.agent(name).terminal

    async def restart(self, name: str) -> Terminal:
        """One that is over, with the same command."""
        old = self.agent(name).terminal
        if not old.health.is_over:
            raise ConflictError(_("The terminal {name} has not ended.").format(name=name))
        if MASK in old.command:
            message = _("Its command held a secret, which was not stored. Start a new terminal.")
            raise ConflictError(message)
        if name not in self._starting:
            self._starting.add(name)
            await asyncio.shield(self._start(name, old.command, old.cwd, old.host, old.parent))
        return self.agent(name).terminal

    async def send(self, name: str, text: str, enter: bool = False) -> None:
        """Raw typing, as for a shell."""
        agent = await self._reached(name)
        async with agent.keyboard:
            await agent.live_pane().type([text.encode(errors="replace"), b"\r" * enter])

    async def deliver(self, name: str, text: str) -> None:
        """Paste it and press Enter once it shows. Waits for as long as the user has a draft."""
        agent = await self._reached(name)
        if not (text := pasteable(text).strip()):
            raise InvalidInputError(_("The message is empty."))
        agent.change(held=agent.terminal.held + 1)
        try:
            await delivery.deliver(agent, text)
        finally:
            agent.change(held=agent.terminal.held - 1)

    def has_draft(self, name: str) -> bool:
        return name in self._agents and self._agents[name].terminal.has_draft

    async def capture(self, name: str, lines: int = 50) -> str:
        """Its last lines, with secrets masked. Of one that was lost, its last screen."""
        agent = await self._reached(name)
        if agent.terminal.health.is_over and not agent.pane:
            text = agent.screen.value.text
        else:
            text = await (agent.pane or agent.live_pane()).text(min(4 * lines, HISTORY_LINES))
        return "\n".join(mask(text).split("\n")[-lines:]) if lines > 0 else ""

    async def kill(self, name: str) -> None:
        """End it and all that runs in it: at once, or when its host is back."""
        await self.open()
        agent = self.agent(name)
        self._drop(name)
        self._records.delete(name)
        self._publish()
        if agent.terminal.health is not Health.LOST and not self._runtime.is_demo:
            await asyncio.shield(self._site(agent.terminal.host).kill(name))
        await self._records.book.saved()

    @cached_property
    def _records(self) -> Records:
        return Records(self._runtime.tasks.book)

    async def _start(self, name: str, command: str, cwd: str, host: str, parent: str) -> None:
        try:
            await self.check(host)
            machine, site = self._runtime.hosts.get(host), self._site(host)
            cwd = machine.resolve(cwd or machine.home)
            if not await asyncio.to_thread(machine.is_folder, cwd):
                raise InvalidInputError(_("The folder {path} does not exist.").format(path=cwd))
            if name in self._agents:
                await site.kill(name)
            now = now_ms()
            terminal = Terminal(name, mask(command), cwd, host, parent, now, changed_ms=now)
            agent = Agent(self._runtime, terminal, "", is_new=True)
            await site.create(agent, command, self.colours, partial(self._adopt, agent))
        finally:
            self._starting.discard(name)

    async def _reached(self, name: str) -> Agent:
        await self.open()
        terminal = (agent := self.agent(name)).terminal
        if not terminal.health.is_over and (not agent.pane or agent.pane.control.closed.is_set()):
            await self._site(terminal.host).reach()
        return agent

    def _site(self, host: str) -> Site:
        def agents() -> list[Agent]:
            return [agent for agent in self._agents.values() if agent.terminal.host == host]

        if host not in self._sites:
            self._sites[host] = Site(self._runtime, host, self._records, agents)
        return self._sites[host]

    def _review(self) -> None:
        if not self._runtime.is_demo:
            used = {agent.terminal.host for agent in self._agents.values()}
            for host in used.union(filter(self._records.doomed, self._runtime.hosts.names)):
                self._site(host).review()

    def _judge(self) -> None:
        for agent in self._agents.values():
            agent.judge()

    def _adopt(self, agent: Agent) -> None:
        name = agent.terminal.name
        if name in self._agents:
            self._drop(name)
        self._agents[name] = agent
        self._undo[name] = agent.state.subscribe(partial(self._changed, agent))

    def _drop(self, name: str) -> None:
        self._undo.pop(name)()
        self._agents.pop(name).disconnect(Health.ENDED, "")

    def _changed(self, agent: Agent, terminal: Terminal) -> None:
        self._records.note(agent)
        shown = self.agents.value.get(terminal.name)
        if shown is None or _urgent(shown) != _urgent(terminal):
            if self.is_open.value:
                self._publish()
            if shown and shown.has_draft != terminal.has_draft:
                self.drafts.emit(terminal.name)
        elif self._gathering is None:
            self._gathering = asyncio.get_running_loop().call_later(GATHER_S, self._publish)

    def _publish(self) -> None:
        if self._gathering:
            self._gathering.cancel()
        self._gathering = None
        self.agents.set({name: agent.terminal for name, agent in self._agents.items()})


def _urgent(terminal: Terminal) -> tuple[object, ...]:
    return terminal.created_ms, terminal.health, terminal.has_draft, terminal.attach_command
