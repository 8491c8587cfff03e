"""The process that owns a data folder, without its window: in the test's own, or as a script."""

import asyncio
import os
import shlex
import sys
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Reply
from okami_desktop.domain.tasks import Phase, Prompt, Task
from okami_desktop.runtime.api.control import ControlServer
from okami_desktop.runtime.api.handlers import handlers
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.local import LocalHost
from okami_desktop.runtime.owner import try_to_own
from tests.sandbox import eventually

SCRIPTED = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("scripted_agent.py"))])
PATIENCE_S = 60


def configure(box, text="", **agents):
    """Each agent is the scripted one, with a first step."""
    steps = {"scripted": ""} | agents
    lines = [f'{name} = """{SCRIPTED} {shlex.quote(step)}"""' for name, step in steps.items()]
    Path(box.folder.settings).write_text("\n".join([text, "[acp_agents]", *lines]))


def running_in(folder) -> list[list[str]]:
    """The command lines of the processes that work in a folder."""
    return [process.argv for process in LocalHost().processes_in(str(folder))]


class Owner:
    def __init__(self, runtime, agent, project):
        self.runtime, self.tasks, self.failures = runtime, runtime.tasks, []
        self._defaults = {"agent": agent, "project": str(project), "isolates": False}
        runtime.background.failures.subscribe(self.failures.append)

    def add(self, text, *, start=True, **fields) -> str:
        fields = self._defaults | {"brief": Prompt(text)} | fields
        return self.tasks.create(Task(**fields), start=start)

    def said(self, task_id, role=Role.ANSWER) -> list[str]:
        entries = self.tasks.book.store.messages(task_id, 0)[1]
        return [entry.text for entry in entries if entry.role is role]

    def outcomes(self, task_id) -> list[str]:
        return [run.outcome for run in self.tasks.book.store.runs(task_id)]

    async def until(self, task_id, condition):
        """The first card, as the views get it, that meets the condition."""
        await self.tasks.book.saved()
        try:
            await eventually(lambda: condition(self.tasks.cards[task_id]), PATIENCE_S)
        except TimeoutError:
            raise AssertionError(self.tasks.cards[task_id]) from None
        return self.tasks.cards[task_id]

    async def saying(self, task_id, text):
        await self.until(task_id, lambda _card: text in "".join(self.said(task_id)))
        await self.tasks.book.saved()  # The store has the words before the views get the card.
        return self.tasks.cards[task_id]

    async def settled(self, task_id) -> Task:
        return (await self.until(task_id, lambda card: card.live.phase is Phase.IDLE)).task

    async def turn(self, task_id, text) -> Task:
        self.tasks.send(task_id, Prompt(text))
        return await self.settled(task_id)

    async def asked(self, task_id):
        card = await self.until(task_id, lambda c: c.live.requests or c.live.phase is Phase.IDLE)
        assert card.live.requests, card
        return card.live.requests[0]

    async def answer(self, task_id, allowed=True, *, for_task=False):
        """Answer the next request, and return it."""
        pending = await self.asked(task_id)
        self.tasks.approvals.answer(task_id, pending.id, Reply(allowed), for_task=for_task)
        await self.until(task_id, lambda card: pending not in card.live.requests)
        return pending.request


@asynccontextmanager
async def owning(environ, agent="scripted", project=""):
    folder = DataFolder.find(environ)
    with ExitStack() as stack:
        assert stack.enter_context(try_to_own(folder))
        runtime = Runtime(folder, LocalHost(environ))
        owner = Owner(runtime, agent, project or environ["HOME"])
        runtime.start()
        try:
            with closing(ControlServer(folder, handlers(runtime, print))):
                await eventually(lambda: owner.tasks.is_open.value or runtime.tasks_failure.value)
                yield owner
        finally:
            await runtime.stop()


def owning_rig(rig):
    return owning(rig.environ, rig.kind, rig.project)


async def _serve():
    async with owning(dict(os.environ)):
        print("open", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve())
