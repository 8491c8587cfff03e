"""What the rest of the app asks of git. Methods block, and any thread may call them."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from okami_desktop.domain.changes import Changes, Leftovers, Worktree
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.i18n import _
from okami_desktop.runtime.file_errors import working_on
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.worktrees import creation, merging, pull_requests, removal, snapshot
from okami_desktop.runtime.worktrees.commits import commit_reviewed
from okami_desktop.runtime.worktrees.diff import read_changes
from okami_desktop.runtime.worktrees.git import Git, cause

OLDEST_GIT = 2, 38  # It can merge without a checkout.
NOTHING = Leftovers()


class Worktrees:
    def __init__(self, host: Host, root: str, programs: Callable[[str], str]) -> None:
        self._host, self._root, self._programs = host, root, programs
        self._locks: dict[str, threading.Lock] = {}
        self._recent_git = ""

    def repository(self, folder: str) -> str | None:
        """The top of the checkout that a folder is in."""
        try:
            return Git(self._host, self._programs("git"), folder).top() or None
        except HostDownError:  # A no would have the task work in the user's own checkout.
            raise
        except OkamiError:
            return None

    def create(
        self,
        folder: str,
        title: str,
        key: str,
        copy: Sequence[str] = (),
        beside: Worktree | None = None,
    ) -> Worktree:
        """Beside another worktree, it begins where that one began."""
        inside = self._inside(folder)
        with self._holding(inside.shared_folder()):
            return creation.create(inside, self._root, title, key, copy, beside)

    def restore(self, worktree: Worktree) -> None:
        """Check it out again if its folder is gone."""
        with self._holding(worktree.path):
            if not creation.is_checkout(self._git(worktree.path)):
                main = self._main(worktree)
                with self._holding(main.shared_folder()):
                    creation.check_out(main, worktree)

    def changes(self, worktree: Worktree) -> Changes:
        """All that a merge would bring."""
        with self._holding(worktree.path):
            git = self._checkout(worktree)
            return read_changes(git, snapshot.of_worktree(git, worktree))

    def changes_in(self, folder: str) -> Changes:
        """What is uncommitted in the checkout that a folder is in."""
        git = self._git(self._inside(folder).top())
        with self._holding(git.folder):
            return read_changes(git, snapshot.of_checkout(git))

    def merge(self, worktree: Worktree, message: str, stamp: str) -> None:
        with self._holding(worktree.path):
            git = self._checkout(worktree)
            merging.base_tip(git, worktree)
            head = commit_reviewed(git, worktree, message, stamp)
            with self._holding(git.shared_folder()):
                merging.merge_into_base(git, worktree, head, message)

    def is_merged(self, worktree: Worktree, stamp: str) -> bool:
        """Whether the base has the commit that holds what was reviewed."""
        with self._holding(worktree.path):
            git = self._main(worktree)
            head, tip = git.tip(worktree.branch), git.tip(worktree.base)
            return bool(head and tip) and git.tree(head) == stamp and git.is_ancestor(head, tip)

    def update(self, worktree: Worktree) -> tuple[str, ...]:
        """Merge the base into the worktree. The files in conflict are left for the agent."""
        with self._holding(worktree.path):
            return merging.update(self._checkout(worktree), worktree)

    def open_pull_request(self, worktree: Worktree, title: str, body: str, stamp: str) -> str:
        with self._holding(worktree.path):
            git = self._checkout(worktree)
            remote, gh = pull_requests.remote_for(git, worktree), self._programs("gh")
            pull_requests.push(git, worktree, remote, commit_reviewed(git, worktree, title, stamp))
            return pull_requests.open_request(git, gh, worktree, title, body)

    def leftovers(self, worktree: Worktree) -> Leftovers:
        with self._holding(worktree.path):
            if self._is_gone(worktree):
                return NOTHING
            return removal.leftovers(self._main(worktree), worktree)

    def remove(self, worktree: Worktree, agreed: Leftovers = NOTHING) -> None:
        with self._holding(worktree.path):
            if self._is_gone(worktree):
                removal.remove_parent(self._git(worktree.path))
                return
            main = self._main(worktree)
            with self._holding(main.shared_folder()):
                removal.remove(main, worktree, agreed)

    @contextmanager
    def _holding(self, path: str) -> Iterator[None]:
        """A worktree is taken before its repository, so that a slow hook holds up no other task."""
        with self._locks.setdefault(path, threading.Lock()), working_on(path):
            yield

    def _git(self, folder: str) -> Git:
        git = Git(self._host, self._programs("git"), folder)
        if git.program != self._recent_git:
            version = git.at(self._host.separator).text("version")
            if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
                raise OkamiError(
                    _("Okami needs git {needed} or later, and found {found}. Upgrade git.").format(
                        needed=".".join(map(str, OLDEST_GIT)), found=version
                    )
                )
            self._recent_git = git.program
        return git

    def _inside(self, folder: str) -> Git:
        git = self._git(folder)
        if (asked := git.attempt("rev-parse", "--show-toplevel")).code:
            raise OkamiError(
                _("{folder} is not in a git checkout. Choose a folder that is.\n{cause}").format(
                    folder=folder, cause=cause(asked)
                )
            )
        return git

    def _checkout(self, worktree: Worktree) -> Git:
        git = self._git(worktree.path)
        if not creation.is_checkout(git):
            raise OkamiError(
                _(
                    "The worktree {folder} is gone, or git no longer knows it. "
                    "Restore it, or discard the task."
                ).format(folder=worktree.path)
            )
        return git

    def _main(self, worktree: Worktree) -> Git:
        """The checkout that it came from may be a worktree too, and since removed."""
        for folder in (worktree.repository, worktree.path):
            if creation.is_checkout(git := self._git(folder)):
                return git if folder == worktree.repository else git.at(git.shared_folder())
        raise OkamiError(
            _("The repository {folder} is gone or has moved. Put it back, then try again.").format(
                folder=worktree.repository
            )
        )

    def _is_gone(self, worktree: Worktree) -> bool:
        return not any(map(self._host.is_folder, (worktree.path, worktree.repository)))
