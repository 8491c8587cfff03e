"""People that the board does not have: resting members of a team, terminals, backends' agents."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from okami_desktop.domain.backends import Theirs
from okami_desktop.domain.conversation import one_line, printable
from okami_desktop.domain.tasks import Card
from okami_desktop.domain.team import Health, Member, health_label
from okami_desktop.i18n import _
from okami_desktop.pixel_office.census import resting_person
from okami_desktop.pixel_office.people import Deed, Doing, Person, failure_deed

if TYPE_CHECKING:
    from okami_desktop.domain.contract import Agent

_OF_TERMINALS = {
    Health.RUNNING: Doing.RUNNING,
    Health.WAITING: Doing.NEEDS_USER,
    Health.UNKNOWN: Doing.UNKNOWN,
}
# A backend's status is free text. "Active" says that an agent is switched on, not that it works.
_STATUS_WORDS = {
    Doing.WORKING: "working running busy coding reviewing",
    Doing.NEEDS_USER: "waiting",
    Doing.FAILED: "error failed failing crashed",
    Doing.IDLE: "idle active online ready standby paused sleeping done finished completed",
}
_OF_STATUS = {word: doing for doing, words in _STATUS_WORDS.items() for word in words.split()}
_GONE = ("ended", "offline", "stopped")


def with_team(
    people: Mapping[str, Person],
    members: Mapping[str, Member],
    cards: Mapping[str, Card],
    inside: Mapping[str, str],
) -> dict[str, Person]:
    """A member is there from its hiring to its end, whether or not its CLI is running.

    `inside` has, by a terminal agent's name, the session of the CLI that runs in it.
    """
    joined = dict(people)
    for member in members.values():
        key = _key(member)
        if member.is_terminal and member.health is not Health.ENDED:
            where = member.agent, member.folder, _terminal_deed(member), member.host
            person = Person(key, one_line(member.task) or member.name, *where)
            if cli := joined.pop(inside.get(member.name, ""), None):
                person = cli  # It tells more than a screen does.
                joined |= {
                    each.key: replace(each, parent=key)
                    for each in joined.values()
                    if each.parent == cli.key
                }
            joined[key] = replace(person, key=key, name=member.name, is_terminal=True)
        elif key in cards and key not in joined:
            joined[key] = resting_person(cards[key])
        if key in joined:
            person, deed = joined[key], joined[key].deed
            if member.health is Health.STUCK:
                deed = Deed(Doing.FAILED, health_label(member.health), deed.detail)
            elif member.health is Health.QUEUED:
                deed = Deed(Doing.IDLE, health_label(member.health))
            parent = _key(members[member.parent]) if member.parent in members else ""
            joined[key] = replace(person, deed=deed, parent=parent)
    return joined


def backends_people(agents: "Iterable[Theirs[Agent]]") -> Iterator[Person]:
    for key, agent, source in agents:
        if agent.status.strip().casefold() in _GONE:
            continue
        deed = _their_deed(agent.status, agent.current_task)
        name = _line(agent.name or agent.id) or _("Unnamed agent")
        person = Person(
            key,
            name,
            agent.tool,
            _line(agent.project) or source.name,
            Deed(Doing.UNKNOWN) if source.is_stale else deed,
            name=name,
            source=source.name,
        )
        yield person
        for index, each in enumerate(() if source.is_stale else agent.subagents):
            if (deed := _their_deed(each.status, each.task)).doing is Doing.WORKING:
                name = _line(each.name or each.id)
                own = f"{key}/{each.id or index}"
                yield replace(
                    person, key=own, title=name, name=name, deed=deed, parent=key, is_subagent=True
                )


def terminal_key(name: str) -> str:
    return f"terminal:{name}"


def _key(member: Member) -> str:
    return member.task_id or terminal_key(member.name)


def _terminal_deed(member: Member) -> Deed:
    if member.health is Health.ERROR:
        return failure_deed(member.cause or member.last_output)
    doing = _OF_TERMINALS.get(member.health, Doing.IDLE)
    return Deed(doing, detail=_line(member.cause if doing is Doing.UNKNOWN else member.last_output))


def _their_deed(status: str, task: str) -> Deed:
    """A word that we do not know is shown as it is."""
    doing = _OF_STATUS.get(status.strip().casefold())
    return Deed(doing or Doing.UNKNOWN, "" if doing else one_line(_line(status), 24), _line(task))


def _line(text: str) -> str:
    return printable(one_line(text))
