"""The buttons that write a backup and bring one back."""

import asyncio
from collections.abc import Awaitable, Callable

from shiboken6 import isValid

from okami_desktop.app.rescue import restart_with_staged
from okami_desktop.app.settings.parts import advice
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime import backup
from okami_desktop.runtime.core import Runtime
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import choose_file, confirm
from okami_desktop.ui.layout import STRETCH, Surface, column, row


class Backups(Surface):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.note = advice(_("Settings, history, tasks and documents. No secrets, no worktrees."))
        self.write = Button(_("Back up…"), lambda: self._begin(self._back_up))
        self.read = Button(_("Restore…"), lambda: self._begin(self._restore))
        super().__init__(column(row(self.write, self.read, STRETCH), self.note, gap=6))

    def _begin(self, work: Callable[[], Awaitable[None]]) -> None:
        async def reporting() -> None:
            try:
                await work()
            except OkamiError as error:
                self._say(str(error), "danger")

        self._runtime.background.start(reporting())

    async def _back_up(self) -> None:
        if path := await choose_file(self, _("Back up"), backup.default_name()):
            self._say(_("Writing the backup…"), is_busy=True)
            await asyncio.to_thread(backup.back_up, self._runtime.folder, path)
            self._say(_("Saved to {path}").format(path=path), "success")

    async def _restore(self) -> None:
        folder, path = self._runtime.folder, await choose_file(self, _("Restore a backup"))
        words = _("Okami restarts with the backup's data. What that replaces is kept in {path}.")
        title, words = _("Restore this backup?"), words.format(path=folder.replaced)
        if path and await confirm(self, title, words, _("Restore")):
            self._say(_("Checking the backup…"), is_busy=True)
            await asyncio.to_thread(backup.stage_restore, folder, path)
            await restart_with_staged(self._runtime)

    def _say(self, text: str, tone: str = "mute", *, is_busy: bool = False) -> None:
        if isValid(self):
            self.note.setText(text)
            self.note.set_tone(tone)
            self.setEnabled(not is_busy)
        elif tone == "danger":  # The dialog was closed meanwhile.
            self._runtime.background.failures.emit(text)
