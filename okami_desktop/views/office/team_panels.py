"""Below the tree: the team's projects, its events, the assistant's notes and what was delivered."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout, QWidget

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.events import MS, ScheduledEvent, hold_words
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.team import Project
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.countdown import Ticker
from okami_desktop.ui.event_words import late_words, receiver_words, result_span, route_words
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span
from okami_desktop.views.base import Context, View
from okami_desktop.views.office.rows import counted
from okami_desktop.views.office.tree import event_span
from okami_desktop.views.passages import Passages
from okami_desktop.views.task.bookings import show_in_cron

if TYPE_CHECKING:
    from okami_desktop.views.office.commands import Commands

LINE, TWO_LINES = 28, 44
MOST_EVENTS = 100


class Panels(View):
    def __init__(self, context: Context, commands: "Commands") -> None:
        super().__init__(context)
        self._teams, self._scheduler = self.runtime.service(Teams), self.runtime.service(Scheduler)
        self._titles = {
            "projects": _("Projects"),
            "events": _("Events"),
            "notes": _("Notes"),
            "log": _("Log"),
        }
        self.tabs = Segments[str](self._titles.items(), self.show_tab, "tab")
        by_id, by_firing = attrgetter("id"), attrgetter("id", "last.at_ns")
        self.projects = RowList[Project](_("Projects"), by_id, self._project, LINE, ruled=False)
        self.events = RowList[ScheduledEvent](_("Events"), by_id, self._event, TWO_LINES)
        self.log = RowList[ScheduledEvent](_("Log"), by_firing, self._firing, TWO_LINES)
        self.notes = Passages(_("The assistant's notes"))
        self.notes.document().setDocumentMargin(11)
        self.log.is_clickable = False
        self.projects.opened.connect(commands.complete_project)
        self.events.opened.connect(lambda event: show_in_cron(self, event.id))
        to_cron = partial(self.shell.open_view, "cron")
        self._actions = {
            "projects": _action(commands.add_project, "plus", _("Add a project (P)")),
            "events": _action(to_cron, "clock", _("Schedule in Cron")),
            "notes": _action(commands.edit_notes, "pencil", _("Edit the notes")),
        }
        self._pages = QStackedLayout()
        bar = row(self.tabs, STRETCH, *self._actions.values(), gap=0, margins=(15, 2, 10, 0))
        self.setLayout(column(Surface(bar, sides="tb"), (self._pages, 1), gap=0))
        for tab in self._titles:
            self._pages.addWidget(page := getattr(self, tab))
            page.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(128)
        self.show_tab("projects")
        self._ticker = Ticker(self, self._show_events)
        self.follow(self._teams.projects, lambda _projects: self._show_projects())
        self.follow(self._teams.members, lambda _members: self._show_projects())
        self.follow(self._scheduler.events, lambda _events: self._show_events())
        self.follow(self._scheduler.deliveries, self._show_log)
        self.follow(self._teams.notes, self._show_notes)

    @property
    def current(self) -> QWidget:
        return self._pages.currentWidget() or self.projects

    def show_tab(self, tab: str) -> None:
        self.tabs.select(tab)
        self._pages.setCurrentWidget(getattr(self, tab))
        for name, button in self._actions.items():
            button.setVisible(name == tab)

    def _count(self, tab: str, count: int) -> None:
        self.tabs.buttons[tab].set_title(counted(self._titles[tab], count))

    def _show_projects(self) -> None:
        empty = Message(_("No open projects"), _("The assistant opens one for each goal."))
        self.projects.show_records(self._teams.projects.value, empty)
        self.projects.viewport().update()
        self._count("projects", len(self.projects.records))

    def _show_events(self) -> None:
        events = [each for each in self._scheduler.events.value if each.is_pending or each.failure]
        empty = Message(_("Nothing is scheduled"), _("Agents book wake-ups; you can, in Cron."))
        self.events.show_records(events[:MOST_EVENTS], empty)
        self.events.viewport().update()
        self._count("events", len(events))
        self._ticker.count_to((each.next_ns or 0) // MS for each in events[:MOST_EVENTS])

    def _show_log(self, fired: tuple[ScheduledEvent, ...]) -> None:
        empty = Message(_("Nothing was delivered yet"), _("Events show here as they fire."))
        self.log.show_records(fired[::-1], empty)

    def _show_notes(self, text: str) -> None:
        empty = Span(_("The assistant has written no notes yet."), "mute", "small")
        lines = [Span(line, "soft", "small") for line in text.splitlines()]
        self.notes.show_passages("notes", lines or [empty])

    def _project(self, project: Project) -> Row:
        count = sum(each.project_id == project.id for each in self._teams.members.value.values())
        agents = ngettext("{count} agent", "{count} agents", count).format(count=count)
        name = [Span(str(project.id), "mute", "mono"), Span(project.name)]
        hint = f"{project.name}\n\n{_('Click to complete it.')}"
        return Row([Line(name, [Span(agents * bool(count), "mute", "small")])], hint=hint)

    def _event(self, event: ScheduledEvent) -> Row:
        state = [event_span(event)] * event.is_pending
        state = [result_span(event.last), *state] if event.last and event.failure else state
        why = hold_words(event.hold) if event.hold else event.failure * (not event.is_pending)
        repeats = [Span(_("repeats"), "mute", "small")] * event.repeats
        return self._row(event, state, why, repeats)

    def _firing(self, event: ScheduledEvent) -> Row:
        assert event.last
        late = [Span(late_words(event.last), "warning", "small")] * event.last.is_late
        at = formats.moment(event.last.at_ns // MS, self.runtime.zone, seconds=True)
        state = [*late, result_span(event.last)]
        return self._row(event, state, event.failure, [Span(at, "mute", "small")])

    def _row(self, event: ScheduledEvent, state: list[Span], why: str, more: list[Span]) -> Row:
        route = route_words(event, receiver_words(event, self.runtime.tasks.cards))
        what = _("Resume when the limit resets") if event.resumes else event.name or event.payload
        words = one_line(mask((why or what)[:600]))
        lines = [
            Line([Span(route, "text", "small")], state),
            Line([Span(words, "mute", "small")], more),
        ]
        return Row(lines, hint=mask(f"{what[:1000]}\n\n{why}".strip()))


def _action(work: Callable[[], object], icon: str, hint: str) -> Button:
    return Button("", work, "ghost", icon_name=icon, hint=hint)
