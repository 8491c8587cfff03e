"""A repository with a first commit, and the real Claude Code to work in it."""

import json

from okami_desktop.domain.driving import Choices, Mode
from okami_desktop.domain.tasks import Column, Prompt, Task
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig, call
from tests.sandbox import eventually
from tests.worktrees.conftest import Checkout

HELLO = "hello from the fake model\n"


class Shop:
    tasks = None  # Of the runtime that the test starts.

    def __init__(self, path):
        self.rig = Rig(path, CLAUDE)
        (self.rig.box.home / ".gitconfig").write_text("[user]\nname = Ana\nemail = a@example.com\n")
        self.main = Checkout(self.rig.project, self.rig.environ)
        self.main.commit("poem.txt", "roses\n", "Begin")

    def card(self, brief="", title="Say hello", *, start=True, **fields):
        fields = {"project": str(self.main.path), "choices": Choices(Mode.SKIP)} | fields
        task = Task(agent="claude", title=title, brief=Prompt(brief), **fields)
        return self.tasks.create(task, start=start)

    def task(self, task_id):
        return self.tasks.book[task_id].task

    def worktree(self, task_id):
        return Checkout(self.task(task_id).worktree.path, self.rig.environ)

    async def finished(self, task_id):
        await eventually(lambda: self.task(task_id).column in (Column.REVIEW, Column.BLOCKED), 60)
        assert self.task(task_id).failure is None
        await self.tasks.book.saved()
        return self.worktree(task_id) if self.task(task_id).worktree else None

    async def worked(self, files, title="Say hello"):
        """A card in Review with these files in its worktree, for tests that need no agent."""
        task_id = self.card(title=title, start=False)
        await self.tasks.workplace.prepare(task_id, print)
        self.tasks.book.change(task_id, is_briefed=True, column=Column.REVIEW)
        for name, text in files.items():
            self.worktree(task_id).write(name, text)
        await self.tasks.book.saved()
        return task_id

    def heard(self):
        return json.dumps(self.rig.bodies()[-1]["messages"])

    def branches(self):
        return self.main.git("branch", "--format=%(refname:short)").split()

    def close(self):
        self.rig.close()


def bash(command):
    return call("Bash", {"command": command})
