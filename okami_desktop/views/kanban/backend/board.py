"""A backend's cards on our board, and what each says."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from okami_desktop.domain.backends import BackendState
from okami_desktop.domain.contract import Row
from okami_desktop.domain.contract_contents import Placed
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.tasks import Card, Column, Prompt, Task, column_label
from okami_desktop.i18n import _
from okami_desktop.ui.row_list import Line
from okami_desktop.ui.text import Span
from okami_desktop.views.backends.inspector import listed, when
from okami_desktop.views.backends.words import line, source_span
from okami_desktop.views.kanban.arrangement import Arrangement
from okami_desktop.views.kanban.board import Board
from okami_desktop.views.kanban.face import Face, wrapped
from okami_desktop.views.passages import remarks, section

MOST_REMARKS = 50
LONGEST_REMARK = 2000
_TEXTS = "message", "body", "comment", "content", "summary", "result", "event", "status"
_AUTHORS = "author", "profile", "assignee", "kind"
_TIMES = "created_at", "started_at", "timestamp", "time"


def title_of(placed: Placed) -> str:
    return line(placed.card.title or placed.card.id, _("Untitled card"))


def _estimate(placed: Placed, zone: Zone) -> str:
    """Some backends put a date here."""
    estimate = placed.card.estimate
    is_date = isinstance(estimate, int | float) and estimate > 1e8
    return when(estimate, zone) if is_date else line(str(estimate))


class BackendFace(Face):
    def __init__(self, card: Card, placed: Placed, source: Span, zone: Zone, width: int) -> None:
        self._placed, self._source, self._zone = placed, source, zone
        super().__init__(card, {}, (1, 1), width)

    @cached_property
    def words(self) -> str:
        card = self._placed.card
        facts = self._source.text, self._placed.own_column, card.owner, str(card.priority)
        parts = title_of(self._placed), " · ".join(filter(None, facts)), line(card.meta)
        return "\n".join(filter(None, parts))

    def _maker(self) -> Span:
        return self._source

    def _fact_lines(self) -> list[Line]:
        card = self._placed.card
        priority = Span(line(str(card.priority)), "orange" if card.hot else "soft", "small", "flag")
        estimate = Span(_estimate(self._placed, self._zone), "mute", "small")
        lines = [Line([Span(line(card.meta), "mute", "small")])] * bool(card.meta)
        if priority.text or estimate.text or card.hot:
            lines.append(Line([priority] * bool(priority.text or card.hot), [estimate]))
        return lines

    def _band_lines(self) -> list[Line]:
        card, own = self._placed.card, line(self._placed.own_column)
        body = Span(line(card.body or card.description)[:150], "soft", "small")
        spans = [Span(own, "cyan", "small", "kanban"), *wrapped(body, self._inner, 2)]
        return [Line([span]) for span in spans if span.text]


class BackendLanes(Board):
    is_read_only = True

    def __init__(self, zone: Zone) -> None:
        self.cards: dict[str, Card] = {}
        self.placed: Mapping[str, Placed] = {}
        self._zone, self._source = zone, Span("")
        super().__init__(Arrangement(self.cards))

    def take(self, placed: Mapping[str, Placed], source: BackendState) -> None:
        """Arrange it at once afterwards."""
        before, mark = dict(self.cards), source_span(source)
        self.cards.clear()
        for rank, (key, each) in enumerate(placed.items()):
            old = before.get(key)
            if old and (self.placed[key], old.task.rank, self._source) == (each, rank, mark):
                self.cards[key] = old  # And so keeps its face.
            else:
                self.cards[key] = _as_card(key, rank, each)
        self.placed, self._source = placed, mark

    def make_face(self, card: Card, width: int) -> Face:
        return BackendFace(card, self.placed[card.id], self._source, self._zone, width)

    def purpose(self, column: Column) -> str:
        return _("No cards")


def _as_card(key: str, rank: int, placed: Placed) -> Card:
    card = placed.card
    return Card(
        Task(
            agent="",
            project="",
            id=key,
            title=title_of(placed),
            brief=Prompt(f"{card.meta} {(card.body or card.description)[:2000]}"),
            column=placed.column,
            rank=rank,
            priority=placed.priority,
            owner=line(card.owner)[:60].strip(),
        )
    )


def card_passages(placed: Placed, zone: Zone) -> Iterator[Span]:
    card, raw = placed.card, placed.card.raw
    body = card.description or card.body
    yield Span(body or _("No description."), "text" if body else "mute")
    facts = listed(
        (_("Id"), card.id),
        (_("Column"), placed.own_column or column_label(placed.column)),
        (_("Status"), card.status),
        (_("Priority"), str(card.priority)),
        (_("Owner"), card.owner or _first(raw, "assignee")),
        (_("Estimate"), _estimate(placed, zone)),
        (_("Board"), card.board),
        (_("Note"), card.meta),
        (_("Folder"), _first(raw, "workspace_path")),
        (_("Skills"), _first(raw, "skills")),
        (_("Created"), when(_first(raw, "created_at"), zone)),
        (_("Started"), when(_first(raw, "started_at"), zone)),
        (_("Ended"), when(_first(raw, "completed_at"), zone)),
    )
    yield from section(_("Details"), "".join(each.text for each in facts))
    yield from section(_("Result"), _first(raw, "result"))
    lists = (
        (_("Comments"), card.comments),
        (_("Runs"), card.run_history),
        (_("Events"), card.work_log),
    )
    for heading, rows in lists:
        yield from remarks(heading, (_remark(each, zone) for each in rows[:MOST_REMARKS]))


def _remark(row: Row, zone: Zone) -> tuple[list[str], str]:
    facts = [line(_first(row, *_AUTHORS)), when(_first(row, *_TIMES), zone)]
    return facts, _first(row, *_TEXTS)[:LONGEST_REMARK]


def _first(row: Row, *names: str) -> str:
    return next((str(row[name]) for name in names if row.get(name, "") != ""), "")
