"""One file of a diff, made ready off the UI thread."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from okami_desktop.domain.changes import Comment, DiffLine, FileChange
from okami_desktop.ui.diff.ink import Ink

PIECE_LINES = 400  # About as many are coloured at once.


class Gap(NamedTuple):
    """Stands for the unchanged lines before a hunk."""

    lines: int
    heading: str
    place: int


class Section:
    def __init__(self, file: FileChange, *, is_gone: bool = False) -> None:
        self.file = file
        self.is_gone = is_gone  # Only comments are left of it.
        self.body: list[DiffLine | Gap] = []
        self.inks: dict[int, Ink] = {}  # By the line's key.
        self.last_number = 0
        self._pieces: list[Sequence[DiffLine]] = []
        self._piece_starts: list[int] = []
        self._lines: dict[int, DiffLine] = {}
        self._places: dict[int, int] = {}
        self._only: dict[str, DiffLine | None] = {}  # By side and text; None where several match.
        shown = 0
        for hunk in file.hunks:
            numbers = [line.old for line in hunk.lines if line.old]
            if numbers and numbers[0] > shown + 1:
                self.body.append(Gap(numbers[0] - shown - 1, hunk.heading, numbers[0]))
            shown = numbers[-1] if numbers else shown
            for piece in _cut(hunk.lines):
                self._add(piece)
        self.has_mixed_endings = {"\n", "\r\n"} <= {line.ending for line in self._lines.values()}

    def place(self, line: DiffLine) -> int:
        return self._places[key(line)]

    def piece_of(self, line: DiffLine) -> Sequence[DiffLine]:
        return self._pieces[bisect_right(self._piece_starts, self.place(line)) - 1]

    def line_of(self, comment: Comment) -> DiffLine | None:
        """The line that it quotes, also if that has moved and cannot be mistaken."""
        line = self._lines.get(-comment.line if comment.is_removed else comment.line)
        if line and line.text == comment.quote:
            return line
        return self._only.get(_wording(comment.is_removed, comment.quote))

    def nearest(self, line: DiffLine) -> DiffLine | None:
        """What has become of a line of an earlier diff."""
        if self._lines.get(key(line)) == line:
            return line
        lines = self._lines.values()
        alike = [each for each in lines if each.text == line.text] or lines
        if line.old:  # The old file stays as it is.
            return min(alike, key=lambda each: abs((each.old or each.new) - line.old), default=None)
        return min(alike, key=lambda each: abs((each.new or each.old) - line.new), default=None)

    def _add(self, piece: Sequence[DiffLine]) -> None:
        self._pieces.append(piece)
        self._piece_starts.append(len(self.body))
        for line in piece:
            self._lines[key(line)], self._places[key(line)] = line, len(self.body)
            wording = _wording(line.sign == "-", line.text)
            self._only[wording] = None if wording in self._only else line
            self.body.append(line)
            self.last_number = max(self.last_number, line.old, line.new)


def key(line: DiffLine) -> int:
    return line.new or -line.old


def _wording(is_removed: bool, text: str) -> str:
    return ("-" if is_removed else "+") + text


def _cut(lines: Sequence[DiffLine]) -> Iterator[Sequence[DiffLine]]:
    """Where possible before a line that is not indented, which is seldom inside a string."""
    start = 0
    while len(lines) - start > 2 * PIECE_LINES:
        places = range(start + PIECE_LINES, start + 2 * PIECE_LINES)
        end = next(
            (at for at in places if lines[at].text[:1].strip() and not lines[at - 1].text),
            places[0],
        )
        yield lines[start:end]
        start = end
    yield lines[start:]
