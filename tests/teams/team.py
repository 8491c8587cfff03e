"""A team of scripted agents, which call our tools through the real `okami mcp`."""

import json
from contextlib import asynccontextmanager

from msgspec.structs import replace

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Choices
from okami_desktop.domain.team import Health, Hire
from okami_desktop.runtime.teams.service import Teams
from tests.sandbox import eventually
from tests.tasks.owner import configure, owning


def tool(name, /, **arguments) -> str:
    return f"tool {name} {json.dumps(arguments)}"


def spawn(name, *steps, **more) -> str:
    return tool("spawn_agent", name=name, task="\n".join(steps), **more)


def set_up(box, text=""):
    (box.home / "work").mkdir(exist_ok=True)
    agent = '[agent]\ndefault_command = "scripted"\ndefault_workdir = "~/work"'
    configure(box, f"{text}\n{agent}", toolless="toolless")


class Team:
    def __init__(self, owner):
        self.owner, self.runtime, self.tasks = owner, owner.runtime, owner.tasks
        self.teams = owner.runtime.service(Teams)

    def id(self, name) -> str:
        return next(c.id for c in reversed(self.tasks.book.cards.values()) if c.task.name == name)

    def task(self, name):
        return self.tasks.book[self.id(name)].task

    def healths(self) -> dict[str, Health]:
        return {name: each.health for name, each in self.teams.members.value.items()}

    def heard(self, name) -> list[str]:
        """Its turns that did not come from the user or from its brief."""
        prompts = self.owner.said(self.id(name), Role.PROMPT)
        return [each for each in prompts if each.startswith(("[Result", "[News", "[Message"))]

    def results(self, name) -> list[str]:
        return self.owner.said(self.id(name), Role.TOOL_RESULT)

    def needs(self) -> list[tuple[str, str]]:
        self.runtime.monitor.publish()
        needs = self.runtime.monitor.board.value.needs
        return [(self.tasks.book[each.task_id].task.name, each.need) for each in needs]

    def set_mode(self, name, mode):
        self.tasks.edit(self.id(name), choices=Choices(mode))

    def configure(self, **sections):
        self.runtime.settings.set(replace(self.runtime.settings.value, **sections))

    async def hire(self, name, *steps, parent="ea", **more):
        """As the user."""
        return await self.teams.spawn(Hire(name=name, task="\n".join(steps), parent=parent, **more))

    async def tell(self, name, *steps):
        await self.teams.assistant()
        await self.teams.message(name, "\n".join(steps))

    async def turn(self, name, *steps) -> list[str]:
        """The results of the tools that it called."""
        await self.teams.assistant()
        before = len(self.results(name))
        await self.tell(name, *steps)
        await self.until(**{name: Health.IDLE})
        return self.results(name)[before:]

    async def until(self, **healths):
        await self.tasks.book.saved()
        try:
            await eventually(lambda: healths.items() <= self.healths().items())
        except TimeoutError:
            raise AssertionError(self.teams.members.value) from None

    async def rest(self):
        """Until nobody is at work."""
        await self.tasks.book.saved()
        await eventually(lambda: not {Health.RUNNING, Health.QUEUED} & {*self.healths().values()})


@asynccontextmanager
async def teamed(environ):
    async with owning(environ) as owner:
        team = Team(owner)
        await team.teams.open()
        yield team
    assert not owner.failures
