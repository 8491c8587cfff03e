"""What someone sees who double-clicked, when the window cannot open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from okami_desktop.app.appearance import Appearance, Language
from okami_desktop.domain.errors import DamagedStoreError, OkamiError
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime import backup
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import column
from okami_desktop.ui.text import Label


class RescueDialog(Dialog):
    """Accepted once a start may succeed. There is no other window, so it may wait on the disk."""

    def __init__(self, parent: QWidget, folder: DataFolder, error: OkamiError) -> None:
        super().__init__(parent, _("Okami cannot start"), 600)
        self._folder, self.problem = folder, Label("", "small", "danger", wrap=True)
        buttons = [self.cancel_button(_("Quit"))]
        if isinstance(error, DamagedStoreError):
            self._damaged = error.path
            buttons.append(Button(_("Set it aside and start"), self._set_aside))
            buttons.append(Button(_("Restore a backup…"), self._restore, "primary"))
        else:
            buttons.append(self.accept_button(_("Try again")))
        self.fill(column(Label(str(error), "body", "soft", wrap=True), self.problem), *buttons)

    def _set_aside(self) -> None:
        self._attempt(backup.set_aside, self._damaged)

    def _restore(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "", str(Path.home()), "*.zip")[0]:
            self._attempt(backup.stage_restore, path)

    def _attempt(self, remedy: Callable[[DataFolder, str], None], path: str) -> None:
        try:
            remedy(self._folder, path)
        except OkamiError as error:
            self.problem.setText(str(error))
        else:
            self.accept()


def offer_rescue(folder: DataFolder, error: OkamiError, language: Language | None) -> bool:
    appearance = Appearance(app := QApplication(["okami", "-style", "fusion"]), None, language)
    appearance.apply(Settings())
    dialog = RescueDialog(unseen := QWidget(), folder, error)
    appearance.finish()
    is_mended = bool(dialog.exec())
    unseen.deleteLater()
    app.quit()
    return is_mended
