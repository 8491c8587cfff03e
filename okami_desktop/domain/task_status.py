"""Puts our own tasks on the board. What a driver reports is exact, so it wins over the files."""

from collections.abc import Iterable, Iterator, Mapping

from okami_desktop.domain.conversation import gist, one_line
from okami_desktop.domain.driving import Ask, Outcome
from okami_desktop.domain.faults import Fault, fault_label
from okami_desktop.domain.permissions import at_a_glance
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.status import (
    Attention,
    Board,
    LiveAgent,
    Need,
    Presence,
    Status,
    find_clashes,
    need_order,
    urgency,
)
from okami_desktop.domain.tasks import Card, Pending, Phase

WRITING_MS = 5_000  # A CLI may record the end of a turn after it has told us.


def with_tasks(board: Board, cards: Iterable[Card], owners: Mapping[str, Card]) -> Board:
    """`owners` has the card for each native session id."""

    def is_driven(session_id: str) -> bool:
        return session_id in owners and owners[session_id].live.pid > 0

    def is_covered(need: Attention) -> bool:
        card = owners.get(need.session.id)
        is_our_turn = (
            card and not need.blocks_agent and need.at_ms < card.task.ended_ms + WRITING_MS
        )
        return bool(is_our_turn) or is_driven(need.session.id)

    found = {agent.session.id: agent for agent in board.agents}
    agents = [agent for agent in board.agents if not is_driven(agent.session.id)]
    needs = [need for need in board.needs if not is_covered(need)]
    for card in cards:
        if card.live.pid or card.live.is_running:
            agents.append(_agent(card, found.get(card.session.id)))
        if card.live.requests or not card.task.is_seen:
            needs += _needs(card)
    agents.sort(key=urgency)
    return Board(tuple(agents), tuple(sorted(needs, key=need_order)), find_clashes(agents))


def request_need(pending: Pending) -> Need:
    kinds = {Ask.PERMISSION: Need.PERMISSION, Ask.PLAN: Need.PLAN, Ask.QUESTIONS: Need.QUESTION}
    return kinds[pending.request.kind]


def request_headline(pending: Pending, cwd: str) -> str:
    request, call = pending.request, pending.request.call
    if request.kind is Ask.PERMISSION:
        text = f"{call.name}: {(call.target or call.text)[:2000].replace(cwd + '/', '')}"
    else:
        text = request.questions[0].text if request.questions else gist(call.text)
    return one_line(mask(text))


def _agent(card: Card, found: LiveAgent | None) -> LiveAgent:
    live, session = card.live, card.session
    busy_subagents = found.busy_subagents if found else 0
    if live.phase is Phase.WAITING:
        status = Status.WAITING
    else:
        status = Status.WORKING if live.is_running or busy_subagents else Status.IDLE
    presence = Presence(
        session.agent, session.id, live.pid, live.since_ms, card.task.cwd, status, host=session.host
    )
    step = found.step if found and busy_subagents else live.step
    edited = found.edited if found else frozenset()
    return LiveAgent(session, presence, status, step, busy_subagents, edited, card.id)


def _needs(card: Card) -> Iterator[Attention]:
    task, session = card.task, card.session
    if card.live.requests:
        first = card.live.requests[0]
        detail, glance = request_headline(first, task.cwd), at_a_glance(first.request)
        yield Attention(
            session, request_need(first), first.at_ms, detail, task.id, first.id, glance
        )
    elif card.live.is_running or task.is_archived:
        return
    elif card.live.phase is Phase.HELD and not (task.failure and task.failure.fault is Fault.CAP):
        return  # Only a cap holds it until the user acts.
    elif task.failure:
        detail = f"{fault_label(task.failure.fault)}: {one_line(task.failure.cause)}"
        yield Attention(session, Need.FAILED, task.ended_ms, detail, task.id)
    elif task.outcome is Outcome.COMPLETED:
        yield Attention(session, Need.FINISHED, task.ended_ms, task.summary, task.id)
