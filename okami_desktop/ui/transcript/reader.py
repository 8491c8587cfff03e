"""Shows one session's conversation, follows it as it grows, and steps through search matches."""

import re
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal

from okami_desktop.domain.search import Term, searchable_text
from okami_desktop.domain.sessions import Transcript
from okami_desktop.i18n import _
from okami_desktop.runtime.background import Background
from okami_desktop.runtime.history.service import History
from okami_desktop.ui import theme
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Message
from okami_desktop.ui.transcript import markup
from okami_desktop.ui.transcript.blocks import Block, Cutter, Key, Kind, subagent_key
from okami_desktop.ui.transcript.canvas import Canvas
from okami_desktop.ui.transcript.scroller import Sheet

BLOCKS_PREPARED = 40
_FENCE = re.compile(r"(?:```|~~~)[`~]*(\w[\w+#-]*)")


class Spotlight(NamedTuple):
    """The moment to open at, in the session or one of its subagents."""

    session_id: str
    at_ms: int


class _Loaded(NamedTuple):
    transcript: Transcript
    sheet: Sheet
    matches: list[int]
    opened: frozenset[Key]
    start: int | None


class Reader(Canvas):
    loaded = Signal(object)  # The Transcript.

    def __init__(self, history: History, background: Background) -> None:
        super().__init__()
        self.session_id = ""
        self.matches: list[int] = []
        self.match_number = -1
        self._history = history
        self._loader = Loader(self, background, self._fail)
        self._opened: frozenset[Key] = frozenset()
        self._spotlight: Spotlight | None = None
        self.toggled.connect(self._toggle_fold)

    def open(self, session_id: str, terms: list[Term], spotlight: Spotlight | None = None) -> None:
        if session_id != self.session_id:
            self._opened, self.message, self.follows = frozenset(), None, True
            self.show_sheet(Sheet())
        self.session_id, self.terms, self._spotlight = session_id, terms, spotlight
        self.match_number = -1
        self._loader.drop()
        self.refresh()

    def close_session(self, message: Message) -> None:
        self._loader.drop()
        self.session_id, self.message, self.matches = "", message, []
        self.show_sheet(Sheet())

    def refresh(self) -> None:
        if self.session_id:
            asked = self.session_id, self._opened, self.terms, self._spotlight
            self._loader.load(partial(_load, self._history, *asked), self._show)

    def step_match(self, direction: int) -> None:
        if self.matches:
            self.match_number = (max(self.match_number, -(direction > 0)) + direction) % len(
                self.matches
            )
            self.reveal(self.matches[self.match_number])

    def _toggle_fold(self, key: Key) -> None:
        self._opened ^= {key}
        self._loader.drop()
        self.refresh()

    def _show(self, loaded: _Loaded) -> None:
        self.matches, self._opened = loaded.matches, loaded.opened
        self.message = Message(
            _("Nothing was said yet"),
            _("The conversation appears as it is read."),
            "messages-square",
        )
        self.show_sheet(loaded.sheet)
        if loaded.start is not None and self._spotlight:
            self._spotlight = None
            self.reveal(loaded.start)
            self.match_number = (
                self.matches.index(loaded.start) if loaded.start in self.matches else -1
            )
        self.loaded.emit(loaded.transcript)

    def _fail(self, cause: str) -> None:
        self.message = Message(
            _("This conversation cannot be shown"), cause, "circle-alert", "danger"
        )
        self.show_sheet(Sheet())


def _load(
    history: History,
    session_id: str,
    opened: frozenset[Key],
    terms: list[Term],
    spotlight: Spotlight | None,
) -> _Loaded:
    sessions = history.sessions
    transcript = sessions.transcript(session_id)
    if spotlight:
        opened |= {
            subagent_key(each) for each in _path_to(history, transcript, spotlight.session_id)
        }

    def cut() -> list[Block]:
        return list(Cutter(opened, sessions.transcript, sessions.whole_output).blocks(transcript))

    blocks = cut()
    start = _find(blocks, terms, spotlight) if spotlight else None
    if start is not None and terms and blocks[start].kind is Kind.FOLD:
        opened |= {blocks[start].key}
        blocks = cut()
    _prepare(blocks, len(blocks) if start is None else start)
    matches = [index for index, block in enumerate(blocks) if terms and _holds(block, terms)]
    return _Loaded(transcript, Sheet(blocks), matches, opened, start)


def _path_to(history: History, transcript: Transcript, wanted: str) -> list[str]:
    """The subagents that have to be open for one of them to show."""
    children = [each.id for each in transcript.subagents]
    if wanted in (transcript.session.id, *children):
        return [wanted]
    for child in children:
        if below := _path_to(history, history.sessions.transcript(child), wanted):
            return [child, *below]
    return []


def _holds(block: Block, terms: list[Term]) -> bool:
    is_folded = block.kind in (Kind.FOLD, Kind.NOTICE) and not block.is_open
    text = searchable_text(block.step.entry) if block.step and is_folded else block.text
    return any(term.is_in(text) for term in terms)


def _find(blocks: list[Block], terms: list[Term], spotlight: Spotlight) -> int | None:
    """The first block from that moment on, or the first of those with a match."""
    later = [
        index
        for index, block in enumerate(blocks)
        if block.step
        and block.session.id == spotlight.session_id
        and block.step.entry.at_ms >= spotlight.at_ms
    ]
    return next(
        (index for index in later if terms and _holds(blocks[index], terms)),
        later[0] if later else None,
    )


def _prepare(blocks: list[Block], around: int) -> None:
    """Do here what would make the first paint slow."""
    for language in {
        name for block in blocks for name in (block.language or "", *_FENCE.findall(block.text))
    }:
        markup.lexer(language.lower())
    for block in (
        blocks[max(around - BLOCKS_PREPARED, 0) : around + BLOCKS_PREPARED]
        + blocks[-BLOCKS_PREPARED:]
    ):
        markup.to_html(block.text, block.language, theme.name)
