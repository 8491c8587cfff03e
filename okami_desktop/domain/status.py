"""What is running and what needs the user, from the evidence that each CLI leaves."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.conversation import Action, Role, Step
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS
from okami_desktop.domain.sessions import Session, Turn

FRESH_MS = 10 * MINUTE_MS  # How long a sign of life counts, where nothing firmer says "working".
ATTENTION_MS = 24 * HOUR_MS  # How long an unseen result stays on the needs-you list.
EDIT_MS = HOUR_MS  # How long an edit can clash with another agent's.


class Status(StrEnum):
    WAITING = "waiting"
    WORKING = "working"
    IDLE = "idle"
    ENDED = "ended"


class Presence(Struct, frozen=True):
    """A live process that has a session open."""

    agent: str
    session_id: str
    pid: int
    started_ms: int
    project: str = ""
    status: Status | None = None  # Where the CLI reports one itself.
    status_ms: int = 0
    waiting_for: str = ""
    guessed: bool = False  # Matched by folder and time, for a CLI that records no such thing.
    is_driven: bool = False  # By one of our tasks.
    needs_watching: bool = False  # Nothing will tell us when its wait ends.
    host: str = LOCAL


class LiveAgent(Struct, frozen=True):
    session: Session
    presence: Presence
    status: Status
    step: Step | None = None  # What it, or its busy subagent, is on.
    busy_subagents: int = 0
    edited: frozenset[str] = frozenset()
    task_id: str = ""  # Empty for one that was started elsewhere.

    @property
    def has_transcript(self) -> bool:
        return self.session.row > 0 or bool(self.task_id)


class Need(StrEnum):
    PERMISSION = "permission"
    QUESTION = "question"
    PLAN = "plan"
    FAILED = "failed"
    FINISHED = "finished"


class Attention(Struct, frozen=True):
    session: Session
    need: Need
    at_ms: int
    detail: str
    task_id: str = ""
    request_id: str = ""
    glance: str = ""  # Enough of the request to answer it by. Empty if it has to be opened.

    @property
    def blocks_agent(self) -> bool:
        return self.need in (Need.PERMISSION, Need.QUESTION, Need.PLAN)


class Clash(Struct, frozen=True):
    path: str
    sessions: tuple[Session, ...]


class Board(Struct, frozen=True):
    agents: tuple[LiveAgent, ...] = ()
    needs: tuple[Attention, ...] = ()
    clashes: tuple[Clash, ...] = ()

    def status_of(self, session: Session) -> Status:
        found = (agent.status for agent in self.agents if agent.session.id == session.id)
        return next(found, Status.ENDED)


def urgency(agent: LiveAgent) -> tuple[int, int]:
    return list(Status).index(agent.status), -agent.session.started_ms


def need_order(attention: Attention) -> tuple[int, int]:
    return list(Need).index(attention.need), -attention.at_ms


def on_our_clock(session: Session, ahead_ms: int) -> Session:
    """From that of a host which is this far ahead."""
    if not ahead_ms:
        return session
    return replace(
        session,
        started_ms=session.started_ms - ahead_ms,
        updated_ms=session.updated_ms - ahead_ms,
        turn_ms=session.turn_ms and session.turn_ms - ahead_ms,
    )


def is_mid_turn(session: Session, presence: Presence) -> bool:
    """A turn left open by an earlier, killed process is not this process's work."""
    return session.turn is Turn.OPEN and session.updated_ms >= presence.started_ms - MINUTE_MS // 30


def is_busy_subagent(subagent: Session, presence: Presence, now_ms: int) -> bool:
    return is_mid_turn(subagent, presence) and now_ms - subagent.updated_ms < FRESH_MS


def decide_status(
    session: Session, presence: Presence, step: Step | None, busy_subagents: int, now_ms: int
) -> Status:
    is_fresh = now_ms - max(session.updated_ms, presence.status_ms) < FRESH_MS
    if presence.status is Status.WAITING:
        return Status.WAITING
    if presence.status is None and is_mid_turn(session, presence):
        if is_open_question(step):
            return Status.WAITING
        if is_fresh or not presence.guessed:
            return Status.WORKING
    if presence.status is Status.WORKING and (is_fresh or session.turn is Turn.OPEN):
        return Status.WORKING
    return Status.WORKING if busy_subagents else Status.IDLE


def is_open_question(step: Step | None) -> bool:
    return step is not None and step.entry.action is Action.ASK and step.result is None


def current_step(steps: list[Step]) -> Step | None:
    """Of calls made together, the first that has not returned is the one in hand."""
    current = None
    for step in reversed(steps):
        if step.entry.role is not Role.TOOL_CALL:
            break
        if current is None or step.result is None:
            current = step
        elif current.result is not None:
            break
    return current or (steps[-1] if steps else None)


def edited_files(steps: Iterable[Step], project: str, since_ms: int) -> set[str]:
    """Edits that went through. A relative path is relative to the session's folder."""
    return {
        _absolute(path, project)
        for step in steps
        if step.entry.at_ms >= since_ms and step.result is not None and not step.failed
        for path in step.entry.files
    }


def _absolute(path: str, project: str) -> str:
    path, project = path.replace("\\", "/"), project.replace("\\", "/")
    return posixpath.normpath(path if re.match(r"\w:/", path) else posixpath.join(project, path))


def find_clashes(agents: Iterable[LiveAgent]) -> tuple[Clash, ...]:
    editors: dict[tuple[str, str], list[Session]] = {}
    for agent in agents:
        for path in agent.edited:
            editors.setdefault((agent.session.host, path), []).append(agent.session)
    shared = sorted(key for key, sessions in editors.items() if len(sessions) > 1)
    return tuple(Clash(path, tuple(editors[host, path])) for host, path in shared)


def seen_key(session: Session) -> str:
    return f"seen:{session.host}:{session.agent}:{session.id}"


def result_need(session: Session, marks: Mapping[str, int], since_ms: int) -> Need | None:
    """A turn that ended after the user last looked."""
    if session.turn_ms <= max(since_ms, marks.get(seen_key(session), 0)):
        return None
    return {Turn.FAILED: Need.FAILED, Turn.DONE: Need.FINISHED}.get(session.turn)
