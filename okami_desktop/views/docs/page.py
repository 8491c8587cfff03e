"""The open document, which saves itself."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.docs import Document, library, title_of
from okami_desktop.ui.controls import Button
from okami_desktop.ui.editor.editor import Editor
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Banner
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.views.base import HEADER_HEIGHT, Context, View

T = TypeVar("T")
SAVED_AFTER_MS = 700


class Page(View):
    changed = Signal()  # Another document is open, or this one was saved.
    lost = Signal()  # It was deleted or renamed from outside, with nothing unsaved in it.

    def __init__(self, context: Context, *actions: QWidget) -> None:
        super().__init__(context)
        self.docs = library(self.runtime.folder.path)
        self.document: Document | None = None
        self._edits = self._openings = 0
        self.editor, self.heading = Editor(self.runtime.background), TextLine(height=28)
        self.trouble = Banner("danger", "circle-alert", Button(_("Try again"), self.save, "chip"))
        bar = Surface(row((self.heading, 1), *actions, margins=(20, 0, 14, 0)))
        bar.setFixedHeight(HEADER_HEIGHT)
        self.setLayout(column(bar, self.trouble, (self.editor, 1), gap=0))
        self._saving = QTimer(self, singleShot=True, interval=SAVED_AFTER_MS)
        self._saving.timeout.connect(self.save)
        self.editor.edited.connect(self._edited)
        self.setFocusProxy(self.editor)
        QShortcut(QKeySequence.StandardKey.Save, self, self.save)

    def ask(
        self,
        work: Callable[[], T],
        then: Callable[[T], object],
        otherwise: Callable[[str], object] | None = None,
    ) -> None:
        """After what has been typed is saved."""
        self._save_if_due()
        self.runtime.background.start(self._deliver(self.docs.ask(work), then, otherwise))

    def open(self, name: str, then: Callable[[], object] = lambda: None) -> None:
        self._openings += 1
        opening = self._openings

        def show(document: Document | None) -> None:
            if opening == self._openings:
                self._show(document)
                then()

        def fail(cause: str) -> None:
            self.shell.toast(cause, "danger")
            show(None)

        self.editor.set_read_only(True)
        self.ask(lambda: self.docs.open(name) if name else None, show, fail)

    def write_at(self, line: int, position: int) -> None:
        self.editor.go_to_line(line)
        cursor = self.editor.code.textCursor()
        cursor.setPosition(cursor.position() + min(position, cursor.block().length() - 1))
        self.editor.code.setTextCursor(cursor)

    def look_again(self, *, may_close: bool = False) -> None:
        """Takes in what another program has written, unless something is typed meanwhile."""
        shown, edits = self.document, self._edits

        def show(now: Document) -> None:
            if (
                shown
                and (self.document, self._edits) == (shown, edits)
                and now.stored != shown.stored
            ):
                self.document = now
                self.editor.show_text(now.text, "markdown", keeps_place=True)

        def lose(_cause: str) -> None:
            is_untouched = (
                shown and shown.is_saved and (self.document, self._edits) == (shown, edits)
            )
            if may_close and is_untouched:
                self.lost.emit()

        if shown:
            self.ask(lambda: self.docs.open(shown.name), show, lose)

    def save(self) -> None:
        self._saving.stop()
        if document := self.document:
            work = partial(self.docs.save, document, self.editor.text())
            self.ask(work, self._saved, self._refused)

    def show_title(self) -> None:
        if document := self.document:
            state = Span(_("Saved"), "mute", "small", "check")
            if self._saving.isActive() or not document.is_saved:
                state = Span(_("Not saved yet"), "mute", "small")
            self.heading.show_spans([Span(title_of(document.name), style="heading")], [state])

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if self._saving.isActive() or (self.document and not self.document.is_saved):
            self.save()

    async def _deliver(
        self,
        running: Awaitable[T],
        then: Callable[[T], object],
        otherwise: Callable[[str], object] | None,
    ) -> None:
        try:
            result = await running
        except Exception as error:
            if otherwise and isValid(self):
                otherwise(explain(error))
            else:
                self.shell.toast(explain(error), "danger")
        else:
            if isValid(self):
                then(result)

    def _save_if_due(self) -> None:
        if self._saving.isActive():
            self.save()

    def _show(self, document: Document | None) -> None:
        self.document = document
        self.trouble.say("")
        self.editor.set_read_only(document is None)
        self.editor.show_text(document.text if document else "", "markdown")
        self.show_title()
        self.changed.emit()
        if document and not document.is_saved:
            self.save()

    def _edited(self) -> None:
        self._edits += 1
        if not self._saving.isActive():
            self._saving.start()
        self.show_title()

    def _saved(self, was_unchanged: bool) -> None:
        if not was_unchanged:
            words = _("Another program changed the document, so your text was saved as a copy.")
            self.shell.toast(words, "warning")
        self.trouble.say("")
        self.show_title()
        self.changed.emit()

    def _refused(self, cause: str) -> None:
        if self.document and not self.document.is_saved and self.isVisible():
            self.trouble.say(_("Not saved"), cause)
        else:
            self.shell.toast(cause, "danger")
