"""One state of a transcript, ready to show. Blocks, and holds no Qt object."""

import re
from collections.abc import Iterable
from itertools import accumulate, compress, count
from operator import ne
from typing import NamedTuple, Protocol

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.search import Term, searchable_text
from okami_desktop.domain.sessions import Session, Transcript
from okami_desktop.ui import theme
from okami_desktop.ui.transcript import markup
from okami_desktop.ui.transcript.blocks import (
    Block,
    Cutter,
    Item,
    Key,
    Kind,
    items_of,
    subagent_key,
)

BLOCKS_PREPARED = 25
_FENCE = re.compile(r"(?:```|~~~)[`~]*(\w[\w+#-]*)")


class Source(Protocol):
    """History's sessions, or the tasks."""

    def transcript(self, session_id: str) -> Transcript: ...

    def whole_output(self, session: Session, result: Entry) -> Entry: ...


class Spotlight(NamedTuple):
    """The moment to open at, in the session or one of its subagents."""

    session_id: str
    at_ms: int


class Sheet:
    """Blocks, ready to scroll. It can take over the first blocks of an earlier sheet."""

    def __init__(
        self, added: Iterable[Block] = (), earlier: "Sheet | None" = None, kept: int = 0
    ) -> None:
        self.blocks: list[Block] = earlier.blocks[:kept] if earlier else []
        self.index_of: dict[Key, int] = earlier.index_of.copy() if earlier else {}
        self.starts: list[int] = earlier.starts[: kept + 1] if earlier else [0]
        for block in earlier.blocks[kept:] if earlier else ():
            self.index_of.pop(block.key, None)
        self.blocks += added
        new = self.blocks[kept:]
        self.index_of.update(zip((block.key for block in new), count(kept)))
        self.starts[-1:] = accumulate((block.weight for block in new), initial=self.starts[-1])


class Edition:
    """Only what follows the first change since the earlier edition is cut again."""

    def __init__(
        self,
        source: Source,
        transcript: Transcript,
        opened: frozenset[Key],
        terms: list[Term],
        earlier: "Edition | None",
    ) -> None:
        self.transcript, self.opened, self._terms = transcript, opened, terms
        self._items = items_of(transcript)
        if earlier and (earlier.transcript.session.id, earlier.opened, earlier._terms) != (
            transcript.session.id,
            opened,
            terms,
        ):
            earlier = None
        same = self._unchanged_items(earlier._items) if earlier else 0
        # Where each item's blocks begin.
        self._firsts: list[int] = earlier._firsts[: same + 1] if earlier else [0]
        kept, added = self._firsts[-1], list[Block]()
        cutter = Cutter(opened, source.transcript, source.whole_output)
        for blocks in cutter.by_item(transcript.session, self._items, same):
            added += blocks
            self._firsts.append(kept + len(added))
        self.sheet: Sheet = Sheet(added, earlier.sheet if earlier else None, kept)
        self.matches: list[int] = (
            [index for index in earlier.matches if index < kept] if earlier else []
        )
        self.matches += (
            kept + i for i, block in enumerate(added) if terms and _holds(block, terms)
        )
        # The first use of a language would be a stall on the UI thread.
        for name in {
            n for block in added for n in (block.language or "", *_FENCE.findall(block.text))
        }:
            markup.lexer(name.lower())

    def find(self, spotlight: Spotlight) -> int | None:
        """The first block from that moment on, or the first of those with a match."""
        later = [
            index
            for index, block in enumerate(self.sheet.blocks)
            if block.step
            and block.session.id == spotlight.session_id
            and block.step.entry.at_ms >= spotlight.at_ms
        ]
        return min(set(later).intersection(self.matches) or later, default=None)

    def prepare(self, around: int) -> None:
        """Render what the first paint will need."""
        blocks = self.sheet.blocks
        markup.to_html("", None, theme.name)  # Loads the parser, also if no text is in sight.
        for block in blocks[max(around - BLOCKS_PREPARED, 0) : around + BLOCKS_PREPARED]:
            markup.to_html(block.text, block.language, theme.name)

    def _unchanged_items(self, earlier: list[Item]) -> int:
        changes = compress(count(), map(ne, earlier, self._items))
        same = next(changes, min(len(earlier), len(self._items)))
        # An open subagent can change inside without any sign on its own record.
        for subagent in self.transcript.subagents:
            if subagent_key(subagent.id) in self.opened:
                return min(same, self._items.index(subagent))
        return same


class Loaded(NamedTuple):
    edition: Edition
    start: int | None  # The block in the spotlight.


def load(
    source: Source,
    session_id: str,
    opened: frozenset[Key],
    terms: list[Term],
    spotlight: Spotlight | None,
    earlier: Edition | None,
) -> Loaded:
    transcript = source.transcript(session_id)
    if spotlight:
        opened |= set(map(subagent_key, _path_to(source, transcript, spotlight.session_id)))
    edition = Edition(source, transcript, opened, terms, earlier)
    start = edition.find(spotlight) if spotlight else None
    if start is not None and terms and (block := edition.sheet.blocks[start]).kind is Kind.FOLD:
        edition = Edition(source, transcript, opened | {block.key}, terms, None)
        start = next((index for index in edition.matches if index > start), start)
    for around in (len(edition.sheet.blocks), start):
        if around is not None:
            edition.prepare(around)
    return Loaded(edition, start)


def _path_to(source: Source, transcript: Transcript, wanted: str) -> list[str]:
    """The subagents that have to be open for one of them to show."""
    children = [each.id for each in transcript.subagents]
    if wanted in (transcript.session.id, *children):
        return [wanted]
    for child in children:
        if below := _path_to(source, source.transcript(child), wanted):
            return [child, *below]
    return []


def _holds(block: Block, terms: list[Term]) -> bool:
    is_folded = block.kind in (Kind.FOLD, Kind.NOTICE) and not block.is_open
    text = searchable_text(block.step.entry) if block.step and is_folded else block.text
    return any(term.is_in(text) for term in terms)
