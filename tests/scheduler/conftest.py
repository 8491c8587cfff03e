import time

import pytest

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.events import SECOND
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.teams.outfits import Outfits
from tests.api.served import served, without_agents
from tests.sandbox import eventually
from tests.tasks.owner import Owner, configure


class Desk(Owner):
    """An owner with its server on, whose scheduler has a clock that the test can set."""

    def __init__(self, api, home):
        super().__init__(api.runtime, "scripted", home)
        self.api, self._ahead_ns = api, 0
        self.scheduler = api.runtime.service(Scheduler)
        self.scheduler.now_ns = lambda: time.time_ns() + self._ahead_ns
        self.teams = self.scheduler.receivers.teams

    def jump(self, seconds):
        self._ahead_ns += seconds * SECOND
        self.scheduler.look()

    def idle_task(self, **fields):
        return self.add("", start=False, title="Listener", is_briefed=True, **fields)

    def heard(self, task_id):
        return self.said(task_id, Role.PROMPT)

    async def event(self, event_id, condition):
        agenda = self.scheduler.agenda
        try:
            await eventually(lambda: condition(agenda[event_id]), 10)
        except TimeoutError:
            raise AssertionError(agenda[event_id]) from None
        await self.tasks.book.saved()
        return agenda[event_id]

    async def drained(self):
        await eventually(lambda: not self.scheduler.events.value)
        await self.tasks.book.saved()


def without_tools(monkeypatch):
    """Members then start no `okami mcp`, which takes longer than most of these tests."""
    monkeypatch.setattr(Outfits, "_server", lambda _outfits, _task_id: None)


@pytest.fixture
async def desk(sandbox, monkeypatch):
    without_tools(monkeypatch)
    settings = '[tasks]\ndefault_agent = "scripted"'
    configure(
        sandbox,
        settings,
        crashing="die no luck",
        limited="die 429 Rate limit. Try again in 2 hours.",
    )
    async with served(without_agents(sandbox)) as api:
        yield Desk(api, sandbox.home)
    assert not api.failures
