"""A diff to read and comment on."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.changes import Changes, Comment
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.background import Background
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.diff import wording
from okami_desktop.ui.diff.canvas import Canvas
from okami_desktop.ui.diff.commenting import Commenting
from okami_desktop.ui.diff.inker import Inker
from okami_desktop.ui.diff.section import Section
from okami_desktop.ui.diff.sheet import Sheet
from okami_desktop.ui.diff.wrapping import visible
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import GAP, Span, TextLine, tooltip

LIST_WIDTH = 280
WIDTH_FOR_LIST = 900


class Prepared(NamedTuple):
    sections: Sequence[Section] = ()
    conflicts: frozenset[str] = frozenset()
    added: int = 0
    removed: int = 0


class DiffView(QWidget):
    comments_changed = Signal(object)  # By the user: all comments, as a tuple.

    def __init__(self, background: Background) -> None:
        super().__init__()
        self.canvas = Canvas()
        self.files: RowList[Section] = RowList(
            _("Changed files"), lambda each: each.file.path, self._describe, 28, ruled=False
        )
        self.summary = TextLine()
        self.commenting = Commenting(self.canvas)
        self._prepared = Prepared()
        self._folded: set[str] = set()
        self._preparer = Loader(self, background, self._show_failure)
        self._inker = Inker(self.canvas, background)
        self._side = Surface(column(self.files, margins=(0, 4, 1, 0)), sides="r")
        self._side.setFixedWidth(LIST_WIDTH)
        self._side.hide()
        self._bar = self._make_bar()
        body = row(self._side, (self.canvas, 1), gap=0)
        self.setLayout(column(self._bar, (body, 1), self.commenting.banner, gap=0))
        self.setFocusProxy(self.canvas)
        self.files.keeps_selection = True
        self.files.chosen.connect(self._show_file)
        self.files.opened.connect(self._open_file)
        self.canvas.fold_asked.connect(self._toggle)
        self.canvas.moved.connect(self._follow)
        self.commenting.rearranged.connect(self._arrange)
        self.commenting.changed.connect(self.comments_changed)
        self._arrange()

    @property
    def takes_comments(self) -> bool:
        return self.canvas.takes_comments

    @takes_comments.setter
    def takes_comments(self, wanted: bool) -> None:
        if wanted != self.takes_comments:
            self.canvas.takes_comments = wanted
            self._arrange()

    def show_changes(self, changes: Changes | None, when_empty: Message) -> None:
        """None says that other work is loading, and ends the scroll, folds and draft of this."""
        if changes is None:
            self._preparer.drop()
            self._prepared, self._folded, self.canvas.when_empty = Prepared(), set(), None
            self.commenting.drop_draft()
            self._arrange()
            return
        earlier = self._prepared

        def show(prepared: Prepared) -> None:
            if (prepared, when_empty) != (self._prepared, self.canvas.when_empty):
                self._prepared, self.canvas.when_empty = prepared, when_empty
                self._arrange()

        self._preparer.load(lambda: _prepare(changes, earlier), show)

    def show_comments(self, comments: Sequence[Comment]) -> None:
        self.commenting.show(comments)

    def finish_comment(self) -> None:
        """Save the comment that is being written, as before sending them all."""
        self.commenting.save()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_side()

    def _make_bar(self) -> Surface:
        keys = _(
            "↑ ↓ line · Shift selects · N P file · [ ] change or comment · ← → fold · "
            "Enter comments · Del deletes a comment"
        )
        self.summary.setToolTip(tooltip(keys.replace(" · ", "\n")))
        buttons = (
            Button("", self._fold_all, "ghost", icon_name="chevrons-down-up", hint=_("Fold all")),
            Button(
                "", self._unfold_all, "ghost", icon_name="chevrons-up-down", hint=_("Unfold all")
            ),
        )
        bar = Surface(row((self.summary, 1), *buttons, gap=2, margins=(14, 0, 8, 1)), sides="b")
        bar.setFixedHeight(34)
        return bar

    def _arrange(self) -> None:
        prepared, comments, draft = self._prepared, self.commenting.comments, self.commenting.draft
        if draft:
            self._folded.discard(draft.path)
        is_loading = self.canvas.when_empty is None
        sheet = Sheet() if is_loading else Sheet(prepared.sections, self._folded, comments, draft)
        self._bar.setVisible(bool(sheet.rows))
        self.files.show_records(sheet.sections, Message(""))
        self.files.viewport().update()
        self.canvas.drawing.conflicts = prepared.conflicts
        self.canvas.show_sheet(sheet)
        self._show_side()
        count = len(prepared.sections)
        said = ngettext("{count} file", "{count} files", count).format(count=formats.number(count))
        counts = wording.counts(prepared.added, prepared.removed)
        right = Span(_("Click a line to comment") * self.takes_comments, "mute", "small")
        if comments:
            noted = ngettext("{count} comment", "{count} comments", len(comments))
            right = Span(noted.format(count=len(comments)), "orange", "small", "message-square")
        self.summary.show_spans([Span(said, "text", "strong"), *counts], [right])

    def _show_side(self) -> None:
        self._side.setVisible(self.width() >= WIDTH_FOR_LIST and len(self.files.records) > 1)

    def _show_failure(self, cause: str) -> None:
        self._prepared = Prepared()
        self.canvas.when_empty = Message(
            _("Cannot show the changes"), cause, "circle-alert", "danger"
        )
        self._arrange()

    def _describe(self, section: Section) -> Row:
        file, comments = section.file, self.canvas.sheet.comments
        word, icon, tone = wording.mark(section, self._prepared.conflicts)
        folder, _slash, name = visible(file.path).rstrip("/").rpartition("/")
        left = [Span(name, icon=icon, icon_tone=tone)]
        right = wording.counts(file.added, file.removed, len(comments.get(file.path, ())))
        # The two would share the room equally, and the name must stay whole.
        if sum(span.width() + GAP for span in (*left, *left, *right)) < LIST_WIDTH - 3 * GAP:
            left.append(Span(folder, "mute", "small", is_path=True))
        return Row([Line(left, right)], hint=f"{file.path} · {word}")

    def _show_file(self, section: Section) -> None:
        self.canvas.show_file(self.canvas.sheet.number_of(section.file.path) or 0)

    def _open_file(self, section: Section) -> None:
        if section.file.path in self._folded:
            self._toggle(section.file.path)
        self._show_file(section)
        self.canvas.setFocus()

    def _toggle(self, path: str) -> None:
        if self.commenting.draft and self.commenting.draft.path == path:
            self.finish_comment()
        self._folded ^= {path}
        self._arrange()

    def _fold_all(self) -> None:
        self.finish_comment()
        self._folded = {section.file.path for section in self.canvas.sheet.sections}
        self._arrange()

    def _unfold_all(self) -> None:
        self._folded = set()
        self._arrange()

    def _follow(self) -> None:
        canvas = self.canvas
        if canvas.sheet.rows:
            # The last files cannot reach the top, so a header that was moved to counts first.
            is_chosen = canvas.sheet.header_of(canvas.current) == canvas.current
            index = (
                canvas.current if is_chosen and canvas.area_of(canvas.current) else canvas.top[0]
            )
            section = canvas.sheet.section_at(index)
            if self.files.current is not section:
                self.files.select(section.file.path)


def _prepare(changes: Changes, earlier: Prepared) -> Prepared:
    """A file that has not changed keeps its colours."""
    known = {section.file.path: section for section in earlier.sections}
    sections = [
        kept if (kept := known.get(file.path)) and kept.file == file else Section(file)
        for file in changes.files
    ]
    return Prepared(sections, frozenset(changes.conflicts), changes.added, changes.removed)
