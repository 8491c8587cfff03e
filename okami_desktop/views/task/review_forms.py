"""The last word before work is merged or pushed. What was typed comes back even if cancelled."""

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.changes import Changes, Worktree
from okami_desktop.domain.tasks import Task
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Field
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.diff.wording import counts
from okami_desktop.ui.layout import STRETCH, column
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.ui.text_area import TextArea


def branch_spans(worktree: Worktree) -> list[Span]:
    spans = [Span(worktree.branch, "soft", "mono", "git-branch", "mute")]
    return spans + [Span(f"→ {worktree.base}", "soft", "mono")] * bool(worktree.base)


def total_spans(changes: Changes) -> list[Span]:
    count = len(changes.files)
    files = ngettext("{count} file", "{count} files", count).format(count=formats.number(count))
    return [Span(files, "soft", "small"), *counts(changes.added, changes.removed)]


async def ask_to_merge(
    parent: QWidget, task: Task, changes: Changes, message: str
) -> tuple[bool, str]:
    dialog = Dialog(parent, _("Merge the changes"), 580)
    text = TextArea(_("Commit message"), message, (4, 10))
    then = _("Then the card is done, and its worktree and branch are removed. Nothing is pushed.")
    _fill(dialog, task, changes, [Label(_("Commit message"), "caption", "mute")], text, then)
    text.setFocus()
    return await answer(dialog), text.text()


async def ask_to_push(
    parent: QWidget, task: Task, changes: Changes, message: str
) -> tuple[bool, str]:
    """The message's first line is the title, and the rest the description."""
    name = _("Push to the pull request") if task.pull_request else _("Open a pull request")
    dialog, (first, _newline, rest) = Dialog(parent, name, 580), message.partition("\n")
    title = Field(_("Commit message") if task.pull_request else _("Title"), first)
    body = TextArea(_("Description"), rest.strip(), (6, 12))
    then = _("The work is committed, and its branch is pushed. The worktree stays.")
    _fill(dialog, task, changes, [title], body, then, _("Push"))
    body.setHidden(bool(task.pull_request))
    title.setFocus()
    return await answer(dialog), f"{title.text()}\n\n{body.text()}".rstrip()


def _fill(
    dialog: Dialog,
    task: Task,
    changes: Changes,
    above: list[QWidget],
    text: TextArea,
    then: str,
    action: str = "",
) -> None:
    facts = TextLine()
    facts.show_spans(branch_spans(task.worktree) if task.worktree else [], total_spans(changes))
    body = column(facts, column(*above, text, gap=6), Label(then, "small", "mute", wrap=True))
    body.setSpacing(12)
    if count := len(task.comments):
        unsent = ngettext(
            "{count} comment has not been sent to the agent.",
            "{count} comments have not been sent to the agent.",
            count,
        )
        body.addWidget(Label(unsent.format(count=count), "small", "warning", wrap=True))
    text.box.submitted.connect(dialog.accept)
    buttons = dialog.cancel_button(), dialog.accept_button(action or _("Merge"))
    dialog.fill(column(body, STRETCH), *buttons)
