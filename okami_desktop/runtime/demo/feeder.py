"""Fills the demo's home, and keeps its agents busy."""

import threading
from collections import deque
from pathlib import Path
from random import Random

from okami_desktop.domain.periods import MINUTE_MS, now_ms
from okami_desktop.domain.settings import Budgets, Plan, Settings
from okami_desktop.domain.status import Status
from okami_desktop.runtime.demo.claude import ClaudeRecorder
from okami_desktop.runtime.demo.codex import CodexRecorder
from okami_desktop.runtime.demo.past import play, write_past
from okami_desktop.runtime.demo.recorder import Recorder, Scene
from okami_desktop.runtime.demo.stories import Library

DEMO_SETTINGS = Settings(
    budgets=Budgets(monthly_usd=900.0),
    plans=(Plan("Claude Max", "claude", 200.0), Plan("ChatGPT Plus", "codex", 20.0)),
)
SEED = 7
PAUSE_S = (0.8, 2.2)
REST_STEPS = {Status.WAITING: 200, Status.IDLE: 12}  # How long the imagined user takes.
FAILED_STORY = "ops/autoscale"
# Each live agent's story, and the verb of the step that it is on at first. With the team
# they fill the twelve desks that the pixel office has before it has to be shown smaller.
OPENING: tuple[tuple[type[Recorder], str, str, str], ...] = (
    (ClaudeRecorder, "claude-opus-5", "fix/double-charge", "ask"),
    (ClaudeRecorder, "claude-opus-5", "refactor/cart-store", "read"),
    (CodexRecorder, "gpt-5.5", "feat/partial-refunds", "run"),
    (ClaudeRecorder, "claude-sonnet-5", "fix/consumer-leak", "edit"),
    (CodexRecorder, "gpt-5.6-sol", "feat/offline-sync", "answer"),
    (ClaudeRecorder, "claude-sonnet-5", "perf/tile-cache", "agent"),
)
DELEGATING_SHARE = 0.6  # Of the later sessions, those that have a subagent look their work over.


class _Agent:
    """A live session, with the beats that it has yet to write."""

    def __init__(self, recorder: Recorder, library: Library, delegates: bool) -> None:
        stories = library.stories
        if delegates and recorder.story.title.isascii():
            recorder.story, stories = library.with_second_look(recorder.story)
        self.recorder, self.beats = recorder, deque(recorder.beats(stories))
        self.status, self.rest = Status.ENDED, 0

    def advance(self, at_ms: int, until_verb: str = "") -> None:
        beats = [self.beats.popleft()]
        while until_verb and beats[-1].step.verb != until_verb:
            beats.append(self.beats.popleft())
        play(self.recorder.scene, beats, at_ms)
        self.recorder.scene.flush()
        if beats[-1].status is not self.status:
            self.status = beats[-1].status
            self.recorder.show(self.status)
        self.rest = REST_STEPS.get(self.status, 0)


class Demo:
    def __init__(self, home: str) -> None:
        self._random = Random(SEED)
        self._scene = Scene(Path(home), self._random, now_ms())
        self._agents: list[_Agent] = []
        self._stopping = threading.Event()
        self._stepping = threading.Lock()
        self._thread = threading.Thread(target=self._feed, name="demo feeder", daemon=True)

    def start(self) -> None:
        """Fill the empty home, then feed it until stopped. Blocks for a moment."""
        scene, library = self._scene, Library(self._random)
        self._library = library
        write_past(scene, library, [FAILED_STORY, *(branch for _, _, branch, _ in OPENING)])
        failed = ClaudeRecorder(scene, library.take(FAILED_STORY), "claude-opus-5", 6)
        play(scene, list(failed.beats(library.stories))[:3], scene.began_ms - 14 * MINUTE_MS)
        failed.fail()
        for recorder_type, model, branch, verb in OPENING:
            recorder = recorder_type(scene, library.take(branch), model, 8)
            agent = _Agent(recorder, library, delegates=verb == "agent")
            self._agents.append(agent)
            agent.advance(now_ms(), verb)
            agent.recorder.weight = 1  # Live steps come fast: at full weight they dwarf the past.
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        while self._agents:
            self._agents.pop().recorder.show(Status.ENDED)

    def step(self) -> None:
        """Advance one agent. One that has told its story starts another in its project."""
        with self._stepping:
            for agent in self._agents:
                agent.rest -= 1
            ready = [agent for agent in self._agents if agent.rest <= 0]
            agent = self._random.choice(ready or [min(self._agents, key=lambda each: each.rest)])
            if not agent.beats:
                agent = self._replace(agent)
            agent.advance(now_ms())

    def _replace(self, agent: _Agent) -> _Agent:
        old, library = agent.recorder, self._library
        old.show(Status.ENDED)
        library.hold([each.recorder.story.branch for each in self._agents])
        story = library.take(project=old.story.project)
        recorder = type(old)(self._scene, story, old.model, old.weight)
        new = _Agent(recorder, library, delegates=self._random.random() < DELEGATING_SHARE)
        self._agents[self._agents.index(agent)] = new
        return new

    def _feed(self) -> None:
        while not self._stopping.wait(self._random.uniform(*PAUSE_S)):
            self.step()
