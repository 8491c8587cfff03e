"""A backend's agent: its task, its events, its monitor and its subagents."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from okami_desktop.domain.backends import Theirs
from okami_desktop.domain.contract import Agent
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.tasks import column_label
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import SPACE, Card, Surface, column
from okami_desktop.ui.states import Banner
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.inspector import MARGINS, Head, listed, when
from okami_desktop.views.backends.rows import agent_title, role_span, tool_span, word_span
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.backends.words import figure, line
from okami_desktop.views.base import Context, ItemPlace, View
from okami_desktop.views.passages import Passages, remarks, section

MOST_ENTRIES = 100  # Of each list.
LONGEST_ENTRY = 1500


class AgentPage(View):
    """It follows the agent by itself. Where the view has `Strips` already, it needs none."""

    def __init__(self, context: Context, *actions: QWidget, has_strips: bool = True) -> None:
        super().__init__(context)
        self.key, self._card_key = "", ""
        self._backends = self.runtime.service(Backends)
        self._last: Theirs[Agent] | None = None
        self.card = Button(_("Open its card"), self._open_card, icon_name="kanban")
        self.head, self.gone = Head(self.card, *actions), Banner("cyan", "info")
        self.strips = Strips(context, "agents", only=lambda s: has_strips and s.name == self._name)
        self.text, self.monitor = Passages(_("The agent's details")), Passages(_("Monitor"))
        self._monitor_card = Card(_("Monitor"), column(self.monitor, margins=(10, 0, 2, 6)))
        body = Surface(column((self.text, 3), (self._monitor_card, 1), gap=SPACE, margins=MARGINS))
        self.setLayout(column(self.head, self.strips, self.gone, (body, 1), gap=0))
        self.setFocusProxy(self.text)
        self.follow(self._backends.states, lambda _states: self._show())

    @property
    def _name(self) -> str:
        return self._last.source.name if self._last else ""

    def open_agent(self, key: str) -> None:
        """By the key of one of `Backends.agents`."""
        if key != self.key:
            self.key, self._last = key, None
        self._show()
        self.strips.refresh()

    def place(self) -> ItemPlace:
        return ItemPlace(self.key)

    def _show(self) -> None:
        found = next((each for each in self._backends.agents if each.key == self.key), None)
        self.gone.say(_("The backend no longer lists this agent") * (not found))
        if (theirs := found or self._last) is None:
            return
        self._last, agent, contents = theirs, theirs.value, theirs.source.contents
        status = word_span(agent.status if found else "", theirs.source)
        facts = [status, tool_span(agent.tool), role_span(agent)]
        self.head.say(agent_title(agent), theirs.source, facts)
        self._card_key = contents.card_of(agent) if contents else ""
        self.card.setVisible(bool(found and self._card_key))
        self.text.show_passages(self.key, list(_passages(theirs, self.runtime.zone)))
        lines = [each[:LONGEST_ENTRY] for each in agent.monitor_lines[-MOST_ENTRIES:]]
        self.monitor.show_passages(self.key, [Span(each, "soft", "mono") for each in lines])
        self._monitor_card.set_note(line(agent.monitor_title))
        self._monitor_card.setVisible(bool(lines))

    def _open_card(self) -> None:
        self.shell.open_view("kanban", ItemPlace(self._card_key))


def _passages(theirs: Theirs[Agent], zone: Zone) -> Iterator[Span]:
    agent, contents = theirs.value, theirs.source.contents
    yield from section(_("Task"), agent.current_task or _("No task reported"))
    card = ""
    if contents and (placed := contents.cards.get(contents.card_of(agent))):
        card = f"{placed.card.title} ({placed.own_column or column_label(placed.column)})"
    if facts := listed(
        (_("Progress"), figure(agent.progress, "%") * (agent.progress is not None)),
        (_("Card"), card),
        (_("Project"), agent.project),
        (_("Branch"), agent.branch),
        (_("Folder"), agent.workspace),
    ):
        yield from (Span("", style="small"), *facts)
    yield from remarks(
        _("Subagents"),
        (
            ([each.name or each.id, each.status, each.model, _tokens(each.tokens)], line(each.task))
            for each in agent.subagents[:MOST_ENTRIES]
        ),
    )
    yield from remarks(
        _("Its tasks"),
        (
            ([each.id, each.status, str(each.priority)], line(each.title))
            for each in agent.tasks[:MOST_ENTRIES]
        ),
    )
    if agent.work_events:
        yield from remarks(
            _("Events"),
            (
                ([when(each.time, zone), each.role, each.type], each.message[:LONGEST_ENTRY])
                for each in agent.work_events[:MOST_ENTRIES]
            ),
        )
    else:
        yield from section(_("Events"), "\n".join(map(line, agent.logs[-MOST_ENTRIES:])))


def _tokens(count: float | None) -> str:
    return "" if count is None else _("{tokens} tokens").format(tokens=formats.compact(count))
