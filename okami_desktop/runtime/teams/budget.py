"""Holds the team to its spend cap."""

from okami_desktop.domain.driving import Outcome
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Card, Failure, Phase
from okami_desktop.domain.team import Spending
from okami_desktop.domain.team_roster import read_spending
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.teams.roster import Roster


class Budget:
    def __init__(self, runtime: Runtime, roster: Roster) -> None:
        self._settings, self._tasks, self._roster = runtime.settings, runtime.tasks, roster
        self.spending = Observable(self.now())
        roster.members.subscribe(lambda _members: self._enforce())
        self._settings.subscribe(lambda _settings: self._enforce())

    def now(self) -> Spending:
        return read_spending(self._roster.cards, self._settings.value.team.max_spend_usd)

    def refusal(self) -> str:
        """Empty while the team may spend."""
        if not (spending := self.now()).is_at_cap:
            return ""
        message = _(
            "The team has used its cap of ${amount}. Raise it in Office, under Team, "
            "or as team.max_spend_usd in the settings."
        )
        return message.format(
            amount=f"{spending.cap_usd:.2f}" if spending.cap_usd >= 0.01 else spending.cap_usd
        )

    def count_anew(self) -> None:
        """Only the user may."""
        for card in self._roster.cards:
            if card.usage:
                self._tasks.book.change(card.id, uncounted_usd=card.usage.cost_usd)
        self._enforce()

    def _enforce(self) -> None:
        was_at_cap, cause = self.spending.value.is_at_cap, self.refusal()
        self.spending.set(self.now())
        book = self._tasks.book
        for card in (each for each in self._roster.cards if each.task.is_member):
            if cause and card.live.is_running:
                self._tasks.crew.stop(card.id, Failure(Fault.CAP, cause))
            elif cause and _speaks_for_its_tree(card) and not _is_capped(card):
                failure = Failure(Fault.CAP, cause)
                book.change(card.id, failure=failure, is_seen=False, ended_ms=now_ms())
            elif was_at_cap and not cause and _is_capped(card) and not _was_cut_off(card):
                book.change(card.id, failure=None, is_seen=True)
        if was_at_cap and not cause:
            self._tasks.crew.dispatch()


def _speaks_for_its_tree(card: Card) -> bool:
    return card.task.is_assistant or (not card.task.parent and card.live.phase is Phase.HELD)


def _is_capped(card: Card) -> bool:
    return card.task.failure is not None and card.task.failure.fault is Fault.CAP


def _was_cut_off(card: Card) -> bool:
    return card.task.outcome in (Outcome.FAILED, Outcome.INTERRUPTED)
