"""The dialogs that add and edit an app or a provider."""

import asyncio
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from okami_desktop.domain.apps import PRESETS, Dialect, Endpoint, Environment, Provider
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.apps.service import Apps
from okami_desktop.ui.controls import Field, Segments, Select
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import column
from okami_desktop.ui.text import Label
from okami_desktop.views.apps.rows import ENVIRONMENTS
from okami_desktop.views.base import View


class Form(Dialog):
    """Stays open, with what was typed, until it is saved or cancelled."""

    def __init__(self, view: View, title: str) -> None:
        super().__init__(view, title, 520)
        self.saved: Endpoint | Provider | None = None
        self._background = view.runtime.background
        self.problem = Label("", "body", "danger", wrap=True)
        self.save, self.cancel = self.accept_button(_("Save")), self.cancel_button()

    def lay_out(self, *fields: tuple[str, QWidget], note: str = "") -> None:
        rows = [column(Label(name, "caption", "mute"), field, gap=4) for name, field in fields]
        notes = [Label(note, "small", "mute", wrap=True)] if note else []
        self.fill(column(*rows, *notes, self.problem, gap=12), self.cancel, self.save)
        self.problem.hide()

    def saving(self) -> Callable[[], Endpoint | Provider]:
        raise NotImplementedError

    def accept(self) -> None:
        if self.save.isEnabled():
            self._set_busy(True)
            self._background.start(self._save(self.saving()))

    def reject(self) -> None:
        if self.save.isEnabled():  # Else it would be saved although cancelled.
            super().reject()

    def _set_busy(self, is_busy: bool) -> None:
        for button in (self.save, self.cancel):
            button.setEnabled(not is_busy)

    async def _save(self, save: Callable[[], Endpoint | Provider]) -> None:
        try:
            self.saved = await asyncio.to_thread(save)
        except OkamiError as error:
            self.problem.setText(str(error))
            self.problem.show()
            self.resize(self.width(), self.heightForWidth(self.width()))
        else:
            super().accept()
        finally:
            self._set_busy(False)


class EndpointForm(Form):
    def __init__(self, view: View, apps: Apps, old: Endpoint | None) -> None:
        super().__init__(view, _("Edit app") if old else _("Add an app"))
        old = old or Endpoint("", "", "")
        self._apps, self._id = apps, old.id
        self.name = Field(_("Name"), old.name)
        self.url = Field(_("Address"), old.url, "https://example.com/health")
        self.environment = Segments[Environment](
            [(value, _(word)) for value, word in ENVIRONMENTS.items()], lambda _value: None
        )
        self.environment.select(old.environment)
        self.note = Field(_("Note"), old.note, _("Optional"))
        self.lay_out(
            (_("Name"), self.name),
            (_("Address"), self.url),
            (_("Environment"), self.environment),
            (_("Note"), self.note),
            note=_("A check is a GET from this computer. A status below 400 counts as up."),
        )
        self.name.setFocus()

    def saving(self) -> Callable[[], Endpoint]:
        typed = self.name.text(), self.url.text(), self.environment.value, self.note.text()
        return partial(self._apps.save_endpoint, Endpoint(self._id, *typed))


class ProviderForm(Form):
    def __init__(self, view: View, apps: Apps, old: Provider | None, whereabouts: str) -> None:
        super().__init__(view, _("Edit provider") if old else _("Add a provider"))
        self._apps, self._id, self._preset = apps, old.id if old else "", PRESETS["anthropic"]
        options = [
            (dialect, _("{name}, or compatible with it").format(name=preset.name))
            for dialect, preset in PRESETS.items()
        ]
        self.dialect = Select[Dialect](_("API"), options, self._use_preset)
        self.name = Field(_("Name"), (old or self._preset).name)
        self.url = Field(_("Base address"), (old or self._preset).url)
        self.key = Field(_("Key"), "", _("Leave empty to keep the stored key") if old else "")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        if old:
            self.dialect.select(old.dialect)
            self._preset = PRESETS[old.dialect]
            self.key.textChanged.connect(
                lambda key: self.save.set_title(_("Test and replace") if key else _("Save"))
            )
        self.lay_out(
            (_("API"), self.dialect),
            (_("Name"), self.name),
            (_("Base address"), self.url),
            (_("New key") if old else _("Key"), self.key),
            note=whereabouts,
        )
        self.key.setFocus()
        self.finished.connect(lambda _code: self.key.setText(""))

    def saving(self) -> Callable[[], Provider]:
        typed = Provider(self._id, self.name.text(), self.url.text(), self.dialect.value)
        return partial(self._apps.save_provider, typed, self.key.text())

    def _use_preset(self, dialect: Dialect) -> None:
        """What the user typed stays."""
        old, self._preset = self._preset, PRESETS[dialect]
        if self.name.text() in ("", old.name):
            self.name.setText(self._preset.name)
        if self.url.text() in ("", old.url):
            self.url.setText(self._preset.url)
