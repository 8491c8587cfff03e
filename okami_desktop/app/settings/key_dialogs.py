"""Making an API key, and showing it the one time."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QWidget

from okami_desktop.domain.access import PRESETS, Scope
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.api.keys import LONGEST_NAME, Keys
from okami_desktop.runtime.core import Runtime
from okami_desktop.ui.controls import Button, Field, Segments
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea

PRESET_TITLES = N_("Read-only"), N_("Operator"), N_("Full"), N_("Admin")
MEANINGS = {
    Scope.READ: N_("Read the state, usage, tasks and conversations"),
    Scope.WRITE: N_("Change apps, documents and runtimes"),
    Scope.KANBAN: N_("Add Hermes cards"),
    Scope.LOGS: N_("Read logs"),
    Scope.SSH: N_("Edit files and jobs on hosts, which can run any program"),
    Scope.TASKS: N_("Start and steer agents, which can run any program"),
    Scope.ADMIN: N_("Everything, and make and revoke keys"),
}


class KeyForm(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, _("New key"), 560)
        self.name = Field(_("Name"), "", _("What will use it, such as “dashboard”"))
        self.name.setMaxLength(LONGEST_NAME)
        titles = zip(PRESETS, map(_, PRESET_TITLES), strict=True)
        self.presets = Segments[str](list(titles), self._take_preset)
        self.boxes = {scope: QCheckBox(scope.value) for scope in Scope}
        lines = column(gap=6)
        for scope, box in self.boxes.items():
            box.setFixedWidth(90)
            box.setAccessibleDescription(_(MEANINGS[scope]))
            box.toggled.connect(self._follow)
            lines.addLayout(row(box, (Label(_(MEANINGS[scope]), "small", "mute"), 1)))
        self.make = self.accept_button(_("Make key"))
        body = column(self.name, row(self.presets, STRETCH), lines, gap=12)
        self.fill(body, self.cancel_button(), self.make)
        self.name.textChanged.connect(self._follow)
        self._take_preset("read-only")
        self.name.setFocus()

    @property
    def scopes(self) -> tuple[Scope, ...]:
        return tuple(scope for scope, box in self.boxes.items() if box.isChecked())

    def _take_preset(self, name: str) -> None:
        for scope, box in self.boxes.items():
            box.setChecked(scope in PRESETS[name])

    def _follow(self) -> None:
        self.presets.select(next((n for n, s in PRESETS.items() if s == self.scopes), None))
        self.make.setEnabled(bool(self.scopes and self.name.text().strip()))


class NewToken(Dialog):
    def __init__(self, parent: QWidget, token: str) -> None:
        super().__init__(parent, _("Copy the key now"), 560)
        self.token = TextArea(_("Key"), token, (2, 3), "", "mono")
        self.token.box.setReadOnly(True)
        words = _("Okami keeps only its hash, so it cannot be shown again.")
        self.copy = Button(_("Copy and close"), self._copy, "primary", icon_name="copy")
        self.copy.setDefault(True)
        body = column(Label(words, "body", "soft", wrap=True), self.token, gap=12)
        self.fill(body, self.cancel_button(_("Close")), self.copy)
        self.copy.setFocus()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.token.text())
        self.accept()


async def make_key(parent: QWidget, runtime: Runtime) -> None:
    if await answer(form := KeyForm(parent)):
        token, _key = await runtime.service(Keys).create(form.name.text(), form.scopes, "Okami")
        await answer(NewToken(parent, token))
