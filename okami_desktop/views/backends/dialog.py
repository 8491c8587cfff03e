"""Adds a backend or changes one. Nothing is stored until it has given a state."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from PySide6.QtWidgets import QCheckBox, QLineEdit
from shiboken6 import isValid

from okami_desktop.domain.apps import clean_url
from okami_desktop.domain.backends import BackendError, Fault
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.address import is_unencrypted
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, column
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.text import Label, breakable
from okami_desktop.views.base import View
from okami_desktop.views.hosts.dialog import name_for, titled

if TYPE_CHECKING:
    from okami_desktop.runtime.backends.book import BackendBook


class BackendDialog(Dialog):
    def __init__(self, view: View, book: "BackendBook", name: str) -> None:
        title = _("Change {host}").format(host=name) if name else _("Add a backend")
        super().__init__(view, title, 600)
        self._book, self._is_new, self._background = book, not name, view.runtime.background
        old = view.runtime.settings.value.backends.get(name)
        self.url = Field(_("Address"), old.url if old else "", "https://agents.example.com")
        self.name = Field(_("Name"), name, _("As it shows in Okami"))
        self.name.setEnabled(self._is_new)
        keeps = _("Leave empty to keep it, unless the server is another")
        self.token = Field(_("Token"), "", keeps if name else _("If it needs one"))
        self.token.setEchoMode(QLineEdit.EchoMode.Password)
        self.unencrypted = QCheckBox(_("Send the token unencrypted; I trust this network"))
        self.problem = Label("", "small", "danger", wrap=True)
        self.go = Button(_("Connect and save"), self._try, "primary")
        self.go.setDefault(True)
        about = _(
            "A backend is another Okami, or any server that speaks the state contract. "
            "Okami only reads from it."
        )
        kept = Label("", "small", "mute", wrap=True)
        fields = titled(self.url), titled(self.name), titled(self.token), self.unencrypted
        intro = Label(about, "small", "soft", wrap=True)
        body = column(intro, *fields, kept, self.problem, STRETCH, gap=10)
        self.fill(body, self.cancel_button(), self.go)
        self.setMinimumHeight(400)
        self.url.textChanged.connect(self._address_changed)
        self.token.textChanged.connect(self._offer_consent)
        self._address_changed()
        self.url.setFocus()
        where = Loader(self, self._background, self.problem.setText)
        where.load(lambda: book.vault.whereabouts, kept.setText)

    @property
    def backend_name(self) -> str:
        return self.name.text().strip() or name_for(urlsplit(self._address).hostname or "")[:40]

    @property
    def _address(self) -> str:
        with suppress(OkamiError):
            return clean_url(self.url.text())
        return ""

    def _address_changed(self) -> None:
        """What was agreed for one address does not hold for another."""
        self.unencrypted.setChecked(False)
        self.name.setPlaceholderText(self.backend_name or _("As it shows in Okami"))
        self._offer_consent()

    def _offer_consent(self) -> None:
        self.unencrypted.setVisible(bool(self.token.text()) and is_unencrypted(self._address))

    def _try(self) -> None:
        self._set_busy(True)
        self._background.start(self._connect_and_save())

    async def _connect_and_save(self) -> None:
        testing = asyncio.ensure_future(
            self._book.test(
                self.backend_name,
                self.url.text(),
                self.token.text(),
                is_new=self._is_new,
                may_be_unencrypted=self.unencrypted.isChecked(),
            )
        )
        self.rejected.connect(lambda: testing.cancel())
        try:
            tested = await testing
            await self._book.save(tested)
        except OkamiError as error:
            if isValid(self):
                self._set_busy(False)
                self.problem.setText(breakable(str(error)))
                is_refused = isinstance(error, BackendError) and error.fault is Fault.REFUSED
                (self.token if is_refused else self.url).setFocus()
        else:
            if isValid(self):
                self.accept()

    def _set_busy(self, is_busy: bool) -> None:
        for part in (self.go, self.url, self.token, self.unencrypted):
            part.setEnabled(not is_busy)
        self.name.setEnabled(self._is_new and not is_busy)
        self.problem.set_tone("soft" if is_busy else "danger")
        self.problem.setText(_("Connecting…") * is_busy)


async def edit_backend(view: View, name: str = "") -> str:
    """The backend's name, or nothing if cancelled."""
    book = await view.runtime.service(Backends).book()
    if not isValid(view):
        return ""
    dialog = BackendDialog(view, book, name)
    return dialog.backend_name if await answer(dialog) else ""
