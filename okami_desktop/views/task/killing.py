"""Kills a member of the team, once the user has agreed."""

from PySide6.QtGui import QKeySequence, QShortcut

from okami_desktop.domain.team import ASSISTANT, below
from okami_desktop.i18n import _
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import column
from okami_desktop.ui.text import Label
from okami_desktop.views.base import View


async def kill_member(view: View, key: str) -> None:
    """By its name or its task's id."""
    teams = await view.runtime.service(Teams).open()
    if (member := teams.find(key)).name == ASSISTANT:
        view.shell.toast(_("The assistant cannot be killed. Stop it instead."), "warning")
        return
    tree = [member, *below(teams.roster.now(), member.name)]
    shells = view.runtime.service(Terminals).agents.value
    sentences = [
        _("Its program ends, with all that it started. Its output is dropped.")
        if member.is_terminal
        else _("It is stopped and leaves the team, and its events go. Its card and files stay.")
    ]
    if names := ", ".join(each.name for each in tree[1:]):
        sentences.append(_("These go with it: {names}.").format(names=names))
    if any(each.is_terminal and shells[each.name].is_attached for each in tree):
        sentences.append(_("A shell is attached to it."))
    dialog = Dialog(view, _("Kill {name}?").format(name=member.name), 460)
    body = column(Label(" ".join(sentences), "body", "soft", wrap=True))
    dialog.fill(body, dialog.cancel_button(), dialog.accept_button(_("Kill (Y)"), "danger"))
    QShortcut(QKeySequence("Y"), dialog, dialog.accept)
    if await answer(dialog):
        await teams.kill(member.task_id or member.name)
