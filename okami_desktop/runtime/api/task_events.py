"""A task's event stream.

Nothing is buffered for replay. The events are derived from what is stored, in one fixed order, and
an event's id is its place in that order. So a reader can go on from any id, also after a restart.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import ExitStack
from enum import IntEnum
from typing import NamedTuple

from msgspec import UNSET, Struct, UnsetType

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.driving import Ask, Outcome, Question
from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.tasks import Card, Phase
from okami_desktop.runtime.api.routing import Frame, masked
from okami_desktop.runtime.api.turns import Turn, TurnReader
from okami_desktop.runtime.tasks.book import Book

# An agent's process outlives its turn, so these say only how the turn ended.
EXIT_CODES = {Outcome.COMPLETED: 0, Outcome.FAILED: 1}


class Stage(IntEnum):
    BEFORE = 0
    USER = 1
    ASSISTANT = 2
    WITHDRAWN = 3
    WITHDRAWN_RUN = 4
    RUNNING = 5
    FINAL = 6
    FINAL_RUN = 7


class Place(NamedTuple):
    turn: int
    stage: int = Stage.BEFORE
    characters: int = 0
    key: str = ""

    def follows(self, other: "Place") -> bool:
        """A prompt that never ran gives its turn's number to the next."""
        return self[:3] > other[:3] or (other.stage < Stage.RUNNING and self.key != other.key)

    def __str__(self) -> str:
        return f"{self.turn}.{self.stage:d}.{self.characters}.{self.key}"


class Started(Struct):
    status: Outcome
    agent: str
    pid: int | None


class Ended(Struct, rename="camel"):
    status: Outcome
    exit_code: int | None
    error: str | UnsetType = UNSET


class OpenRequest(Struct):
    """The agent waits for an answer to this."""

    id: str
    kind: Ask
    tool: str
    text: str
    reason: str
    questions: tuple[Question, ...]


def open_requests(card: Card) -> list[OpenRequest]:
    asked = ((each.id, each.request) for each in card.live.requests)
    return [
        OpenRequest(key, r.kind, r.call.name, r.call.text or r.call.target, r.reason, r.questions)
        for key, r in asked
    ]


def is_busy(card: Card) -> bool:
    return card.live.phase is not Phase.IDLE


def parse_place(text: str) -> Place:
    if text.strip() == "0":
        return Place(0)
    if found := re.fullmatch(r"(\d{1,9})\.(\d)\.(\d{1,12})\.([\w-]*)", text.strip()):
        return Place(int(found[1]), int(found[2]), int(found[3]), found[4])
    message = "`Last-Event-ID` is not an id that this stream gave."
    raise InvalidInputError(message, code="INVALID_LAST_EVENT_ID")


async def task_frames(book: Book, task_id: str, place: Place | None) -> AsyncGenerator[Frame, None]:
    """Ends when the task is deleted."""
    woken, reader, is_first = asyncio.Event(), TurnReader(book.store), True
    erasures, requests = book.erasures.get(task_id), list[OpenRequest]()
    with ExitStack() as stack:
        stack.enter_context(book.watching(task_id))
        for source in (book.changed, book.spoke):
            stack.callback(source.subscribe(lambda ids: woken.set() if task_id in ids else None))
        await book.saved()
        while card := book.shown.get(task_id):
            woken.clear()
            if erasures != (erasures := book.erasures.get(task_id)):
                reader = TurnReader(book.store)
            place, frames = await asyncio.to_thread(_news, reader, card, place, is_first)
            is_first = False
            for frame in frames:
                yield frame
            if requests != (requests := open_requests(card)):
                yield Frame("requests", masked({"requests": requests}).data)
            await woken.wait()


def _news(
    reader: TurnReader, card: Card, place: Place | None, is_first: bool
) -> tuple[Place, list[Frame]]:
    turns, opening = reader.read(card.task), list[tuple[Place, str, object]]()
    last = turns[-1] if turns else None
    ready = {"running": is_busy(card) or bool(last and last.outcome is Outcome.RUNNING)}
    if place is None:  # A new reader is told nothing of the past, but for an answer under way.
        places = [event[0] for event in _events(last, card)] if last else [Place(0)]
        place = places[-1]
        if last and last.outcome is Outcome.RUNNING:
            before = Place(last.number, Stage.USER, 0, place.key)
            opening = [(before, "ready", ready), (place, "message", last.assistant())]
    if is_first and not opening:
        opening = [(place, "ready", ready)]
    events = list(opening)
    is_unended = Stage.BEFORE < place.stage < Stage.WITHDRAWN_RUN
    if is_unended and not is_busy(card) and all(each.key != place.key for each in turns):
        # It was taken off the queue, and the reader still waits for its end.
        prompt = Entry(Role.PROMPT, card.task.updated_ms, 0, "", place.key)
        turns = [Turn(place.turn, card.id, None, prompt, is_withdrawn=True), *turns]
    for turn in (each for each in turns if each.number >= place.turn):
        for event in _events(turn, card):
            if event[0].follows(place):
                events.append(event)
                place = event[0]
    return place, [Frame(name, masked(data).data, str(at)) for at, name, data in events]


def _events(turn: Turn, card: Card) -> Iterator[tuple[Place, str, object]]:
    def at(stage: Stage, characters: int = 0) -> Place:
        return Place(turn.number, stage, characters, turn.key)

    run, outcome = turn.run, turn.outcome
    if user := turn.user():
        yield at(Stage.USER), "message", user
    yield at(Stage.ASSISTANT), "message", turn.pending()
    if run:
        pid = card.live.pid if outcome is Outcome.RUNNING else 0
        yield at(Stage.RUNNING), "run", Started(Outcome.RUNNING, run.agent, pid or None)
    if outcome is not Outcome.RUNNING:
        ended = Ended(outcome, EXIT_CODES.get(outcome), (run.cause if run else "") or UNSET)
        yield at(Stage.FINAL if run else Stage.WITHDRAWN), "message", turn.assistant()
        yield at(Stage.FINAL_RUN if run else Stage.WITHDRAWN_RUN), "run", ended
    elif text := turn.text:
        yield at(Stage.RUNNING, len(text)), "message", turn.pending(text)
