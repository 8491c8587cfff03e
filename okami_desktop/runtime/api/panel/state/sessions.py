"""The newest sessions of all agents and hosts."""

from okami_desktop.domain import contract_hermes
from okami_desktop.domain.contract import Activity, State
from okami_desktop.domain.contract_hermes import Analytics, Hermes
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.domain.status import Board, Status
from okami_desktop.domain.usage import Grouping, UsageFilter
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.api.panel.state.section import Build, Section, Sources
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import first_of

MOST_SESSIONS = 100
MOST_RECENT = 12


class Sessions(Section):
    """A session's `source` is its agent kind, and its `profile` its host."""

    name, rest_s = "sessions", 0.1

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._models: dict[Session, str] = {}

    def drifts(self) -> Sources:
        runtime = self.runtime
        return runtime.follower.revision, runtime.monitor.board, runtime.hosts.states

    async def prepare(self) -> Build:
        runtime = self.runtime
        await runtime.first_board()
        await first_of(runtime.follower.is_caught_up, runtime.follower.failure)
        heard = set(runtime.hosts.names) - {each.name for each in runtime.outages}
        board = runtime.monitor.known
        return lambda: self._read(board, heard)

    def _read(self, board: Board, heard: set[str]) -> State:
        found = self.runtime.history.recent_sessions(MOST_SESSIONS)
        self._models = {each: self._model(each) for each in found}
        statuses = {each: board.status_of(each) if each.host in heard else None for each in found}
        items = tuple(_item(each, self._models[each], statuses[each]) for each in found)
        return State(
            activity=tuple(_activity(each, statuses[each]) for each in found[:MOST_RECENT]),
            hermes=Hermes(sessions=items, analytics=Analytics(recent=items[:MOST_RECENT])),
        )

    def _model(self, session: Session) -> str:
        """The one that cost the most."""
        if session in self._models:
            return self._models[session]
        where = UsageFilter(agent=session.agent, host=session.host, session=session.id)
        return next((row.key for row in self.runtime.history.usage(where, Grouping.MODEL).rows), "")


def _item(session: Session, model: str, status: Status | None) -> contract_hermes.Session:
    """No status is a host that cannot be asked."""
    used, is_live = session.usage, status not in (None, Status.ENDED)
    return contract_hermes.Session(
        id=session.id,
        profile=session.host,
        source=session.agent,
        model=model,
        title=session.title,
        status="active" if is_live else "inactive" if status else "unknown",
        started_at=session.started_ms / 1000,
        ended_at=None if is_live else session.updated_ms / 1000,
        input_tokens=used.input,
        output_tokens=used.output,
        cache_read_tokens=used.cache_read,
        cache_write_tokens=used.cache_write,
        tokens=used.tokens,
        estimated_cost_usd=None if used.unpriced_tokens else round(used.cost_usd, 6),
    )


def _activity(session: Session, status: Status | None) -> Activity:
    has_failed = session.turn is Turn.FAILED
    word = "failed" if has_failed else status.value if status else "unknown"
    tone = "warn" if has_failed or status in (None, Status.WAITING) else "ok"
    return Activity(agent_name(session.agent), session.name, word, tone)
