"""Tells a fresh session what its task is about. Blocks."""

from msgspec.structs import replace

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Input
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.domain.team_messages import disarmed
from okami_desktop.runtime.store.tasks import TaskStore
from okami_desktop.runtime.tasks.scribe import clip

LATEST_PROMPTS = 10
LONGEST_PROMPT = 8000
RECAP = """{now}

For context: you are taking over the task "{title}" from an earlier session.
Its work so far is in the folder. These were my earlier messages:

{earlier}"""


def with_recap(turn: Input, task: Task, prompt: Prompt, store: TaskStore) -> Input:
    if turn.text.startswith("/"):  # A command has to come first.
        return turn
    _revision, entries = store.messages(task.id, 0)
    said = [each.text for each in entries if each.role is Role.PROMPT and each.ref != prompt.id]
    if not said:
        return turn
    # Masked, since the fresh session may be another provider's.
    kept = (mask(clip(text, LONGEST_PROMPT)) for text in [said[0], *said[1:][-LATEST_PROMPTS:]])
    earlier = "\n\n".join("> " + text.replace("\n", "\n> ") for text in kept)
    earlier = disarmed(earlier) if task.name else earlier  # Some of them were other agents'.
    return replace(turn, text=RECAP.format(title=task.title, earlier=earlier, now=turn.text))
