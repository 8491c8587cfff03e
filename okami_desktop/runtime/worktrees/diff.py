"""The changes in a snapshot, file by file. Every file is listed; lines are given within limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from okami_desktop.domain.changes import Changes, FileChange, Hunk, Omission, Status
from okami_desktop.runtime.worktrees.git import Git, literal, readable
from okami_desktop.runtime.worktrees.patch import Sections, parse_patch
from okami_desktop.runtime.worktrees.snapshot import Snapshot, marked_files

FILE_LINES = 50_000  # Added and removed.
FILE_BYTES = 5_000_000  # Of the larger version.
TOTAL_LINES = 100_000
TOTAL_BYTES = 50_000_000
TOTAL_FILES = 2_000
PATHS_PER_CALL = 100  # A command line has a limit.

SUBMODULE_MODE = "160000"
_DIFF = "diff-tree", "-r", "-M", "--ignore-submodules=none"
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass
class _Entry:
    modes: tuple[str, str]
    blobs: tuple[str, str]
    status: Status
    paths: tuple[str, ...]  # The old one first, if it was renamed.
    added: int = 0
    removed: int = 0
    omitted: Omission = ""


def read_changes(git: Git, snapshot: Snapshot) -> Changes:
    entries = _entries(git, snapshot)
    _limit(git, [entry for entry in entries if not entry.omitted])
    sections = _sections(git, snapshot, entries)
    files = [_file(entry, sections) for entry in entries]
    files += [
        FileChange(readable(path), "modified", omitted="unreadable") for path in snapshot.unreadable
    ]
    conflicts = tuple(map(readable, marked_files(git, snapshot)))
    return Changes(tuple(files), conflicts, snapshot.tree)


def _entries(git: Git, snapshot: Snapshot) -> list[_Entry]:
    fields = iter(git.fields(*_DIFF, "-z", "--raw", "--numstat", snapshot.start, snapshot.tree))
    entries: list[_Entry] = []
    uncounted = iter(entries)  # The counts follow the list of files, in the same order.
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, old, new, letter = field[1:].split()
            status = _STATUSES.get(letter[0], "modified")
            paths = (next(fields), next(fields)) if status == "renamed" else (next(fields),)
            entries.append(_Entry((old_mode, new_mode), (old, new), status, paths))
            continue
        entry = next(uncounted)
        added, removed, _path = field.split("\t", 2)
        if entry.status == "renamed":
            next(fields), next(fields)
        if SUBMODULE_MODE in entry.modes:
            entry.omitted = "repository"
        elif added == "-":
            entry.omitted = "binary"
        else:
            entry.added, entry.removed = int(added), int(removed)
    return entries


def _limit(git: Git, entries: Sequence[_Entry]) -> None:
    """Small changes come first, so that generated files cannot crowd out the real work."""
    blobs = [blob for entry in entries for blob in entry.blobs if blob.strip("0")]
    asked = "\n".join(blobs).encode()
    answers = git.text("cat-file", "--batch-check=%(objectsize)", stdin=asked).split()
    sizes = dict(zip(blobs, map(int, answers), strict=True))
    files = all_lines = all_bytes = 0
    for entry in sorted(entries, key=lambda each: each.added + each.removed):
        lines = entry.added + entry.removed
        if not lines:
            continue
        size = max(sizes.get(blob, 0) for blob in entry.blobs)
        if lines > FILE_LINES or size > FILE_BYTES:
            entry.omitted = "large"
            continue
        files, all_lines, all_bytes = files + 1, all_lines + lines, all_bytes + size
        if files > TOTAL_FILES or all_lines > TOTAL_LINES or all_bytes > TOTAL_BYTES:
            entry.omitted = "overflow"


def _sections(git: Git, snapshot: Snapshot, entries: Sequence[_Entry]) -> Sections:
    command = *_DIFF, "--patch", "--full-index", snapshot.start, snapshot.tree, "--"
    if not any(entry.omitted in ("large", "overflow") for entry in entries):
        return parse_patch(git.run(*command))
    wanted = [entry for entry in entries if not entry.omitted and entry.added + entry.removed]
    sections: Sections = {}
    for first in range(0, len(wanted), PATHS_PER_CALL):
        paths = [path for entry in wanted[first : first + PATHS_PER_CALL] for path in entry.paths]
        sections |= parse_patch(git.run(*command, *literal(paths)))
    return sections


def _file(entry: _Entry, sections: Sections) -> FileChange:
    old, new = entry.blobs
    hunks: tuple[Hunk, ...] = ()
    if not entry.omitted and old != new:
        # A file that became a link is printed as one that went and one that came.
        none = "0" * len(old)
        hunks = sections.get((old, new)) or (
            sections.get((old, none), ()) + sections.get((none, new), ())
        )
    old_mode, new_mode = (mode.lstrip("0") for mode in entry.modes)
    return FileChange(
        readable(entry.paths[-1]),
        entry.status,
        entry.added,
        entry.removed,
        hunks,
        readable(entry.paths[0]) if entry.status == "renamed" else "",
        old_mode,
        new_mode,
        entry.omitted,
    )
