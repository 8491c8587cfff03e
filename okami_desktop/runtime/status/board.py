"""Gathers the evidence for what is running and what needs the user. Blocks."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from okami_desktop.domain import status as rules
from okami_desktop.domain.conversation import Action, Step
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.domain.status import Attention, Board, LiveAgent, Need, Presence, Status
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import AgentKind
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.history.service import History
from okami_desktop.runtime.history.session_queries import select_sessions, with_usage
from okami_desktop.runtime.hosts.base import Process
from okami_desktop.runtime.status.evidence import Evidence, Signs, read_signs

RECENT_CHUNKS = 3
MOST_RESULTS = 50
CLOCK_SLACK_MS = 2_000
FIRST_START = "first-start"


def read_board(
    history: History,
    marks: Mapping[str, int],
    driven: Sequence[Presence] = (),
    remotes: Mapping[str, Evidence] | None = None,
    clocks: Mapping[str, int] | None = None,
) -> Board:
    """`driven` has the sessions of our own tasks, for the CLIs that do not record theirs.

    No SSH host is asked here: `remotes` has what those that are up have shown, and `clocks` how
    far ahead each was when last seen.
    """
    remotes = remotes or {}
    clocks = {**(clocks or {}), **{name: each.ahead_ms for name, each in remotes.items()}}
    with history.reading() as db:
        reader = _BoardReader(db, history, clocks)
        agents = reader.agents(driven, remotes)
        return Board(agents, reader.needs(agents, marks), rules.find_clashes(agents))


class _BoardReader:
    def __init__(self, db: sqlite3.Connection, history: History, clocks: Mapping[str, int]) -> None:
        self._db, self._host, self._clocks = db, history.host, clocks
        self._transcripts = history.sessions.transcripts
        self._now_ms = now_ms()
        self._signals = DataFolder(os.path.dirname(history.path)).signals
        self._asked: dict[int, Attention] = {}  # What hooks report, by session row.

    def agents(
        self, driven: Sequence[Presence], remotes: Mapping[str, Evidence]
    ) -> tuple[LiveAgent, ...]:
        """Those that need the user first; otherwise in an order that holds still."""
        found: dict[tuple[str, str], LiveAgent] = {}
        own = {kind.id: read_signs(self._host, kind, self._has_sessions) for kind in KINDS.values()}
        for host, evidence in {LOCAL: Evidence(own), **remotes}.items():
            for kind, signs in evidence.signs.items():
                for presence in self._presences(host, KINDS[kind], signs, driven):
                    if agent := self._agent(presence):
                        key = kind, presence.session_id
                        found[key] = min(agent, found.get(key, agent), key=rules.urgency)
        if self._host.names(self._signals):
            found |= {(each.session.agent, each.session.id): each for each in self._signalled()}
        return tuple(sorted(found.values(), key=rules.urgency))

    def needs(
        self, agents: tuple[LiveAgent, ...], marks: Mapping[str, int]
    ) -> tuple[Attention, ...]:
        waiting = (agent for agent in agents if agent.status is Status.WAITING)
        needs = [self._asked.get(agent.session.row) or _blocked(agent) for agent in waiting]
        active = {agent.session.row for agent in agents if agent.status is not Status.IDLE}
        recent_ms = self._now_ms - rules.ATTENTION_MS
        # What finished before Okami was first opened is no news; a failure still is.
        first_ms = max(recent_ms, marks.get(FIRST_START, self._now_ms))
        earliest_ms = recent_ms + min([0, *self._clocks.values()])
        for recorded in select_sessions(
            self._db, "parent IS NULL AND updated_ms > ?", [earliest_ms]
        ):
            session = rules.on_our_clock(recorded, self._clocks.get(recorded.host, 0))
            since_ms = recent_ms if session.turn is Turn.FAILED else first_ms
            need = rules.result_need(session, marks, since_ms)
            if need and session.row not in active and len(needs) < MOST_RESULTS:
                steps = self._transcripts.steps(self._db, session.row, 1)
                detail = steps[-1].entry.headline if steps else ""
                needs.append(Attention(session, need, session.turn_ms, detail))
        return tuple(sorted(needs, key=rules.need_order))

    def _signalled(self) -> Iterator[LiveAgent]:
        """Those that a hook shows waiting, each with the oldest request that still stands."""
        from okami_desktop.runtime.hooks import answers, signals

        for path, signal, process in signals.read_signals(self._host, self._signals):
            key = [signal.session_id, signal.agent]
            root = "root = (SELECT root FROM session WHERE (native_id, agent) = (?, ?))"
            family = select_sessions(self._db, root, key)
            top = next((each for each in family if each.parent_row is None), None)
            asker = next((each for each in family if each.id == signal.session_id), None)
            if not top or not asker or top.row in self._asked:
                continue
            if answers.has_turn_ended(signal, asker):
                signals.discard(self._host, path)
                continue
            # Gemini CLI gives a subagent's request as its parent's.
            open_turns = [s for s in (family if asker is top else [asker]) if s.turn is Turn.OPEN]
            step = answers.open_call(signal, [self._recent_steps(each) for each in open_turns])
            if not signal.ref and (step is None or answers.is_running(self._host, signal)):
                continue
            need = Need.QUESTION if signal.action is Action.ASK else Need.PERMISSION
            presence = Presence(
                top.agent,
                top.id,
                process.pid,
                process.started_ms,
                top.project,
                Status.WAITING,
                signal.at_ms,
                need,
                needs_watching=not signal.ref and signal.action is Action.RUN,
            )
            if agent := self._agent(presence):
                words = [signal.tool] * (need is Need.PERMISSION)
                words.append(signal.headline or (step.entry.headline if step else ""))
                detail = ": ".join(filter(None, words))
                self._asked[top.row] = Attention(agent.session, need, signal.at_ms, detail)
                yield replace(agent, step=step or agent.step)

    def _presences(
        self, host: str, kind: AgentKind, signs: Signs, driven: Sequence[Presence]
    ) -> list[Presence]:
        """Their times are by the host's clock, as those in its transcripts are."""
        if signs.recorded is not None:
            return [replace(each, host=host) for each in signs.recorded]
        ours = (each for each in driven if (each.agent, each.host) == (kind.id, host))
        ahead_ms = self._clocks.get(host, 0)
        return [
            *(replace(each, started_ms=each.started_ms + ahead_ms) for each in ours),
            *self._guess(host, kind, signs.processes),
        ]

    def _has_sessions(self, kind: str) -> bool:
        sql = "SELECT 1 FROM session WHERE parent IS NULL AND agent = ? AND host = ? LIMIT 1"
        return bool(self._db.execute(sql, (kind, LOCAL)).fetchone())

    def _guess(self, host: str, kind: AgentKind, processes: list[Process]) -> Iterator[Presence]:
        """Pair each process with the newest session written in its folder since it started."""
        of_kind = "parent IS NULL AND agent = ? AND host = ?"
        taken, there_ms = set(), self._now_ms + self._clocks.get(host, 0)
        for process in sorted(processes, key=lambda each: -each.started_ms):
            serves_many = not set(kind.server_words).isdisjoint(process.argv)
            values = [kind.id, host, process.started_ms - CLOCK_SLACK_MS]
            paired = False
            for session in select_sessions(self._db, f"{of_kind} AND updated_ms >= ?", values):
                is_here = not paired and session.project in (process.cwd, *process.argv[1:])
                is_served = serves_many and there_ms - session.updated_ms < rules.FRESH_MS
                if session.row not in taken and (is_here or is_served):
                    taken.add(session.row)
                    paired = True
                    yield Presence(
                        kind.id,
                        session.id,
                        process.pid,
                        process.started_ms,
                        guessed=True,
                        host=host,
                    )

    def _agent(self, presence: Presence) -> LiveAgent | None:
        db, key = self._db, [presence.session_id, presence.agent]
        known = with_usage(db, select_sessions(db, "(native_id, agent) = (?, ?)", key))
        if not known and presence.status is None:
            return None
        session = replace(known[0], host=presence.host) if known else _not_yet_written(presence)
        if session.parent_row is not None:
            return None  # A subagent shows under its parent.
        ahead_ms = self._clocks.get(presence.host, 0)
        there_ms = self._now_ms + ahead_ms
        since_ms = there_ms - rules.EDIT_MS
        family = "root = ? AND parent IS NOT NULL AND updated_ms > ?"
        subagents = select_sessions(db, family, [session.row, since_ms])
        steps = {each.row: self._recent_steps(each) for each in (session, *subagents)}
        busy = [each for each in subagents if rules.is_busy_subagent(each, presence, there_ms)]
        step = rules.current_step(steps[session.row])
        status = rules.decide_status(session, presence, step, len(busy), there_ms)
        if busy and not rules.is_open_question(step):
            step = rules.current_step(steps[busy[0].row])
        edited = frozenset(
            path
            for each in (session, *subagents)
            for path in rules.edited_files(steps[each.row], each.project, since_ms)
        )
        session = rules.on_our_clock(session, ahead_ms)
        presence = replace(presence, status_ms=presence.status_ms and presence.status_ms - ahead_ms)
        return LiveAgent(session, presence, status, step, len(busy), edited)

    def _recent_steps(self, session: Session) -> list[Step]:
        return self._transcripts.steps(self._db, session.row, RECENT_CHUNKS) if session.row else []


def _not_yet_written(presence: Presence) -> Session:
    """A CLI that is open but has not had its first prompt."""
    at_ms, project = presence.started_ms, presence.project
    return Session(
        0,
        presence.session_id,
        presence.agent,
        presence.host,
        project,
        "",
        "",
        at_ms,
        at_ms,
        Turn.NONE,
        0,
        None,
    )


def _blocked(agent: LiveAgent) -> Attention:
    presence, step = agent.presence, agent.step
    asks_permission = "permission" in presence.waiting_for and not rules.is_open_question(step)
    need = Need.PERMISSION if asks_permission else Need.QUESTION
    detail = presence.waiting_for
    if step and step.entry.name and step.result is None:
        detail = f"{step.entry.name}: " * asks_permission + step.entry.headline
    return Attention(agent.session, need, presence.status_ms or agent.session.updated_ms, detail)
