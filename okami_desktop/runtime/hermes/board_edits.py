"""Changes a board through Hermes' commands. A refusal can exit 0, so each is checked. Blocks."""

from collections.abc import Callable
from contextlib import suppress
from zlib import crc32

from msgspec import json

from okami_desktop.domain import hermes_boards as rules
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.domain.hermes_boards import ConsentError, Draft, HermesBoard, HermesCard
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Column
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.hermes.homes import DEFAULT
from okami_desktop.runtime.agents.records import BAD_RECORD
from okami_desktop.runtime.hermes.boards import read_board, read_cards
from okami_desktop.runtime.hosts.base import Host, Output

TIMEOUT_S = 60


class BoardEditor:
    """What can cost tokens or stop an agent raises ConsentError, until `agreed` is its message."""

    def __init__(self, host: Host, program: str, slug: str) -> None:
        self._host, self._program, self._slug = host, program, slug

    def create(self, draft: Draft, agreed: str = "") -> HermesCard:
        if not draft.title.strip():
            raise OkamiError(_("Give the card a title."))
        if draft.column not in rules.CREATED_IN:
            raise OkamiError(_("Hermes makes cards only in Todo, Backlog and Triage."))
        board = read_board(self._host, self._slug)
        _check_profile(board, draft.assignee)
        _need(rules.draft_cost(board, draft), agreed)
        # For a key that it knows, Hermes gives back the old card, which would drop any edits.
        key = f"{draft.key}-{crc32(repr(draft).encode()):x}"
        options = ["--json", f"--idempotency-key={key}", f"--priority={draft.priority}"]
        options += [f"--body={draft.body}"] * bool(draft.body)
        options += ["--triage"] * (draft.column is Column.TRIAGE)
        output, card_id = self._run("create", *options, "--", draft.title), ""
        with suppress(*BAD_RECORD):
            card_id = json.decode(output.data)["id"]
        card = self._checked(card_id, output, lambda _card: True)
        if draft.column is Column.BACKLOG and card.column is Column.TODO:
            output = self._run("schedule", "--", card.id)
            card = self._checked(card.id, output, lambda now: now.column is Column.BACKLOG)
        # Last, so that no gateway takes a card that is on its way to Backlog.
        return self._assign(card.id, draft.assignee) if draft.assignee else card

    def move(self, card_id: str, column: Column, reason: str = "", agreed: str = "") -> HermesCard:
        board, card = self._find(card_id)
        move = rules.plan_move(board, card, column)
        if move.refusal:
            raise OkamiError(move.refusal + ".")
        _need(move.warning, agreed)
        for command in move.commands:
            words = [reason] if reason and command in ("block", "schedule") else []
            output = self._run(command, "--", card_id, *words)
            if command != move.commands[-1]:  # Or the card would leave an agent at work.
                self._checked(card_id, output, lambda now: not now.has_worker)
        ends = {column, Column.TRIAGE} if column is Column.BLOCKED else {column}
        return self._checked(card_id, output, lambda now: now.column in ends)

    def assign(self, card_id: str, profile: str, agreed: str = "") -> HermesCard:
        """No profile takes the assignee away."""
        board, card = self._find(card_id)
        _check_profile(board, profile)
        _need(rules.assign_cost(board, card, profile), agreed)
        return self._assign(card_id, profile)

    def _assign(self, card_id: str, profile: str) -> HermesCard:
        output = self._run("assign", "--", card_id, profile or "none")
        return self._checked(card_id, output, lambda now: now.assignee == profile)

    def _find(self, card_id: str) -> tuple[HermesBoard, HermesCard]:
        board = read_board(self._host, self._slug)
        if card_id not in board.cards:
            raise OkamiError(_("This card no longer exists."))
        return board, board.cards[card_id]

    def _run(self, *arguments: str) -> Output:
        if any("\0" in each for each in arguments):
            raise OkamiError(_("The text has a null character. Remove it."))
        argv = [self._program, "-p", DEFAULT, "kanban", "--board", self._slug, *arguments]
        # Inside a worker's shell, the variable would overrule --board.
        return self._host.run(argv, TIMEOUT_S, environ={"NO_COLOR": "1", "HERMES_KANBAN_DB": None})

    def _checked(
        self, card_id: str, output: Output, holds: Callable[[HermesCard], bool]
    ) -> HermesCard:
        card = read_cards(self._host, self._slug).get(card_id)
        if card and holds(card):
            return card
        said = mask(output.errors.strip() or output.text.strip()).rpartition("\n")[2]
        cause = one_line(said, 300) or _("it gave no reason")
        raise OkamiError(_("Hermes did not make the change: {cause}").format(cause=cause))


def _need(warning: str, agreed: str) -> None:
    if warning and warning != agreed:
        raise ConsentError(warning)


def _check_profile(board: HermesBoard, profile: str) -> None:
    if profile and profile not in board.profiles:  # Hermes would take any name.
        raise InvalidInputError(_("Hermes has no profile named {name}.").format(name=profile))
