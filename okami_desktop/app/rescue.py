"""The way back from a damaged store, and what someone sees whose window cannot open."""

import asyncio
import os

import qasync
from PySide6.QtWidgets import QApplication, QWidget

from okami_desktop.app.appearance import Appearance
from okami_desktop.domain.errors import DamagedStoreError, OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime import backup
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog, answer, choose_file
from okami_desktop.ui.layout import column
from okami_desktop.ui.text import Label


class DamageDialog(Dialog):
    def __init__(self, parent: QWidget, folder: DataFolder, path: str, problem: str) -> None:
        super().__init__(parent, _("{name} is damaged").format(name=os.path.basename(path)), 600)
        self.wants_backup = False
        anew = (
            _(
                "Restore a backup, or start with a new file: Okami then reads again all the "
                "history that your agents still have."
            )
            if path == folder.history
            else _(
                "Restore a backup, or start with a new file, which has none of your tasks and "
                "schedules. Their worktrees stay."
            )
        )
        kept = _("Either way Okami restarts, and the damaged file is kept in {path}.")
        lines = (anew, "soft"), (kept.format(path=folder.replaced), "soft"), (problem, "danger")
        self.fill(
            column(*(Label(text, "body", tone, wrap=True) for text, tone in lines if text)),
            self.cancel_button("" if parent.isVisible() else _("Quit")),
            Button(_("Start with a new file"), self.accept),
            Button(_("Restore a backup…"), self._choose_backup, "primary"),
        )

    def _choose_backup(self) -> None:
        self.wants_backup = True
        self.accept()


async def offer_repair(parent: QWidget, folder: DataFolder, path: str) -> bool:
    """Whether a remedy now waits for the next start."""
    problem = ""
    while await answer(dialog := DamageDialog(parent, folder, path, problem)):
        try:
            if not dialog.wants_backup:
                await asyncio.to_thread(backup.stage_new_store, folder, path)
                return True
            if chosen := await choose_file(parent, _("Restore a backup")):
                await asyncio.to_thread(backup.stage_restore, folder, chosen)
                return True
        except OkamiError as error:
            problem = str(error)
    return False


async def restart_with_staged(runtime: Runtime) -> None:
    """If that is refused, nothing is left to surprise a later start."""
    try:
        runtime.restart()
    except OkamiError:
        await asyncio.to_thread(backup.cancel_restore, runtime.folder)
        raise


async def check_stores(parent: QWidget, runtime: Runtime) -> bool:
    """For damage that shows once the window is open. Whether there is any."""
    path = await asyncio.to_thread(backup.find_damaged, runtime.folder)
    if path and await offer_repair(parent, runtime.folder, path):
        await restart_with_staged(runtime)
    return bool(path)


async def _offer_another_try(parent: QWidget, error: OkamiError) -> bool:
    dialog = Dialog(parent, _("Okami cannot start"), 600)
    buttons = dialog.cancel_button(_("Quit")), dialog.accept_button(_("Try again"))
    dialog.fill(Label(str(error), "body", "soft", wrap=True), *buttons)
    return await answer(dialog)


def offer_rescue(folder: DataFolder, error: OkamiError, settings: Settings) -> bool:
    """For someone who double-clicked. Whether another start may succeed."""
    app = QApplication(["okami", "-style", "fusion"])
    app.setQuitOnLastWindowClosed(False)
    appearance = Appearance(app)
    appearance.apply(settings)
    appearance.finish()
    unseen = QWidget()
    unseen.setGeometry(unseen.screen().availableGeometry())  # Dialogs open in its middle.
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        if isinstance(error, DamagedStoreError):
            return runner.run(offer_repair(unseen, folder, error.path))
        return runner.run(_offer_another_try(unseen, error))
