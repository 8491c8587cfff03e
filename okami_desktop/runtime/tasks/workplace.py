"""Makes a task's folder ready for a run: its worktree, the files to copy, the set-up command."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from typing import TYPE_CHECKING

from okami_desktop.domain.conversation import Action, Entry, Role, printable
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Project, Settings
from okami_desktop.domain.tasks import Task, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Child, Host
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.runners import Runners

if TYPE_CHECKING:
    from okami_desktop.runtime.worktrees.service import Worktrees

OUTPUT_KEPT_BYTES = 20_000
MOST_FILES = 50_000


class Workplace:
    def __init__(
        self, host: Host, root: str, book: Book, runners: Runners, settings: Observable[Settings]
    ) -> None:
        self._host, self._root, self._book = host, root, book
        self._runners, self._settings = runners, settings

    @cached_property
    def worktrees(self) -> "Worktrees":
        from okami_desktop.runtime.worktrees.service import Worktrees

        return Worktrees(self._host, self._root, self._runners.tool)

    def check_folder(self, folder: str) -> None:
        """Blocks."""
        if not self._host.is_folder(folder):
            message = _("The folder {path} does not exist. Create it, or choose another.")
            raise OkamiError(message.format(path=folder))

    def files(self, folder: str) -> list[str]:
        """What @ can complete to, relative to the folder. Blocks."""
        try:
            listing = [self._runners.tool("git"), "ls-files", "-zco", "--exclude-standard"]
            if (output := self._host.run(listing, 10, cwd=folder)).code == 0:
                return output.text.split("\0")[:-1][:MOST_FILES]
        except (OkamiError, OSError):
            pass
        found = zip(self._host.walk(folder, ("",)), range(MOST_FILES // 10), strict=False)
        return sorted(file.path[len(folder) + 1 :] for file, _number in found if not file.error)

    async def prepare(self, task_id: str, say: Callable[[Entry], None]) -> str:
        """The folder to work in."""
        placing = asyncio.ensure_future(self._place(self._book[task_id].task))
        try:
            task = await asyncio.shield(placing)
        except asyncio.CancelledError:
            # Git has begun, so the run ends only when the task has learnt of its worktree.
            await asyncio.gather(placing, return_exceptions=True)
            raise
        if task.worktree and not task.is_set_up:
            project = await asyncio.to_thread(self._project, task.worktree.repository)
            if project.setup.strip():
                await self._set_up(project.setup, task.worktree.path, say)
            self._book.change(task_id, is_set_up=True)
        return task.cwd

    async def _place(self, task: Task) -> Task:
        others = (card.task for card in self._book.cards.values() if task.contest)
        rival = next((t.worktree for t in others if t.contest == task.contest and t.worktree), None)

        def make() -> dict[str, object]:
            if task.worktree and not self._host.is_folder(task.cwd):
                self.worktrees.restore(task.worktree)
                return {"is_set_up": False}
            self.check_folder(task.cwd)
            if task.isolates and not task.worktree and (top := self.worktrees.repository(task.cwd)):
                copy = self._project(top).copy
                title = task.worktree_title or task.title
                made = self.worktrees.create(task.project, title, task.id[:6], copy, rival)
                return {
                    "worktree": made,
                    "worktree_title": title,
                    "merged_into": "",
                    "is_set_up": False,
                }
            return {}

        return self._book.change(task.id, **await asyncio.to_thread(make))

    def _project(self, repository: str) -> Project:
        host = self._host
        for folder, project in self._settings.value.projects.items():
            if host.real_path(host.resolve(folder)) == host.real_path(repository):
                return project
        return Project()

    async def _set_up(self, command: str, folder: str, say: Callable[[Entry], None]) -> None:
        from okami_desktop.runtime.agents.driving.process import spawn

        ref = new_id()
        say(Entry(Role.TOOL_CALL, now_ms(), 0, command, ref, _("Set-up"), Action.RUN))
        child = await spawn(self._host, system.shell_command(command), folder, {"NO_COLOR": "1"})
        finished: Future[tuple[int, str]] = Future()
        finished.set_running_or_notify_cancel()
        # A thread of its own: many long set-ups must not use up those that the views need.
        threading.Thread(target=lambda: finished.set_result(_finish(child)), daemon=True).start()
        try:
            code, output = await asyncio.wrap_future(finished)
        finally:
            child.end()
        say(Entry(Role.TOOL_RESULT, now_ms(), 0, output, ref, failed=code != 0))
        if code:
            message = _(
                "The set-up command ended with status {code}: {output} Correct it in Settings, "
                "under Projects, then retry."
            )
            raise OkamiError(message.format(code=code, output=output.strip()[-300:]))


def _finish(child: Child) -> tuple[int, str]:
    child.stdin.close()
    tail = b""
    with child.stdout:
        while data := child.stdout.read1():
            tail = (tail + data)[-OUTPUT_KEPT_BYTES:]
    return child.wait(), printable(tail.decode(errors="replace"))
