"""A diff, its folds and its comments as one list of rows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

from okami_desktop.domain.changes import Comment, DiffLine, FileChange
from okami_desktop.ui.diff.section import Gap, Section


@dataclass(frozen=True)
class Note:
    comment: Comment
    is_outdated: bool  # Its line is no longer in the diff.
    is_draft: bool  # The editor lies over it.


class Reason:
    """Says why a file has no lines to show."""


REASON = Reason()
Row = Section | DiffLine | Gap | Note | Reason  # A section stands for its own header.


class Sheet:
    def __init__(
        self,
        sections: Sequence[Section] = (),
        folded: Container[str] = (),
        comments: Sequence[Comment] = (),
        draft: Comment | None = None,
    ) -> None:
        self.comments: dict[str, list[Comment]] = defaultdict(list)
        for comment in comments:
            self.comments[comment.path].append(comment)
        paths = {section.file.path for section in sections}
        noted = dict.fromkeys([*self.comments, *([draft.path] if draft else [])])
        gone = (FileChange(path, "modified") for path in noted if path not in paths)
        self.sections = [*sections, *(Section(file, is_gone=True) for file in gone)]
        self.folded = folded
        self.rows: list[Row] = []
        self.starts: list[int] = []
        self.draft_row = -1
        for section in self.sections:
            self.starts.append(len(self.rows))
            self.rows.append(section)
            if (path := section.file.path) in folded:
                continue
            if path in noted:
                self._add_with_notes(section, draft)
            else:
                self.rows += section.body or (REASON,)
        self.starts.append(len(self.rows))
        self.digits = len(str(max((each.last_number for each in sections), default=0)))

    def number_at(self, index: int) -> int:
        return bisect_right(self.starts, index) - 1

    def section_at(self, index: int) -> Section:
        return self.sections[self.number_at(index)]

    def header_of(self, index: int) -> int:
        return self.starts[self.number_at(index)]

    def number_of(self, path: str) -> int | None:
        return next((n for n, each in enumerate(self.sections) if each.file.path == path), None)

    def counterpart(self, earlier: "Sheet", index: int) -> int:
        """Where a row of an earlier sheet is in this one, or what has taken its place."""
        if not earlier.rows or not self.rows:
            return 0
        number = self.number_of(earlier.section_at(index).file.path)
        if number is None:
            return self.starts[min(earlier.number_at(index), len(self.sections) - 1)]
        start, end = self.starts[number : number + 2]
        while not isinstance(row := earlier.rows[index], Section):
            with suppress(ValueError):
                if isinstance(row, DiffLine):
                    return self.rows.index(self.sections[number].nearest(row) or row, start, end)
                return self.rows.index(row, start, end)
            if isinstance(row, DiffLine):
                break
            index -= 1
        return start

    def _add_with_notes(self, section: Section, draft: Comment | None) -> None:
        comments = self.comments.get(section.file.path, [])
        if draft and draft.path == section.file.path and draft not in comments:
            comments = [*comments, draft]
        body: Sequence[Row] = section.body or (REASON,)
        ends = {
            comment: section.place(line) + 1 if (line := section.line_of(comment)) else 0
            for comment in comments
        }
        done = 0
        for comment in sorted(ends, key=ends.__getitem__):
            self.rows += body[done : ends[comment]]
            done = ends[comment]
            if comment == draft:
                self.draft_row = len(self.rows)
            self.rows.append(Note(comment, not done, comment == draft))
        self.rows += body[done:]
