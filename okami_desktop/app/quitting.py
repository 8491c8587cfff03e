"""Asks before quitting while agents are at work, or tasks cannot be saved."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from okami_desktop.i18n import _, ngettext
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.text import Label

if TYPE_CHECKING:
    from okami_desktop.app.window import MainWindow


class QuitDialog(Dialog):
    def __init__(self, window: "MainWindow", *, is_closing: bool) -> None:
        count = window.runtime.running_tasks
        title = ngettext("{count} agent is at work", "{count} agents are at work", count)
        title = title.format(count=count) if count else _("Tasks are not being saved")
        super().__init__(window, title, 500)
        self._window = window
        words = _(
            "Quitting stops every run, and all that it started. The next message resumes a task."
        )
        if cause := window.runtime.tasks_failure.value:
            lost = _("If you quit now, the latest changes to tasks are lost.")
            words = " ".join([*[words] * bool(count), lost, cause])
        others = [self.cancel_button()]
        if is_closing:
            words = _("This desktop has no tray for Okami to stay in.") + " " + words
            others.append(Button(_("Minimise"), self._minimise))
        stop = self.accept_button(_("Stop and quit") if count else _("Quit"), "danger")
        self.fill(Label(words, "body", "soft", wrap=True), *others, stop)

    def _minimise(self) -> None:
        self.reject()
        QTimer.singleShot(0, self._window.showMinimized)  # After the focus has come back to it.


async def ask_first(window: "MainWindow", *, is_closing: bool) -> None:
    window.present()
    if not window.findChild(QuitDialog) and await answer(QuitDialog(window, is_closing=is_closing)):
        window.quit_app()
