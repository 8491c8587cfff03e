"""CLIs: the programs found, their hooks, the history read, and each problem with its fix."""

from operator import attrgetter

from okami_desktop.domain.health import Problem, SourceHealth, Tool
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.settings import OtherRuntime, Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.api.panel.runtimes import Runtimes
from okami_desktop.runtime.tools import find_tools
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import PAGE_MARGINS, SPACE, STRETCH, Card, Scrolling, column
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Banner, Message
from okami_desktop.ui.table import Column, Table
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import agent_span
from okami_desktop.views.base import Context, View, header
from okami_desktop.views.host_picker import HostPicker
from okami_desktop.views.tools.dialogs import edit_runtime, set_path
from okami_desktop.views.tools.hooks_card import HooksCard

ROW_HEIGHT = 34
PROBLEM_HEIGHT = 54
FINE_HEIGHT = 68  # Of the message that there are no problems.
MOST_PROBLEMS_IN_SIGHT = 4
CARD_HEADING = 40
CARD_CHROME = 68  # A card's heading and a table's.


class ToolsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loader = self.loader()
        self._finder = Loader(self, self.runtime.background, self._lose_tools)
        self.picker = HostPicker(context)
        self.picker.changed.connect(self._switch_host)
        self._history_problems: list[Problem] = []
        self.tools = Table(_("Programs"), _tool_columns(), attrgetter("id"), ROW_HEIGHT)
        self.tools.opened.connect(lambda tool: self.runtime.background.start(self._change(tool)))
        self.sources = Table(_("History"), self._source_columns(), attrgetter("agent"), ROW_HEIGHT)
        self.problems = RowList[Problem](
            _("Problems"), attrgetter("message"), _problem_row, PROBLEM_HEIGHT
        )
        self.sources.is_clickable = self.problems.is_clickable = False
        self.check = Button(_("Check again"), self._check, icon_name="refresh-cw")
        self.register = Button(
            _("Register a runtime"),
            lambda: self.runtime.background.start(self._change(None)),
            "ghost",
            icon_name="plus",
        )
        self._tools_card, self._sources_card = (
            Card(_("Programs"), self.tools, self.register),
            Card(_("History"), self.sources),
        )
        self._tools_card.set_note(_("click one to set its path"))
        self._tools_card.setFixedHeight(CARD_CHROME + 10 * ROW_HEIGHT)
        self._problems_card = Card(_("Problems"), self.problems)
        self._problems_card.setFixedHeight(CARD_HEADING + FINE_HEIGHT)
        self.hooks = HooksCard(context)
        page = column(
            self._problems_card,
            self._tools_card,
            self.hooks,
            self._sources_card,
            STRETCH,
            gap=SPACE,
            margins=PAGE_MARGINS,
        )
        top = header(_("CLIs"), STRETCH, self.picker, self.check)
        self.review = Button(_("Review"), self._review, "chip")
        self.request = Banner("warning", "triangle-alert", self.review)
        self.setLayout(column(top, self.picker.outage, self.request, (Scrolling(page), 1), gap=0))
        self._runtimes = self.runtime.service(Runtimes)
        self._find_tools()
        self.follow(self.runtime.settings, self._settings_changed)
        self.follow(self._runtimes.changed, lambda _none: self._show_request())
        self.follow(self.runtime.tasks.is_open, lambda _is_open: self._show_request())
        self.follow(self.runtime.follower.revision, self._load)

    def _source_columns(self) -> list[Column[SourceHealth]]:
        def count(title: str, field: str, alarm: str = "soft") -> Column[SourceHealth]:
            value = attrgetter(field)
            return Column(
                title,
                lambda source: Span(
                    formats.number(value(source)), alarm if value(source) else "mute", "mono"
                ),
                width=Span(title, style="caption").width() + 36,
                is_number=True,
                is_optional=alarm == "soft",
            )

        return [
            Column(
                _("Agent"), lambda source: agent_span(source.agent, "text", "strong"), width=150
            ),
            Column(
                _("Path"),
                lambda s: Span("".join(s.paths[:1]), "mute", "mono", is_path=True),
                hint=lambda s: "\n".join(s.paths),
            ),
            count(_("Sessions"), "sessions"),
            count(_("Kept after deletion"), "deleted_files"),
            count(_("Skipped lines"), "skipped_lines", "warning"),
            count(_("Unreadable"), "unreadable", "danger"),
        ]

    def _switch_host(self) -> None:
        self.hooks.setVisible(self.picker.host == LOCAL)
        self.tools.show_records([], Message(_("Looking for programs…"), icon="refresh-cw"))
        self._find_tools()
        self._load(0)

    def _load(self, _revision: int) -> None:
        history, host = self.runtime.history, self.picker.host
        self._loader.load(lambda: (history.health(host), history.problems()), self._show_history)

    def _find_tools(self) -> None:
        hosts, settings, host = self.runtime.hosts, self.runtime.settings.value, self.picker.host
        self._looked_for = _programs(settings, host)
        self.check.setEnabled(False)
        self._finder.load(
            lambda: find_tools(hosts.get(host), settings), self._show_tools, drop_earlier=True
        )

    def _settings_changed(self, settings: Settings) -> None:
        self._show_request()
        if _programs(settings, self.picker.host) != self._looked_for:
            self._find_tools()

    def _show_request(self) -> None:
        names = ", ".join(each.name for each in self._runtimes.pending())
        title = _("A caller of the API asks to register {names}").format(names=names)
        advice = _("Nothing changes until you agree.")
        self.request.say(title if names else "", advice)

    def _review(self) -> None:
        for item in self._runtimes.pending()[:1]:
            configs = (item.config_path,) if item.config_path else ()
            asked = OtherRuntime(item.command, item.home, configs)
            self.runtime.background.start(edit_runtime(self, item.id, asked))

    def _lose_tools(self, cause: str) -> None:
        self.check.setEnabled(True)
        self.tools.show_records([], Message(_("Unknown"), cause, "circle-alert", "danger"))
        self._show_problems()

    def _show_history(self, found: tuple[list[SourceHealth], list[Problem]]) -> None:
        sources, self._history_problems = found
        self._sources_card.setFixedHeight(CARD_CHROME + len(sources) * ROW_HEIGHT)
        self.sources.show_records(sources, Message(""))
        self._show_problems()

    def _show_tools(self, tools: list[Tool]) -> None:
        self.check.setEnabled(True)
        self._tools_card.setFixedHeight(CARD_CHROME + len(tools) * ROW_HEIGHT)
        self.tools.show_records(tools, Message(""))
        self._show_problems()

    def _show_problems(self) -> None:
        problems = [tool.problem for tool in self.tools.records if tool.problem]
        problems += self._history_problems
        self._problems_card.set_note(str(len(problems) or ""), "warning" * bool(problems))
        in_sight = min(len(problems), MOST_PROBLEMS_IN_SIGHT)
        self._problems_card.setFixedHeight(
            CARD_HEADING + (in_sight * PROBLEM_HEIGHT or FINE_HEIGHT)
        )
        fine = Message(
            _("No problems found."),
            _("Every history file was read, and every model has a price."),
            "circle-check",
            "success",
        )
        self.problems.show_records(problems, fine)

    def _check(self) -> None:
        self.runtime.follower.notice()
        self.hooks.reload()
        self._find_tools()

    async def _change(self, tool: Tool | None) -> None:
        if tool is None or tool.id in self.runtime.settings.value.runtimes:
            await edit_runtime(self, tool.id if tool else "")
        else:
            await set_path(self, tool, self.picker.host)


def _programs(settings: Settings, host: str) -> object:
    return settings.commands_on(host), settings.runtimes


def _tool_columns() -> list[Column[Tool]]:
    def name(tool: Tool) -> Span:
        return (
            agent_span(tool.id, "text", "strong")
            if tool.is_agent
            else Span(tool.name, style="strong")
        )

    def state(tool: Tool) -> Span:
        if tool.problem:
            return Span(_("Broken"), "danger", "small", "circle-alert")
        return (
            Span(_("Found"), "success", "small", "check")
            if tool.path
            else Span(_("Not installed"), "mute", "small", "circle")
        )

    def place(tool: Tool) -> Span:
        if tool.problem:
            return Span(tool.problem.message, "danger", "small")
        return (
            Span(tool.path, "soft", "mono", is_path=True)
            if tool.path
            else Span(tool.install, "mute", "mono", "download")
        )

    return [
        Column(_("Name"), name, width=150),
        Column(_("Status"), state, width=140),
        Column(
            _("Version"),
            lambda tool: Span(tool.version or "–", "soft" if tool.version else "mute", "mono"),
            width=130,
        ),
        Column(_("Path"), place),
    ]


def _problem_row(problem: Problem) -> Row:
    return Row(
        [Line([Span(problem.message)]), Line([Span(problem.fix, "mute", "small")])],
        "triangle-alert",
        "warning",
    )
