"""Adds a host or changes one. Nothing is stored until it has been reached."""

import asyncio
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLineEdit
from shiboken6 import isValid

from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hosts import NewKey, Secret, Trial
from okami_desktop.domain.settings import Remote
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.aliases import ssh_aliases
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.vault import Vault
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import Dialog, answer, choose_file
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Callout
from okami_desktop.ui.text import Label
from okami_desktop.views.base import View
from okami_desktop.views.hosts.steps import TrialSteps


class HostDialog(Dialog):
    def __init__(self, view: View, name: str = "") -> None:
        super().__init__(
            view, _("Change {host}").format(host=name) if name else _("Add a host"), 600
        )
        self._runtime, self._old_name = view.runtime, name
        self._old = self._runtime.settings.value.hosts.get(name, Remote(""))
        self._trusts: list[str] = []
        self._secrets: dict[Secret, str] = {}
        self._asked = Trial()
        self.target = Field(
            _("Address"), self._old.target, _("An ssh-config name, or user@host:port")
        )
        self.name = Field(_("Name"), name, _("As it shows in Okami"))
        self.name.setEnabled(not name)
        self.key = Field(_("Private key"), self._old.key, _("As ssh would choose, or your agent"))
        browse = Button("", self._browse, icon_name="folder-open", hint=_("Choose a key file"))
        self.secret = Field(_("Password"))
        self.secret.setEchoMode(QLineEdit.EchoMode.Password)
        self._secret_title, self._kept = _title(""), Label("", "small", "mute", wrap=True)
        self._secret_row = Surface(column(row(self._secret_title, self.secret), self._kept))
        self.steps, self.problem = TrialSteps(), Label("", "small", "danger", wrap=True)
        self.fingerprint, self._warning = Label("", "mono"), Label("", "small", "soft", wrap=True)
        self.fingerprint.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.trust = Button(_("Trust this key"), self._trust, icon_name="key-round")
        asking = column(self._warning, self.fingerprint, row(self.trust, STRETCH))
        self._key_panel = Callout(asking, "warning")
        self.go = Button(_("Connect and save"), self._try, "primary")
        self.go.setDefault(True)
        body = column(
            titled(self.target),
            titled(self.name),
            titled(self.key, browse),
            self._secret_row,
            self.steps,
            self._key_panel,
            self.problem,
            STRETCH,
            gap=10,
        )
        self.fill(body, self.cancel_button(), self.go)
        self.setMinimumHeight(470)
        self._start_over()
        self.target.textChanged.connect(self._start_over)
        self.target.setFocus()
        where = partial(_surroundings, self._runtime.host, Vault(self._runtime.folder))
        Loader(self, self._runtime.background, self.problem.setText).load(where, self._suggest)

    @property
    def host_name(self) -> str:
        return self.name.text().strip() or name_for(self.target.text())

    def _suggest(self, found: tuple[list[str], str]) -> None:
        self.target.suggest(found[0])
        self._kept.setText(found[1])

    def _start_over(self) -> None:
        """What was trusted or typed for one address must not go to another."""
        self._trusts, self._secrets, self._asked = [], {}, Trial()
        self.secret.clear()
        self.name.setPlaceholderText(name_for(self.target.text()) or _("As it shows in Okami"))
        for part in (self._secret_row, self.steps, self._key_panel):
            part.hide()

    def _browse(self) -> None:
        async def browse() -> None:
            if path := await choose_file(self, _("Choose a key file")):
                self.key.setText(path)

        self._runtime.background.start(browse())

    def _trust(self) -> None:
        if self._asked.new_key:
            self._trusts.append(self._asked.new_key.fingerprint)
            self._try()

    def _try(self) -> None:
        self._runtime.background.start(self._connect_and_save())

    async def _connect_and_save(self) -> None:
        if self._asked.needs and self.secret.text():
            self._secrets[self._asked.needs] = self.secret.text()
        self._set_busy(True)
        problem = ""
        try:
            await self._attempt()
        except OkamiError as error:
            problem = str(error)
        if isValid(self):
            self._set_busy(False)
            self.problem.setText(problem)
            if problem:
                self.steps.hide()
            (self.secret if self._asked.needs else self.target).setFocus()

    async def _attempt(self) -> None:
        runtime, name = self._runtime, self.host_name
        remote = replace(self._old, target=self.target.text().strip(), key=self.key.text().strip())
        if not remote.target:
            raise InvalidInputError(_("Give the host's address."))
        if not self._old_name:
            runtime.hosts.check_name(name)
            if name.casefold() in map(str.casefold, runtime.settings.value.backends):
                message = _("The name {name} is taken. Choose another.")
                raise InvalidInputError(message.format(name=name))
        stored = self._old_name if remote.target == self._old.target else ""
        trusts, secrets = list(self._trusts), dict(self._secrets)
        trial = await asyncio.to_thread(
            runtime.hosts.try_host, remote, name=stored, trusts=trusts, secrets=secrets
        )
        if not isValid(self) or not self.isVisible():
            return  # It was cancelled.
        self._show_trial(trial)
        if trial.failed_at is None:
            await asyncio.to_thread(runtime.hosts.remember, name, remote, trusts, secrets)
            settings = runtime.settings.value
            await runtime.change_settings(replace(settings, hosts=settings.hosts | {name: remote}))
            if self._old_name:
                runtime.hosts.reconnect(name)
            if isValid(self):
                self.accept()

    def _show_trial(self, trial: Trial) -> None:
        self._asked = trial
        self.steps.show_trial(trial)
        if trial.needs:
            title = _("Password") if trial.needs is Secret.PASSWORD else _("Passphrase")
            self._secret_title.setText(title)
            self.secret.setAccessibleName(title)
            self.secret.setPlaceholderText(title)
            self.secret.selectAll()
            self._secret_row.show()
        if trial.new_key:
            self._show_key(trial.new_key)

    def _show_key(self, key: NewKey) -> None:
        words = _(
            "Okami has not seen {address} before. Trust its {algorithm} key only if this "
            "fingerprint is the one that the server's owner gave you."
        )
        self._warning.setText(words.format(address=key.address, algorithm=key.algorithm))
        self.fingerprint.setText(key.fingerprint)
        self._key_panel.show()

    def _set_busy(self, is_busy: bool) -> None:
        for part in (self.go, self.target, self.key, self.secret):
            part.setEnabled(not is_busy)
        if is_busy:
            self._key_panel.hide()
            self.problem.setText("")
            self.steps.show_trying()


async def edit_host(view: View, name: str = "") -> str:
    """The host's name, or nothing if cancelled."""
    dialog = HostDialog(view, name)
    return dialog.host_name if await answer(dialog) else ""


def titled(field: Field, *beside: Button) -> QBoxLayout:
    return row(_title(field.accessibleName()), field, *beside)


def _title(text: str) -> Label:
    label = Label(text, tone="soft")
    label.setFixedWidth(110)
    return label


def name_for(target: str) -> str:
    host = target.strip().rpartition("@")[2].partition(":")[0]
    return host if host.replace(".", "").isdecimal() else host.partition(".")[0]


def _surroundings(host: Host, vault: Vault) -> tuple[list[str], str]:
    return ssh_aliases(host), vault.whereabouts
