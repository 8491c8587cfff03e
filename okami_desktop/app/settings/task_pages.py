"""The settings of tasks, and of the repositories that they work in."""

from collections.abc import Iterable

from msgspec.structs import replace

from okami_desktop.app.settings.parts import CountField, Editors, Page, advice, labelled
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.settings import Project, Settings, Work
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.settings import check_agent_names
from okami_desktop.runtime.tasks.places import split_project_key
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Field, Select
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea

MOST_RUNS = 100


class CommandField(Field):
    def __init__(self, name: str, line: str, placeholder: str) -> None:
        super().__init__(name, line, placeholder)
        self.setFont(theme.font("mono"))

    def line(self) -> str:
        line = self.text().strip()
        try:
            system.split_command(line)
        except ValueError as error:
            message = _("This command has a quote or a backslash left open: {command}")
            raise InvalidInputError(message.format(command=line)) from error
        return line


class AgentEditor(Surface):
    def __init__(self, name: str = "", line: str = "") -> None:
        self.name = Field(_("Name of the agent"), name, "cursor")
        self.name.setFixedWidth(170)
        self.command = CommandField(_("Command of the agent"), line, "cursor-agent acp")
        super().__init__(row(self.name, (self.command, 1)))
        self.setFocusProxy(self.name)


class TasksPage(Page):
    def __init__(self, settings: Settings) -> None:
        work = settings.tasks
        agents = dict.fromkeys(filter(None, [*KINDS, *settings.acp_agents, work.default_agent]))
        self.agent = Select(
            _("Default agent"),
            [("", _("The first that is installed")), *((a, agent_name(a)) for a in agents)],
        )
        self.agent.select(work.default_agent)
        self.agent.setFixedWidth(220)
        self.runs = CountField(_("Runs at once"), work.parallel_runs, 1, MOST_RUNS)
        self.editor = CommandField(_("Editor"), work.editor, _("The first that is found"))
        self.terminal = CommandField(_("Terminal"), work.terminal, _("The first that is found"))
        self.agents = Editors(
            _("Add an agent"), AgentEditor, [AgentEditor(*a) for a in settings.acp_agents.items()]
        )
        commands = _("Commands, such as code -n. Write {folder} where one needs the folder.")
        super().__init__(
            _("Tasks"),
            labelled(_("Default agent"), self.agent, STRETCH),
            labelled(_("Runs at once"), self.runs, (advice(_("Further tasks wait in line.")), 1)),
            labelled(_("Editor"), (self.editor, 1)),
            labelled(_("Terminal"), (self.terminal, 1)),
            labelled("", (advice(commands), 1)),
            column(Label(_("Your own agents"), "caption", "soft"), margins=(0, 8, 0, 0)),
            advice(_("Any program that speaks the Agent Client Protocol (ACP) can run tasks.")),
            self.agents,
        )

    def apply(self, settings: Settings) -> Settings:
        runs = self.runs.count()
        typed = [(each.name.text().strip(), each.command.line()) for each in self.agents.rows]
        agents = [pair for pair in typed if any(pair)]
        if not all(map(all, agents)):
            raise InvalidInputError(_("Each agent of your own needs a name and a command."))
        check_agent_names([name for name, _line in agents])
        is_removed = self.agent.value in settings.acp_agents.keys() - dict(agents).keys()
        default = "" if is_removed else self.agent.value
        work = Work(default, runs, self.editor.line(), self.terminal.line())
        return replace(settings, tasks=work, acp_agents=dict(agents))


class ProjectEditor(Surface):
    def __init__(self, folder: str, project: Project, suggestions: list[str]) -> None:
        self.folder = Field(_("Repository"), folder, _("The repository's folder"))
        self.folder.suggest(suggestions)
        self.copy = TextArea(_("Files to copy"), "\n".join(project.copy), (2, 6), ".env", "mono")
        self.setup = TextArea(_("Set-up command"), project.setup, (2, 6), "npm ci", "mono")
        below = (
            (column(Label(title, "caption", "mute"), field, STRETCH, gap=4), 1)
            for title, field in ((_("Files to copy"), self.copy), (_("Set-up command"), self.setup))
        )
        super().__init__(column(self.folder, row(*below), margins=(10, 10, 10, 6)), "", "ltrb")
        self.setFocusProxy(self.folder)

    def project(self) -> Project:
        patterns = filter(None, map(str.strip, self.copy.text().split("\n")))
        return Project(tuple(patterns), self.setup.text())


class ProjectsPage(Page):
    def __init__(self, settings: Settings, suggestions: list[str]) -> None:
        self.projects = Editors(
            _("Add a project"),
            lambda: ProjectEditor("", Project(), suggestions),
            [ProjectEditor(*each, suggestions) for each in settings.projects.items()],
        )
        words = _(
            "A new worktree holds only what git tracks. Name the files to copy into it, one "
            "pattern a line; they are never committed. The set-up command then runs in it, in a "
            "shell, before the agent starts."
        )
        if settings.hosts:
            words += " " + _("For a folder on another host, write HOST:FOLDER.")
        super().__init__(_("Projects"), advice(words), self.projects)

    def apply(self, settings: Settings) -> Settings:
        typed = [(each.folder.text().strip(), each.project()) for each in self.projects.rows]
        typed = [pair for pair in typed if pair != ("", Project())]
        if "" in (projects := dict(typed)) or len(projects) < len(typed):
            raise InvalidInputError(_("Each project needs a folder, and each folder one entry."))
        return replace(settings, projects=projects)


def check_repositories(runtime: Runtime, folders: Iterable[str]) -> None:
    """An entry for any other folder would silently never apply. Blocks."""
    for folder in folders:
        name, place = split_project_key(runtime.settings.value, folder)
        host = runtime.hosts.get(name)
        path = host.real_path(host.resolve(place))
        if (top := runtime.tasks.workplace.worktrees(name).repository(path)) is None:
            raise InvalidInputError(_("{path} is not a git repository.").format(path=folder))
        if host.real_path(top) != path:
            message = _("{path} is inside a repository. Name its top folder, {top}.")
            raise InvalidInputError(message.format(path=folder, top=path_on(name, top)))
