"""Turns a story into beats, each of which writes what an agent CLI would at that moment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random
from typing import Any
from uuid import UUID

from msgspec import Struct, json

from okami_desktop.domain.periods import HOUR_MS, MINUTE_MS
from okami_desktop.domain.status import Status
from okami_desktop.runtime.demo.stories import Step, Story

Json = dict[str, Any]


class Scene:
    """What all recorders share: the home, the dice, the time, and lines not yet written."""

    def __init__(self, home: Path, random: Random, now_ms: int) -> None:
        self.home, self.random = home, random
        self.began_ms = self.at_ms = now_ms
        self._lines: dict[Path, list[bytes]] = {}

    @property
    def timestamp(self) -> str:
        return iso(self.at_ms)

    def new_id(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))

    def window(self, minutes: int, elapsed: float, pace: float) -> tuple[float, int]:
        """Percent used and reset time of a plan limit, whose window had so far elapsed at first."""
        length_ms = minutes * MINUTE_MS
        share = ((self.at_ms - self.began_ms) / length_ms + elapsed) % 1
        return round(share * pace * 100), self.at_ms + int((1 - share) * length_ms)

    def append(self, path: Path, record: Json) -> None:
        self._lines.setdefault(path, []).append(json.encode(record) + b"\n")

    def flush(self) -> None:
        for path, lines in self._lines.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.writelines(lines)
        self._lines.clear()

    def put(self, path: Path, content: bytes) -> None:
        """Atomic, since the readers are watching."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_bytes(content)
        draft.replace(path)


class Tokens(Struct):
    input: int
    output: int
    cache_read: int
    cache_write: int


class Beat(Struct):
    write: Callable[[], None]
    step: Step
    status: Status = Status.WORKING  # Once it is written.


class Recorder(ABC):
    """One session in one CLI's format. `weight` scales its token counts."""

    largest_context = 260_000

    def __init__(self, scene: Scene, story: Story, model: str, weight: float) -> None:
        self.scene, self.story, self.model, self.weight = scene, story, model, weight
        self.id = scene.new_id()
        self._context = self._cached_ms = 0

    @abstractmethod
    def prompt(self, step: Step) -> None: ...

    @abstractmethod
    def reply(self, step: Step, ref: str) -> None:
        """One model request, which ends in an answer or a tool call."""

    @abstractmethod
    def result(self, step: Step, ref: str) -> None: ...

    def delegate(self, story: Story, ref: str, stories: Mapping[str, Story]) -> Iterator[Beat]:
        return iter(())

    def show(self, status: Status) -> None:  # noqa: B027  (only some CLIs record it)
        """Record that a process has the session open, or no longer has."""

    def beats(self, stories: Mapping[str, Story]) -> Iterator[Beat]:
        for step in self.story.steps:
            ref = self.scene.new_id().replace("-", "")[:24]
            reply = partial(self.reply, step, ref)
            if step.verb == "prompt":
                yield Beat(partial(self.prompt, step), step)
            elif step.verb == "answer":
                yield Beat(reply, step, Status.IDLE)
            elif step.verb == "agent":
                yield from self.delegate(stories[step.target], ref, stories)
            else:
                yield Beat(reply, step, Status.WAITING if step.verb == "ask" else Status.WORKING)
                yield Beat(partial(self.result, step, ref), step)

    def spend(self) -> Tokens:
        """The context grows with each request, and is cached anew after a long pause."""
        between = self.scene.random.randint
        added = int(between(300, 2_600) * self.weight) + (0 if self._context else 14_000)
        added = min(added, max(self.largest_context - self._context, 500))
        cached = self._context if self.scene.at_ms - self._cached_ms < HOUR_MS else 0
        self._context, self._cached_ms = self._context + added, self.scene.at_ms
        output = int(between(40, 260) * self.weight)
        return Tokens(between(3, 400), output, cached, self._context - cached)


def iso(at_ms: int) -> str:
    moment = datetime.fromtimestamp(at_ms / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
