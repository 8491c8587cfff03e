"""Pushes a worktree's branch and opens a pull request with GitHub's own command."""

import re

from okami_desktop.domain.changes import Worktree
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees.git import ENVIRON, Git, cause, encode, ref

TIMEOUT_S = 120
LOGGED_OUT = 4  # Its exit status.
_ENVIRON = {
    **ENVIRON,
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    **dict.fromkeys(("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "GH_REPO")),
}


def remote_for(git: Git, worktree: Worktree) -> str:
    """Where the user's own push of the base would go."""
    remotes, base = git.text("remote").split(), f"branch.{worktree.base}"
    keys = f"{base}.pushRemote", "remote.pushDefault", f"{base}.remote"
    for remote in (*(git.ask("config", key) for key in keys), "origin", *remotes):
        if remote in remotes:
            return remote
    raise OkamiError(
        _("The repository has no remote. Add one with git remote add origin URL, or merge here.")
    )


def push(git: Git, worktree: Worktree, remote: str, head: str) -> None:
    pushed = git.attempt("push", "--no-follow-tags", "--", remote, f"{head}:{ref(worktree.branch)}")
    if pushed.code:
        raise OkamiError(
            _(
                "Could not push {branch} to {remote}. The work is committed in the worktree. "
                "Fix the cause and try again.\n{cause}"
            ).format(branch=worktree.branch, remote=remote, cause=cause(pushed))
        )


def open_request(git: Git, gh: str, worktree: Worktree, title: str, body: str) -> str:
    argv = [gh, "pr", "create", f"--title={title.strip() or worktree.branch}", "--body-file=-"]
    if worktree.base:
        argv.append(f"--base={worktree.base}")
    # With several remotes the branch may be in a fork, which gh finds only if it is not told.
    if len(git.text("remote").split()) == 1:
        argv.append(f"--head={worktree.branch}")
    try:
        output = git.host.run(argv, TIMEOUT_S, cwd=git.folder, environ=_ENVIRON, stdin=encode(body))
    except OSError as error:
        raise _not_opened(str(error)) from error
    if not output.code and (found := re.search(r"^https?://\S+", output.text, re.MULTILINE)):
        return found[0]
    if found := re.search(r"already exists:\s+(https?://\S+)", output.errors):
        return found[1]
    if output.code == LOGGED_OUT:
        raise OkamiError(
            _("The branch is pushed, but gh is not logged in. Run gh auth login, then try again.")
        )
    raise _not_opened(cause(output))


def _not_opened(why: str) -> OkamiError:
    return OkamiError(
        _(
            "The branch is pushed, but gh could not open the pull request. "
            "Fix the cause and try again.\n{cause}"
        ).format(cause=why)
    )
