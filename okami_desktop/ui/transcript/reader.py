"""Shows one conversation, follows it as it grows, and steps through search matches."""

from functools import partial

from PySide6.QtCore import Signal

from okami_desktop.domain.search import Term
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.ui.controls import Button
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Message
from okami_desktop.ui.transcript.blocks import Key
from okami_desktop.ui.transcript.canvas import Canvas
from okami_desktop.ui.transcript.edition import Edition, Loaded, Sheet, Source, Spotlight, load


class Reader(Canvas):
    loaded = Signal(object)  # The Transcript.

    def __init__(self, source: Source, background: Background) -> None:
        super().__init__()
        self.session_id = ""
        self.matches: list[int] = []
        self.match_number = -1
        self.when_empty = Message(
            _("Nothing was said yet"),
            _("The conversation appears as it is read."),
            "messages-square",
        )
        self._source = source
        self._loader = Loader(self, background, self._fail)
        self._opened: frozenset[Key] = frozenset()
        self._spotlight: Spotlight | None = None
        self._edition: Edition | None = None
        self.toggled.connect(self._toggle_fold)
        self.latest = Button(_("Latest"), self.scroll_to_end, "chip", icon_name="arrow-down")
        self.latest.setParent(self)
        self.latest.hide()
        self.moved.connect(self._place_latest)

    def open(self, session_id: str, terms: list[Term], spotlight: Spotlight | None = None) -> None:
        if session_id != self.session_id:
            self._opened, self.message, self.follows = frozenset(), None, True
            self.show_sheet(Sheet())
        elif terms != self.terms:
            self._opened = frozenset()  # What an earlier query opened is beside the point now.
        self.follows = self.follows or spotlight is None
        self.session_id, self.terms, self._spotlight = session_id, terms, spotlight
        self.match_number = -1
        self._loader.drop()
        self.refresh()

    def close_session(self, message: Message) -> None:
        self._loader.drop()
        self.session_id, self.message, self.matches = "", message, []
        self._edition = None
        self.show_sheet(Sheet())

    def refresh(self) -> None:
        if self.session_id:
            asked = self.session_id, self._opened, self.terms, self._spotlight, self._edition
            self._loader.load(partial(load, self._source, *asked), self._show)

    def step_match(self, direction: int) -> None:
        if self.matches:
            self.match_number = (max(self.match_number, -(direction > 0)) + direction) % len(
                self.matches
            )
            self.reveal(self.matches[self.match_number])

    def _place_latest(self) -> None:
        size = self.latest.sizeHint()
        self.latest.setGeometry(
            self.width() - size.width() - 22,
            self.height() - size.height() - 12,
            size.width(),
            size.height(),
        )
        self.latest.setVisible(not self.follows)

    def _toggle_fold(self, key: Key) -> None:
        self._opened ^= {key}
        self._loader.drop()
        self.refresh()

    def _show(self, loaded: Loaded) -> None:
        edition = self._edition = loaded.edition
        self.matches, self._opened = edition.matches, edition.opened
        self.message = self.when_empty
        self.show_sheet(edition.sheet)
        if loaded.start is not None and self._spotlight:
            self._spotlight = None
            self.reveal(loaded.start)
            self.match_number = (
                self.matches.index(loaded.start) if loaded.start in self.matches else -1
            )
        self.loaded.emit(edition.transcript)

    def _fail(self, cause: str) -> None:
        self.message = Message(
            _("This conversation cannot be shown"), cause, "circle-alert", "danger"
        )
        self.show_sheet(Sheet())
