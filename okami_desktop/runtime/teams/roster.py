"""Who is on the team, and how each is doing. One timer stands for all silences."""

import asyncio

from msgspec.structs import replace

from okami_desktop.domain.errors import NotFoundError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Card, Phase
from okami_desktop.domain.team import Health, Member
from okami_desktop.domain.team_roster import read_members
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.terminals.service import Terminals


class Roster:
    def __init__(self, runtime: Runtime) -> None:
        self.members = Observable[dict[str, Member]]({})
        self._settings, self._book = runtime.settings, runtime.tasks.book
        self._terminals = runtime.service(Terminals)
        self._named: set[str] = set()
        self._shell_statuses: dict[tuple[str, int], str] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._book.changed.subscribe(self._cards_changed)
        self._book.spoke.subscribe(self._spoke)
        self._terminals.agents.subscribe(lambda _agents: self.publish())
        self._settings.subscribe(lambda _settings: self.publish())

    @property
    def cards(self) -> list[Card]:
        """Of all who are or were members."""
        return [card for card in self._book.cards.values() if card.task.name]

    def now(self) -> dict[str, Member]:
        """`members` follows a moment later, once the changes are stored."""
        return self._read(self.cards)

    def set_status(self, member: Member, text: str) -> None:
        """A terminal agent's lasts only as long as this process."""
        if member.is_terminal:
            self._shell_statuses[member.name, member.created_ms] = text
            self.publish()
        else:
            self._book.change(member.task_id, status_text=text)

    def find(self, key: str) -> Member:
        members = self.now()
        by_id = (each for each in members.values() if key and each.task_id == key)
        if found := members.get(key) or next(by_id, None):
            return found
        message = _("There is no agent called {name}.").format(name=key)
        raise NotFoundError(message, code="AGENT_NOT_FOUND")

    def publish(self) -> None:
        cards, at_ms = [card for card in self._book.shown.values() if card.task.name], now_ms()
        self._named = {card.id for card in cards}
        if self._timer:
            self._timer.cancel()
        deadlines = [self._deadline_ms(card.id) for card in cards if _should_speak(card)]
        if coming := [each for each in deadlines if each > at_ms]:
            wait_s = (min(coming) - at_ms + 1) / 1000
            self._timer = asyncio.get_running_loop().call_later(wait_s, self.publish)
        self.members.set(self._read(cards))

    def _read(self, cards: list[Card]) -> dict[str, Member]:
        members = read_members(cards, self._terminals.agents.value.values(), self._is_silent)
        for (name, created_ms), text in self._shell_statuses.items():
            if name in members and members[name].created_ms == created_ms:
                members[name] = replace(members[name], status_text=text)
        return members

    def _deadline_ms(self, task_id: str) -> int:
        heard_ms = self._book.heard_ms.get(task_id) or now_ms()
        return heard_ms + self._settings.value.health.idle_critical * 1000

    def _is_silent(self, task_id: str) -> bool:
        return self._deadline_ms(task_id) <= now_ms()

    def _cards_changed(self, task_ids: frozenset[str]) -> None:
        cards = self._book.shown
        if any(
            each in self._named or (each in cards and cards[each].task.name) for each in task_ids
        ):
            self.publish()

    def _spoke(self, task_ids: frozenset[str]) -> None:
        stuck = (each for each in self.members.value.values() if each.health is Health.STUCK)
        if any(each.task_id in task_ids for each in stuck):
            self.publish()


def _should_speak(card: Card) -> bool:
    return card.live.is_running and card.live.phase is not Phase.WAITING
