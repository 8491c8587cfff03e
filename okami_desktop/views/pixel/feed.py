"""Turns the runtime's present into pictures, for as long as a view is in sight."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent

from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import MAIN_BOARD, Column
from okami_desktop.domain.team import Member
from okami_desktop.domain.terminals import Terminal
from okami_desktop.i18n import _
from okami_desktop.pixel_office.census import live_people, resting_person
from okami_desktop.pixel_office.people import Deed, Doing, Person
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.pixel_office.visitors import backends_people, with_team
from okami_desktop.runtime.history.activity import Track, busy_families
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.terminals.standing import PREFIX as TERMINALS
from okami_desktop.views.base import Context, View

if TYPE_CHECKING:
    from okami_desktop.runtime.backends.service import Backends

T = TypeVar("T")
TEAMS_MODULE = "okami_desktop.runtime.teams.service"
REST_MS, REST_EACH_MS = 150, 2  # However busy the agents are, they are counted no more often.


class Feed(View):
    """It has no looks of its own. Put it in a layout, and it works while that shows."""

    def __init__(self, context: Context, show: Callable[[Picture, bool], object]) -> None:
        """`show` is also told whether this is a first look."""
        super().__init__(context)
        self.setFixedHeight(0)
        self._show, self._tasks = show, self.runtime.tasks
        self.kept = ""  # A task that is being looked at stays, though its agent has gone.
        self._people: dict[str, Person] = {}
        self._families: dict[int, list[Track]] = {}
        self._columns: dict[Column, int] | None = None
        self._is_first_look = self._is_due = self._are_families_due = True
        self._was_shown = False
        self._members: dict[str, Member] | None = None  # Until the user is known to have a team.
        self._inside: dict[str, str] = {}
        self._backends: Backends | None = None
        self._loader, self._team_loader = self.loader(), self.loader()
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.count_if_due)
        runtime = self.runtime
        self.follow(runtime.monitor.board, self._agents_changed)
        self.follow(runtime.follower.revision, self._agents_changed)
        self.follow(self._tasks.is_open, self._cards_changed)
        self.follow(self._tasks.changed, self._cards_changed)
        self.follow(runtime.hosts.states, self._note_change)
        self.follow(runtime.minute, self._note_change)
        self.follow(runtime.settings, self._note_change)
        self.follow(self._tasks.book.documented, self._note_change)

    def release(self) -> None:
        self.kept = ""
        self._note_change()

    def showEvent(self, event: QShowEvent) -> None:
        self._is_first_look, self._families = True, {}
        super().showEvent(event)
        if (
            self._was_shown
        ):  # The first time it waits a turn: with the view's building, it would stall.
            self.count_if_due()
        self._was_shown = True

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._rest.stop()
        self._loader.drop()

    def _agents_changed(self, _value: object) -> None:
        self._are_families_due = True
        self._note_change()

    def _cards_changed(self, _value: object) -> None:
        self._columns = None
        self._note_change()

    def _note_change(self, _value: object = None) -> None:
        self._is_due = True
        if not self._rest.isActive():
            self._rest.start(0)

    def count_if_due(self) -> None:
        if not self._is_due or not self.isVisible():
            return
        self._is_due = False
        self._rest.start(REST_MS + REST_EACH_MS * len(self._people))
        runtime, board = self.runtime, self.runtime.monitor.known
        parents = [agent for agent in board.agents if agent.busy_subagents]
        if not parents:
            self._families = {}
        elif self._are_families_due:
            self._loader.load(partial(busy_families, runtime.history, parents), self._take_families)
        self._are_families_due = False
        people = live_people(board, self._tasks.cards, self._families)
        if self.kept in self._tasks.cards and self.kept not in people:
            people[self.kept] = resting_person(self._tasks.cards[self.kept])
        self._listen_further()
        if self._members:
            people = with_team(people, self._members, self._tasks.cards, self._inside)
        if self._backends:
            people |= {each.key: each for each in backends_people(self._backends.agents)}
        self._people = self._out_of_reach() | people
        hosts = runtime.hosts.states.value
        caption = _("Demo") * runtime.is_demo
        is_first_look = self._is_first_look
        # Those who were there all along must not seem to arrive as we learn of them.
        self._is_first_look &= (
            runtime.monitor.board.value is None
            or not (self._tasks.is_open.value or runtime.tasks_failure.value)
            or bool(parents and not self._families)
            or self._team_loader.is_busy
        )
        self._show(
            Picture(self._people, now_ms(), runtime.zone, hosts, self._count_cards(), caption),
            is_first_look,
        )

    def _listen_further(self) -> None:
        """Teams and backends are loaded only for a user who has some."""
        if self._backends is None and self.runtime.settings.value.backends:
            from okami_desktop.runtime.backends.service import Backends

            self._backends = self.runtime.service(Backends)
            self._follow_now(self._backends.states, self._note_change)
        if self._members is None and (
            self._tasks.book.document_keys(TERMINALS)
            or any(card.task.is_member for card in self._tasks.cards.values())
        ):
            self._members = {}
            self._team_loader.load(partial(import_module, TEAMS_MODULE), self._follow_team)

    def _follow_team(self, module: ModuleType) -> None:
        from okami_desktop.runtime.terminals.service import Terminals

        self._follow_now(self.runtime.service(module.Teams).members, self._take_members)
        self._follow_now(self.runtime.service(Terminals).agents, self._take_terminals)

    def _follow_now(self, source: Event[T], listener: Callable[[T], object]) -> None:
        self.follow(source, listener)
        if self.isVisible():
            self._while_visible.callback(source.subscribe(listener))

    def _take_members(self, members: dict[str, Member]) -> None:
        self._members = members
        self._note_change()

    def _take_terminals(self, terminals: dict[str, Terminal]) -> None:
        self._inside = {name: each.session_id for name, each in terminals.items()}
        self._note_change()

    def _take_families(self, families: dict[int, list[Track]]) -> None:
        if families != self._families:
            self._families = families
            self._note_change()

    def _out_of_reach(self) -> dict[str, Person]:
        """A host that is down says nothing of its agents, which is not that they have left."""
        down = {state.name for state in self.runtime.outages}
        return {
            key: replace(person, deed=Deed(Doing.UNKNOWN))
            for key, person in self._people.items()
            if person.host in down and person.session and not (person.task_id or person.is_subagent)
        }

    def _count_cards(self) -> dict[Column, int] | None:
        if self._columns is None and self._tasks.is_open.value:
            tasks = (card.task for card in self._tasks.cards.values())
            counts = Counter(t.column for t in tasks if t.board == MAIN_BOARD and not t.is_archived)
            self._columns = {column: counts[column] for column in Column}
        return self._columns
