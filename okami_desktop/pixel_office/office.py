"""How people behave: where each goes for what it is doing. It is told the time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import inf

from okami_desktop.pixel_office.actor import Actor
from okami_desktop.pixel_office.art.model import Desk, Plan, Pod, Spot
from okami_desktop.pixel_office.art.plan import build_plan
from okami_desktop.pixel_office.people import AT_REST, IN_TROUBLE, Doing, Person
from okami_desktop.pixel_office.seating import Seating

KITCHEN_AFTER_S = 6.0
LOUNGE_AFTER_S = 90.0
MEETING_S = 14.0  # From when all are seated.
BEHIND_S = 0.45  # How long a newcomer lets the one before it go ahead.
LONGEST_QUEUE_S = 4.0
SHRINK_AFTER_S = 60.0  # Since the plan last changed, so that it does not grow and shrink by turns.
SMALL_PODS, RUG_LAG_S = 12, 0.25  # The lag is for each bench beyond those.


@dataclass
class Gathering:
    room: int
    keys: list[str]  # The one that delegates comes first.
    ends_s: float = inf


class Office:
    def __init__(self) -> None:
        self.actors: dict[str, Actor] = {}
        self.walkers: dict[str, float] = {}  # When each may set off.
        self.changed: set[str] = (
            set()
        )  # Who came, went or does something else. The reader clears it.
        self.gatherings: dict[str, Gathering] = {}  # By the one that delegates.
        self.seating = Seating()
        self.plan: Plan = build_plan([], 1)
        self.is_instant = False  # Nobody walks: people are where they belong at once.
        self.now_s = 0.0
        self.due_s = inf  # Until then nothing happens unasked, but for the steps of those who walk.
        self._projects: tuple[str, ...] = ()  # Of the plan.
        self._hosts, self._planned_s = 1, -inf
        self._lead = ""
        self._holders: dict[Spot, str] = {}

    def desk_of(self, key: str) -> Desk | None:
        if seat := self.seating.seats.get(key):
            return self.plan.pods[seat.pod].desks[seat.desk]
        return self.plan.lead if key == self._lead else None

    def gathering_of(self, key: str) -> Gathering | None:
        return next((each for each in self.gatherings.values() if key in each.keys), None)

    def show(
        self, people: Mapping[str, Person], hosts: int = 1, *, at_once: bool = False, at_ms: int = 0
    ) -> None:
        """`at_once` is for a first look, or a jump in time: nobody saw these come or go.

        `at_ms` is the time of day, which then tells for how long each has been resting.
        """
        is_sudden = at_once or self.is_instant
        for key, actor in list(self.actors.items()):
            if key not in people and (is_sudden or not actor.is_leaving):
                self._dismiss(actor, is_sudden)
        # Parents first, so that their children can be put beside them.
        new = sorted(
            (
                p
                for p in people.values()
                if p.key not in self.actors or self.actors[p.key].is_leaving
            ),
            key=lambda person: (_depth(person, people), person.project),
        )
        for person in new:
            self._give_desk(person, people)
        self._fit_plan(hosts)
        due = [self._admit(person, at_once) for person in new]
        for key, person in people.items():
            actor = self.actors[key]
            if actor.person != person:
                self.changed.add(key)
                before, actor.person = actor.person.deed.doing, person
                if before is not person.deed.doing and not {before, person.deed.doing} <= AT_REST:
                    actor.since_s = self.now_s
                    due.append(actor)
        if at_once:
            due = list(self.actors.values())
            self.gatherings.clear()
            for actor in due:
                session = actor.person.session
                rested_s = (at_ms - session.updated_ms) / 1000 if session else 0
                actor.since_s = min(actor.since_s, self.now_s - max(rested_s, KITCHEN_AFTER_S))
        for person in people.values() if at_once else new:
            parent = self.actors.get(person.parent)
            if parent and (not at_once or parent.person.deed.doing is Doing.DELEGATING):
                due += self._gather(parent, self.actors[person.key])
        for actor in due:
            self._direct(actor, is_sudden)
        self._review()

    def advance(self, now_s: float) -> None:
        before_s, self.now_s = self.now_s, now_s
        has_arrivals = False
        for key, start_s in list(self.walkers.items()):
            if start_s < now_s:
                actor = self.actors[key]
                actor.walk(self.plan.walkable, now_s - max(before_s, start_s))
                if not actor.route:
                    has_arrivals = True
                    del self.walkers[key]
                    self.changed.add(key)
                    if actor.is_leaving:
                        del self.actors[key]
        if has_arrivals or now_s >= self.due_s:
            self._review()

    def settle(self) -> None:
        """Those who are on their way arrive."""
        for key in self.walkers:
            self.actors[key].put(self.actors[key].goal)
            self.walkers[key] = -inf
        self.advance(self.now_s)

    def _review(self) -> None:
        """Ends the meetings and the pauses that are over."""
        for host, gathering in list(self.gatherings.items()):
            present = [self.actors[key] for key in gathering.keys]
            if gathering.ends_s == inf and not any(actor.is_walking for actor in present):
                gathering.ends_s = self.now_s + MEETING_S
            if gathering.ends_s <= self.now_s or len(present) < 2 or gathering.keys[0] != host:
                del self.gatherings[host]
                for actor in present:
                    self._direct(actor, self.is_instant)
        for actor in self.actors.values():
            if actor.due_s <= self.now_s:
                self._direct(actor, self.is_instant)
        pauses = (actor.due_s for actor in self.actors.values())
        self.due_s = min(chain(pauses, (g.ends_s for g in self.gatherings.values())), default=inf)

    def _give_desk(self, person: Person, people: Mapping[str, Person]) -> None:
        """A subagent stands at its parent's desk, for as long as there is room."""
        if person.is_assistant and not self._lead:
            self._lead = person.key
            return
        if person.is_subagent and (
            person.parent in self.seating.seats or person.parent == self._lead
        ):
            standing = sum(
                each.is_subagent and each.parent == person.parent
                for each in people.values()
                if each.key not in self.seating.seats
            )
            if standing <= len(self.plan.pods[0].desks[0].helpers):
                return
        self.seating.give(person.key, person.project, person.parent)

    def _admit(self, person: Person, at_once: bool) -> Actor:
        key, parent = person.key, self.actors.get(person.parent)
        self.changed.add(key)
        if actor := self.actors.get(key):  # It turns back on its way out.
            actor.is_leaving, actor.person, actor.since_s = False, person, self.now_s
            return actor
        actor = self.actors[key] = Actor(person, self.plan.entrance, self.now_s)
        if parent:
            actor.drop_on(self.plan.walkable, parent.tile)
        if not at_once:
            earliest_s = self.now_s + BEHIND_S * bool(parent)
            ahead_s = max(
                (
                    s
                    for other, s in self.walkers.items()
                    if self.actors[other].person.parent == person.parent
                ),
                default=-inf,
            )
            self.walkers[key] = min(
                max(ahead_s + BEHIND_S, earliest_s), self.now_s + LONGEST_QUEUE_S
            )
        return actor

    def _dismiss(self, actor: Actor, is_sudden: bool) -> None:
        key = actor.person.key
        actor.is_leaving, actor.due_s = True, inf
        self.seating.release(key)
        self._lead = "" if key == self._lead else self._lead
        self._excuse(key)
        self._send(actor, self.plan.entrance, is_sudden)
        if not actor.is_walking:
            del self.actors[key]

    def _gather(self, parent: Actor, child: Actor) -> list[Actor]:
        """Returns those who are called to the meeting. With no room free, there is none."""
        host, guest = parent.person.key, child.person.key
        if parent.is_leaving or self.gathering_of(guest):
            return []
        gathering = self.gatherings.get(host)
        if gathering is None:
            taken = {each.room for each in self.gatherings.values()}
            free = [room for room in range(len(self.plan.meetings)) if room not in taken]
            if not free or self.gathering_of(host):
                return []
            gathering = self.gatherings[host] = Gathering(free[0], [host])
        if len(gathering.keys) < len(self.plan.meetings[gathering.room].seats):
            gathering.keys.append(guest)
            gathering.ends_s = inf
        return [parent, child]

    def _excuse(self, key: str) -> None:
        if gathering := self.gathering_of(key):
            gathering.keys.remove(key)

    def _direct(self, actor: Actor, is_sudden: bool) -> None:
        key, doing = actor.person.key, actor.person.deed.doing
        if doing in IN_TROUBLE:
            self._excuse(key)
        pauses = (actor.since_s + pause for pause in (KITCHEN_AFTER_S, LOUNGE_AFTER_S))
        actor.due_s = next((s for s in pauses if s > self.now_s and doing in AT_REST), inf)
        spots = (spot for spot in self._wishes(actor) if self._holders.get(spot, key) == key)
        self._send(actor, next(spots, self.plan.entrance), is_sudden)

    def _wishes(self, actor: Actor) -> Iterator[Spot]:
        """The places that suit what it is doing, the best first."""
        person, doing, plan = actor.person, actor.person.deed.doing, self.plan
        if gathering := self.gathering_of(person.key):
            head, *sides = plan.meetings[gathering.room].seats
            yield from [head] if gathering.keys[0] == person.key else _own_first(actor, sides)
        owner = person.key if self.desk_of(person.key) else person.parent
        pod, desk = self._pod_of(owner), self.desk_of(owner)
        # Between two commands it does not run back to its chair just to think.
        stays = doing is Doing.THINKING and pod and actor.goal in pod.terminal_spots
        if pod and (doing is Doing.RUNNING or stays):
            near = desk.seat.at[0] if desk else 0
            yield from _own_first(
                actor, sorted(pod.terminal_spots, key=lambda s: abs(s.at[0] - near))
            )
        is_long = self.now_s >= actor.since_s + LOUNGE_AFTER_S
        is_on_call = is_long and owner == self._lead  # The assistant waits in its own office.
        if doing in AT_REST and self.now_s >= actor.since_s + KITCHEN_AFTER_S and not is_on_call:
            others = [spots for room, spots in plan.leisure.items() if room != "kitchen"]
            turn = sum(person.key.encode()) % len(others)
            rooms = [*others[turn:], *others[:turn]]
            rooms.insert(len(rooms) if is_long else 0, plan.leisure["kitchen"])
            for room in rooms:
                yield from _own_first(actor, room)
        if desk and owner == person.key:
            yield desk.seat
        elif desk:
            yield from _own_first(actor, desk.helpers)
        yield from _own_first(actor, [s for p in plan.pods for d in p.desks for s in d.helpers])

    def _pod_of(self, key: str) -> Pod | None:
        seat = self.seating.seats.get(key)
        return self.plan.pods[seat.pod] if seat else None

    def _send(self, actor: Actor, spot: Spot, is_sudden: bool) -> None:
        key = actor.person.key
        if self._holders.get(actor.goal) == key:
            del self._holders[actor.goal]
        if spot != self.plan.entrance:
            self._holders[spot] = key
        if is_sudden:
            actor.put(spot)
        actor.goal = spot
        if actor.is_walking:
            self.walkers.setdefault(key, self.now_s)
        else:
            self.walkers.pop(key, None)
        self.changed.add(key)

    def _fit_plan(self, hosts: int) -> None:
        if not self.seating.seats or self.now_s >= self._planned_s + SHRINK_AFTER_S:
            self.seating.trim()
        projects, old = tuple(self.seating.projects), self.plan
        shape = len(projects), hosts
        # Where only a rug would change, a large office is not laid out anew each time.
        is_soon = self.now_s < self._planned_s + (len(projects) - SMALL_PODS) * RUG_LAG_S
        if shape == (len(self._projects), self._hosts) and (projects == self._projects or is_soon):
            return
        self._projects, self._hosts, self._planned_s = projects, hosts, self.now_s
        self.plan = build_plan(projects, hosts)
        if (old.walkable, old.entrance) == (self.plan.walkable, self.plan.entrance):
            return
        # Rooms move as the office grows, and take those who are in them along.
        moved = {
            before: after
            for rooms in zip(_rooms(old), _rooms(self.plan), strict=True)
            for before, after in zip(*rooms, strict=False)
        }
        self._holders.clear()
        for key, gathering in list(self.gatherings.items()):
            if gathering.room >= len(self.plan.meetings):
                del self.gatherings[key]
        for actor in self.actors.values():
            spot = moved.get(actor.goal)
            if spot and not actor.is_walking:
                actor.put(spot)
            else:
                actor.drop_on(self.plan.walkable, actor.tile)
                actor.goal = spot or self.plan.entrance
            self._send(actor, actor.goal, False)
            if spot is None and not actor.is_leaving:
                actor.due_s = self.now_s


def _own_first(actor: Actor, spots: Iterable[Spot]) -> list[Spot]:
    return sorted(spots, key=lambda spot: spot != actor.goal)


def _depth(person: Person, people: Mapping[str, Person]) -> int:
    seen = {person.key}
    while (person := people.get(person.parent, person)).key not in seen:
        seen.add(person.key)
    return len(seen)


def _rooms(plan: Plan) -> list[list[Spot]]:
    """Lists in which a spot keeps its index in a larger or smaller plan."""
    at_pods = [
        spot
        for pod in plan.pods
        for spot in chain(pod.terminal_spots, *((desk.seat, *desk.helpers) for desk in pod.desks))
    ]
    return [
        [plan.entrance, plan.lead.seat, *plan.lead.helpers, *at_pods],
        [seat for meeting in plan.meetings for seat in meeting.seats],
        *plan.leisure.values(),
    ]
