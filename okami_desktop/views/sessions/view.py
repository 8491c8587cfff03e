"""The Sessions page."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget

from okami_desktop.domain.backends import backend_of
from okami_desktop.domain.search import parse_query
from okami_desktop.domain.sessions import Session, SessionHit
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import column, split
from okami_desktop.ui.transcript.edition import Spotlight
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context, ItemPlace, Place, SessionPlace, View
from okami_desktop.views.sessions.finder import Finder, Hit, key_of_hit
from okami_desktop.views.sessions.inspector import Inspector

if TYPE_CHECKING:
    from okami_desktop.views.backends.sessions import SessionPane


class SessionsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loader = self.loader()
        self._sent_to: SessionPlace | None = None  # Stays open whatever the list holds.
        self.finder, self.inspector = Finder(context), Inspector(context)
        self.finder.setMinimumWidth(380)
        self._their_key = ""  # Of a backend's session, which shows in the inspector's place.
        self._pages = QStackedWidget()
        self._pages.addWidget(self.inspector)
        self._pages.setMinimumWidth(440)
        self.strips = Strips(context, "hermes.sessions", "hermes.analytics.recent")
        self.finder.found.connect(self._list_changed)
        self.finder.list.chosen.connect(self._open_hit)
        self.finder.list.opened.connect(self._mark_seen)
        self.finder.search.textEdited.connect(self._release)
        self.setLayout(column(self.strips, (split(self.finder, self._pages), 1), gap=0))
        self.setFocusProxy(self.finder.search)
        QShortcut(QKeySequence.StandardKey.Find, self, self._focus_search)

    @cached_property
    def theirs(self) -> "SessionPane":
        from okami_desktop.views.backends.sessions import SessionPane

        self._pages.addWidget(pane := SessionPane())
        return pane

    def go_to(self, place: Place) -> None:
        if isinstance(place, ItemPlace) and (backend := backend_of(place.key)):
            self._sent_to, self._their_key = None, place.key
            self.finder.reset("", backend)
        if not isinstance(place, SessionPlace):
            return
        self._sent_to = place if place.session_id else None
        self.finder.reset(place.query)
        if place.session_id:
            find = partial(self.runtime.history.sessions.top_of, place.session_id)
            self._loader.load(find, partial(self._arrive, place), drop_earlier=True)

    def inputs(self) -> list[Input]:
        finder = self.finder
        return [finder.agent, finder.project, finder.time, finder.host, finder.scope]

    def place(self) -> Place:
        if self._their_key:
            return ItemPlace(self._their_key)
        return SessionPlace(self.inspector.reader.session_id, query=self.finder.search.text())

    def _arrive(self, place: SessionPlace, session: Session) -> None:
        spotlight = None if place.at_ms is None else Spotlight(place.session_id, place.at_ms)
        self._show_ours()
        self.inspector.open_session(session, parse_query(place.query, as_you_type=True), spotlight)
        self.inspector.mark_seen()
        self.finder.list.select(session.id)

    def _release(self) -> None:
        self._sent_to = None

    def _list_changed(self, is_new_filter: bool) -> None:
        hits, session = self.finder.list.records, self.inspector.session
        key = self._their_key or (session.id if session else None)
        same = next((hit for hit in hits if key_of_hit(hit) == key), None)
        if self._sent_to or (session and not self._their_key and not is_new_filter):
            self.finder.list.select(session.id if session else None, reveal=False)
        elif hits:
            hit = same if same and not (is_new_filter and self.finder.terms) else hits[0]
            self.finder.list.select(key_of_hit(hit), reveal=is_new_filter or hit is not same)
            self._open_hit(hit)
        else:
            self._show_ours()
            self.inspector.close_session()

    def _show_ours(self) -> None:
        self._their_key = ""
        self._pages.setCurrentWidget(self.inspector)

    def _mark_seen(self, hit: Hit) -> None:
        if isinstance(hit, SessionHit):
            self.inspector.mark_seen()

    def _open_hit(self, hit: Hit) -> None:
        self._release()
        if not isinstance(hit, SessionHit):
            self._their_key = hit.key
            self.inspector.close_session()
            self.theirs.show_session(hit, self.runtime.zone)
            self._pages.setCurrentWidget(self.theirs)
            return
        self._show_ours()
        spotlight = Spotlight(hit.snippet.session, hit.snippet.at_ms) if hit.snippet else None
        self.inspector.open_session(hit.session, self.finder.terms, spotlight)

    def _focus_search(self) -> None:
        self.finder.search.setFocus()
        self.finder.search.selectAll()
