"""Merges between a worktree's branch and its base."""

from okami_desktop.domain.changes import MergeConflictError, Worktree
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.worktrees.commits import commit, require_finished, require_identity
from okami_desktop.runtime.worktrees.git import Git, encode, listed, readable, ref, split
from okami_desktop.runtime.worktrees.snapshot import marked_files, of_worktree

_MERGE = "merge", "--quiet", "--no-edit", "--no-squash", "--no-autostash"


def base_tip(git: Git, worktree: Worktree) -> str:
    if not worktree.base:
        raise OkamiError(
            _(
                "The checkout was on no branch when this task began, so there is none to merge "
                "with. Open a pull request, or merge {branch} yourself."
            ).format(branch=worktree.branch)
        )
    if not (tip := git.tip(worktree.base)):
        raise OkamiError(
            _("The branch {base} no longer exists. Create it again, then try again.").format(
                base=worktree.base
            )
        )
    return tip


def merge_into_base(git: Git, worktree: Worktree, head: str, message: str) -> None:
    """The merge is made apart from any checkout; the base then only has to move forward."""
    tip = base_tip(git, worktree)
    checkout = _checkout_of(git, worktree)
    # Moving forward onto a merge of the base would put the user's own commits on the side branch.
    own_line = git.text("rev-list", "--first-parent", "--parents", f"{tip}..{head}").splitlines()
    if not own_line or own_line[-1].split()[1:2] != [tip]:
        head = _merge_commit(git, worktree, tip, head, message)
    if checkout is None:
        # Unlike update-ref, this refuses a branch that some checkout is rebasing.
        options = "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules"
        git.run("fetch", *options, "--no-write-fetch-head", ".", f"{head}:{ref(worktree.base)}")
        return
    moved = checkout.attempt(*_MERGE, "--ff-only", "--no-overwrite-ignore", head)
    if not moved.code:
        return
    if files := _in_the_way(checkout, tip, head):
        raise OkamiError(
            _(
                "The merge would overwrite your uncommitted work in {folder}: {files}. "
                "Commit, stash or move it, then merge again."
            ).format(folder=checkout.folder, files=listed(files))
        )
    raise checkout.failure("merge", moved)


def update(git: Git, worktree: Worktree) -> tuple[str, ...]:
    tip = base_tip(git, worktree)
    snapshot = of_worktree(git, worktree)
    if marked := marked_files(git, snapshot):
        return tuple(map(readable, marked))
    commit(git, worktree, snapshot, f"Save work before merging {worktree.base}")
    if git.is_ancestor(tip, "HEAD"):
        return ()
    require_identity(git)
    message = f"Merge branch '{worktree.base}' into {worktree.branch}"
    merged = git.attempt(*_MERGE, "--ff", "--commit", "-m", message, ref(worktree.base))
    unmerged = git.fields("diff-files", "-z", "--name-only", "--diff-filter=U")
    if merged.code and not unmerged:
        raise git.failure("merge", merged)
    return tuple(map(readable, dict.fromkeys(unmerged)))


def _checkout_of(git: Git, worktree: Worktree) -> Git | None:
    """The checkout whose files have to follow the base."""
    for path, facts in git.checkouts().items():
        if "prunable" in facts:
            continue
        checkout = git.at(path)
        if facts.get("branch") == ref(worktree.base):
            require_finished(checkout, checkout.unfinished())
            return checkout
        if "detached" in facts and path == git.host.real_path(worktree.repository):
            require_finished(checkout, checkout.unfinished())
    return None


def _merge_commit(git: Git, worktree: Worktree, tip: str, head: str, message: str) -> str:
    options = "--write-tree", "-z", "--name-only", "--no-messages"
    merged = git.attempt("merge-tree", *options, tip, head)
    if merged.code not in (0, 1) or not merged.data:
        raise git.failure("merge-tree", merged)
    tree, *conflicts = split(merged.data)
    if merged.code:
        raise MergeConflictError(
            _(
                "The changes conflict with {base} in {files}. Nothing was merged. "
                "Update the worktree from {base} and let the agent resolve them."
            ).format(base=worktree.base, files=listed(conflicts)),
            list(map(readable, conflicts)),
        )
    require_identity(git)
    signed = ["-S"] * (git.ask("config", "--bool", "commit.gpgSign") == "true")
    text = f"Merge branch '{worktree.branch}'\n\n{message.strip()}".strip() + "\n"
    return git.text("commit-tree", *signed, "-p", tip, "-p", head, tree, stdin=encode(text))


def _in_the_way(checkout: Git, tip: str, head: str) -> list[str]:
    fields = checkout.fields("diff-tree", "-r", "-z", "--name-status", tip, head)
    dirty = set(checkout.dirty())
    return [
        path
        for letter, path in zip(fields[::2], fields[1::2], strict=True)
        if path in dirty or (letter == "A" and checkout.host.stat(checkout.path(path)))
    ]
