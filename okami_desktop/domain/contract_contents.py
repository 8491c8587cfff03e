"""A backend's state as the views need it: each thing under a lasting key, its quirks resolved."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec import Struct

from okami_desktop.domain import logs_parsing
from okami_desktop.domain.backends import BACKEND, key_of
from okami_desktop.domain.contract import Agent, App, Card, Doc, State
from okami_desktop.domain.contract_hermes import Moment, Session
from okami_desktop.domain.contract_reading import MOST_ROWS, Problem, read_state
from okami_desktop.domain.logs import Level, LogLine, Source
from okami_desktop.domain.logs_parsing import Record
from okami_desktop.domain.tasks import Column, Priority

T = TypeVar("T")
_COLUMN_NAMES = {
    Column.BACKLOG: "backlog scheduled",
    Column.TODO: "todo ready afazer",
    Column.IN_PROGRESS: "inprogress progress doing active running emprogresso emandamento",
    Column.BLOCKED: "blocked bloqueado bloqueada",
    Column.TRIAGE: "triage triagem",
    Column.REVIEW: "review inreview revisao emrevisao",
    Column.DONE: "done complete completed concluido concluida feito",
}
_COLUMNS = {name: column for column, names in _COLUMN_NAMES.items() for name in names.split()}
_PRIORITIES = {name: each for each in Priority for name in (each.name.lower(), f"p{2 - each}")}


class Placed(NamedTuple):
    """A card on one of our seven columns."""

    card: Card
    column: Column
    own_column: str = ""  # Its backend's name for a column that we do not have.

    @property
    def priority(self) -> Priority:
        """A bare number is left as it is: backends do not agree on which way it runs."""
        return _PRIORITIES.get(str(self.card.priority).strip().lower(), Priority.NORMAL)


class Contents(Struct, frozen=True):
    state: State = State()
    problems: tuple[Problem, ...] = ()
    agents: dict[str, Agent] = {}
    cards: dict[str, Placed] = {}
    sessions: dict[str, Session] = {}
    apps: dict[str, App] = {}
    docs: dict[str, Doc] = {}
    lines: tuple[LogLine, ...] = ()

    def card_of(self, agent: Agent) -> str:
        """The key of its first unfinished card: by the title of its task, or else by owner."""
        names = {agent.id.casefold(), agent.name.casefold()} - {""}
        cards = [(key, e.card) for key, e in self.cards.items() if e.column is not Column.DONE]
        titled = (key for key, card in cards if agent.current_task == card.title != "")
        owned = (key for key, card in cards if card.owner.casefold() in names)
        return next(titled, "") or next(owned, "")


def read_contents(backend: str, data: bytes, now_ms: int, before: Contents | None) -> Contents:
    """Slow for a large state. Raises OkamiError if it is no state at all."""
    state, problems = read_state(data)

    def keyed(things: Iterable[T], name: Callable[[T], str]) -> dict[str, T]:
        return {key_of(backend, label): each for label, each in _labelled(things, name)}

    cards = list(islice(_placed(state), MOST_ROWS + 1))
    sessions = state.hermes.sessions or state.hermes.analytics.recent
    return Contents(
        state,
        problems + (Problem("kanban"),) * (len(cards) > MOST_ROWS),
        keyed(state.agents, lambda agent: agent.id or agent.name),
        keyed(cards[:MOST_ROWS], lambda placed: placed.card.id or placed.card.title),
        keyed(sessions, lambda session: session.id or session.title),
        keyed(state.apps, lambda app: app.id or app.name),
        keyed(state.docs, lambda doc: doc.id or doc.title),
        tuple(_lines(backend, state, now_ms, before.lines if before else ())),
    )


def moment_ms(moment: Moment) -> int | None:
    """None for what is no date. One without an offset is in this machine's zone."""
    return logs_parsing.parse_time(moment, None)


def session_ms(session: Session) -> int:
    return moment_ms(session.ended_at) or moment_ms(session.started_at) or 0


def is_active(session: Session) -> bool:
    if session.status:
        return session.status.casefold() == "active"
    return session.started_at is not None and session.ended_at is None


def counters(session: Session) -> tuple[int | float | None, ...]:
    return (
        session.input_tokens,
        session.output_tokens,
        session.cache_read_tokens,
        session.cache_write_tokens,
        session.reasoning_tokens,
    )


def tokens_of(session: Session) -> float | None:
    known = [count for count in counters(session) if count is not None]
    return sum(known) if session.tokens is None and known else session.tokens


def _labelled(things: Iterable[T], name: Callable[[T], str]) -> Iterator[tuple[str, T]]:
    """Ids may be missing or repeat, so each is numbered among those of its name."""
    seen = Counter[str]()
    for each in things:
        seen[label := name(each)[:200]] += 1
        yield f"{seen[label]}/{label}", each


def _placed(state: State) -> Iterator[Placed]:
    for name, cards in state.kanban.items():
        column = _COLUMNS.get(re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name).lower()))
        for card in cards:
            yield Placed(card, column) if column else Placed(card, Column.TRIAGE, name)


def _records(state: State) -> Iterator[Record]:
    if state.hermes.log_lines:
        for line in state.hermes.log_lines:
            if line.strip():
                yield logs_parsing.read(line.strip().splitlines(), None)
        return
    for each in reversed(state.activity):
        text = " · ".join(filter(None, [each.actor, each.message, each.status]))
        yield logs_parsing.record(None, "WARN" * (each.tone == "warn"), "", text)


def _lines(backend: str, state: State, now_ms: int, before: Iterable[LogLine]) -> Iterator[LogLine]:
    """A line without a time stays where it first came."""
    source, first_seen = Source(backend, BACKEND), {line.key: line.at_ms for line in before}
    path = "hermes.logLines" if state.hermes.log_lines else "activity"
    for label, record in _labelled(_records(state), lambda each: f"{each.at_ms} {each.text}"):
        key, failure = hash((source, label)), 0
        if record.level >= Level.WARNING:
            failure = hash((source, record.level, logs_parsing.gist(record.text)))
        when = record.at_ms or first_seen.get(key, now_ms), record.at_ms is not None
        yield LogLine(
            key, source, path, 0, *when, record.level, record.logger, record.text, failure
        )
