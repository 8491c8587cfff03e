"""The agents that are running, the team's members, and what each last did."""

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from okami_desktop.domain.contract import Agent, AgentTask, LiveEvent, State, Subagent, WorkEvent
from okami_desktop.domain.contract_hermes import Analytics, Hermes, Message
from okami_desktop.domain.conversation import Entry, Role, one_line
from okami_desktop.domain.driving import Progress
from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.periods import local, now_ms
from okami_desktop.domain.sessions import Session, base_name
from okami_desktop.domain.status import LiveAgent, Status, is_busy_subagent
from okami_desktop.domain.tasks import Card
from okami_desktop.domain.team import Health, Member
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.runtime.api.panel.state.section import Build, Section, Sources
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.teams.service import Teams

MOST_STEPS = 8
MOST_SUBAGENTS = 10
MOST_EVENTS = 30
COLORS = ("orange", "magenta", "cyan", "success", "warning")
ROLES = {Role.PROMPT: "user", Role.TOOL_CALL: "tool", Role.NOTICE: "system"}


class Agents(Section):
    """An agent's `tool` is its kind."""

    name, rest_s = "agents", 0.05

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._tails: dict[int | None, list[Entry]] = {}  # By a session's newest chunk.
        self._entries: dict[Session, list[Entry]] = {}

    def writes(self) -> Sources:
        return self.runtime.monitor.board, self.runtime.service(Teams).members

    def drifts(self) -> Sources:
        return (self.runtime.follower.revision,)

    async def prepare(self) -> Build:
        runtime = self.runtime
        await runtime.first_board()
        teams = await runtime.service(Teams).open()
        live, members = runtime.monitor.known.agents, dict(teams.members.value)
        ids = {each.task_id for each in live} | {each.task_id for each in members.values()}
        cards = {each: card for each in ids if (card := runtime.tasks.cards.get(each))}
        return partial(self._read, live, members, cards)

    def _read(
        self, live: tuple[LiveAgent, ...], members: Mapping[str, Member], cards: Mapping[str, Card]
    ) -> State:
        self._read_entries([each.session for each in live])
        subagents = self.runtime.history.sessions.subagents([each.session.id for each in live])
        agents = {each.task_id or each.session.id: self._live(each, subagents) for each in live}
        for member in members.values():
            key = member.task_id or member.name
            agents[key] = _in_team(agents.get(key), member, members)
        for task_id in cards.keys() & agents.keys():
            agents[task_id] = _with_todos(agents[task_id], cards[task_id])
        events = [(entry, each) for each, entries in self._entries.items() for entry in entries]
        newest = sorted(events, key=lambda event: -event[0].at_ms)[:MOST_EVENTS]
        return State(
            agents=tuple(agents.values()),
            live_events=tuple(
                LiveEvent(self._clock(entry), f"{agent_name(each.agent)}: {_words(entry)}")
                for entry, each in newest
            ),
            hermes=Hermes(analytics=Analytics(events=tuple(_message(*each) for each in newest))),
        )

    def _live(self, agent: LiveAgent, subagents: list[Session]) -> Agent:
        session, entries = agent.session, self._entries[agent.session]
        own = [each for each in subagents if each.parent_row == session.row][-MOST_SUBAGENTS:]
        is_at_it = agent.step is not None and agent.status is not Status.IDLE
        return Agent(
            id=agent.task_id or session.id,
            name=session.name,
            role=agent_name(session.agent),
            color=_color(session.agent),
            status=agent.status.value,
            current_task=_words(agent.step.entry) if agent.step and is_at_it else session.title,
            project=base_name(session.project),
            branch=session.branch,
            workspace=path_on(session.host, session.project),
            tool=session.agent,
            monitor_title=session.title,
            monitor_lines=tuple(map(_words, entries[-4:])),
            logs=tuple(f"{self._clock(entry)} {_words(entry)}" for entry in entries),
            work_events=tuple(_work_event(entry, session) for entry in entries),
            subagents=tuple(
                Subagent(
                    each.id,
                    each.name,
                    "working" if is_busy_subagent(each, agent.presence, now_ms()) else "ended",
                    task=each.title,
                    tokens=each.usage.tokens,
                )
                for each in own
            ),
        )

    def _read_entries(self, sessions: list[Session]) -> None:
        history, held = self.runtime.history, self._tails
        self._tails, self._entries = {}, {}
        with history.reading() as db:
            for session in sessions:
                sql = "SELECT max(id) FROM chunk WHERE session = ?"
                (chunk,) = db.execute(sql, (session.row,)).fetchone()
                if chunk is None:  # History has nothing of it yet.
                    held[chunk] = []
                elif chunk not in held:
                    steps = history.sessions.transcripts.steps(db, session.row, last_chunks=2)
                    held[chunk] = [step.entry for step in steps[-MOST_STEPS:]]
                self._entries[session] = self._tails[chunk] = held[chunk]

    def _clock(self, entry: Entry) -> str:
        return f"{local(entry.at_ms, self.runtime.zone):%H:%M:%S}"


def _in_team(live: Agent | None, member: Member, members: Mapping[str, Member]) -> Agent:
    agent = live or Agent(
        id=member.task_id or member.name,
        role=agent_name(member.agent),
        color=_color(member.agent),
        project=base_name(member.folder),
        workspace=path_on(member.host, member.folder),
        tool=member.agent,
        monitor_lines=(member.last_output,) * bool(member.last_output),
    )
    children = (
        Subagent(
            each.task_id or each.name,
            each.name,
            _status(each),
            task=one_line(each.task),
            tokens=each.usage.tokens if each.usage else None,
        )
        for each in map(members.get, member.children)
        if each
    )
    return replace(
        agent,
        name=member.name,
        status=_status(member),
        current_task=one_line(member.status_text or agent.current_task or member.task),
        subagents=(*children, *agent.subagents),
    )


def _with_todos(agent: Agent, card: Card) -> Agent:
    """Progress is the share of the agent's own list that it has ticked off."""
    todos = card.task.todos
    done = sum(todo.progress is Progress.DONE for todo in todos)
    return replace(
        agent,
        progress=round(100 * done / len(todos)) if todos else None,
        tasks=tuple(AgentTask(str(n), todo.text, todo.progress) for n, todo in enumerate(todos)),
    )


def _status(member: Member) -> str:
    return Status.WORKING.value if member.health is Health.RUNNING else member.health.value


def _color(kind: str) -> str:
    return KINDS[kind].accent if kind in KINDS and KINDS[kind].accent in COLORS else ""


def _words(entry: Entry) -> str:
    return f"{entry.name}: {entry.headline}" if entry.role is Role.TOOL_CALL else entry.headline


def _id(entry: Entry, session: Session) -> str:
    return f"{session.id}:{entry.position}:{entry.role}:{entry.ref}"


def _work_event(entry: Entry, session: Session) -> WorkEvent:
    kind, role = entry.role.name.lower(), ROLES.get(entry.role, "assistant")
    return WorkEvent(_id(entry, session), entry.at_ms / 1000, kind, role, session.id, _words(entry))


def _message(entry: Entry, session: Session) -> Message:
    return Message(
        id=_id(entry, session),
        session_id=session.id,
        role=ROLES.get(entry.role, "assistant"),
        content=entry.headline,
        tool_name=entry.name * (entry.role is Role.TOOL_CALL),
        created_at=entry.at_ms / 1000,
        profile=session.host,
    )
