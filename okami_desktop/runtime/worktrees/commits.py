"""Turns what is in a worktree into commits on its branch."""

from okami_desktop.domain.changes import (
    MergeConflictError,
    NothingToMergeError,
    StaleReviewError,
    Worktree,
)
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees.git import Git, cause, encode, listed, readable, ref
from okami_desktop.runtime.worktrees.snapshot import Snapshot, marked_files, of_worktree


def commit_reviewed(git: Git, worktree: Worktree, message: str, stamp: str) -> str:
    """The commit that holds exactly what the user reviewed."""
    snapshot = of_worktree(git, worktree)
    if snapshot.tree != stamp:
        raise StaleReviewError(_("The files changed after you opened them. Review them again."))
    if marked := marked_files(git, snapshot):
        raise MergeConflictError(
            _("Conflict markers are left in {files}. Ask the agent to resolve them.").format(
                files=listed(marked)
            ),
            list(map(readable, marked)),
        )
    if snapshot.tree == git.tree(snapshot.start):
        raise NothingToMergeError(_("There are no changes to merge. Ask for some, or discard."))
    _refuse_committed_copies(git, snapshot)
    commit(git, worktree, snapshot, message)
    head = git.commit("HEAD")
    if git.tree(head) != stamp:
        raise StaleReviewError(_("A commit hook changed the files. Review them again."))
    return head


def commit(git: Git, worktree: Worktree, snapshot: Snapshot, message: str) -> None:
    unfinished = git.unfinished()
    if unfinished != "merge":
        require_finished(git, unfinished)
    _return_to_branch(git, worktree)
    if not unfinished and snapshot.tree == git.tree("HEAD"):
        if git.ask("diff-index", "--cached", "--name-only", "HEAD"):
            git.run("read-tree", "--reset", "HEAD")  # Staged, then undone in the files.
        return
    require_identity(git)
    git.run("read-tree", "--reset", snapshot.tree)
    options = "--quiet", "--cleanup=whitespace", "--file=-"
    done = git.attempt("commit", *options, stdin=encode(message.strip() or worktree.branch))
    if done.code:
        raise OkamiError(
            _(
                "Git or one of its hooks refused the commit. The work is still in the worktree. "
                "Fix the cause, or ask the agent to.\n{cause}"
            ).format(cause=cause(done))
        )


def require_identity(git: Git) -> None:
    if not (git.ask("var", "GIT_AUTHOR_IDENT") and git.ask("var", "GIT_COMMITTER_IDENT")):
        raise OkamiError(
            _(
                "Git does not know who you are. Run git config --global user.name NAME "
                "and git config --global user.email ADDRESS, then try again."
            )
        )


def require_finished(git: Git, command: str) -> None:
    if command:
        raise OkamiError(
            _("{folder} is in the middle of a git {command}. Finish or abort it first.").format(
                folder=git.folder, command=command
            )
        )


def _return_to_branch(git: Git, worktree: Worktree) -> None:
    """Agents like to make branches of their own. Such a branch stays as it is."""
    current, tip = git.branch(), git.tip(worktree.branch)
    if current == worktree.branch:
        return
    if tip and not git.is_ancestor(tip, "HEAD"):
        raise OkamiError(
            _(
                "The worktree is on {current}, which lacks commits of {branch}. "
                "Ask the agent to bring its work back to {branch}."
            ).format(current=current or "HEAD", branch=worktree.branch)
        )
    git.run("branch", "--force", "--no-track", worktree.branch, "HEAD")
    git.run("symbolic-ref", "HEAD", ref(worktree.branch))


def _refuse_committed_copies(git: Git, snapshot: Snapshot) -> None:
    if not snapshot.private:
        return
    commits = git.run("rev-list", "HEAD", f"^{snapshot.start}")
    options = "--stdin", "-r", "-z", "-c", "--name-only", "--no-commit-id"
    touched = git.text("diff-tree", *options, stdin=commits).split("\0")
    if found := sorted(set(snapshot.private).intersection(touched)):
        raise OkamiError(
            _(
                "The agent committed files that were only copied for it: {files}. "
                "Ask it to rewrite its commits without them."
            ).format(files=listed(found))
        )
