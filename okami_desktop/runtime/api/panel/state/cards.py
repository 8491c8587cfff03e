"""The kanban: Okami's tasks, and the cards of Hermes' boards."""

from collections.abc import Iterable, Mapping
from functools import partial
from operator import attrgetter

from okami_desktop.domain import contract
from okami_desktop.domain.contract import State
from okami_desktop.domain.conversation import gist
from okami_desktop.domain.hermes_boards import ARCHIVED, BoardRef, HermesCard
from okami_desktop.domain.secrets import known, mask
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.tasks import Card, Column, Phase, Priority
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.agents.hermes.homes import DEFAULT
from okami_desktop.runtime.api.panel.state.encoding import ready
from okami_desktop.runtime.api.panel.state.section import Build, HostSection, Section, Sources
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hermes.boards import boards_folder, database_of, list_boards, read_cards
from okami_desktop.runtime.hosts.base import Host

CARDS_WITH_BODY = 50  # At the top of each column. Every change sends all cards again.
NAMES = dict(zip(Column, contract.COLUMNS, strict=True))


class TaskCards(Section):
    name = "kanban"

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._items: dict[str, tuple[Card, bool, contract.Card]] = {}
        self._made_with: object = None

    def writes(self) -> Sources:
        return self.runtime.tasks.changed, self.runtime.tasks.boards.changed

    async def prepare(self) -> Build:
        tasks = self.runtime.tasks
        return partial(self._read, list(tasks.cards.values()), tasks.boards.names)

    def _read(self, cards: list[Card], boards: Mapping[str, str]) -> State:
        """Only a card that changed is masked and encoded again."""
        held = self._items if self._made_with == (boards, known()) else {}
        self._items, self._made_with = {}, (boards, known())
        above = dict.fromkeys(Column, 0)
        for card in sorted(cards, key=attrgetter("task.rank")):
            if not (task := card.task).is_archived:
                item, has_body = held.get(task.id), above[task.column] < CARDS_WITH_BODY
                if item is None or item[0] is not card or item[1] != has_body:
                    item = card, has_body, ready(_task_card(card, boards, has_body=has_body))
                self._items[task.id] = item
                above[task.column] += 1
        return _kanban((card.task.column, item) for card, _has, item in self._items.values())


class HermesCards(HostSection):
    name, rest_s = "hermes boards", 0.1

    def writes(self) -> Sources:
        return *super().writes(), self.bridge.cards_changed

    def read(self, host: Host, settings: Settings) -> State:
        paths = {board: database_of(host, board.slug) for board in list_boards(host)}
        entries = host.join(boards_folder(host), "*")
        self.watch(host, [database_of(host, DEFAULT), entries, *paths.values()])
        return _kanban(
            (card.column, ready(_hermes_card(card, board, path)))
            for board, path in paths.items()
            for card in sorted(read_cards(host, board.slug).values(), key=lambda c: -c.priority)
            if card.status != ARCHIVED
        )


def _kanban(cards: Iterable[tuple[Column, contract.Card]]) -> State:
    columns: dict[Column, list[contract.Card]] = {column: [] for column in Column}
    for column, card in cards:
        columns[column].append(card)
    return State(kanban={NAMES[column]: tuple(held) for column, held in columns.items()})


def _task_card(card: Card, boards: Mapping[str, str], *, has_body: bool) -> contract.Card:
    task, phase = card.task, card.live.phase
    return contract.Card(
        id=task.id,
        title=task.title,
        meta=f"{agent_name(task.agent)} · {base_name(task.project)}",
        priority=f"P{Priority.URGENT - task.priority}",
        owner=task.owner or task.name,
        estimate=f"{task.estimate_hours:g}h" if task.estimate_hours else "",
        board=boards.get(task.board, ""),
        hot=phase is Phase.WAITING,
        status=str((task.outcome or "") if phase is Phase.IDLE else phase),
        body=gist(mask(task.brief.text[:2000])) if has_body else "",
    )


def _hermes_card(card: HermesCard, board: BoardRef, path: str) -> contract.Card:
    return contract.Card(
        id=card.id,
        title=card.title,
        meta=f"Hermes · {board.name}",
        priority=card.priority,
        owner=card.assignee,
        board=board.name,
        hot=card.column is Column.BLOCKED,
        status=card.status,
        board_slug=board.slug,
        board_db_path=path,
        description=card.note,
    )
