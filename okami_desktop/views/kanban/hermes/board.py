"""Hermes' cards on our board: what each says, and what dropping it would do."""

from functools import cached_property

from okami_desktop.domain.hermes_boards import ARCHIVED, HermesBoard, HermesCard, plan_move
from okami_desktop.domain.tasks import Card, Column, Priority, Task, column_label
from okami_desktop.i18n import _
from okami_desktop.ui.row_list import Line
from okami_desktop.ui.text import Span
from okami_desktop.views.kanban.arrangement import Arrangement
from okami_desktop.views.kanban.board import Board
from okami_desktop.views.kanban.face import Face, wrapped

RANK_STEP = 1e10  # More than any time in seconds, so that priority comes first.


def as_card(card: HermesCard) -> Card:
    return Card(
        Task(
            agent="hermes",
            project="",
            id=card.id,
            title=card.title,
            column=card.column,
            rank=card.created_ms / 1000 - card.priority * RANK_STEP,
            priority=Priority(min(max(card.priority, Priority.LOW), Priority.URGENT)),
            owner=card.assignee,
            is_archived=card.status == ARCHIVED,
        )
    )


def state_of(card: HermesCard) -> Span:
    """Empty where the column says it all."""
    states = {
        "todo": (_("Waiting"), "soft", "hourglass"),
        "running": (_("Claimed, no agent"), "soft", "circle-dot"),
        ARCHIVED: (_("Archived"), "mute", "archive"),
    }
    words, tone, icon = states.get(card.status, ("", "soft", ""))
    if card.has_worker:
        words = _("Given to an agent")
    return Span(words, tone, "small", icon)


def facts_of(card: HermesCard) -> list[str]:
    return [
        card.id,
        state_of(card).text or column_label(card.column),
        card.assignee or _("Unassigned"),
        _("Priority {number}").format(number=card.priority),
    ]


class HermesFace(Face):
    def __init__(self, card: Card, theirs: HermesCard, width: int) -> None:
        self._theirs = theirs
        super().__init__(card, {}, (1, 1), width)

    @cached_property
    def words(self) -> str:
        card = self._theirs
        return "\n".join(filter(None, [card.title, " · ".join(facts_of(card)), card.note]))

    def _fact_lines(self) -> list[Line]:
        return [Line([Span(self._theirs.assignee or _("Unassigned"), "mute", "small", "user")])]

    def _band_lines(self) -> list[Line]:
        state, note = state_of(self._theirs), Span(self._theirs.note, "soft", "small")
        spans = [state, *wrapped(note, self._inner, 2)]
        return [Line([span]) for span in spans if span.text]


class HermesLanes(Board):
    def __init__(self) -> None:
        self.cards: dict[str, Card] = {}
        self.theirs = HermesBoard()
        self.is_down = False
        self._last_seen: dict[str, HermesCard] = {}  # A carried card may be deleted meanwhile.
        super().__init__(Arrangement(self.cards))

    def take(self, theirs: HermesBoard) -> None:
        for gone in self.cards.keys() - theirs.cards.keys():
            del self.cards[gone]
        for card in theirs.cards.values():
            if card != self.theirs.cards.get(card.id):
                self.cards[card.id], self._last_seen[card.id] = as_card(card), card
        self.theirs = theirs

    def make_face(self, card: Card, width: int) -> Face:
        return HermesFace(card, self._last_seen[card.id], width)

    def purpose(self, column: Column) -> str:
        return {
            Column.BACKLOG: _("Scheduled cards wait here."),
            Column.TODO: _("A gateway starts the cards that have an assignee."),
            Column.IN_PROGRESS: _("Cards that an agent or a person has claimed."),
            Column.BLOCKED: _("Cards that wait for a person."),
            Column.TRIAGE: _("A gateway has the model split these cards."),
            Column.REVIEW: _("Only Hermes moves cards here."),
            Column.DONE: _("Finished work."),
        }[column]

    def effect_words(self) -> Span:
        if not (carry := self.carry) or (carry.column, carry.index) == carry.home:
            return Span("")
        move = plan_move(self.theirs, self._last_seen[carry.id], carry.column)
        if refusal := _("The host is not connected") if self.is_down else move.refusal:
            return Span(refusal, "danger", "strong", "ban")
        if move.stops_worker:
            return Span(_("Stops the agent"), "warning", "strong", "square")
        if move.cost:
            return Span(_("Can start a paid run"), "warning", "strong", "coins")
        is_claim = carry.column is Column.IN_PROGRESS
        return Span(_("Claims it for 15 minutes") * is_claim, "cyan", "strong", "circle-dot")
