"""Shows a difference and asks what to do about it."""

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.changes import Changes
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui.controls import Kind
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.diff.view import DiffView
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label


async def review(
    parent: QWidget,
    background: Background,
    changes: Changes,
    title: str,
    note: str,
    action: str,
    kind: Kind = "primary",
) -> bool:
    dialog, diff = Dialog(parent, title, 860), DiffView(background)
    frame = Surface(column(diff, margins=(1, 1, 1, 1)), sides="ltrb")
    frame.setMinimumHeight(min(380, parent.window().height() - 260))
    accept = dialog.accept_button(action, kind)
    body = column(Label(note, "small", "soft", wrap=True), (frame, 1), gap=12)
    dialog.fill(body, dialog.cancel_button(), accept)
    diff.takes_comments = False
    diff.show_changes(changes, Message(_("No line differs"), "", "check"))
    if kind == "primary":
        accept.setFocus()
    return await answer(dialog)
