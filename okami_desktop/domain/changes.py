"""A task's worktree, and the work in it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError

Status = Literal["added", "deleted", "modified", "renamed"]
Omission = Literal["", "binary", "large", "overflow", "repository", "unreadable"]
Sign = Literal["+", "-", " "]


class Worktree(Struct, frozen=True):
    repository: str  # The checkout that it was made from.
    path: str
    cwd: str  # Where the agent works: the counterpart of the task's folder.
    branch: str
    base: str  # The branch that it merges into. Empty if the checkout was on none.
    base_commit: str
    copied: tuple[str, ...] = ()  # Files brought along for the agent, which are never committed.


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


class DiffLine(Struct, frozen=True, gc=False):
    sign: Sign
    old: int  # Its number in the old file, or 0 if it is not there.
    new: int
    text: str
    ending: str = "\n"  # Or "\r\n", or nothing at the end of a file.


class Hunk(Struct, frozen=True):
    heading: str  # What git takes for the enclosing function.
    lines: tuple[DiffLine, ...]


class FileChange(Struct, frozen=True):
    path: str
    status: Status
    added: int = 0
    removed: int = 0
    hunks: tuple[Hunk, ...] = ()
    old_path: str = ""  # Of a renamed file.
    old_mode: str = ""  # As git writes it, such as 100755. Empty where there is no file.
    new_mode: str = ""
    omitted: Omission = ""  # Why its lines are not given.


class Changes(Struct, frozen=True):
    files: tuple[FileChange, ...] = ()
    conflicts: tuple[str, ...] = ()  # Files in which a merge's markers are still to be resolved.
    stamp: str = ""  # Changes whenever the content does.

    @property
    def added(self) -> int:
        return sum(file.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed for file in self.files)


class MergeConflictError(OkamiError):
    def __init__(self, message: str, files: Sequence[str]) -> None:
        super().__init__(message)
        self.files = tuple(files)


class StaleReviewError(OkamiError):
    """The content is no longer what the user reviewed."""


class NothingToMergeError(OkamiError):
    """The base has all of the work already, or there is none."""


def review_prompt(comments: Sequence[Comment]) -> str:
    """The message that takes line comments to the agent."""
    parts = ["I reviewed your changes. Please address each of these comments."]
    for comment in sorted(comments, key=lambda each: (each.path, each.line)):
        side = " (a line that you removed, numbered as in the old file)" * comment.is_removed
        quote = f"> {comment.quote}".rstrip()
        parts.append(f"{comment.path}:{comment.line}{side}\n{quote}\n\n{comment.text.strip()}")
    return "\n\n".join(parts)
