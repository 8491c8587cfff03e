"""A task's worktree, and the work in it."""

from msgspec import Struct


class Worktree(Struct, frozen=True):
    repository: str  # The checkout that it was made from.
    path: str
    cwd: str  # Where the agent works: the counterpart of the task's folder.
    branch: str
    base: str  # The branch that it merges into. Empty if the checkout was on none.
    base_commit: str


class Leftovers(Struct, frozen=True):
    """What removing a worktree would lose."""

    commits: tuple[str, ...] = ()  # Short hash and subject of each that is unmerged and unpushed.
    files: tuple[str, ...] = ()  # Changed or untracked.

    def __bool__(self) -> bool:
        return bool(self.commits or self.files)


class Comment(Struct, frozen=True):
    """A note on one line of a diff, for the agent."""

    path: str
    line: int
    is_removed: bool  # The line is numbered as in the old file.
    quote: str
    text: str
