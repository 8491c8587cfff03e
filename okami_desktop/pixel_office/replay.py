"""A past day, from history: who was there at any moment of it, and doing what."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.conversation import Action, Notice, Role, Step
from okami_desktop.domain.periods import MINUTE_MS, Zone, days_ms, now_ms
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.status import Need
from okami_desktop.domain.tasks import Card
from okami_desktop.pixel_office.census import person_of, subagent_of
from okami_desktop.pixel_office.people import Deed, Doing, Person, deed_of, error_in, failure_deed
from okami_desktop.runtime.history.activity import Track, tracks_between
from okami_desktop.runtime.history.service import History

# History has no record of when a CLI was closed, so a session is there while it writes.
LINGER_MS = 3 * MINUTE_MS
LONGEST_PAUSE_MS = 30 * MINUTE_MS


class Stay(Struct, frozen=True):
    """One person, from coming in to going out."""

    person: Person
    times: list[int]
    deeds: list[Deed]
    end_ms: int

    @property
    def start_ms(self) -> int:
        return self.times[0]


class Day(Struct, frozen=True):
    day: date
    start_ms: int
    end_ms: int
    stays: list[Stay]  # The earliest first.

    def people_at(self, at_ms: int) -> dict[str, Person]:
        return {
            stay.person.key: replace(
                stay.person, deed=stay.deeds[bisect_right(stay.times, at_ms) - 1]
            )
            for stay in self.stays
            if stay.times[0] <= at_ms < stay.end_ms
        }

    def next_arrival_ms(self, after_ms: int) -> int:
        """The end of the day if nobody else comes."""
        return next((s.start_ms for s in self.stays if s.start_ms > after_ms), self.end_ms)

    def head_counts(self, parts: int) -> list[int]:
        """How many were there in each of that many equal parts of the day."""
        part_ms, present = (self.end_ms - self.start_ms) / parts, [set[str]() for _ in range(parts)]
        for stay in self.stays:
            first = max(int((stay.start_ms - self.start_ms) / part_ms), 0)
            for keys in present[first : int((stay.end_ms - 1 - self.start_ms) / part_ms) + 1]:
                keys.add(stay.person.key)
        return list(map(len, present))


def read_day(history: History, day: date, zone: Zone, cards: Iterable[Card]) -> Day:
    """Blocks."""
    start_ms, end_ms = days_ms(day, day, zone)
    end_ms = max(min(end_ms, now_ms()), start_ms + 1)
    owners = {session.id: card for card in cards for session in card.task.sessions}
    # A little more on both sides, for those who work through midnight.
    tracks = tracks_between(history, start_ms - LONGEST_PAUSE_MS, end_ms + LONGEST_PAUSE_MS)
    stays = [s for s in stays_of(tracks, owners) if s.start_ms < end_ms and s.end_ms > start_ms]
    return Day(day, start_ms, end_ms, stays)


def stays_of(tracks: Iterable[Track], owners: Mapping[str, Card]) -> list[Stay]:
    """`owners` has the card for each native session id."""
    by_row: dict[int | None, Person] = {}
    stays: list[Stay] = []
    idle = Deed(Doing.IDLE)
    for track in sorted(
        tracks, key=lambda each: (each.session.parent_row is not None, each.session.started_ms)
    ):
        session = track.session
        if parent := by_row.get(session.parent_row):
            person = subagent_of(parent, session, idle)
        else:
            person = person_of(session, owners.get(session.id), idle)
        by_row[session.row] = person
        stays += _stays(person, track)
    return sorted(stays, key=lambda stay: stay.start_ms)


def _stays(person: Person, track: Track) -> Iterator[Stay]:
    times: list[int] = []
    deeds: list[Deed] = []
    last = track.steps[-1]
    is_cut_short = track.session.turn is Turn.OPEN and last.entry.at_ms >= track.session.updated_ms
    for step, following in pairwise([*track.steps, None]):
        assert step is not None
        entry = step.entry
        ends_turn = following.entry.role is Role.PROMPT if following else not is_cut_short
        if deed := _past_deed(step, ends_turn):
            times.append(entry.at_ms)
            deeds.append(deed)
        busy_ms = max(entry.at_ms, step.result.at_ms if step.result else 0)
        next_ms = following.entry.at_ms if following else None
        if deed and deed.doing is Doing.NEEDS_USER and step.result and busy_ms < (next_ms or 0):
            times.append(busy_ms)
            deeds.append(Deed(Doing.THINKING))
        if times and (next_ms is None or next_ms - busy_ms > LONGEST_PAUSE_MS):
            is_done = person.is_subagent and not is_cut_short
            yield Stay(person, times, deeds, busy_ms + (1 if is_done else LINGER_MS))
            times, deeds = [], []


def _past_deed(step: Step, ends_turn: bool) -> Deed | None:
    """None for a note that changes nothing."""
    entry = step.entry
    if cause := error_in(step):
        return failure_deed(cause)
    if entry.role is Role.NOTICE:
        return Deed(Doing.IDLE) if entry.name == Notice.INTERRUPTED else None
    if entry.role is Role.ANSWER and ends_turn:
        return Deed(Doing.IDLE)
    if entry.action is Action.ASK:
        return Deed(Doing.NEEDS_USER, need_label(Need.QUESTION), deed_of(step).detail)
    return deed_of(step)
