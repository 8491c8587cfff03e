"""The agents' files, as they are listed and edited."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct

from okami_desktop.domain.changes import Changes, DiffLine, FileChange, Hunk
from okami_desktop.domain.errors import ConflictError, InvalidInputError
from okami_desktop.i18n import _

Topic = Literal["instructions", "configs"]
Syntax = Literal["", "json", "json-comments", "jsonc", "toml", "yaml", "env"]
Keys = tuple[str | int, ...]
FieldKind = Literal["switch", "number", "text", "empty", "group", "list", "other"]
BACKUP_ENDING = ".okami-backup"
LARGEST_FILE = 2_000_000
_CONTEXT_LINES = 3
_LANGUAGES = {"md": "markdown", "yml": "yaml", "jsonc": "json", "env": "bash", "txt": ""}


class Listed(Struct, frozen=True):
    path: str
    name: str  # As much of the path as tells it from the others of its group.
    agents: tuple[str, ...]
    profile: str = ""
    exists: bool = True


class ConfigField(Struct, frozen=True, gc=False):
    keys: Keys
    name: str
    kind: FieldKind  # "other" can be changed only in the text.
    text: str  # Masked. For a group or a list, how many it holds.
    line: int


class OutOfScopeError(InvalidInputError):
    """Not an agent's file, or a link that leads away from them."""


class ChangedMeanwhileError(ConflictError):
    """The file is no longer what was read."""


class InvalidTextError(InvalidInputError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(_("Line {line}: {cause}").format(line=line, cause=cause))
        self.line, self.cause = line, cause


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def ending(path: str) -> str:
    name = file_name(path).lower().removesuffix(BACKUP_ENDING)
    return "env" if name.startswith(".env") else name.rpartition(".")[2]


def language_of(path: str) -> str:
    return _LANGUAGES.get(ending(path), ending(path))


def align(old: list[str], new: list[str]) -> Iterator[tuple[bool, range, range]]:
    """Runs of lines in both texts, and whether they are the same."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[~i] != new[~i]), shortest - head)
    yield True, range(head), range(head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, a, b, c, d in middle.get_opcodes():
        yield tag == "equal", range(head + a, head + b), range(head + c, head + d)
    yield True, range(len(old) - tail, len(old)), range(len(new) - tail, len(new))


def difference(path: str, old_text: str, new_text: str) -> Changes:
    old, new = (re.findall(r".*\n|.+", text) for text in (old_text, new_text))
    lines: list[DiffLine] = []
    for is_same, before, after in align(old, new):
        if is_same:
            lines += (_line(" ", i + 1, j + 1, old[i]) for i, j in zip(before, after, strict=True))
        else:
            lines += (_line("-", i + 1, 0, old[i]) for i in before)
            lines += (_line("+", 0, j + 1, new[j]) for j in after)
    runs: list[list[int]] = []
    for index in (i for i, line in enumerate(lines) if line.sign != " "):
        if not runs or index - _CONTEXT_LINES > runs[-1][1]:
            runs.append([max(index - _CONTEXT_LINES, 0), 0])
        runs[-1][1] = index + _CONTEXT_LINES + 1
    hunks = tuple(Hunk("", tuple(lines[start:end])) for start, end in runs)
    added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
    return Changes((FileChange(file_name(path), "modified", added, removed, hunks),) * bool(hunks))


def _line(sign: Literal["+", "-", " "], old: int, new: int, text: str) -> DiffLine:
    return DiffLine(sign, old, new, text.removesuffix("\n"), "\n" * text.endswith("\n"))
