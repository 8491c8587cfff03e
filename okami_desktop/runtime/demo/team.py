"""The demo's team. Each member has a recorded session, from which its cost is counted."""

from contextlib import closing
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from okami_desktop.domain import team_messages
from okami_desktop.domain.conversation import Action, Entry, Role, gist
from okami_desktop.domain.conversation import Step as Shown
from okami_desktop.domain.driving import Choices, Mode, Outcome
from okami_desktop.domain.periods import MINUTE_MS, now_ms
from okami_desktop.domain.tasks import Column, Live, NativeSession, Phase, Prompt, Task, new_id
from okami_desktop.domain.team import ASSISTANT, DEMO_LIVE, NOTES, PROJECTS, Project, Projects
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.claude import ClaudeRecorder
from okami_desktop.runtime.demo.codex import CodexRecorder
from okami_desktop.runtime.demo.past import play
from okami_desktop.runtime.demo.recorder import Scene
from okami_desktop.runtime.demo.stories import Library, Step, Story
from okami_desktop.runtime.store.tasks import Batch, TaskStore

SEED, WEIGHT = 11, 6
GOALS = ("Ship the spring release", "Cut the cost of log storage")
KEPT = """\
1. Spring release, due Friday. `release` leads it: invoice tax, dark theme, duplicate rows.
2. Log storage: `log-costs` is done. Ana has yet to apply the Terraform change.

Ana wants small commits, a test with every fix, and a word before anything touches production.
"""
LOGS_DONE = "Logs stay hot for 30 days and then move to the archive. The change is not applied yet."
TAX_DONE = "Tax is now rounded once for each invoice, so the totals match the ledger."
# What the two that only delegate have heard and said.
TALKS = {
    "Assistant": (
        "Get the spring release ready for Friday: the invoice tax gaps, the dark theme and the "
        "duplicate rows after deploys. And our log storage costs too much.",
        "I opened two projects. `release` leads the three changes for Friday, and `log-costs` "
        "looks at the storage bill.",
        team_messages.result("log-costs", LOGS_DONE),
        "**Log storage is done**, and waits for you to apply `terraform/logs.tf`. "
        "The release is still under way.",
    ),
    "Lead the release": (
        "Three changes have to land by Friday: invoice tax, the dark theme and a graceful stop for "
        "the ingest service. They are in different repositories, so run them side by side.",
        "I started `invoice-tax`, `dark-theme` and `graceful-stop`.",
        team_messages.result("invoice-tax", TAX_DONE),
        "Invoice tax is fixed and tested. I am waiting for the other two.",
    ),
}
STATUSES = {
    "release": "One of three changes is done",
    "dark-theme": "Checking the first paint",
    "graceful-stop": "Offsets are committed; testing it",
}


class Part(NamedTuple):
    name: str
    parent: str
    agent: str
    model: str
    story: str  # Its branch, or the title of a talk.
    project_id: int
    minutes_ago: int  # Of its last step. Zero is at work.


CAST = (
    Part(ASSISTANT, "", "claude", "claude-opus-5", "Assistant", 0, 9),
    Part("release", ASSISTANT, "claude", "claude-sonnet-5", "Lead the release", 1, 4),
    Part("invoice-tax", "release", "codex", "gpt-5.5", "fix/tax-rounding", 1, 6),
    Part("dark-theme", "release", "claude", "claude-sonnet-5", "feat/dark-theme", 1, 0),
    Part("graceful-stop", "release", "codex", "gpt-5.6-sol", "feat/graceful-stop", 1, 0),
    Part("log-costs", ASSISTANT, "claude", "claude-haiku-4-5", "ops/log-retention", 2, 11),
)


def write_team(folder: DataFolder, home: str) -> None:
    """Blocks for a moment."""
    at_ms, random = now_ms(), Random(SEED)
    scene, stories = Scene(Path(home), random, at_ms), Library(random).stories
    ids = {part.name: new_id() for part in CAST}
    batch, live = Batch(), dict[str, Live]()
    for number, part in enumerate(CAST):
        story = _story(part, stories)
        recorder_type = ClaudeRecorder if part.agent == "claude" else CodexRecorder
        recorder = recorder_type(scene, story, part.model, WEIGHT)
        beats, last = list(recorder.beats(stories)), story.steps[-1]
        ended_ms, is_working = at_ms - part.minutes_ago * MINUTE_MS, not part.minutes_ago
        play(scene, beats[:-1] if is_working else beats, ended_ms)
        is_done = not is_working and part.story not in TALKS
        task = batch.tasks[ids[part.name]] = Task(
            id=ids[part.name],
            name=part.name,
            parent=ids.get(part.parent, ""),
            project_id=part.project_id,
            status_text=STATUSES.get(part.name, ""),
            agent=part.agent,
            project=story.project,
            title=story.title,
            brief=Prompt(story.steps[0].body if part.parent else "", id=new_id()),
            choices=Choices(Mode.EDIT),
            isolates=False,
            column=Column.REVIEW if is_done else Column.IN_PROGRESS,
            rank=100 + number,
            is_briefed=True,
            sessions=(NativeSession(part.agent, recorder.id, story.project),),
            inherited_ms=at_ms,
            outcome=Outcome.RUNNING if is_working else Outcome.COMPLETED,
            summary="" if is_working else gist(last.body),
            created_ms=at_ms - (30 - number) * MINUTE_MS,
            updated_ms=ended_ms,
            ended_ms=0 if is_working else ended_ms,
        )
        if is_working:
            call = Entry(Role.TOOL_CALL, at_ms, 0, last.target, new_id(), "Bash", Action.RUN)
            live[task.id] = Live(Phase.WORKING, task.created_ms, step=Shown(call), model=part.model)
    scene.flush()
    projects = tuple(Project(number, name, at_ms) for number, name in enumerate(GOALS, start=1))
    batch.documents = {NOTES: KEPT, PROJECTS: Projects(len(projects), projects), DEMO_LIVE: live}
    with closing(TaskStore(folder.state)) as store:
        store.write(batch)


def _story(part: Part, stories: dict[str, Story]) -> Story:
    """That of a member at work ends with the command that it is running."""
    if talk := TALKS.get(part.story):
        steps = [Step(("prompt", "answer")[at % 2], "", text) for at, text in enumerate(talk)]
        return Story("/home/demo/checkout-api", "main", part.story, steps)
    story = stories[part.story]
    last_run = max((at for at, step in enumerate(story.steps) if step.verb == "run"), default=0)
    return story if part.minutes_ago else replace(story, steps=story.steps[: last_run + 1])
