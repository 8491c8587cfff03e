"""One file in the editor: its state, its draft, and saving it."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QLocale, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QPainter, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedLayout
from shiboken6 import isValid

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files import ChangedMeanwhileError, InvalidTextError, file_name
from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.hosts import HostState, host_label
from okami_desktop.i18n import _
from okami_desktop.runtime.files.document import Document
from okami_desktop.runtime.files.drafts import Draft
from okami_desktop.runtime.files.service import files_of
from okami_desktop.ui.controls import Button
from okami_desktop.ui.editor.editor import Editor
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Banner, Message, paint_message
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.files.review import review
from okami_desktop.views.files.services import drafts_of
from okami_desktop.views.files.watcher import Watcher

DRAFT_DELAY_MS = 400


class Opened(NamedTuple):
    document: Document
    draft: Draft | None


class Blank(Surface):
    message: Message | None = None  # None while loading.

    def paint(self, painter: QPainter) -> None:
        paint_message(painter, self.rect(), self.message)


class FilePanel(View):
    saved = Signal()
    changed = Signal()  # The document or its text, for whatever reason.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.files, self.drafts = files_of(self.runtime), drafts_of(self.runtime)
        self.host = self.path = ""
        self.document: Document | None = None
        self.is_unsaved = False
        self.remark: Callable[[Document, str], list[Span]] = lambda document, text: []
        self.before_saving: Callable[[], Coroutine[Any, Any, object]] = partial(asyncio.sleep, 0)
        self._base = ""  # The version of the file that the text began from.
        self.is_busy, self._is_cut_off, self._state = False, False, HostState("")
        self.editor, self.blank = Editor(self.runtime.background), Blank()
        self.title, self.facts = TextLine(height=24), TextLine()
        self.discard_button = Button(_("Discard"), self.discard, "ghost", icon_name="undo-2")
        self.save_button = Button(_("Save"), self.save, "primary", hint="Ctrl+S")
        self.problem = Banner("danger", "circle-alert")
        self.conflict = Banner(
            "warning",
            "triangle-alert",
            Button(_("See the difference"), lambda: self._start(self._compare), "ghost"),
            Button(_("Reload"), self.discard, "ghost"),
        )
        words = column(self.title, self.facts, gap=0)
        head = row((words, 1), self.discard_button, self.save_button, margins=(20, 12, 20, 2))
        self._page = Surface(column(head, self.conflict, self.problem, (self.editor, 1), gap=0))
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.blank)
        self._stack.addWidget(self._page)
        self.setFocusProxy(self.editor)
        self._reader = Loader(self, self.runtime.background, self._show_failure)
        self._watcher = Watcher(self, self.runtime, self.refresh)
        self._drafting = QTimer(self, singleShot=True, interval=DRAFT_DELAY_MS)
        self._drafting.timeout.connect(self._write_drafts)
        self.editor.edited.connect(self._edited)
        self.follow(self.runtime.hosts.states, self._host_changed)
        # Only one view shows at a time, so the key works wherever the focus is.
        QShortcut(QKeySequence.StandardKey.Save, self, self.save, Qt.ShortcutContext.WindowShortcut)
        self.show_message(
            Message(_("No file is open"), _("Choose one from the list."), "file-text")
        )

    def open_file(self, host: str, path: str) -> None:
        """A file that is missing is made on saving."""
        if (host, path) != (self.host, self.path):
            self.show_message(None)
            self.host, self.path = host, path
        self.refresh()

    def show_message(self, message: Message | None) -> None:
        """In place of a file. The text of the one that was open stays as a draft."""
        self._reader.drop()
        self._watcher.stop()
        self.host = self.path = ""
        self.document, self.is_unsaved = None, False
        self._show_blank(message)

    def refresh(self) -> None:
        host, path, known = self.host, self.path, self.document

        def read() -> Opened:
            draft = self.drafts.get(host, path)
            masks: Masks | None = draft.masks if draft else known.masks if known else None
            return Opened(self.files.open(host, path, masks, known), draft)

        if path and not self.is_busy:
            self._reader.load(read, self._show, drop_earlier=True)

    def shows(self, document: Document) -> bool:
        own = self.document
        return (
            isValid(self)
            and own is not None
            and (own.host, own.path) == (document.host, document.path)
        )

    def put_text(self, document: Document, text: str) -> None:
        """An edit, which goes to the draft if the user has left that file by now."""
        if self.shows(document):
            self.editor.replace_text(text)
        else:
            self.drafts.put(document, Draft(text, self.drafts.version(document), document.masks))
            self._write_drafts()

    def save(self) -> None:
        self._start(self._save)

    def discard(self) -> None:
        """Back to the file as it is on disk."""
        if not (document := self.document):
            return
        draft = Draft(self.editor.text(), self._base, document.masks)
        self._base = document.version
        self.editor.replace_text(document.text)
        self._edited()

        def undo() -> None:
            self.drafts.put(document, draft)
            if isValid(self):
                self._write_drafts()
                self.show_message(None)
                self.open_file(document.host, document.path)

        self.shell.toast(_("Your changes were discarded."), "success", (_("Undo"), undo))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._watcher.stop()
        if self._drafting.isActive():
            self._drafting.stop()
            # Not as a task: the app may be quitting, which cancels those but waits for threads.
            asyncio.get_running_loop().run_in_executor(None, self.drafts.flush)

    def _host_changed(self, states: tuple[HostState, ...]) -> None:
        state = next((each for each in states if each.name == self.host), self._state)
        before, self._state = self._state, state
        if (state.name, state.link) != (before.name, before.link):
            self._watcher.stop()
            self.refresh()

    def _show(self, opened: Opened) -> None:
        document, earlier = opened.document, self.document
        if earlier is None or (opened.draft is None and not self.is_unsaved):
            draft = opened.draft
        else:  # What was typed during the reading counts, and so does another view's draft.
            draft = self.drafts.get(document.host, document.path)
        if earlier is None or earlier.version != document.version or self._is_cut_off:
            self.problem.say("")
        self.document, self._is_cut_off = document, False
        if draft and draft.text == document.text:
            draft = None
            self._keep(None)
        self._base = draft.version if draft else document.version
        text = draft.text if draft else document.text
        self.editor.show_text(text, document.language, keeps_place=earlier is not None)
        self._stack.setCurrentWidget(self._page)
        if self.isVisible():
            self._watcher.follow(self.host, sorted({document.path, document.real_path}))
        self._show_state(text)

    def _show_failure(self, cause: str) -> None:
        if self.document:
            self._is_cut_off = True
            if not self.problem.text().startswith(_("Not saved")):  # That matters more.
                self.problem.say(_("Cannot read this file"), cause)
        else:
            self._show_blank(Message(_("Cannot open this file"), cause, "circle-alert", "danger"))

    def _show_blank(self, message: Message | None) -> None:
        self.blank.message, self._is_cut_off = message, False
        self.blank.setAccessibleName(" ".join(message[:2]) if message else "")
        self.blank.update()
        self._stack.setCurrentWidget(self.blank)

    def _edited(self) -> None:
        if document := self.document:
            text = self.editor.text()
            if text == document.text:
                self._base = document.version
            self._keep(None if text == document.text else Draft(text, self._base, document.masks))
            if not self._is_cut_off:
                self.problem.say("")
            self._show_state(text)

    def _keep(self, draft: Draft | None) -> None:
        if self.document:
            self.drafts.put(self.document, draft)
            if not self._drafting.isActive():
                self._drafting.start()

    def _write_drafts(self) -> None:
        self.runtime.background.start(asyncio.to_thread(self.drafts.flush))

    def _show_state(self, text: str) -> None:
        if not (document := self.document):
            return
        self.is_unsaved = text != document.text
        state = Span(_("Unsaved") * self.is_unsaved, "warning", "small", "pencil" * self.is_unsaved)
        self.title.show_spans([Span(file_name(document.path), "text", "heading"), state])
        size = QLocale().formattedDataSize(
            document.size, 1, QLocale.DataSizeFormat.DataSizeSIFormat
        )
        facts = [
            Span(host_label(document.host), "soft", "small", "server"),
            Span(document.path, "mute", "small", is_path=True),
            Span(size if document.exists else _("Does not exist yet"), "mute", "small"),
        ]
        if document.real_path != document.path:
            facts.append(Span(document.real_path, "cyan", "small", "link", is_path=True))
        self.facts.show_spans(facts, self.remark(document, text))
        self.facts.setToolTip(
            tooltip(" → ".join(dict.fromkeys((document.path, document.real_path))))
        )
        self.discard_button.setVisible(self.is_unsaved)
        self.save_button.set_title(_("Save") if document.exists else _("Create"))
        self.save_button.setEnabled(self.is_unsaved or not document.exists)
        is_behind = self._base != document.version
        self.conflict.say(_("Changed meanwhile") * is_behind, _("Your text is kept."))
        self.changed.emit()

    def _start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def run() -> None:
            document = self.document
            try:
                await work()
            except OkamiError as error:
                if not isValid(self) or self.document is not document:
                    raise
                if not isinstance(error, ChangedMeanwhileError):
                    self.problem.say(_("Not saved"), str(error))
                if isinstance(error, InvalidTextError):
                    self.editor.go_to_line(error.line)
            finally:
                self.is_busy = False
                if isValid(self):
                    self.refresh()

        if self.document and not self.is_busy:
            self.is_busy = True
            self._reader.drop()
            self.runtime.background.start(run())

    async def _save(self) -> None:
        await self.before_saving()
        document, text = self.document, self.editor.text()
        if document is None or (document.exists and not self.is_unsaved):
            return
        if self._base != document.version:
            await self._compare()
            return
        await asyncio.to_thread(document.checked, text)
        title = _("Save {name}?") if document.exists else _("Create {name}?")
        if await review(
            self,
            self.runtime.background,
            await asyncio.to_thread(document.changes, text),
            title.format(name=file_name(document.path)),
            f"{host_label(document.host)} · {document.real_path}",
            _("Save"),
        ):
            await self._write(document, text)

    async def _compare(self) -> None:
        document, text = self.document, self.editor.text()
        if document and await review(
            self,
            self.runtime.background,
            await asyncio.to_thread(document.changes, text),
            _("{name} changed meanwhile").format(name=file_name(document.path)),
            _("Lines with − are only in the file as it is now; those with +, in your text."),
            _("Replace it with my text"),
            "danger",
        ):
            await self._write(document, text)

    async def _write(self, document: Document, text: str) -> None:
        self.save_button.setEnabled(False)
        try:
            saved = await asyncio.to_thread(self.files.save, document, text)
        finally:
            if isValid(self) and self.document is document:
                self.save_button.setEnabled(True)
        draft = await asyncio.to_thread(self.drafts.get, saved.host, saved.path)
        typed_since = (
            draft._replace(version=saved.version) if draft and draft.text != text else None
        )
        self.drafts.put(saved, typed_since)
        self._write_drafts()
        words = _("Saved. The earlier text is in {backup}.") if saved.backup else _("Saved.")
        self.shell.toast(words.format(backup=saved.backup))
        if isValid(self):
            if self.document is document:
                self._show(Opened(saved, typed_since))
            self.saved.emit()
