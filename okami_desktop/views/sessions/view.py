"""The Sessions page."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut

from okami_desktop.domain.search import parse_query
from okami_desktop.domain.sessions import Session, SessionHit
from okami_desktop.ui.layout import row, split
from okami_desktop.ui.transcript.edition import Spotlight
from okami_desktop.views.base import Context, Place, SessionPlace, View
from okami_desktop.views.sessions.finder import Finder
from okami_desktop.views.sessions.inspector import Inspector


class SessionsView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._loader = self.loader()
        self._sent_to: SessionPlace | None = None  # Stays open whatever the list holds.
        self.finder, self.inspector = Finder(context), Inspector(context)
        self.finder.setMinimumWidth(380)
        self.inspector.setMinimumWidth(440)
        self.finder.found.connect(self._list_changed)
        self.finder.list.chosen.connect(self._open_hit)
        self.finder.list.opened.connect(self.inspector.mark_seen)
        self.finder.search.textEdited.connect(self._release)
        self.setLayout(row(split(self.finder, self.inspector)))
        self.setFocusProxy(self.finder.search)
        QShortcut(QKeySequence.StandardKey.Find, self, self._focus_search)

    def go_to(self, place: Place) -> None:
        if not isinstance(place, SessionPlace):
            return
        self._sent_to = place if place.session_id else None
        self.finder.reset(place.query)
        if place.session_id:
            find = partial(self.runtime.history.sessions.top_of, place.session_id)
            self._loader.load(find, partial(self._arrive, place), drop_earlier=True)

    def place(self) -> Place:
        return SessionPlace(self.inspector.reader.session_id, query=self.finder.search.text())

    def _arrive(self, place: SessionPlace, session: Session) -> None:
        spotlight = None if place.at_ms is None else Spotlight(place.session_id, place.at_ms)
        self.inspector.open_session(session, parse_query(place.query, as_you_type=True), spotlight)
        self.inspector.mark_seen()
        self.finder.list.select(session.id)

    def _release(self) -> None:
        self._sent_to = None

    def _list_changed(self, is_new_filter: bool) -> None:
        hits, session = self.finder.list.records, self.inspector.session
        if self._sent_to or (session and not is_new_filter):
            self.finder.list.select(session.id if session else None, reveal=False)
        elif hits:
            is_search = bool(self.finder.terms)
            hit = next(
                (h for h in hits if session and h.session.id == session.id and not is_search),
                hits[0],
            )
            self.finder.list.select(hit.session.id)
            self._open_hit(hit)
        else:
            self.inspector.close_session()

    def _open_hit(self, hit: SessionHit) -> None:
        self._release()
        spotlight = Spotlight(hit.snippet.session, hit.snippet.at_ms) if hit.snippet else None
        self.inspector.open_session(hit.session, self.finder.terms, spotlight)

    def _focus_search(self) -> None:
        self.finder.search.setFocus()
        self.finder.search.selectAll()
