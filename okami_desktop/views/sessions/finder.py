"""The left of Sessions: a search, its filters, and the sessions found."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox

from okami_desktop.domain.backends import Theirs, backend_of, key_of
from okami_desktop.domain.hosts import LOCAL, host_label
from okami_desktop.domain.periods import last_days_ms
from okami_desktop.domain.search import MAX_QUERY_LENGTH, Term, find_marks, parse_query
from okami_desktop.domain.sessions import SessionFilter, SessionHit, SessionPage, base_name
from okami_desktop.domain.status import Board, Status
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.runtime.history.service import History
from okami_desktop.ui import formats
from okami_desktop.ui.controls import SearchField, Select
from okami_desktop.ui.layout import STRETCH, column, row
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, Span
from okami_desktop.ui.vocabulary import place_spans, status_span
from okami_desktop.views.backends.words import nothing_from
from okami_desktop.views.base import Context, View, header

PAGE = 30
PLAIN_HEIGHT, SNIPPET_HEIGHT = 54, 72
LIVE = -1
Hit = SessionHit | Theirs[Any]


class Found(NamedTuple):
    where: SessionFilter
    page: SessionPage
    hits: Sequence[Hit]  # With the backends' sessions among ours.
    their_count: int
    projects: list[str]
    hosts: list[str]


def key_of_hit(hit: Hit) -> str:
    return hit.session.id if isinstance(hit, SessionHit) else hit.key


class Finder(View):
    found = Signal(bool)  # Whether the filter is a new one.

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.page: SessionPage | None = None
        self.shown_filter = SessionFilter()
        self.terms: list[Term] = []
        self._limit, self._loader = PAGE, self.loader()
        self._backends = self.runtime.service(Backends)
        self._theirs: list[Theirs[Any]] = []
        self._stored: list[str] = []  # Hosts with history. A removed host's stays.
        self.search = SearchField(_("Search conversations, thinking and tools"))
        self.search.setMaxLength(MAX_QUERY_LENGTH)
        self.search.textChanged.connect(self._filter_changed)
        agents = [(None, _("All agents")), *((kind.id, kind.name) for kind in KINDS.values())]
        times = [
            (None, _("Any time")),
            (LIVE, _("Live now")),
            (1, _("Today")),
            (7, _("7 days")),
            (30, _("30 days")),
        ]
        self.agent = Select[str | None](_("Agent"), agents, self._filter_changed)
        self.project = Select[str | None](
            _("Project"), [(None, _("All projects"))], self._filter_changed
        )
        self.time = Select[int | None](_("Time"), times, self._filter_changed)
        self.host = Select[str | None](_("Host"), [(None, _("All hosts"))], self._filter_changed)
        self.host.setMinimumWidth(140)
        self.scope = QCheckBox(_("Only in prompts and answers"))
        self.scope.toggled.connect(self._filter_changed)
        self.count = Label("", "body", "mute")
        self.list = RowList[Hit](_("Sessions"), key_of_hit, self._describe, PLAIN_HEIGHT)
        self.list.keeps_selection = True
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.list.verticalScrollBar().valueChanged.connect(self._load_more)
        filters = row((self.agent, 10), (self.project, 11), (self.time, 10), gap=6)
        controls = column(self.search, filters, self.scope, gap=6, margins=(20, 0, 20, 12))
        self.setLayout(
            column(
                header(_("Sessions"), self.count, STRETCH, self.host),
                controls,
                (self.list, 1),
                gap=0,
            )
        )
        self.scope.hide()
        self.host.hide()
        self.follow(self._backends.states, lambda _states: self._backends_changed())
        self.follow(self.runtime.follower.revision, self._load)
        self.follow(self.runtime.monitor.board, self._board_changed)
        self.follow(self.runtime.minute, lambda _minute: self.list.viewport().update())

    def reset(self, query: str, backend: str = "") -> None:
        for select in (self.agent, self.project, self.time):
            select.setCurrentIndex(0)
        self._offer_hosts()
        self.host.select(key_of(backend) if backend else None)
        self.search.setText(query)
        self._filter_changed()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """What the search field has no use for."""
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.list.step(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.list.setFocus()
        else:
            event.ignore()

    def _filter(self) -> SessionFilter:
        days, board = self.time.value, self.runtime.monitor.known
        return SessionFilter(
            self.search.text(),
            self.scope.isChecked(),
            as_you_type=True,
            agent=self.agent.value,
            project=self.project.value,
            since_ms=last_days_ms(days, self.runtime.zone)[0] if days and days != LIVE else None,
            rows=frozenset(agent.session.row for agent in board.agents) if days == LIVE else None,
            host=self.host.value,
        )

    def _filter_changed(self, _value: object = None) -> None:
        self._limit = PAGE
        self.scope.setVisible(bool(self.search.text().strip()))
        self._load()

    def _board_changed(self, _board: Board | None) -> None:
        self.list.viewport().update()
        if self.time.value == LIVE:
            self._load()

    def _load_more(self, scrolled: int) -> None:
        bar, page = self.list.verticalScrollBar(), self.page
        if (
            page
            and self._limit <= len(page.hits) < page.total
            and scrolled > bar.maximum() - bar.pageStep()
        ):
            self._limit *= 2
            self._load()

    def _load(self, _revision: int = 0) -> None:
        query = partial(_read, self.runtime.history, self._filter(), self._limit, self._theirs)
        self._loader.load(query, self._show)

    def _backends_changed(self) -> None:
        before = self._theirs, self.host.value
        self._theirs = self._backends.every(lambda contents: contents.sessions)
        self._offer_hosts()
        if (self._theirs, self.host.value) != before:
            self._load()

    def _offer_hosts(self) -> None:
        hosts = {name: host_label(name) for name in (*self.runtime.hosts.names, *self._stored)}
        hosts |= {key_of(state.name): state.name for state in self._backends.states.value}
        self.host.set_options([(None, _("All hosts")), *hosts.items()])
        self.host.setVisible(list(hosts) != [LOCAL])

    def _show(self, found: Found) -> None:
        where, projects = found.where, found.projects
        self.page, self._stored = found.page, found.hosts
        self._offer_hosts()
        is_new, self.shown_filter = where != self.shown_filter, where
        self.terms = parse_query(where.text, as_you_type=True)
        names = Counter(map(base_name, projects))
        options = (
            (path, path if names[base_name(path)] > 1 else base_name(path))
            for path in projects
            if path
        )
        self.project.set_options([(None, _("All projects")), *options])
        is_search, total = bool(where.text.strip()), self.page.total
        words = ngettext("{count} match", "{count} matches", total) if is_search else "{count}"
        words = words.format(count=formats.number(total))
        theirs = formats.number(found.their_count) * bool(found.their_count)
        self.count.setText(" + ".join(filter(None, [words, theirs])))
        self.count.setToolTip(theirs and _("{count} on backends").format(count=theirs))
        empty = Message(
            _("No sessions yet"),
            _("Run an agent CLI in any terminal and it shows up here."),
            "messages-square",
        )
        if projects or self._theirs or where.host:
            empty = Message(
                _("No session matches"),
                _("Try fewer words, or widen the filters. Tool output is not searched."),
                "search",
            )
        if self.runtime.follower.progress.value:
            empty = Message(
                _("Still indexing"), _("Results fill in as history is read."), "refresh-cw"
            )
        backend = self._backends.get(backend_of(where.host or ""))
        if backend and not (backend.contents and backend.contents.sessions):
            empty = nothing_from(backend, "hermes.sessions")
        self.list.set_row_height(SNIPPET_HEIGHT if is_search else PLAIN_HEIGHT)
        self.list.show_records(found.hits, empty)
        if is_new:
            self.list.scrollToTop()
        self.found.emit(is_new)

    def _describe(self, hit: Hit) -> Row:
        if not isinstance(hit, SessionHit):
            from okami_desktop.views.backends.sessions import session_row

            return session_row(hit, self.terms, self.runtime.zone)
        session, board = hit.session, self.runtime.monitor.known
        status = board.status_of(session)
        age = Span(formats.age(session.updated_ms, self.runtime.zone), "mute", "small")
        lines = [
            Line(
                [Span(session.name, style="strong", marks=find_marks(session.name, self.terms))],
                [age if status is Status.ENDED else status_span(status)],
            ),
            Line(place_spans(session), [Span(formats.cost(session.usage), "mute", "mono")]),
        ]
        if hit.snippet:
            lines.insert(
                1, Line([Span(hit.snippet.text, "soft", "small", marks=hit.snippet.marks)])
            )
        return Row(lines)


def _read(history: History, where: SessionFilter, limit: int, theirs: list[Theirs[Any]]) -> Found:
    sessions = history.sessions
    page = sessions.page(where, limit)
    hits: Sequence[Hit] = page.hits
    if theirs:
        from okami_desktop.views.backends.sessions import among, passing

        theirs = passing(theirs, where)
        hits = among(page, theirs)
    return Found(where, page, hits, len(theirs), sessions.projects(), sessions.hosts())
