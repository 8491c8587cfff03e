"""Saves a picture of the office."""

import asyncio

from PySide6.QtCore import QIODevice, QSaveFile
from PySide6.QtGui import QImage, QImageWriter

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.ui.dialogs import choose_file
from okami_desktop.views.base import View


async def save_picture(view: View, image: QImage) -> None:
    if path := await choose_file(view, _("Save a picture"), "office.png"):
        await asyncio.to_thread(_write_png, image, path)
        view.shell.toast(_("Saved {path}").format(path=path))


def _write_png(image: QImage, path: str) -> None:
    file = QSaveFile(path)
    if not (
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        and QImageWriter(file, b"png").write(image)
        and file.commit()
    ):
        raise OkamiError(
            _("Cannot save {path}: {cause}").format(path=path, cause=file.errorString())
        )
