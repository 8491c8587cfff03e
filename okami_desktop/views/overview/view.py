"""The Overview page."""

from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QStackedLayout

from okami_desktop.domain.backends import BackendState, Theirs, backend_of, key_of
from okami_desktop.domain.health import Sync
from okami_desktop.domain.hosts import HostState, Link
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import Attention, Board, LiveAgent, Status
from okami_desktop.domain.usage import PlanLimit, Usage, UsageRow
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import (
    PAGE_MARGINS,
    SPACE,
    STRETCH,
    Card,
    Scrolling,
    Surface,
    column,
    row,
)
from okami_desktop.ui.row_list import Row, RowList
from okami_desktop.ui.states import Banner, Message, Splash
from okami_desktop.ui.text import Label
from okami_desktop.ui.vocabulary import lacking_words, relative_path
from okami_desktop.views.base import Context, ItemPlace, Place, UsagePlace, View, header, place_of
from okami_desktop.views.overview import rows
from okami_desktop.views.overview.snapshot import MIX_DAYS, Snapshot, last_days, read_snapshot
from okami_desktop.views.overview.today import Today

if TYPE_CHECKING:
    from okami_desktop.views.overview.backends import SourceSwitch

THREE_COLUMNS_FROM = 1080
Remote = tuple[HostState, Sync | None] | BackendState


class OverviewView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.snapshot: Snapshot | None = None
        self._loader, self._is_wide = self.loader(), False
        self.hosts: RowList[Remote] | None = None
        self.switch: SourceSwitch | None = None
        self._context, self._backends = context, self.runtime.service(Backends)
        self._splash: Splash | None = None
        self._hosts_card: Card | None = None
        self._loaded_for: tuple[int, int] | None = None
        self._load()
        self.today = Today(context)
        self._build_lists()
        self.clash = Banner("warning", "triangle-alert")
        self._grid = QGridLayout()
        self._grid.setSpacing(SPACE)
        self._arrange(is_wide=True)
        page = column(
            self.today.tiles, self.clash, (self._grid, 1), gap=SPACE, margins=PAGE_MARGINS
        )
        self._pages = QStackedLayout()
        self._note = Label(_("Costs are API list prices"), "small", "mute")
        self.lacking = Label("", "small", "warning")
        self._switch_place = row()
        top = header(_("Overview"), self._switch_place, STRETCH, self.lacking, self._note)
        self._strips_place = row()
        self.setLayout(column(top, self._strips_place, (self._pages, 1), gap=0))
        self._pages.addWidget(Scrolling(page))
        self.follow(self.runtime.follower.revision, self._load)
        self.follow(self.runtime.follower.is_caught_up, self._choose_page)
        self.follow(self.runtime.minute, self._tick)
        self.follow(self.runtime.monitor.board, self._show_board)
        self.follow(self.runtime.hosts.states, self._show_hosts)
        self.follow(self.runtime.syncs, self._show_hosts)
        self.follow(self._backends.states, self._show_backends)

    def go_to(self, place: Place) -> None:
        self._show_backends(self._backends.states.value)
        if self.switch and isinstance(place, ItemPlace) and (name := backend_of(place.key)):
            self.switch.choose(name)
            if place.key != key_of(name):
                self.switch.dashboard.open_agent(place.key)

    def place(self) -> Place | None:
        page = self._pages.currentWidget()
        return page.place() if isinstance(page, View) else None

    def _build_lists(self) -> None:
        zone, by_session = self.runtime.zone, attrgetter("session.id")
        self.needs = RowList[Attention](
            _("Needs you"), by_session, partial(rows.need_row, zone=zone), 70
        )
        self.agents = RowList[LiveAgent | Theirs[Any]](_("Live agents"), _agent_key, _agent_row, 70)
        self.recent = RowList[Session](
            _("Recent sessions"), attrgetter("id"), partial(rows.recent_row, zone=zone), 50
        )
        self.limits = RowList[PlanLimit](
            _("Plan limits"),
            attrgetter("agent", "name", "window_minutes"),
            partial(rows.limit_row, zone=zone),
            38,
            ruled=False,
        )
        self.models = RowList[tuple[UsageRow, Usage]](
            _("Model mix"), lambda model: model[0].key, rows.model_row, 38, ruled=False
        )
        self.sources = RowList(_("Sources"), attrgetter("agent"), rows.source_row, 28, ruled=False)
        self.limits.is_clickable = False
        self.needs.opened.connect(
            lambda attention: self._open(attention.session, attention.task_id)
        )
        self.agents.opened.connect(self._open_agent)
        self.recent.opened.connect(self._open)
        self.models.opened.connect(lambda model: self._open_model(model[0].key))
        self.sources.opened.connect(lambda: self.shell.open_view("cli"))
        self.mark_seen = Button(_("Mark as seen"), self._mark_all_seen, "ghost", icon_name="check")
        self._needs_card = Card(_("Needs you"), self.needs, self.mark_seen)
        self.mark_seen.hide()
        self._agents_card = Card(_("Live agents"), self.agents)
        self._recent_card = Card(_("Recent sessions"), self.recent)
        mix, sources = Card(_("Model mix"), self.models), Card(_("Sources"), self.sources)
        mix.set_note(_("tokens, last {count} days").format(count=MIX_DAYS))
        self._side_cards = Card(_("Plan limits"), self.limits), mix, sources

    def _arrange(self, *, is_wide: bool) -> None:
        """Three columns that fill the window, or two that scroll."""
        self._is_wide, grid = is_wide, self._grid
        cards = (
            self._needs_card,
            self._agents_card,
            self.today.activity,
            self._recent_card,
            *self._side_cards,
        )
        wide = (0, 0, 2), (0, 1, 2), (2, 0, 2), (2, 1, 2), (0, 2, 1), (1, 2, 2), (3, 2, 1)
        narrow = (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 1), (2, 0, 1), (2, 1, 2), (3, 0, 1)
        places = dict(zip(cards, wide if is_wide else narrow, strict=True))
        if self._hosts_card and self.hosts and self.hosts.records:
            # It takes half of the room of the activity chart, or of the model mix.
            shortened, line, place = (cards[2], 3, 0) if is_wide else (cards[5], 3, 1)
            places |= {shortened: (2, place, 1), self._hosts_card: (line, place, 1)}
        for card, (line, place, lines) in places.items():
            grid.removeWidget(card)
            grid.addWidget(card, line, place, lines, 1)
        heights = (
            ((192, 1), (70, 8), (60, 1), (188, 0))
            if is_wide
            else ((330, 3), (240, 1), (204, 0), (188, 0))
        )
        for line, (least, share) in enumerate(heights):
            grid.setRowMinimumHeight(line, least)
            grid.setRowStretch(line, share)
        for place, share in enumerate((10, 10, 7 if is_wide else 0)):
            grid.setColumnStretch(place, share)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (is_wide := self.width() >= THREE_COLUMNS_FROM) != self._is_wide:
            self._arrange(is_wide=is_wide)

    def _show_hosts(self, _change: object) -> None:
        runtime = self.runtime
        states = runtime.hosts.states.value[1:]
        self.lacking.setText(lacking_words(runtime.outages))
        backends = self._backends.states.value
        remotes: list[Remote] = [*((s, runtime.syncs.value.get(s.name)) for s in states), *backends]
        remotes.sort(
            key=lambda r: (r if isinstance(r, BackendState) else r[0]).link is not Link.DOWN
        )
        if remotes and not self.hosts:
            self.hosts = RowList(_("Hosts"), _remote_key, self._remote_row, 46)
            self.hosts.opened.connect(self._open_remote)
            self._hosts_card = Card(_("Hosts"), self.hosts)
        if self.hosts and self._hosts_card:
            had_hosts = bool(self.hosts.records)
            self.hosts.show_records(remotes, Message(""))
            up = sum(s.link is Link.UP for s in states) + sum(not b.is_stale for b in backends)
            note = _("{up} of {count} up").format(up=up, count=len(remotes))
            self._hosts_card.set_note(note, "warning" * (up < len(remotes)))
            if had_hosts != bool(remotes):
                self._arrange(is_wide=self._is_wide)
                self._hosts_card.setVisible(bool(remotes))
                self._choose_page()

    def _show_backends(self, states: tuple[BackendState, ...]) -> None:
        if states and not self.switch:
            from okami_desktop.views.overview.backends import SourceSwitch

            self.switch = SourceSwitch(self._context, self._pages)
            self.switch.changed.connect(self._choose_page)
            self._switch_place.addWidget(self.switch)
            self._strips_place.addWidget(self.switch.strips)
        if self.switch:
            self.switch.offer(states)
            self._show_hosts(states)
            self._show_board(self.runtime.monitor.board.value)

    def _remote_row(self, remote: Remote) -> Row:
        if isinstance(remote, BackendState):
            from okami_desktop.views.backends.rows import summary_row

            return summary_row(remote, self.runtime.zone)
        return rows.host_row(remote, self.runtime.zone)

    def _open_remote(self, remote: Remote) -> None:
        if isinstance(remote, BackendState) and not remote.is_stale:
            self.go_to(ItemPlace(_remote_key(remote)))
        else:
            self.shell.open_view("hermes", ItemPlace(host=_remote_key(remote)))

    def _open_agent(self, agent: LiveAgent | Theirs[Any]) -> None:
        if isinstance(agent, LiveAgent):
            self._open(agent.session, agent.task_id)
        else:
            self.go_to(ItemPlace(agent.key))

    def _load(self, _change: int = 0) -> None:
        runtime = self.runtime
        if (moment := (runtime.follower.revision.value, runtime.minute.value)) != self._loaded_for:
            self._loaded_for = moment
            self._loader.load(partial(read_snapshot, runtime.history, runtime.zone), self._show)

    def _tick(self, _minute: int) -> None:
        self._load()
        self.update()  # Ages have changed.

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.today.show(snapshot)
        self._show_recent()
        self.limits.show_records(
            snapshot.limits,
            Message(
                _("No limits recorded"),
                _("Claude Code and Codex record them when you use a subscription."),
                "gauge",
            ),
        )
        models = sorted(snapshot.models.rows, key=lambda model: -model.usage.tokens)
        self.models.show_records(
            [(model, snapshot.models.totals) for model in models],
            Message(
                _("No requests this week"), _("Earlier days are in the Usage view."), "chart-column"
            ),
        )
        self.sources.show_records(snapshot.sources, Message(""))
        self._choose_page()

    def _show_recent(self) -> None:
        if self.snapshot:
            live = {agent.session.row for agent in self.runtime.monitor.known.agents}
            empty = Message(
                _("No earlier sessions"), _("They appear here as they end."), "messages-square"
            )
            self.recent.show_records([s for s in self.snapshot.recent if s.row not in live], empty)

    def _show_board(self, board: Board | None) -> None:
        if board is None:
            return
        self.needs.show_records(
            board.needs,
            Message(
                _("Nothing needs you"),
                _("Permission requests, questions, failures and finished work land here."),
                "circle-check",
                "success",
            ),
        )
        is_blocked = any(need.blocks_agent for need in board.needs)
        self._needs_card.set_note(str(len(board.needs) or ""), "warning" * is_blocked)
        self.mark_seen.setVisible(not all(need.blocks_agent for need in board.needs))
        theirs = self._backends.agents
        self.agents.show_records(
            [*board.agents, *theirs],
            Message(
                _("No agent is running"),
                _("Start one in Office or in any terminal, and it shows up here."),
                "terminal",
            ),
        )
        working = sum(agent.status is Status.WORKING for agent in board.agents)
        note = _("{working} of {count} working").format(working=working, count=len(board.agents))
        more = _("{count} on backends").format(count=len(theirs)) * bool(theirs)
        self._agents_card.set_note(" · ".join(filter(None, [note * bool(board.agents), more])))
        self._show_clashes(board)
        self._show_recent()
        self._choose_page()

    def _show_clashes(self, board: Board) -> None:
        count = len(board.clashes)
        title = ngettext(
            "Two agents edit the same file", "Agents edit the same {count} files", count
        )
        details = (
            f"{relative_path(clash.path, clash.sessions[0].project)}:  "
            + "  +  ".join(each.name for each in clash.sessions)
            for clash in board.clashes
        )
        self.clash.say(title.format(count=count) if count else "", "\n".join(details))

    def _choose_page(self, _is_caught_up: bool = False) -> None:
        snapshot, board = self.snapshot, self.runtime.monitor.board.value
        is_bare = bool(
            snapshot
            and self.runtime.follower.is_caught_up.value
            and not self.runtime.settings.value.hosts
            and not (snapshot.recent or (board and board.agents))
            and not any(source.unreadable or source.skipped_lines for source in snapshot.sources)
        )
        theirs = self.switch.page(is_bare=is_bare) if self.switch else None
        self._note.setVisible(theirs is None)
        if theirs:
            self._pages.setCurrentWidget(theirs)
        elif is_bare and not self._backends.states.value:
            if self._splash is None:
                self._splash = self._first_start()
                self._pages.addWidget(self._splash)
            self._pages.setCurrentWidget(self._splash)
        else:
            self._pages.setCurrentIndex(0)

    def _first_start(self) -> Splash:
        self.demo_button = Button(
            _("Explore the demo"), self.shell.open_demo, "primary", icon_name="play"
        )
        check = Button(_("See where Okami looks"), lambda: self.shell.open_view("cli"))
        advice = _(
            "Run Claude Code, Codex, OpenCode, Gemini CLI or Hermes in any terminal, and its work "
            "appears here at once. There is nothing to set up, and nothing leaves this machine."
        )
        actions = Surface(row(STRETCH, self.demo_button, check, STRETCH, margins=(0, 8, 0, 0)))
        return Splash(Message(_("No agent history yet"), advice, "logo"), actions)

    def _open(self, session: Session, task_id: str = "") -> None:
        if session.row or task_id:
            self.shell.open_view(*place_of(session, task_id))

    def _open_model(self, model: str) -> None:
        self.shell.open_view(
            "usage", UsagePlace(replace(last_days(MIX_DAYS, self.runtime.zone), model=model))
        )

    def _mark_all_seen(self) -> None:
        results = [need for need in self.needs.records if not need.blocks_agent]
        self.runtime.background.start(self.runtime.mark_seen(results))


def _agent_key(agent: LiveAgent | Theirs[Any]) -> str:
    return agent.session.id if isinstance(agent, LiveAgent) else agent.key


def _agent_row(agent: LiveAgent | Theirs[Any]) -> Row:
    if isinstance(agent, LiveAgent):
        return rows.agent_row(agent)
    from okami_desktop.views.backends.rows import agent_row

    return agent_row(agent)


def _remote_key(remote: Remote) -> str:
    return key_of(remote.name) if isinstance(remote, BackendState) else remote[0].name
