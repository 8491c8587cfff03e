"""Which agents there are, and the models and commands that each offered at its last start."""

import asyncio
import tempfile
from contextlib import suppress

from okami_desktop.domain.driving import Event as AgentEvent
from okami_desktop.domain.driving import Launch, Offer, Reply, Request
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.private_folder import make_private
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.places import reach
from okami_desktop.runtime.tasks.runners import Runners

PATIENCE_S = 10
LATE_COMMANDS_S = 1  # They may follow the models in a message of their own.


class Offers:
    def __init__(self, hosts: Hosts, book: Book, runners: Runners, *, may_start: bool) -> None:
        self.changed: Event[str] = Event()
        self.installed: Observable[list[str] | None] = Observable(None)
        self._elsewhere: dict[str, list[str] | None] = {}
        self._hosts, self._book, self._runners = hosts, book, runners
        self._may_start = may_start
        self._asked: set[str] = set()

    async def look_for_agents(self, host: str = LOCAL) -> None:
        if host == LOCAL:
            self.installed.set(await asyncio.to_thread(self._runners.installed))
            return
        with suppress(HostDownError):  # What was known stays.
            self._elsewhere[host] = await asyncio.to_thread(self._runners.installed, host)
            self.changed.emit("")

    def installed_on(self, host: str) -> list[str] | None:
        """None while that is not known."""
        return self.installed.value if host == LOCAL else self._elsewhere.get(host)

    def of(self, agent: str, host: str = LOCAL) -> Offer:
        return self._book.document(_key(agent, host), Offer, Offer())

    def remember(self, agent: str, offer: Offer, host: str = LOCAL) -> None:
        self._asked.add(_key(agent, host))
        if offer != self.of(agent, host):
            self._book.put_document(_key(agent, host), offer)
            self.changed.emit(agent)

    async def learn(self, agent: str, host: str = LOCAL) -> None:
        """Start an agent that never ran here, only to hear its offer. No model is called."""
        from okami_desktop.runtime.agents.driving.process import AgentProcess

        if _key(agent, host) in self._asked or self.of(agent, host).models or not self._may_start:
            return
        try:
            machine = reach(self._hosts, host)
        except HostDownError:
            return
        self._asked.add(_key(agent, host))
        heard = asyncio.Event()

        def listen(event: AgentEvent) -> None:
            if isinstance(event, Offer):
                self.remember(agent, event, host)
                heard.set()

        async def refuse(_request: Request) -> Reply:
            return Reply(allowed=False)

        process = AgentProcess(machine, listen, refuse)
        # An empty folder, so that no project's hooks run. A failure shows when a task meets it.
        with tempfile.TemporaryDirectory() as folder, suppress(OkamiError, TimeoutError):
            try:
                program, make_driver = await asyncio.to_thread(self._runners.find, agent, host)
                is_local = host == LOCAL
                cwd = (
                    folder if is_local else await asyncio.to_thread(make_private, machine, "empty")
                )
                await process.open(program, make_driver, Launch(cwd))
                async with asyncio.timeout(PATIENCE_S):
                    await heard.wait()
                await asyncio.sleep(LATE_COMMANDS_S)
            finally:
                await process.close()


def _key(agent: str, host: str) -> str:
    return f"offer:{agent}" if host == LOCAL else f"offer:{agent}@{host}"
