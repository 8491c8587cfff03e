"""Keeps the board current while the app runs, and raises alerts."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from okami_desktop.domain import alerts
from okami_desktop.domain.alerts import Alert, Gauge
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.outlook import Outlook
from okami_desktop.domain.periods import MINUTE_MS, find_zone, now_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.settings import Settings
from okami_desktop.domain.status import Attention, Board, Need, Presence, seen_key
from okami_desktop.domain.usage import PlanLimit
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.summaries import read_outlook
from okami_desktop.runtime.observable import Event, Observable
from okami_desktop.runtime.status.board import FIRST_START, read_board
from okami_desktop.runtime.status.evidence import Evidence

if TYPE_CHECKING:
    from okami_desktop.runtime.store.state import StateStore

REST_S = 0.02
# A CLI says that it waits, or is idle, a moment before its transcript says for what.
SETTLE_S = 0.4
# Codex and Gemini CLI leave no trace when the user allows a command; only its process shows it.
UNSIGNALLED_S = 2


class Monitor:
    def __init__(self, history: History, state_path: str, settings: Observable[Settings]) -> None:
        self.board: Observable[Board | None] = Observable(None)
        self.outlook: Observable[Outlook | None] = Observable(None)
        self.alerts: Event[Alert] = Event()
        self.failure = Observable("")
        self.add_tasks: Callable[[Board], Board] = lambda board: board
        self.driven: Callable[[], list[Presence]] = list
        self.clocks: dict[str, int] = {}  # How far each SSH host was ahead when last seen.
        self._remotes: dict[str, Evidence] = {}
        self._found: Board | None = None  # In the agents' own files.
        self._history, self._state_path, self._settings = history, state_path, settings
        self._marks: dict[str, int] = {}
        self._started_ms = now_ms()
        self._due, self._board_changed = asyncio.Event(), asyncio.Event()
        self._due.set()
        self._is_spending_due = True

    @cached_property
    def _state(self) -> "StateStore":
        from okami_desktop.runtime.store.state import StateStore

        return StateStore(self._state_path)

    @property
    def known(self) -> Board:
        """The board, or an empty one until it has been read."""
        return self.board.value or Board()

    def refresh(self, *, spending: bool = False) -> None:
        self._is_spending_due |= spending
        self._due.set()

    def learn(self, host: str, evidence: Evidence | None) -> None:
        """What an SSH host shows of its agents. None when nothing is known, as when it is down."""
        if evidence != self._remotes.pop(host, None):
            self.refresh()
        if evidence:
            self._remotes[host], self.clocks[host] = evidence, evidence.ahead_ms

    def publish(self) -> None:
        if self._found and (board := self.add_tasks(self._found)) != self.board.value:
            self.board.set(board)
            self._board_changed.set()

    async def mark_seen(self, sessions: Iterable[Session]) -> None:
        await self._mark({seen_key(each): max(now_ms(), each.turn_ms) for each in sessions})
        self.refresh()

    async def run(self) -> None:
        while True:
            is_in_doubt = any(a.presence.needs_watching for a in self.known.agents)
            with suppress(TimeoutError):
                async with asyncio.timeout(UNSIGNALLED_S if is_in_doubt else None):
                    await self._due.wait()
            self._due.clear()
            try:
                await self._update()
                self.failure.set("")
            except Exception as error:
                self.failure.set(explain(error))
            await asyncio.sleep(REST_S)

    async def announce(self) -> None:
        told = Board()
        while True:
            await self._board_changed.wait()
            await asyncio.sleep(SETTLE_S)
            self._board_changed.clear()
            board = self.board.value or told
            for need in alerts.new_needs(told.needs, board.needs, self._started_ms):
                if alerts.is_wanted(need.need, self._settings.value.notifications):
                    self.alerts.emit(_alert(need))
            told = board

    async def _update(self) -> None:
        if not self._marks:
            self._marks = await asyncio.to_thread(lambda: self._state.marks())
            if FIRST_START not in self._marks:
                await self._mark({FIRST_START: self._started_ms})
        known = dict(self._marks), self.driven(), dict(self._remotes), dict(self.clocks)
        self._found = await asyncio.to_thread(read_board, self._history, *known)
        self.publish()
        if self._is_spending_due:
            self._is_spending_due = False
            await self._update_spending()

    async def _update_spending(self) -> None:
        settings = self._settings.value
        outlook, limits = await asyncio.to_thread(self._read_spending, settings)
        self.outlook.set(outlook)
        wishes = settings.notifications
        for gauge in _gauges(outlook, limits, settings) if wishes.limits else ():
            if marks := alerts.crossed(gauge, wishes.thresholds, self._marks, now_ms()):
                await self._mark(marks)
                used = _("{percent}% used").format(percent=int(gauge.used_percent))
                self.alerts.emit(Alert(gauge.name, used, gauge.view))

    def _read_spending(self, settings: Settings) -> tuple[Outlook, list[PlanLimit]]:
        # By the minute, or the forecast would be a new value at every look.
        at_ms = now_ms() // MINUTE_MS * MINUTE_MS
        outlook = read_outlook(self._history, find_zone(settings.timezone), at_ms)
        return outlook, self._history.plan_limits()

    async def _mark(self, marks: dict[str, int]) -> None:
        self._marks |= marks
        await asyncio.to_thread(self._state.set_marks, marks)


def _alert(need: Attention) -> Alert:
    title = f"{agent_name(need.session.agent)} · {alerts.need_label(need.need)}"
    title += f" · {need.session.host}" * (need.session.host != LOCAL)
    lines = [need.session.name, need.detail]
    if need.need is Need.PERMISSION and not need.detail.endswith(need.glance):
        lines.append(need.glance)
    return Alert(title, "\n".join(lines).strip(), "office" if need.task_id else "sessions", need)


def _gauges(outlook: Outlook, limits: list[PlanLimit], settings: Settings) -> Iterator[Gauge]:
    budgets = settings.budgets
    for key, name, budget_usd, spent, end_ms in (
        ("day", _("Daily budget"), budgets.daily_usd, outlook.today, outlook.day_end_ms),
        ("month", _("Monthly budget"), budgets.monthly_usd, outlook.month, outlook.month_end_ms),
    ):
        if budget_usd:
            yield Gauge(
                f"{key}:{budget_usd}", name, 100 * spent.cost_usd / budget_usd, end_ms, "usage"
            )
    for limit in limits:
        if limit.is_current(now_ms()):
            yield Gauge(
                f"{limit.agent}:{limit.name}:{limit.window_minutes}",
                f"{agent_name(limit.agent)} · {alerts.limit_label(limit)}",
                limit.used_percent,
                limit.ends_at_ms,
                "overview",
            )
