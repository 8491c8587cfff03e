"""The views. To add one, subclass View in a module of its own and give it a row here."""

from importlib import import_module
from typing import NamedTuple

from okami_desktop.i18n import N_
from okami_desktop.views.base import Context, View


class ViewEntry(NamedTuple):
    title: str
    icon: str
    accent: str
    module: str  # Imported on the first visit.
    class_name: str

    def load(self) -> type[View]:
        """Slow at the first time, and safe on any thread."""
        view: type[View] = getattr(import_module(f"{__name__}.{self.module}"), self.class_name)
        return view

    def build(self, context: Context) -> View:
        return self.load()(context)


VIEWS = {
    "overview": ViewEntry(
        N_("Overview"), "layout-dashboard", "orange", "overview.view", "OverviewView"
    ),
    "office": ViewEntry(N_("Office"), "building-2", "violet", "office.view", "OfficeView"),
    "pixel": ViewEntry(N_("Pixel"), "gamepad-2", "orange", "pixel.view", "PixelView"),
    "kanban": ViewEntry(N_("Kanban"), "kanban", "warning", "kanban.view", "KanbanView"),
    "usage": ViewEntry(N_("Usage"), "chart-column", "cyan", "usage.view", "UsageView"),
    "sessions": ViewEntry(
        N_("Sessions"), "messages-square", "magenta", "sessions.view", "SessionsView"
    ),
    "cli": ViewEntry(N_("CLIs"), "terminal", "success", "tools.view", "ToolsView"),
    "hermes": ViewEntry(N_("Hosts"), "server", "success", "hosts.view", "HostsView"),
    "cron": ViewEntry(N_("Cron"), "clock", "success", "cron.view", "CronView"),
    "logs": ViewEntry(N_("Logs"), "scroll-text", "magenta", "logs.view", "LogsView"),
    "profiles": ViewEntry(N_("Profiles"), "user", "cyan", "files.profiles", "ProfilesView"),
    "config": ViewEntry(N_("Config"), "sliders-horizontal", "orange", "files.config", "ConfigView"),
    "skills": ViewEntry(N_("Skills"), "zap", "violet", "skills.view", "SkillsView"),
    "apps": ViewEntry(N_("Apps"), "layout-grid", "orange", "apps.view", "AppsView"),
    "docs": ViewEntry(N_("Docs"), "book-open", "cyan", "docs.view", "DocsView"),
}
FIRST_OF_GROUP = "overview", "cli", "profiles", "apps"


def view_keys(view_id: str) -> str:
    if view_id == "pixel":
        return "Ctrl+0"
    number = [each for each in VIEWS if each != "pixel"].index(view_id) + 1
    return f"Ctrl+{number}" if number < 10 else ""
