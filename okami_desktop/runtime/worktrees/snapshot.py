"""A checkout's content as a git tree, taken without touching its index or files."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from okami_desktop.domain.changes import Worktree
from okami_desktop.runtime.worktrees.git import Git, encode, literal, ref, split

_MARKER = "^(<<<<<<<|>>>>>>>) "


class Snapshot(NamedTuple):
    start: str  # What it is compared with.
    tree: str
    unreadable: Sequence[str]  # Left out, as git could not take them in.
    private: Sequence[str] = ()  # Left out on purpose.


def of_checkout(git: Git) -> Snapshot:
    start = git.commit("HEAD") or git.text("hash-object", "-t", "tree", "--stdin")
    return _take(git, start, ())


def of_worktree(git: Git, worktree: Worktree) -> Snapshot:
    # A merge that is under way has already put the other side's work into the files.
    heads = filter(None, ("HEAD", git.commit("MERGE_HEAD")))
    base = ref(worktree.base) if git.tip(worktree.base) else worktree.base_commit
    start = git.ask("merge-base", base, *heads) or worktree.base_commit
    private = set(worktree.copied)
    if private:  # The base may have come to track one.
        private -= set(git.fields("ls-tree", "-r", "-z", "--name-only", start))
    return _take(git, start, sorted(private))


def marked_files(git: Git, snapshot: Snapshot) -> list[str]:
    """Those that gained conflict markers."""
    options = "-r", "-z", "-M", "--name-only", f"-G{_MARKER}"
    touched = git.fields("diff-tree", *options, snapshot.start, snapshot.tree)
    if not touched:
        return []
    options = "-l", "-z", "-E", "--no-color", "--no-recurse-submodules"
    found = git.attempt("grep", *options, _MARKER, snapshot.tree, "--", *literal(touched))
    return [name.partition(":")[2] for name in split(found.data)]


def _take(git: Git, start: str, private: Sequence[str]) -> Snapshot:
    host, folder = git.host, git.own_folder()
    index = host.join(folder, f"okami-index-{uuid.uuid4().hex}")
    scratch = git.with_index(index)
    try:
        # The copy keeps its time, by which git knows the files that it has to read again.
        with suppress(FileNotFoundError):
            host.copy(host.join(folder, "index"), index)
        settings = "-c", "core.splitIndex=false", "-c", "core.safecrlf=false"
        added = scratch.attempt(*settings, "add", "--all", "--sparse", "--ignore-errors")
        if added.code not in (0, 1):
            raise git.failure("add", added)
        unreadable = []
        if added.code:
            unreadable = scratch.fields("ls-files", "-z", "-o", "-m", "--exclude-standard")
        if private:
            names = encode("".join(f"{name}\0" for name in private))
            scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=names)
        return Snapshot(start, scratch.text("write-tree"), unreadable, private)
    finally:
        with suppress(FileNotFoundError):
            host.remove(index)
