"""The dialog for a new Hermes card."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.hermes_boards import CREATED_IN, Draft
from okami_desktop.domain.tasks import Priority, column_label
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Field, Select
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import column, row
from okami_desktop.ui.task_words import priority_label
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea


async def ask_draft(parent: QWidget, draft: Draft, profiles: Sequence[str]) -> Draft | None:
    dialog = Dialog(parent, _("New Hermes card"), 560)
    title, body = Field(_("Title"), draft.title), TextArea(_("Description"), draft.body, (5, 12))
    place = Select(_("Column"), [(each, column_label(each)) for each in CREATED_IN])
    assignee = Select(_("Assignee"), [("", _("Unassigned")), *((p, p) for p in profiles)])
    priority = Select(_("Priority"), [(int(each), priority_label(each)) for each in Priority])
    place.select(draft.column)
    assignee.select(draft.assignee)
    priority.select(draft.priority)
    labelled = (
        (column(Label(each.accessibleName(), "small", "mute"), each, gap=4), 1)
        for each in (place, assignee, priority)
    )
    create = dialog.accept_button(_("Create"))
    create.setEnabled(bool(draft.title))
    title.textChanged.connect(lambda text: create.setEnabled(bool(text.strip())))
    dialog.fill(column(title, body, row(*labelled), gap=12), dialog.cancel_button(), create)
    title.setFocus()
    if not await answer(dialog):
        return None
    return replace(
        draft,
        title=title.text().strip(),
        body=body.text().strip(),
        column=place.value,
        assignee=assignee.value,
        priority=priority.value,
    )
