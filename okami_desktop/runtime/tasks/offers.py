"""Which agents there are, and the models and commands that each offered at its last start."""

import asyncio
import tempfile
from contextlib import suppress

from okami_desktop.domain.driving import Event as AgentEvent
from okami_desktop.domain.driving import Launch, Offer, Reply, Request
from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.runners import Runners

PATIENCE_S = 10
LATE_COMMANDS_S = 1  # They may follow the models in a message of their own.


class Offers:
    def __init__(self, host: Host, book: Book, runners: Runners, *, may_start: bool) -> None:
        self.changed: Event[str] = Event()
        self.installed: Observable[list[str] | None] = Observable(None)
        self._host, self._book, self._runners = host, book, runners
        self._may_start = may_start
        self._asked: set[str] = set()

    async def look_for_agents(self) -> None:
        self.installed.set(await asyncio.to_thread(self._runners.installed))

    def of(self, agent: str) -> Offer:
        return self._book.document(f"offer:{agent}", Offer, Offer())

    def remember(self, agent: str, offer: Offer) -> None:
        self._asked.add(agent)
        if offer != self.of(agent):
            self._book.put_document(f"offer:{agent}", offer)
            self.changed.emit(agent)

    async def learn(self, agent: str) -> None:
        """Start an agent that never ran here, only to hear its offer. No model is called."""
        from okami_desktop.runtime.agents.driving.process import AgentProcess

        if agent in self._asked or self.of(agent).models or not self._may_start:
            return
        self._asked.add(agent)
        heard = asyncio.Event()

        def listen(event: AgentEvent) -> None:
            if isinstance(event, Offer):
                self.remember(agent, event)
                heard.set()

        async def refuse(_request: Request) -> Reply:
            return Reply(allowed=False)

        process = AgentProcess(self._host, listen, refuse)
        # An empty folder, so that no project's hooks run. A failure shows when a task meets it.
        with tempfile.TemporaryDirectory() as folder, suppress(OkamiError, TimeoutError):
            try:
                program, make_driver = await asyncio.to_thread(self._runners.find, agent)
                await process.open(program, make_driver, Launch(folder))
                await asyncio.wait_for(heard.wait(), PATIENCE_S)
                await asyncio.sleep(LATE_COMMANDS_S)
            finally:
                await process.close()
