"""Removes a worktree, and never more than the user knows of. Only git deletes its files."""

from contextlib import suppress

from okami_desktop.domain.changes import Leftovers, Worktree
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees import copies
from okami_desktop.runtime.worktrees.creation import is_checkout, require_vacant
from okami_desktop.runtime.worktrees.diff import SUBMODULE_MODE
from okami_desktop.runtime.worktrees.git import Git, listed, readable


def leftovers(main: Git, worktree: Worktree) -> Leftovers:
    git = main.at(worktree.path)
    files = _files(main, git, worktree) if is_checkout(git) else []
    return Leftovers(_commits(main, worktree), tuple(map(readable, files)))


def remove(main: Git, worktree: Worktree, agreed: Leftovers) -> None:
    host, git = main.host, main.at(worktree.path)
    if users := host.processes_in(worktree.path):
        names = [f"{' '.join(user.argv[:1])} ({user.pid})" for user in users]
        raise OkamiError(
            _("The worktree is in use by {programs}. Close them, then try again.").format(
                programs=listed(names)
            )
        )
    ignore_key = ""
    if is_checkout(git):
        ignore_key = copies.ignore_key(git)
    else:
        require_vacant(git)
    lost, allowed = leftovers(main, worktree), {*agreed.commits, *agreed.files}
    if more := [each for each in (*lost.commits, *lost.files) if each not in allowed]:
        raise OkamiError(
            _(
                "The worktree holds work that would be lost: {work}. "
                "Merge it, or agree to discard it."
            ).format(work=listed(more))
        )
    if main.registered(worktree.path):
        # Once is for uncommitted files and submodules; a locked worktree would take it twice.
        main.run("worktree", "remove", "--force", worktree.path)
    if ignore_key:
        main.attempt("config", "--local", "--unset-all", ignore_key)
    remove_parent(git)
    if main.tip(worktree.branch):
        main.run("branch", "--delete", "--force", worktree.branch)


def remove_parent(git: Git) -> None:
    with suppress(OSError):  # It stays if anything else is in it.
        git.host.remove(git.folder.rpartition(git.host.separator)[0])


def _commits(main: Git, worktree: Worktree) -> tuple[str, ...]:
    head = main.registered(worktree.path).get("HEAD")
    heads = [main.tip(worktree.branch), head and main.commit(head)]
    if not any(heads):
        return ()
    kept = f"--exclude={worktree.branch}", "--branches", "--remotes", "--tags"
    options = (
        "--topo-order",
        "--no-commit-header",
        "--format=%h %s",
        "--abbrev=10",
        "--encoding=UTF-8",
    )
    found = main.text("rev-list", *options, *filter(None, heads), "--not", *kept, "--")
    return tuple(readable(line) for line in found.split("\n") if line)


def _files(main: Git, git: Git, worktree: Worktree) -> list[str]:
    files = [name for name in git.dirty() if name not in worktree.copied]
    files += [name for name in worktree.copied if not copies.is_unchanged(main, git, name)]
    # A repository within takes its own commits with it, and another worktree its files.
    for entry in git.fields("ls-files", "-z", "--stage"):
        if entry.startswith(SUBMODULE_MODE):
            inner = git.at(git.path(name := entry.partition("\t")[2]))
            if is_checkout(inner) and inner.ask(
                "rev-list", "-1", "HEAD", "--branches", "--not", "--remotes"
            ):
                files.append(name)
    host, top = git.host, git.top()
    within = (path for path in git.checkouts() if path != top and host.contains(top, path))
    files += [path[len(top) + 1 :] + "/" for path in within if host.is_folder(path)]
    return list(dict.fromkeys(files))
