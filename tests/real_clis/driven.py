"""A real CLI behind its driver, with a record of all that it reports."""

import asyncio
from contextlib import asynccontextmanager

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.driving import Choices, Ended, Input, Launch, Opened, Said, Streamed
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.driving.process import AgentProcess
from okami_desktop.runtime.hosts.local import LocalHost
from tests.real_clis.rig import PATIENCE_S
from tests.sandbox import eventually


class Driven:
    def __init__(self, rig):
        self.events, self.waiting = [], []
        self.process = AgentProcess(LocalHost(rig.environ), self.events.append, self._ask)

    def of(self, kind) -> list:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def session_id(self) -> str:
        return self.of(Opened)[-1].session_id

    def entries(self, role: Role) -> list[Entry]:
        """As a task would keep them."""
        found = {}
        for event in self.events:
            if isinstance(event, Said):
                found[event.entry.identity] = event.entry
            elif isinstance(event, Streamed):
                before = found.get((event.role, event.ref))
                text = (before.text if before else "") + event.text
                found[event.role, event.ref] = Entry(event.role, 0, 0, text, event.ref)
        return [entry for entry in found.values() if entry.role is role]

    def send(self, prompt: str | Input, **choices) -> None:
        self.process.send(Input(prompt) if isinstance(prompt, str) else prompt, Choices(**choices))

    async def ended(self) -> Ended:
        await eventually(lambda: not self.process.is_in_turn, PATIENCE_S)
        return self.of(Ended)[-1]

    async def turn(self, prompt: str | Input, **choices) -> Ended:
        self.send(prompt, **choices)
        return await self.ended()

    async def answer(self, reply):
        """Reply to the next request, and return that request."""
        await eventually(lambda: self.waiting or not self.process.is_in_turn, PATIENCE_S)
        assert self.waiting, self.events
        request, future = self.waiting.pop(0)
        future.set_result(reply)
        return request

    async def _ask(self, request):
        self.waiting.append(pair := (request, asyncio.get_running_loop().create_future()))
        try:
            return await pair[1]
        finally:
            self.waiting[:] = [each for each in self.waiting if each is not pair]


@asynccontextmanager
async def driven(rig, **launch):
    agent = Driven(rig)
    try:
        make_driver = KINDS[rig.kind].driver
        await agent.process.open(
            [str(rig.program)], make_driver, Launch(str(rig.project), **launch)
        )
        yield agent
    finally:
        await agent.process.close()
