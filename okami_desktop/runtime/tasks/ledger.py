"""Joins tasks to their sessions in history, which is where every token is counted."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL, HostDownError
from okami_desktop.domain.periods import MINUTE_MS, now_ms
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.status import Board, LiveAgent, Presence
from okami_desktop.domain.task_status import WRITING_MS, with_tasks
from okami_desktop.domain.tasks import Card, Phase
from okami_desktop.domain.usage import total
from okami_desktop.runtime.history.follower import IN_PROCESS_BYTES
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.hosts.children import is_ours
from okami_desktop.runtime.tasks.service import Tasks

REST_S = 0.1
RETRY_AFTER_S = 5
LATE_MS = 10 * MINUTE_MS  # A request may be recorded long after the time that it bears.


class Ledger:
    def __init__(
        self, tasks: Tasks, history: History, limit_bytes: int | None = IN_PROCESS_BYTES
    ) -> None:
        """More new history than the limit is left to the follower."""
        self._limit_bytes = limit_bytes
        self.owners: dict[str, Card] = {}  # By native session id.
        self._tasks, self._history = tasks, history
        self._sessions: dict[str, Session] = {}
        self._ids_of: dict[str, list[str]] = {}  # By task.
        self._notable: dict[str, Card] = {}
        self._unread: set[str] = set()
        self._read_ms = now_ms()
        self._due, self._updating = asyncio.Event(), asyncio.Lock()
        tasks.changed.subscribe(self._cards_changed)
        tasks.recount = self.recount
        self._cards_changed(frozenset(tasks.cards))

    def add_tasks(self, board: Board) -> Board:
        agents, owners, covered = [], self.owners, set()
        for agent in board.agents:
            card, presence = owners.get(agent.session.id), agent.presence
            is_driven = card is not None and card.live.pid and card.session.id == agent.session.id
            was_driven = presence.is_driven or _is_ours(presence, card)
            if not is_driven and (was_driven or self._is_misread(agent, card)):
                covered.add(agent.session.id)  # Its card speaks for it, as it starts or has left.
                continue
            agents.append(agent)
            if card and card.session.id != agent.session.id:  # The task went on in a copy.
                owners = {key: each for key, each in owners.items() if key != agent.session.id}
        needs = tuple(n for n in board.needs if not (n.blocks_agent and n.session.id in covered))
        others = replace(board, agents=tuple(agents), needs=needs)
        return with_tasks(others, self._notable.values(), owners)

    def driven(self) -> list[Presence]:
        return [
            Presence(
                card.task.agent,
                card.session.id,
                card.live.pid,
                card.live.since_ms,
                is_driven=True,
                host=card.task.host,
            )
            for card in self._notable.values()
            if card.live.pid
        ]

    async def recount(self, host: str) -> None:
        """Bring the cards up to what the agents' files hold now, here and on that host."""
        await asyncio.to_thread(self._history.catch_up, ["usage"], limit_bytes=self._limit_bytes)
        if host != LOCAL:
            with suppress(HostDownError):  # Then nothing runs there.
                await asyncio.to_thread(self._history.sync, host, limit_bytes=self._limit_bytes)
        await asyncio.shield(self._update())  # It may stop the run that waits for it.

    def refresh(self, *, everything: bool = False) -> None:
        if everything:
            self._unread.update(self.owners)
        self._due.set()

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            try:
                await self._update()
            except OkamiError:  # History says so itself. The caps have to hold again afterwards.
                await asyncio.sleep(RETRY_AFTER_S)
                self.refresh(everything=True)
            await asyncio.sleep(REST_S)

    def _is_misread(self, agent: LiveAgent, card: Card | None) -> bool:
        """A guess gives a session to some other process, though only our task has written to it."""
        session = agent.session
        if not agent.presence.guessed:
            return False
        if card:
            return card.live.is_running or session.updated_ms < card.task.ended_ms + WRITING_MS
        place = session.agent, session.host, session.project
        return any(  # History can have a new session before its card does.
            (each.task.agent, each.task.host, each.task.cwd) == place
            and (each.live.phase is Phase.STARTING or each.session.id == session.id)
            for each in self._tasks.book.cards.values()
        )

    def _cards_changed(self, task_ids: frozenset[str]) -> None:
        for task_id in task_ids:
            card, before = self._tasks.cards.get(task_id), self._ids_of.pop(task_id, [])
            self._notable.pop(task_id, None)
            known = {each: self.owners.pop(each, None) for each in before}
            if card is None:
                continue
            if card.live.pid or card.live.is_running or not card.task.is_seen:
                self._notable[task_id] = card
            self._ids_of[task_id] = [session.id for session in card.task.sessions]
            for session_id in self._ids_of[task_id]:
                self.owners[session_id] = card
                earlier = known.get(session_id)
                if earlier is None or _filing(earlier) != _filing(card):
                    self._unread.add(session_id)
                    self._due.set()

    async def _update(self) -> None:
        async with self._updating:
            if self.owners:
                await self._join()

    async def _join(self) -> None:
        since_ms, self._read_ms = self._read_ms - LATE_MS, now_ms()
        wanted, self._unread = self._unread, set()
        filings = {session_id: _filing(card) for session_id, card in self.owners.items()}
        found = await asyncio.to_thread(self._read, wanted, since_ms, filings)
        for session_id in wanted - found.keys():
            self._sessions.pop(session_id, None)
        self._sessions |= found
        book = self._tasks.book
        for task_id in {self.owners[each].id for each in {*wanted, *found} if each in self.owners}:
            if task_id in book.cards:
                own = [self._sessions[e] for e in self._ids_of[task_id] if e in self._sessions]
                usage = total(each.usage for each in own) if own else None
                book.change_card(task_id, usage=usage, recorded=own[-1] if own else None)
                self._tasks.enforce_cap(task_id)

    def _read(
        self, wanted: set[str], since_ms: int, filings: Mapping[str, tuple[str, str]]
    ) -> dict[str, Session]:
        sessions = self._history.sessions
        found = {each.id: each for each in sessions.among(wanted, since_ms) if each.id in filings}
        refiled = (
            replace(each, title=title, project=project or each.project)
            for each in found.values()
            for title, project in [filings[each.id]]
        )
        sessions.refile([each for each in refiled if each != found[each.id]])
        return found


def _is_ours(presence: Presence, card: Card | None) -> bool:
    """The pids that we started are known for this machine alone."""
    if presence.host == LOCAL:
        return is_ours(presence.pid, presence.started_ms)
    return card is not None and card.session.id == presence.session_id and card.live.is_running


def _filing(card: Card) -> tuple[str, str]:
    """One name in every list. And once its worktree is gone, its cost is its project's."""
    task = card.task
    return task.title, task.project if task.isolates and not task.worktree else ""
