"""Makes a skill, or copies one, in a place that the user chooses."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QBoxLayout, QWidget
from shiboken6 import isValid

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.skills import Shelf, Skill, SkillExistsError, Stock
from okami_desktop.i18n import _
from okami_desktop.runtime.skills.service import Skills
from okami_desktop.ui.controls import Button, Field, Select
from okami_desktop.ui.dialogs import Dialog, confirm
from okami_desktop.ui.layout import column, row
from okami_desktop.ui.text import Label, Span, TextLine
from okami_desktop.views.base import View
from okami_desktop.views.skills.words import scope_words, shelves_for


class PlaceDialog(Dialog):
    """`made` is the host and the folder of the skill, once it is accepted."""

    def __init__(self, view: View, title: str, stocks: Mapping[str, Stock]) -> None:
        super().__init__(view, title, 600)
        self.made = "", ""
        self._view, self._stocks = view, stocks
        hosts = [(each, host_label(each)) for each in stocks]
        self.host = Select(_("Host"), hosts, lambda _host: self._list())
        self.project = Select[str](_("For"), [("", scope_words(""))], lambda _project: self._list())
        self.shelf = Select(
            _("Read by"), shelves_for(self._shelves, ""), lambda _shelf: self._list()
        )
        self.path, self.refusal = TextLine(), Label("", "small", "danger", wrap=True)
        self._list()

    @property
    def _shelves(self) -> tuple[Shelf, ...]:
        return self._stocks[self.host.value].shelves

    def lay_out(
        self, above: list[QBoxLayout], action: str, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> None:
        self.go = Button(action, partial(self._start, work), "primary")
        self.go.setDefault(True)
        place = row((titled(self.host), 3), (titled(self.project), 3), (titled(self.shelf), 4))
        body = column(*above, column(place, self.path, gap=6), gap=14)
        self.fill(body, self.cancel_button(), self.go, note=self.refusal)

    def _list(self) -> None:
        projects = dict.fromkeys(each.project for each in self._shelves)
        self.project.set_options((each, scope_words(each)) for each in projects)
        self.shelf.set_options(shelves_for(self._shelves, self.project.value))
        path = Span(self.shelf.value.path, "mute", "mono", "folder", is_path=True)
        self.path.show_spans([path])

    def _start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except OkamiError as error:
                if not isValid(self):
                    raise
                self.refusal.setText(str(error))
            finally:
                if isValid(self):
                    self.go.setEnabled(True)

        self.go.setEnabled(False)
        self.refusal.setText("")
        self._view.runtime.background.start(run())

    def _finish(self, shelf: Shelf, folder: str) -> None:
        self.made = shelf.host, folder
        if isValid(self):
            self.accept()


class NewDialog(PlaceDialog):
    def __init__(self, view: View, skills: Skills, stocks: Mapping[str, Stock]) -> None:
        super().__init__(view, _("New skill"), stocks)
        self._skills = skills
        self.name = Field(_("Name"), "", "release-notes")
        self.description = Field(_("Description"), "", _("What it does, and when to use it"))
        self.lay_out([titled(self.name), titled(self.description)], _("Create"), self._create)
        self.name.setFocus()

    async def _create(self) -> None:
        shelf, words = self.shelf.value, (self.name.text(), self.description.text())
        self._finish(shelf, await asyncio.to_thread(self._skills.create, shelf, *words))


class CopyDialog(PlaceDialog):
    def __init__(
        self, view: View, skills: Skills, stocks: Mapping[str, Stock], skill: Skill
    ) -> None:
        super().__init__(view, _("Copy “{name}”").format(name=skill.name), stocks)
        self._skills, self._skill = skills, skill
        self.host.select(skill.host)
        self._list()
        others = (s for s in self._shelves if not s.project and not {*s.readers} & {*skill.readers})
        self.shelf.select(next(others, self.shelf.value))
        self._list()
        self.lay_out([], _("Copy"), self._copy)

    async def _copy(self) -> None:
        copy = partial(self._skills.copy, self._skill, shelf := self.shelf.value)
        try:
            copied = await asyncio.to_thread(copy)
        except SkillExistsError as error:
            title = _("Replace the skill that is there?")
            words = _("All its files are replaced. A backup is kept on this computer.")
            if not isValid(self) or not await confirm(
                self, title, f"{error} {words}", _("Replace")
            ):
                return
            copied = await asyncio.to_thread(copy, replaces=True)
        said = [_("Copied to {path}.").format(path=copied.folder)]
        if copied.backup:
            said.append(_("The one that it replaced is in {path}.").format(path=copied.backup))
        if copied.left_out:
            left = _("Left out, as they are not files inside the skill: {names}")
            said.append(left.format(names=", ".join(copied.left_out[:8])))
        self._view.shell.toast("\n".join(said), "warning" if copied.left_out else "success")
        self._finish(shelf, copied.folder)


def titled(field: QWidget) -> QBoxLayout:
    return column(Label(field.accessibleName(), "caption", "mute"), field, gap=6)
