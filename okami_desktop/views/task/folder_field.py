"""Chooses the folder that a task works in."""

from itertools import islice

from PySide6.QtGui import QShowEvent

from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import choose_folder
from okami_desktop.ui.layout import row
from okami_desktop.views.base import Context, View

MOST_SUGGESTED = 60


class FolderField(View):
    def __init__(self, context: Context, folder: str = "") -> None:
        """Without a folder, it takes the one last worked in."""
        super().__init__(context)
        self._loader = self.loader()
        self.field = Field(_("Folder"), folder, _("The folder to work in"))
        browse = Button("", self._browse, icon_name="folder-open", hint=_("Choose a folder"))
        self.setLayout(row((self.field, 1), browse, gap=4))
        self.setFocusProxy(self.field)

    @property
    def folder(self) -> str:
        return self.field.text().strip()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        tasks = sorted(
            (card.task for card in self.runtime.tasks.cards.values()),
            key=lambda task: -task.created_ms,
        )
        used = list(dict.fromkeys(task.project for task in tasks))
        self._loader.load(lambda: self._known(used), self._suggest)

    def _known(self, used: list[str]) -> list[str]:
        runtime = self.runtime
        folders = dict.fromkeys([*used, *runtime.history.sessions.projects()])
        own = (each for each in folders if not runtime.host.contains(runtime.folder.path, each))
        return list(islice(filter(runtime.host.is_folder, own), MOST_SUGGESTED))

    def _suggest(self, folders: list[str]) -> None:
        self.field.suggest(folders)
        if folders and not self.field.text() and not self.field.hasFocus():
            self.field.setText(folders[0])

    def _browse(self) -> None:
        async def browse() -> None:
            if folder := await choose_folder(self, _("Choose a folder"), self.folder):
                self.field.setText(folder)

        self.runtime.background.start(browse())
