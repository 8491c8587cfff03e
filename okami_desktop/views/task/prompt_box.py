"""Where a prompt is written: text, attachments, completions and the agent's switches."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QBuffer, QMimeData, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QHideEvent,
    QImage,
    QImageWriter,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QGridLayout, QWidget
from shiboken6 import isValid

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Attachment, Prompt
from okami_desktop.i18n import _
from okami_desktop.runtime.tasks.attachments import MOST_ATTACHMENTS
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import choose_files
from okami_desktop.ui.layout import STRETCH, clear, column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_box import TextBox
from okami_desktop.views.base import Context, View
from okami_desktop.views.docs.attaching import offer_documents
from okami_desktop.views.task.choices import ChoicesBar
from okami_desktop.views.task.completions import Completions

T = TypeVar("T")
CHIPS_IN_A_ROW = 3
DRAFT_SAVED_AFTER_MS = 300


class PromptBox(View):
    changed = Signal()
    submitted = Signal()

    def __init__(
        self,
        context: Context,
        placeholder: str,
        folder: Callable[[], str],
        *buttons: QWidget,
        lines: tuple[int, int] = (2, 10),
        enter_submits: bool = True,
    ) -> None:
        """The folder is where @ looks for files. The buttons go at the end of its foot."""
        super().__init__(context)
        self._folder, self._attachments = folder, tuple[Attachment, ...]()
        self._showing = (
            0  # Goes up with each prompt that is put in, so a slow file misses the next.
        )
        self.editor = TextBox(placeholder, lines, enter_submits=enter_submits)
        self.switches = ChoicesBar(context)
        self.completions = Completions(self.runtime, self.editor, self)
        self.completions.folder = folder
        self.completions.host = lambda: self.switches.host
        self.completions.commands = lambda: self.switches.offer.commands
        self.editor.takes_key, self.editor.takes_paste = self.completions.takes_key, self._take
        self.editor.textChanged.connect(self._typed)
        self.editor.submitted.connect(self.submitted)
        self.editor.focus_changed.connect(self.update)
        self.refusal = Label("", "small", "danger", wrap=True)
        self._chips = QGridLayout()
        self._chips.setSpacing(4)
        self.attach = Button(
            "", self._browse, "ghost", icon_name="paperclip", hint=_("Attach text files or images")
        )
        body = column(self.editor, row(self._chips, STRETCH), self.refusal, margins=(6, 4, 6, 0))
        foot = row(self.attach, self.switches, STRETCH, *buttons, gap=4)
        self.setLayout(column(body, foot, gap=2, margins=(6, 6, 6, 6)))
        self.refusal.hide()
        self._draft_key = ""
        self._left_out = ""  # Why files were not attached. It stays until the prompt has gone.
        self._saving = QTimer(self, singleShot=True, interval=DRAFT_SAVED_AFTER_MS)
        self._saving.timeout.connect(self.save_draft)
        self.changed.connect(lambda: self._saving.isActive() or self._saving.start())
        self.setFocusProxy(self.editor)
        self.setAcceptDrops(True)
        self.follow(self.runtime.tasks.offers.changed, lambda _agent: self.completions.search())

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.editor.toPlainText(), self._attachments)

    def show_prompt(self, prompt: Prompt) -> None:
        """Not reported as a change."""
        self._showing += 1
        self._left_out = ""
        self.blockSignals(True)
        self.editor.set_text(prompt.text)
        self._set_attachments(prompt.attachments)
        self.blockSignals(False)
        self.refuse("")

    def keep_as_draft(self, key: str) -> None:
        """Show the draft that is saved under a key, and save what is written there."""
        if key != self._draft_key:
            self._save_if_due()
            self._draft_key = key
            self.show_prompt(self.runtime.tasks.draft(key))

    def save_draft(self) -> None:
        self._saving.stop()
        if self._draft_key:
            self.runtime.tasks.save_draft(self._draft_key, self.prompt)

    def hand_over(self, take: Callable[[], T]) -> T | None:
        """Empty the box once its prompt has been taken. A refusal shows, and the prompt stays."""
        try:
            taken = take()
        except OkamiError as error:
            self.refuse(str(error))
            return None
        self.show_prompt(Prompt())
        self.save_draft()
        return taken

    def refuse(self, cause: str) -> None:
        self.refusal.setText(cause)
        self.refusal.setVisible(bool(cause))

    def attach_files(self, paths: list[str]) -> None:
        copy = self.runtime.tasks.attachments.from_file
        self.runtime.background.start(self._attach([partial(copy, path) for path in paths]))

    def minimumSizeHint(self) -> QSize:
        return QSize(340, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("cyan" if self.editor.hasFocus() else "edge"))
            painter.fillRect(self.rect().adjusted(1, 1, -1, -1), theme.color("card"))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.editor.setFocus(Qt.FocusReason.MouseFocusReason)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._draft_key and not self._saving.isActive():  # Docs may have added to the draft.
            saved = self.runtime.tasks.draft(self._draft_key).attachments
            if new := [each for each in saved if each not in self._attachments]:
                self._set_attachments((*self._attachments, *new))

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.completions.close()
        self._save_if_due()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self._take(event.mimeData())

    def _save_if_due(self) -> None:
        if self._saving.isActive():
            self.save_draft()

    def _typed(self) -> None:
        if not self.signalsBlocked() and self.editor.hasFocus():
            self.switches.learn()
        self.refuse(self._left_out)
        self.changed.emit()

    def _take(self, pasted: QMimeData) -> bool:
        if paths := [url.toLocalFile() for url in pasted.urls() if url.isLocalFile()]:
            self.attach_files(paths)
        elif pasted.hasImage() and not pasted.hasText():
            keep = partial(self._keep_image, QImage(pasted.imageData()))
            self.runtime.background.start(self._attach([keep]))
        else:
            return False
        return True

    def _keep_image(self, image: QImage) -> Attachment:
        buffer = QBuffer()
        QImageWriter(buffer, b"png").write(image)
        data = bytes(buffer.data().data())
        return self.runtime.tasks.attachments.from_bytes(_("Pasted image") + ".png", data)

    def _browse(self) -> None:
        async def browse() -> None:
            self.attach_files(await choose_files(self, _("Attach files"), self._folder()))

        def attach(copy: Callable[[], Attachment]) -> None:
            start(self._attach([copy]))

        start = self.runtime.background.start
        start(offer_documents(self.runtime, self.attach, lambda: start(browse()), attach))

    async def _attach(self, copies: list[Callable[[], Attachment]]) -> None:
        showing, refusals, room = self._showing, [], MOST_ATTACHMENTS - len(self._attachments)
        if len(copies) > room:
            words = _("A message takes up to {count} attachments; the rest were left out.")
            refusals.append(words.format(count=MOST_ATTACHMENTS))
        made = []
        for copy in copies[:room]:
            try:
                made.append(await asyncio.to_thread(copy))
            except (OkamiError, OSError) as error:
                refusals.append(str(error))
        if isValid(self) and showing == self._showing:
            self._set_attachments((*self._attachments, *made))
            self._left_out = "\n".join(refusals[:4])
            self.refuse(self._left_out)
            self.editor.setFocus()

    def _set_attachments(self, attachments: tuple[Attachment, ...]) -> None:
        self._attachments = attachments
        clear(self._chips)
        for index, each in enumerate(attachments):
            others = attachments[:index] + attachments[index + 1 :]
            chip = Button(
                f"{one_line(each.name, 18)}  ×",
                partial(self._set_attachments, others),
                "chip",
                icon_name="image" if each.media_type else "file-text",
                hint=_("Remove {name}").format(name=each.name),
            )
            self._chips.addWidget(chip, *divmod(index, CHIPS_IN_A_ROW))
        self.changed.emit()
