"""Writing, editing and deleting comments. Nothing typed is dropped without an offer to undo."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace
from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QKeySequence, QRegion, QShortcut

from okami_desktop.domain.changes import Comment
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.diff.canvas import Canvas
from okami_desktop.ui.diff.drawing import HEADER_HEIGHT
from okami_desktop.ui.diff.editor import Editor
from okami_desktop.ui.diff.sheet import Note
from okami_desktop.ui.states import Banner


class Commenting(QObject):
    changed = Signal(object)  # By the user: all comments.
    rearranged = Signal()  # The rows have to be made again.

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self.comments: tuple[Comment, ...] = ()
        self.draft: Comment | None = None  # As it was when the editor opened.
        self.banner = Banner("cyan", "undo-2", Button(_("Undo"), self._undo, "ghost"))
        self.editor = Editor(self.save, self._cancel)
        self._canvas = canvas
        self._undoing: Callable[[], object] | None = None
        self.editor.setParent(canvas.viewport())
        self.editor.hide()
        self.editor.grew.connect(self._make_room)
        canvas.edit_asked.connect(self._edit)
        canvas.delete_asked.connect(self._delete)
        canvas.moved.connect(self._place_editor)
        shortcut = QShortcut(QKeySequence.StandardKey.Undo, canvas, self._undo)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)

    def show(self, comments: Sequence[Comment]) -> None:
        if tuple(comments) != self.comments:
            self.comments = tuple(comments)
            self._offer("", None)
            self.rearranged.emit()

    def drop_draft(self) -> None:
        self._close()
        self._offer("", None)

    def save(self) -> None:
        text = self.editor.text
        if not (draft := self._close()):
            return
        if draft not in self.comments:
            self._set((*self.comments, self._written(draft, text)) if text else self.comments)
        elif text:
            self._set(
                [replace(each, text=text) if each == draft else each for each in self.comments]
            )
        else:
            self._delete(draft)

    def _written(self, draft: Comment, text: str) -> Comment:
        """Its line may have moved meanwhile."""
        sheet = self._canvas.sheet
        line = sheet.draft_row >= 0 and sheet.section_at(sheet.draft_row).line_of(draft)
        return replace(draft, text=text, line=line.new or line.old if line else draft.line)

    def _edit(self, comment: Comment, text: str | None = None) -> None:
        if comment != self.draft:
            self.save()
            self.draft = comment
            self.editor.begin(comment, comment.text if text is None else text)
            self.editor.show()
            self._canvas.drawing.editor_height = self.editor.sizeHint().height()
            self.rearranged.emit()
        self._make_room()
        self.editor.field.setFocus()

    def _cancel(self) -> None:
        text = self.editor.text
        if draft := self._close():
            self.rearranged.emit()
            if text and text != draft.text:
                self._offer(_("Draft discarded"), lambda: self._edit(draft, text))

    def _close(self) -> Comment | None:
        draft, self.draft = self.draft, None
        if self.editor.isAncestorOf(self.editor.window().focusWidget() or self._canvas):
            self._canvas.setFocus()
        self.editor.hide()
        return draft

    def _delete(self, comment: Comment) -> None:
        self._set([each for each in self.comments if each != comment])
        self._offer(_("Comment deleted"), lambda: self._set((*self.comments, comment)))

    def _set(self, comments: Sequence[Comment]) -> None:
        before, self.comments = self.comments, tuple(dict.fromkeys(comments))
        self.rearranged.emit()
        if self.comments != before:
            self._offer("", None)
            self.changed.emit(self.comments)

    def _offer(self, title: str, undoing: Callable[[], object] | None) -> None:
        self._undoing = undoing
        self.banner.say(title)

    def _undo(self) -> None:
        if undoing := self._undoing:
            self._offer("", None)
            undoing()

    def _make_room(self) -> None:
        canvas = self._canvas
        if box := self.editor.layout():
            box.invalidate()
        canvas.drawing.editor_height = self.editor.sizeHint().height()
        if canvas.sheet.draft_row >= 0:
            canvas.reveal(canvas.sheet.draft_row)

    def _place_editor(self) -> None:
        """Out of sight it is moved away, as hiding it would take its focus."""
        if not self.draft:
            return
        canvas, index = self._canvas, self._canvas.sheet.draft_row
        box = QRect(0, -2000, canvas.drawing.note_width, canvas.drawing.editor_height)
        if (area := canvas.area_of(index)) and isinstance(row := canvas.sheet.rows[index], Note):
            box = canvas.drawing.note_box(row, area.y())
        self.editor.setGeometry(box)
        # It slides under the file's header.
        covered = max(HEADER_HEIGHT - box.y(), 0)
        self.editor.setMask(QRegion(0, covered, box.width(), box.height()))
