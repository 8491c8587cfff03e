"""CLIs: the programs found, their hooks, the history read, and each problem with its fix."""

from functools import partial
from operator import attrgetter

from msgspec.structs import replace
from shiboken6 import isValid

from okami_desktop.domain.health import Problem, SourceHealth, Tool
from okami_desktop.i18n import _
from okami_desktop.runtime.history.service import History
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Field
from okami_desktop.ui.dialogs import Dialog, answer, choose_file
from okami_desktop.ui.layout import PAGE_MARGINS, SPACE, STRETCH, Card, Scrolling, column, row
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.table import Column, Table
from okami_desktop.ui.text import Label, Span
from okami_desktop.ui.vocabulary import agent_span
from okami_desktop.views.base import Context, View, header
from okami_desktop.views.hooks_card import HooksCard

ROW_HEIGHT = 34
PROBLEM_HEIGHT = 54
MOST_PROBLEMS_IN_SIGHT = 4
CARD_HEADING = 40
CARD_CHROME = 68  # A card's heading and a table's.


class ToolsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loader = self.loader()
        self._history_problems: list[Problem] = []
        self.tools = Table(_("Programs"), _tool_columns(), attrgetter("id"), ROW_HEIGHT)
        self.tools.opened.connect(lambda tool: self.runtime.background.start(self._set_path(tool)))
        self.sources = Table(_("History"), self._source_columns(), attrgetter("agent"), ROW_HEIGHT)
        self.problems = RowList[Problem](
            _("Problems"), attrgetter("message"), _problem_row, PROBLEM_HEIGHT
        )
        self.sources.is_clickable = self.problems.is_clickable = False
        self.check = Button(_("Check again"), self._check, icon_name="refresh-cw")
        self._tools_card, self._sources_card = (
            Card(_("Programs"), self.tools),
            Card(_("History"), self.sources),
        )
        self._tools_card.set_note(_("click one to set its path"))
        self._tools_card.setFixedHeight(CARD_CHROME + 9 * ROW_HEIGHT)
        self._problems_card = Card(_("Problems"), self.problems)
        self._problems_card.setFixedHeight(CARD_HEADING + PROBLEM_HEIGHT)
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
        self.setLayout(column(header(_("CLIs"), STRETCH, self.check), (Scrolling(page), 1), gap=0))
        self.follow(self.runtime.tools, self._show_tools)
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
                lambda s: Span(s.paths[0], "mute", "mono", is_path=True),
                hint=lambda s: "\n".join(s.paths),
            ),
            count(_("Sessions"), "sessions"),
            count(_("Kept after deletion"), "deleted_files"),
            count(_("Skipped lines"), "skipped_lines", "warning"),
            count(_("Unreadable"), "unreadable", "danger"),
        ]

    def _load(self, _revision: int) -> None:
        self._loader.load(partial(_read, self.runtime.history), self._show_history)

    def _show_history(self, found: tuple[list[SourceHealth], list[Problem]]) -> None:
        sources, self._history_problems = found
        self._sources_card.setFixedHeight(CARD_CHROME + len(sources) * ROW_HEIGHT)
        self.sources.show_records(sources, Message(""))
        self._show_problems()

    def _show_tools(self, tools: list[Tool] | None) -> None:
        if tools is None:
            self._check()
            return
        self._tools_card.setFixedHeight(CARD_CHROME + len(tools) * ROW_HEIGHT)
        self.tools.show_records(tools, Message(""))
        self._show_problems()

    def _show_problems(self) -> None:
        problems = [tool.problem for tool in self.runtime.tools.value or () if tool.problem]
        problems += self._history_problems
        self._problems_card.set_note(str(len(problems) or ""), "warning" * bool(problems))
        in_sight = min(len(problems) or 1, MOST_PROBLEMS_IN_SIGHT)
        self._problems_card.setFixedHeight(CARD_HEADING + in_sight * PROBLEM_HEIGHT)
        fine = Message(
            _("No problems found."),
            _("Every history file was read, and every model has a price."),
            "circle-check",
            "success",
        )
        self.problems.show_records(problems, fine)

    def _check(self) -> None:
        if self.check.isEnabled():
            self.check.setEnabled(False)
            self.runtime.follower.notice()
            self.hooks.reload()
            self.runtime.background.start(self._run_check())

    async def _run_check(self) -> None:
        try:
            await self.runtime.check_tools()
        finally:
            if isValid(self):
                self.check.setEnabled(True)

    async def _set_path(self, tool: Tool) -> None:
        settings = self.runtime.settings.value
        dialog = PathDialog(self, tool, settings.commands.get(tool.id, ""))
        if await answer(dialog):
            commands = settings.commands | {tool.id: dialog.path.text().strip()}
            await self.runtime.change_settings(
                replace(settings, commands={k: v for k, v in commands.items() if v})
            )
            self._check()


class PathDialog(Dialog):
    def __init__(self, view: View, tool: Tool, chosen: str) -> None:
        super().__init__(view, _("Path of {name}").format(name=tool.name), 560)
        self.path = Field(_("Path"), chosen, tool.path)
        browse = Button(_("Browse…"), lambda: view.runtime.background.start(self._browse()))
        advice = _(
            "Leave it empty to look where your terminal would, and in the usual install folders."
        )
        buttons = [self.cancel_button(), self.accept_button(_("Save"))]
        if not tool.path:
            copied = _("Copied: {text}").format(text=tool.install)
            buttons.insert(
                0,
                Button(
                    _("Copy how to install"),
                    lambda: view.copy(tool.install, copied),
                    icon_name="copy",
                ),
            )
        self.fill(
            column(row((self.path, 1), browse), Label(advice, "small", "mute", wrap=True)), *buttons
        )

    async def _browse(self) -> None:
        if path := await choose_file(self, self.windowTitle()):
            self.path.setText(path)


def _read(history: History) -> tuple[list[SourceHealth], list[Problem]]:
    return history.health(), history.problems()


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
