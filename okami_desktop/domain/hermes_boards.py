"""Hermes' own boards: their cards, and the moves that its commands can make."""

from collections.abc import Mapping

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Column
from okami_desktop.i18n import _

ARCHIVED = "archived"
COLUMNS = {
    "scheduled": Column.BACKLOG,
    "todo": Column.TODO,
    "ready": Column.TODO,
    "running": Column.IN_PROGRESS,
    "blocked": Column.BLOCKED,
    "triage": Column.TRIAGE,
    "review": Column.REVIEW,
    "done": Column.DONE,
    ARCHIVED: Column.DONE,
}
CREATED_IN = (Column.TODO, Column.BACKLOG, Column.TRIAGE)
# The command for each column, and the statuses that it takes a card from.
_COMMANDS = {
    Column.BACKLOG: ("schedule", ("todo", "ready", "running", "blocked")),
    Column.TODO: ("unblock", ("scheduled", "blocked", "running")),
    Column.IN_PROGRESS: ("claim", ("ready",)),
    Column.BLOCKED: ("block", ("ready", "running")),
    Column.DONE: ("complete", ("ready", "running", "blocked")),
}


class ConsentError(OkamiError):
    """Nothing was changed. The message says what the user has to agree to first."""


class BoardRef(Struct, frozen=True):
    host: str
    slug: str
    name: str


class HermesCard(Struct, frozen=True):
    id: str
    title: str
    status: str
    assignee: str = ""
    priority: int = 0
    created_ms: int = 0
    note: str = ""  # Why it is blocked or scheduled, or its result.
    waits_for: tuple[str, ...] = ()  # Its unfinished parents.
    has_worker: bool = False
    was_blocked: bool = False
    is_held: bool = False  # Blocked on purpose. Hermes releases other blocked cards by itself.

    @property
    def column(self) -> Column:
        return COLUMNS.get(self.status, Column.TRIAGE)


class HermesBoard(Struct, frozen=True):
    cards: Mapping[str, HermesCard] = {}
    profiles: tuple[str, ...] = ()
    assigns_itself: bool = False  # Some profile sets `kanban.default_assignee`.


class Remark(Struct, frozen=True):
    """A comment, an event or a run."""

    at_ms: int
    heading: str
    text: str = ""
    session_id: str = ""


class CardDetail(Struct, frozen=True):
    id: str
    body: str
    result: str
    comments: tuple[Remark, ...]
    events: tuple[Remark, ...]
    runs: tuple[Remark, ...]


class Draft(Struct, frozen=True):
    title: str
    key: str  # The same draft, sent again, never makes a second card.
    body: str = ""
    column: Column = Column.TODO
    assignee: str = ""
    priority: int = 0


class Move(Struct, frozen=True):
    commands: tuple[str, ...] = ()
    refusal: str = ""
    cost: str = ""  # How it can start a paid run.
    stops_worker: bool = False

    @property
    def warning(self) -> str:
        stop = _("Hermes stops the agent that works on this card.") * self.stops_worker
        return f"{stop} {self.cost}".strip()


def plan_move(board: HermesBoard, card: HermesCard, column: Column) -> Move:
    if column is card.column and card.status != ARCHIVED:
        return Move(refusal=_("Hermes orders cards by priority"))
    if column not in _COMMANDS:
        return Move(refusal=_("Only Hermes moves cards here"))
    command, sources = _COMMANDS[column]
    if card.status not in sources:
        if card.status == "todo":
            return Move(refusal=_("It waits for another card"))
        if card.status in ("scheduled", "blocked"):
            return Move(refusal=_("Move it to Todo first"))
        return Move(refusal=_("Hermes cannot move this card"))
    cost, commands = "", [command]
    if column is Column.TODO:
        cost = release_cost(board, card.assignee)
    elif column is Column.BLOCKED and card.was_blocked:
        cost = _("Hermes may send a card that is blocked again to Triage.") + " " + triage_cost()
    elif column is Column.DONE:
        freed = (each for each in board.cards.values() if each.waits_for == (card.id,))
        if any(_is_released(each) and release_cost(board, each.assignee) for each in freed):
            cost = _("This releases a card that waits for it, whose run costs tokens.")
    if card.status == "running" and column is Column.TODO:
        commands = ["reclaim"]
    elif card.has_worker:  # The other commands would leave it at work.
        commands.insert(0, "reclaim")
        gap = _("The card is ready for a moment, in which a gateway could start it again.")
        cost = f"{gap} {cost}".strip()
    return Move(tuple(commands), "", cost, card.has_worker)


def _is_released(card: HermesCard) -> bool:
    """Once the cards that it waits for are done."""
    return card.status == "todo" or (card.status == "blocked" and not card.is_held)


def assign_cost(board: HermesBoard, card: HermesCard, profile: str) -> str:
    return "" if card.column is Column.DONE else release_cost(board, profile)


def release_cost(board: HermesBoard, assignee: str) -> str:
    """Of making a card ready. Empty if it stays put."""
    if not assignee and not board.assigns_itself:
        return ""
    words = _("A running gateway starts {profile} on this card, which costs tokens.")
    return words.format(profile=assignee or _("its default assignee"))


def triage_cost() -> str:
    return _("A running gateway sends Triage cards to the model, which costs tokens.")


def draft_cost(board: HermesBoard, draft: Draft) -> str:
    # One for Backlog, too, is ready for a moment.
    return triage_cost() if draft.column is Column.TRIAGE else release_cost(board, draft.assignee)
