"""Chooses the folder that a task works in."""

from itertools import islice

from PySide6.QtCore import Signal

from okami_desktop.domain.hosts import LOCAL, HostState, Link, host_label
from okami_desktop.i18n import _
from okami_desktop.runtime.history.folders import folders_on
from okami_desktop.runtime.private_folder import PRIVATE
from okami_desktop.ui.controls import Button, Field, Select
from okami_desktop.ui.dialogs import choose_folder
from okami_desktop.ui.layout import row
from okami_desktop.views.base import Context, View

MOST_SUGGESTED = 60


class FolderField(View):
    host_changed = Signal(str)

    def __init__(self, context: Context, folder: str = "", host: str = LOCAL) -> None:
        """Without a folder, it takes the one last worked in."""
        super().__init__(context)
        self.host, self._loader = host, self.loader()
        self._typed: dict[str, str] = {}  # For each of the other hosts.
        self.hosts = Select[str](_("Host"), [(host, host_label(host))], self.choose_host)
        self.hosts.setFixedWidth(150)
        self.field = Field(_("Folder"), folder, _("The folder to work in"))
        self.browse = Button("", self._browse, icon_name="folder-open", hint=_("Choose a folder"))
        self.setLayout(row(self.hosts, (self.field, 1), self.browse, gap=4))
        self._list_hosts(self.runtime.hosts.states.value)
        self.follow(self.runtime.hosts.states, self._list_hosts)
        self.follow(self.runtime.tasks.is_open, lambda _is_open: self._look_for_folders())
        self.setFocusProxy(self.field)

    @property
    def folder(self) -> str:
        return self.field.text().strip()

    def choose_host(self, host: str) -> None:
        if host != self.host:
            self._typed[self.host], self.host = self.field.text(), host
            self.field.setText(self._typed.get(host, ""))
            self._list_hosts(self.runtime.hosts.states.value)
            self._look_for_folders()
            self.host_changed.emit(host)

    def _list_hosts(self, states: tuple[HostState, ...]) -> None:
        """A host that was removed stays the choice, so that no task moves unasked."""
        down = _("{host} (down)")
        names = {
            each.name: (down if each.link is Link.DOWN else "{host}").format(
                host=host_label(each.name)
            )
            for each in states
        }
        names.setdefault(self.host, _("{host} (removed)").format(host=self.host))
        self.hosts.set_options(names.items())
        self.hosts.select(self.host)
        self.hosts.setVisible(len(names) > 1)
        self.browse.setVisible(self.host == LOCAL)

    def _look_for_folders(self) -> None:
        host = self.host
        tasks = sorted(
            (card.task for card in self.runtime.tasks.cards.values()),
            key=lambda task: -task.created_ms,
        )
        used = list(dict.fromkeys(task.project for task in tasks if task.host == host))
        self._loader.load(lambda: self._known(host, used), self._suggest, drop_earlier=True)

    def _known(self, host: str, used: list[str]) -> list[str]:
        runtime = self.runtime
        folders = dict.fromkeys([*used, *folders_on(runtime.history, host)])
        if host != LOCAL:  # Not checked: each would be a round trip.
            return [each for each in folders if each and f"/{PRIVATE}/" not in each][
                :MOST_SUGGESTED
            ]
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
