"""Colours the lines that are in sight and a few more, a piece at a time."""

from collections.abc import Sequence

from PySide6.QtCore import QObject

from okami_desktop.domain.changes import DiffLine
from okami_desktop.runtime.background import Background
from okami_desktop.ui.diff.ink import PLAIN, Ink, ink
from okami_desktop.ui.diff.scroller import Scroller
from okami_desktop.ui.diff.section import Section, key
from okami_desktop.ui.loader import Loader

ROWS_AHEAD = 200


class Inker(QObject):
    def __init__(self, scroller: Scroller, background: Background) -> None:
        super().__init__(scroller)
        self._scroller = scroller
        self._loader = Loader(self, background, self._leave_plain)
        self._job: tuple[Section, Sequence[DiffLine]] | None = None
        scroller.moved.connect(self._start_next)

    def _start_next(self) -> None:
        if self._job is None and (job := self._next_job()):
            self._job = section, lines = job
            self._loader.load(lambda: ink(section.file.path, lines), self._finish)

    def _next_job(self) -> tuple[Section, Sequence[DiffLine]] | None:
        sheet, top = self._scroller.sheet, self._scroller.top[0]
        for index, row in enumerate(sheet.rows[top : top + ROWS_AHEAD], top):
            if isinstance(row, DiffLine) and key(row) not in (part := sheet.section_at(index)).inks:
                return part, part.piece_of(row)
        return None

    def _finish(self, inks: Sequence[Ink]) -> None:
        assert self._job
        (section, lines), self._job = self._job, None
        section.inks.update(zip(map(key, lines), inks, strict=True))
        self._scroller.viewport().update()
        self._start_next()

    def _leave_plain(self, _cause: str) -> None:
        """A lexer failed, which the log has."""
        assert self._job
        self._finish([PLAIN] * len(self._job[1]))
