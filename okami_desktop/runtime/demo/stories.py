"""The demo's conversations, from resources/demo: one file per project.

A line `::story BRANCH TITLE` starts a story, and `::VERB TARGET` one of its steps.
"""

import re
from collections.abc import Collection
from pathlib import Path
from random import Random
from string import Template

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.assets import asset_path

SHARED = "shared"  # Parts that fit any story, and the work of subagents.
SECOND_LOOK = "survey/loose-ends"
_MARK = re.compile(r"^::(\w+) ?(.*)\n", re.MULTILINE)


class Step(Struct, frozen=True):
    verb: str  # prompt, answer, read, grep, run, ask (run, with permission), edit, write or agent
    target: str
    body: str
    thought: str = ""

    def side(self, sign: str) -> str:
        """An edit's text before ("-") or after ("+")."""
        return "\n".join(line[1:] for line in self.body.split("\n") if line[:1] in (" ", sign))


class Story(Struct, frozen=True):
    project: str
    branch: str
    title: str
    steps: list[Step]

    def path(self, step: Step) -> str:
        return f"{self.project}/{step.target}"


class Library:
    def __init__(self, random: Random) -> None:
        self._random = random
        files = sorted(Path(asset_path("demo")).glob("*.txt"))
        self.stories = {story.branch: story for file in files for story in _parse(file)}
        self._queue = [s for s in self.stories.values() if not s.project.endswith(SHARED)]
        random.shuffle(self._queue)
        self._held: Collection[str] = ()

    def hold(self, branches: Collection[str]) -> None:
        """From now on, tell these stories only when asked for by name."""
        self._held = branches

    def take(self, branch: str = "", project: str = "") -> Story:
        """The named story, or one that has not been told for long, at a length of its own."""
        free = [s for s in self._queue if s.branch not in self._held and project in ("", s.project)]
        story = self.stories[branch] if branch else self._random.choice(free[:3])
        self._queue.remove(story)
        self._queue.append(story)
        if not story.steps[0].body.isascii():
            return story  # It is not in English, as the shared parts are.
        names = [name for name in ("then/review", "then/rebase") if self._random.random() < 0.7]
        later = [step for name in (*names, "then/commit") for step in self._fit(name, story)]
        opening = [] if branch else self._fit("start/look", story)
        return replace(story, steps=[story.steps[0], *opening, *story.steps[1:], *later])

    def with_second_look(self, story: Story) -> tuple[Story, dict[str, Story]]:
        """The story with a subagent before its first answer, and the stories to tell it from."""
        at = next(index for index, step in enumerate(story.steps) if step.verb == "answer")
        steps = [*story.steps[:at], Step("agent", SECOND_LOOK, ""), *story.steps[at:]]
        look = replace(self.stories[SECOND_LOOK], steps=self._fit(SECOND_LOOK, story))
        return replace(story, steps=steps), self.stories | {SECOND_LOOK: look}

    def _fit(self, name: str, story: Story) -> list[Step]:
        words = {
            "title": story.title,
            "branch": story.branch,
            "file": next(step.target for step in story.steps if step.verb in ("edit", "write")),
            "commit": f"{self._random.getrandbits(28):07x}",
        }
        return [
            replace(
                step,
                target=Template(step.target).substitute(words),
                body=Template(step.body).substitute(words),
            )
            for step in self.stories[name].steps
        ]


def _parse(file: Path) -> list[Story]:
    parts = _MARK.split(file.read_text(encoding="utf-8"))[1:]
    stories, thought = list[Story](), ""
    for verb, target, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if verb == "story":
            branch, title = target.split(" ", 1)
            stories.append(Story(f"/home/demo/{file.stem}", branch, title, []))
        elif verb == "think":
            thought = body.strip()
        else:
            stories[-1].steps.append(Step(verb, target, body.rstrip(), thought))
            thought = ""
    return stories
