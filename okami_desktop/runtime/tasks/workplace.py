"""Makes a task's folder ready for a run: its worktree, the files to copy, the set-up command."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from okami_desktop.domain.conversation import Action, Entry, Role, printable
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL, path_on
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Project, Settings
from okami_desktop.domain.tasks import Task, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.hosts.base import Child, Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.private_folder import make_private, private_path
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.tasks.places import reach, split_project_key
from okami_desktop.runtime.tasks.runners import Runners

if TYPE_CHECKING:
    from okami_desktop.runtime.worktrees.service import Worktrees

OUTPUT_KEPT_BYTES = 20_000
MOST_FILES = 50_000
WORKTREES = "worktrees"


class Workplace:
    def __init__(
        self, hosts: Hosts, root: str, book: Book, runners: Runners, settings: Observable[Settings]
    ) -> None:
        self._hosts, self._root, self._book = hosts, root, book
        self._runners, self._settings = runners, settings
        self._worktrees: dict[str, tuple[Host, Worktrees]] = {}
        self._making = threading.Lock()

    def worktrees(self, name: str = LOCAL) -> "Worktrees":
        """Those of one host. Does not wait, and raises HostDownError."""
        from okami_desktop.runtime.worktrees.service import Worktrees

        host = reach(self._hosts, name)
        with self._making:
            if name not in self._worktrees or self._worktrees[name][0] is not host:
                root = self._root if name == LOCAL else private_path(host, WORKTREES)
                tools = partial(self._runners.tool, host=name)
                self._worktrees[name] = host, Worktrees(host, root, tools)
            return self._worktrees[name][1]

    def check_folder(self, folder: str, name: str = LOCAL) -> str:
        """Returns its absolute form. Blocks."""
        host = reach(self._hosts, name)
        if not host.is_folder(folder := host.resolve(folder)):
            message = _("The folder {path} does not exist. Create it, or choose another.")
            raise OkamiError(message.format(path=path_on(name, folder)))
        return folder

    def files(self, folder: str, name: str = LOCAL) -> list[str]:
        """What @ can complete to, relative to the folder. Blocks."""
        host = reach(self._hosts, name)
        folder = host.resolve(folder)
        try:
            listing = [self._runners.tool("git", name), "ls-files", "-zco", "--exclude-standard"]
            if (output := host.run(listing, 10, cwd=folder)).code == 0:
                return output.text.split("\0")[:-1][:MOST_FILES]
        except (OkamiError, OSError):
            pass
        found = zip(host.walk(folder, ("",)), range(MOST_FILES // 10), strict=False)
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
            host = reach(self._hosts, task.host)
            project = await asyncio.to_thread(self._project, host, task.worktree.repository)
            if project.setup.strip():
                await self._set_up(host, project.setup, task.worktree.path, say)
            self._book.change(task_id, is_set_up=True)
        return task.cwd

    async def _place(self, task: Task) -> Task:
        others = (
            card.task
            for card in self._book.cards.values()
            if task.contest and card.task.host == task.host
        )
        rival = next((t.worktree for t in others if t.contest == task.contest and t.worktree), None)

        def make() -> dict[str, object]:
            host, worktrees = reach(self._hosts, task.host), self.worktrees(task.host)
            if task.worktree and not host.is_folder(task.cwd):
                worktrees.restore(task.worktree)
                return {"is_set_up": False}
            cwd = self.check_folder(task.cwd, task.host)
            if task.isolates and not task.worktree and (top := worktrees.repository(cwd)):
                copy = self._project(host, top).copy
                if task.host != LOCAL:
                    make_private(host, WORKTREES)
                title = task.worktree_title or task.title
                made = worktrees.create(cwd, title, task.id[:6], copy, rival)
                anew = {"worktree_title": title, "merged_into": "", "is_set_up": False}
                return {"project": cwd, "worktree": made, **anew}
            return {} if task.worktree else {"project": cwd}

        return self._book.change(task.id, **await asyncio.to_thread(make))

    def _project(self, host: Host, repository: str) -> Project:
        for key, project in self._settings.value.projects.items():
            name, folder = split_project_key(self._settings.value, key)
            if name == host.name and host.real_path(host.resolve(folder)) == host.real_path(
                repository
            ):
                return project
        return Project()

    async def _set_up(
        self, host: Host, command: str, folder: str, say: Callable[[Entry], None]
    ) -> None:
        from okami_desktop.runtime.agents.driving.process import spawn

        ref = new_id()
        say(Entry(Role.TOOL_CALL, now_ms(), 0, command, ref, _("Set-up"), Action.RUN))
        argv = system.shell_command(command, is_local=host.name == LOCAL)
        child = await spawn(host, argv, folder, {"NO_COLOR": "1"})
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
