"""Dialogs that are awaited. None runs a loop of its own, which would freeze other tasks."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QPlainTextEdit, QToolButton, QWidget

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button, Field, Kind
from okami_desktop.ui.focus import step_focus
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import STRETCH, Part, Surface, column, row
from okami_desktop.ui.text import Label

_FILE_BUTTONS = {
    "backButton": "chevron-left",
    "forwardButton": "chevron-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "plus",
    "listModeButton": "layout-dashboard",
    "detailModeButton": "list-checks",
}


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, width: int) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(min(width, parent.window().width() - 40))

    def showEvent(self, event: QShowEvent) -> None:
        """With nothing to type, the focus starts on the button that Enter is expected to press."""
        super().showEvent(event)
        if self.focusWidget() is None:
            step_focus(self, True)
            first, buttons = self.focusWidget(), self.findChildren(Button)
            default = next((each for each in buttons if each.isDefault()), None)
            if default and isinstance(first, Button) and not first.group():
                default.setFocus()

    def focusNextPrevChild(self, next: bool) -> bool:
        return step_focus(self, next)

    def fill(self, body: Part, *buttons: Button, note: QWidget | None = None) -> None:
        heading = Label(self.windowTitle(), "heading", wrap=True)
        content = column(heading, (body, 1), gap=14, margins=(22, 20, 22, 20))
        actions = row((note, 1) if note else STRETCH, *buttons, margins=(22, 12, 22, 12))
        box = column((content, 1), Surface(actions, "rail", "t"), gap=0, margins=(1, 1, 1, 1))
        self.setLayout(column(Surface(box, "page", "ltrb", "edge")))

    def cancel_button(self, text: str = "") -> Button:
        return Button(text or _("Cancel"), self.reject)

    def accept_button(self, text: str, kind: Kind = "primary") -> Button:
        button = Button(text, self.accept, kind)
        button.setDefault(kind == "primary")  # Enter never destroys anything.
        return button


async def answer(dialog: QDialog) -> bool:
    """Show a dialog until it closes. Read its fields at once: it is deleted soon after."""
    closed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if closed.done() else closed.set_result(bool(code)))
    dialog.open()
    try:
        return await closed
    finally:
        dialog.deleteLater()
        if parent := dialog.parentWidget():
            parent.activateWindow()


async def confirm(
    parent: QWidget, title: str, consequence: str, action: str, listing: Sequence[str] = ()
) -> bool:
    dialog = Dialog(parent, title, 560 if listing else 460)
    body = column(Label(consequence, "body", "soft", wrap=True), gap=12)
    if listing:
        lines = QPlainTextEdit("\n".join(listing), readOnly=True, tabChangesFocus=True)
        lines.setAccessibleName(title)
        lines.setFont(theme.font("mono"))
        lines.setFixedHeight(min(len(listing), 10) * theme.metrics("mono").lineSpacing() + 26)
        body.addWidget(lines)
    dialog.fill(body, dialog.cancel_button(), dialog.accept_button(action, "danger"))
    return await answer(dialog)


async def ask_text(parent: QWidget, title: str, name: str, text: str, action: str) -> str:
    """Empty if cancelled."""
    dialog, field = Dialog(parent, title, 460), Field(name, text)
    dialog.fill(field, dialog.cancel_button(), dialog.accept_button(action))
    field.selectAll()
    field.setFocus()
    return field.text().strip() if await answer(dialog) else ""


async def choose_file(parent: QWidget, title: str, save_as: str = "") -> str:
    """A file to open or, given a name to suggest, one to write. Empty if cancelled."""
    mode = QFileDialog.FileMode.AnyFile if save_as else QFileDialog.FileMode.ExistingFile
    dialog = _file_dialog(parent, title, mode)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(save_as.rpartition(".")[2])
        dialog.selectFile(save_as)
    return dialog.selectedFiles()[0] if await answer(dialog) else ""


async def choose_files(parent: QWidget, title: str, start: str) -> list[str]:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.ExistingFiles, start)
    return dialog.selectedFiles() if await answer(dialog) else []


async def choose_folder(parent: QWidget, title: str, start: str) -> str:
    dialog = _file_dialog(parent, title, QFileDialog.FileMode.Directory, start)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return dialog.selectedFiles()[0] if await answer(dialog) else ""


def _file_dialog(
    parent: QWidget, title: str, mode: QFileDialog.FileMode, start: str = ""
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, start or str(Path.home()))
    dialog.setFileMode(mode)
    dialog.resize(QSize(860, 520).boundedTo(parent.window().size()))
    # Qt's own translations lack these two.
    dialog.setLabelText(QFileDialog.DialogLabel.LookIn, _("Look in:"))
    dialog.setLabelText(QFileDialog.DialogLabel.FileType, _("File type:"))
    # Where the desktop has no dialog of its own, Qt's is used, with arrows that vanish in the dark.
    for name, picture in _FILE_BUTTONS.items():
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(icon(picture, size=16))
    return dialog
