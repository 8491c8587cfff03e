"""The dialog around the settings pages."""

import asyncio
from contextlib import suppress
from zoneinfo import available_timezones

from PySide6.QtWidgets import QStackedWidget, QWidget

from okami_desktop.app.appearance import Appearance
from okami_desktop.app.settings.api_page import ApiPage
from okami_desktop.app.settings.backups import Backups
from okami_desktop.app.settings.pages import AlertsPage, GeneralPage, PricesPage, SpendingPage
from okami_desktop.app.settings.parts import Page
from okami_desktop.app.settings.task_pages import ProjectsPage, TasksPage, check_repositories
from okami_desktop.app.settings.team_page import TeamPage
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.i18n import _
from okami_desktop.runtime.autostart import start_at_login, starts_at_login
from okami_desktop.runtime.core import Runtime
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import Scrolling, column
from okami_desktop.ui.text import Label


class SettingsDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        runtime: Runtime,
        appearance: Appearance,
        zones: list[str],
        unpriced: list[str],
        at_login: bool,
    ) -> None:
        super().__init__(parent, _("Settings"), 800)
        self._runtime, self._appearance = runtime, appearance
        settings = appearance.in_force(runtime.settings.value)
        self._at_login, self.backups = at_login, Backups(runtime)
        self.general = GeneralPage(settings, zones, runtime.folder.path, at_login, self.backups)
        self.general.at_login.setEnabled(not runtime.is_demo)
        self.alerts, self.spending = AlertsPage(settings), SpendingPage(settings)
        self.prices = PricesPage(settings, unpriced)
        used = {path_on(card.task.host, card.task.project) for card in runtime.tasks.cards.values()}
        self.tasks, self.projects = TasksPage(settings), ProjectsPage(settings, sorted(used))
        self.team, self.api = TeamPage(settings), ApiPage(runtime)
        self._pages: dict[str, Page] = {
            "general": self.general,
            "tasks": self.tasks,
            "team": self.team,
            "projects": self.projects,
            "alerts": self.alerts,
            "spending": self.spending,
            "prices": self.prices,
            "api": self.api,
        }
        self._tabs = Segments(
            [(name, page.title) for name, page in self._pages.items()], self.show_page
        )
        self._stack = QStackedWidget()
        for page in self._pages.values():
            scrolling = Scrolling(column(page, margins=(0, 4, 0, 0)))
            scrolling.setMinimumHeight(380)
            self._stack.addWidget(scrolling)
        self.problem = Label("", "small", "danger", wrap=True)
        self.save = Button(_("Save"), lambda: runtime.background.start(self._save()), "primary")
        self.save.setDefault(True)
        self.fill(
            column(self._tabs, (self._stack, 1), gap=14),
            self.cancel_button(),
            self.save,
            note=self.problem,
        )

    def show_page(self, name: str) -> None:
        self._tabs.select(name)
        if not self.isVisible():  # Or the focus ring would start on the first tab.
            self._tabs.buttons[name].setFocus()
        self._stack.setCurrentIndex(list(self._pages).index(name))

    async def _save(self) -> None:
        """On a mistake the dialog stays, with all that was typed."""
        runtime, old = self._runtime, self._runtime.settings.value
        try:
            new = self._edited()
            await self._check_projects(new.projects.keys() - old.projects.keys())
            await runtime.change_settings(new)
            if (at_login := self.general.at_login.isChecked()) != self._at_login:
                await asyncio.to_thread(start_at_login, runtime.host, at_login)
        except OkamiError as error:
            self.problem.setText(str(error))
            return
        self._appearance.override(self.general.theme.value, self.general.language.value)
        self.accept()
        if (new.tasks.default_agent, new.acp_agents) != (old.tasks.default_agent, old.acp_agents):
            await runtime.tasks.offers.look_for_agents()

    async def _check_projects(self, folders: set[str]) -> None:
        try:
            await asyncio.to_thread(check_repositories, self._runtime, folders)
        except OkamiError:
            self.show_page("projects")
            raise

    def _edited(self) -> Settings:
        settings = self._runtime.settings.value
        for name, page in self._pages.items():
            try:
                settings = page.apply(settings)
            except OkamiError:
                self.show_page(name)
                raise
        return settings


async def edit_settings(
    parent: QWidget, runtime: Runtime, appearance: Appearance, page: str
) -> None:
    def suggestions() -> tuple[list[str], list[str]]:
        unpriced = []
        with suppress(OkamiError):  # With a damaged store, this is the way to Restore.
            models = runtime.history.usage(UsageFilter(), Grouping.MODEL).rows
            unpriced = [row.key for row in models if row.usage.unpriced_tokens]
        return sorted(available_timezones()), unpriced

    zones, unpriced = await asyncio.to_thread(suggestions)
    at_login = await asyncio.to_thread(starts_at_login, runtime.host)
    if not any(dialog.isVisible() for dialog in parent.findChildren(SettingsDialog)):
        dialog = SettingsDialog(parent, runtime, appearance, zones, unpriced, at_login)
        dialog.show_page(page or "general")
        await answer(dialog)
