"""Makes a worktree, or makes it again."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from okami_desktop.domain.changes import Worktree
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees import copies
from okami_desktop.runtime.worktrees.git import Git, ref

LONGEST_SLUG = 40


def create(
    inside: Git, root: str, title: str, key: str, copy: Sequence[str], beside: Worktree | None
) -> Worktree:
    host, main = inside.host, inside.at(inside.top())
    if beside and beside.repository != main.folder:
        beside = None
    head = main.commit(beside.base_commit if beside else "HEAD")
    if not head:
        raise OkamiError(
            _("{folder} has no commit yet. Make a first commit, or run without a worktree.").format(
                folder=main.folder
            )
        )
    copied = copies.find(main, copy)
    name = f"{_slug(title) or 'task'}-{_slug(key)}"
    branch = f"okami/{name}"
    git = main.at(host.join(root, name, main.folder.rpartition(host.separator)[2]))
    if not main.tip(branch):
        main.run("branch", "--no-track", branch, head)
    worktree = Worktree(
        repository=main.folder,
        path=git.folder,
        cwd=git.path(inside.text("rev-parse", "--show-prefix")).rstrip(host.separator),
        branch=branch,
        base=beside.base if beside else main.branch(),
        base_commit=main.ask("merge-base", head, ref(branch)) or head,
        copied=copied,
    )
    check_out(main, worktree)
    return worktree


def check_out(main: Git, worktree: Worktree) -> None:
    """Does whatever an earlier attempt left undone."""
    git = main.at(worktree.path)
    known = main.registered(worktree.path)
    if not is_checkout(git):
        _add(main, worktree, known)
    elif known.get("locked") == "initializing":  # Git was stopped while it wrote the files.
        with suppress(FileNotFoundError):
            git.host.remove(git.host.join(git.own_folder(), "index.lock"))
        git.run("reset", "--hard", "--quiet", "--no-recurse-submodules")
        main.run("worktree", "unlock", worktree.path)
    copies.bring(main, git, worktree.copied)
    main.host.make_folder(worktree.cwd)  # Git does not carry a folder with nothing tracked in it.


def is_checkout(git: Git) -> bool:
    """A folder that lost its link to git would pass for a part of any repository above it."""
    return git.top() == git.host.real_path(git.folder)


def require_vacant(git: Git) -> None:
    if git.host.names(git.folder):
        raise OkamiError(
            _(
                "{folder} holds files but is not a git worktree. "
                "Keep what you need from it, delete it and try again."
            ).format(folder=git.folder)
        )
    with suppress(FileNotFoundError):
        git.host.remove(git.folder)


def _add(main: Git, worktree: Worktree, known: dict[str, str]) -> None:
    require_vacant(main.at(worktree.path))
    # It goes back to where the agent left it, which may be the only way to those commits.
    branch = known.get("branch", "").removeprefix("refs/heads/")
    start = branch if main.tip(branch) else worktree.branch
    if "detached" in known and main.commit(known["HEAD"]):
        start = known["HEAD"]
    elif not main.tip(start):
        raise OkamiError(
            _("The worktree {folder} and its branch {branch} are gone. Start a new task.").format(
                folder=worktree.path, branch=worktree.branch
            )
        )
    if known.get("locked") == "initializing":
        main.run("worktree", "unlock", worktree.path)
    if known:
        main.run("worktree", "remove", worktree.path)
    main.run("worktree", "add", "--quiet", worktree.path, start)


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:LONGEST_SLUG].rstrip("-")
