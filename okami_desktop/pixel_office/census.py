"""The people of this moment, from the board and the tasks. Nothing here is made up."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.conversation import printable
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.domain.status import Attention, Board, LiveAgent, Need, Status
from okami_desktop.domain.tasks import Card
from okami_desktop.pixel_office.people import (
    Deed,
    Doing,
    Person,
    deed_of,
    error_in,
    failure_deed,
)
from okami_desktop.runtime.history.activity import Track


def live_people(
    board: Board, cards: Mapping[str, Card], families: Mapping[int, Sequence[Track]]
) -> dict[str, Person]:
    """`families` has the busy subagents, as `busy_families` gives them."""
    needs = {need.task_id or need.session.id: need for need in reversed(board.needs)}
    people = {}
    for agent in board.agents:
        key, card = agent.task_id or agent.session.id, cards.get(agent.task_id)
        family = families.get(agent.session.row, ()) if agent.busy_subagents else ()
        people[key] = person_of(agent.session, card, _deed(agent, card, needs.get(key), family))
        people |= {each.key: each for each in _subagents(people[key], family)}
    keys = {agent.session.id: agent.task_id or agent.session.id for agent in board.agents}
    for clash in board.clashes:
        for key in (keys[session.id] for session in clash.sessions):
            people[key] = replace(people[key], clashes=(*people[key].clashes, clash.path))
    # A task whose agent died stays until its failure is seen.
    for need in board.needs:
        if need.need is Need.FAILED and need.task_id in cards and need.task_id not in people:
            people[need.task_id] = resting_person(cards[need.task_id])
    return people


def person_of(session: Session, card: Card | None, deed: Deed) -> Person:
    if card is None:
        where = session.agent, session.project, deed, session.host
        return Person(session.id, session.name, *where, session=session)
    task = card.task
    where = session.agent, task.project, deed, session.host
    return Person(
        task.id, task.title, *where, task.name, task.parent, task_id=task.id, session=session
    )


def subagent_of(parent: Person, session: Session, deed: Deed) -> Person:
    where = parent.kind, parent.project, deed, parent.host
    return Person(
        session.id, session.name, *where, parent=parent.key, is_subagent=True, session=session
    )


def resting_person(card: Card) -> Person:
    """Of a task that has no run."""
    return person_of(card.session, card, _after_run(card))


def _deed(
    agent: LiveAgent, card: Card | None, need: Attention | None, family: Sequence[Track]
) -> Deed:
    if agent.status is Status.WAITING:
        if need is None or not need.blocks_agent:
            return Deed(Doing.NEEDS_USER, need_label(Need.QUESTION))
        return Deed(Doing.NEEDS_USER, need_label(need.need), printable(need.detail))
    if agent.status is Status.WORKING:
        if not agent.busy_subagents:
            return deed_of(agent.step)
        # The board's step is then a subagent's.
        own = family[0].steps[-1] if family and family[0].steps else None
        return deed_of(own) if own and own.entry.name else Deed(Doing.DELEGATING)
    if card:
        return _after_run(card)
    if agent.session.turn is Turn.FAILED:
        return failure_deed(error_in(agent.step))
    return Deed(Doing.FINISHED if need and need.need is Need.FINISHED else Doing.IDLE)


def _after_run(card: Card) -> Deed:
    task = card.task
    if task.failure:
        return failure_deed(task.failure.cause, task.failure.fault)
    return Deed(Doing.IDLE) if task.is_seen else Deed(Doing.FINISHED, detail=task.summary)


def _subagents(top: Person, family: Sequence[Track]) -> Iterator[Person]:
    by_row: dict[int | None, Person] = {}
    for track in sorted(family[1:], key=lambda each: each.session.started_ms):
        parent = by_row.get(track.session.parent_row, top)
        deed = deed_of(track.steps[-1] if track.steps else None)
        by_row[track.session.row] = subagent_of(parent, track.session, deed)
        yield by_row[track.session.row]
