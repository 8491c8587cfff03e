"""Tasks: work that Okami owns. A kanban card and a chat are the same task."""

import os
from collections.abc import Mapping
from enum import IntEnum, StrEnum

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain import team_messages
from okami_desktop.domain.changes import Comment, Worktree
from okami_desktop.domain.conversation import Step, one_line
from okami_desktop.domain.driving import Choices, Measured, Outcome, Request, Todo
from okami_desktop.domain.errors import ConflictError, NotFoundError
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import Session, Turn
from okami_desktop.domain.team import ASSISTANT
from okami_desktop.domain.usage import Usage
from okami_desktop.i18n import _

TITLE_CHARACTERS = 64
MAIN_BOARD = ""


class UnknownTaskError(NotFoundError):
    api_code = "TASK_NOT_FOUND"


class TaskBusyError(ConflictError):
    """The run has to end first."""

    api_code = "TASK_BUSY"


class Column(StrEnum):
    BACKLOG = "backlog"
    TODO = "todo"
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    TRIAGE = "triage"
    REVIEW = "review"
    DONE = "done"


class Priority(IntEnum):
    LOW = -1
    NORMAL = 0
    HIGH = 1
    URGENT = 2


class Attachment(Struct, frozen=True):
    name: str
    path: str  # Of our own copy.
    size: int
    media_type: str = ""  # Of an image. Empty for text.


class Prompt(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    id: str = ""
    is_parked: bool = False  # It was queued when the user stopped the task, and waits for a word.
    sender: str = ""  # Empty for the user. Those of other senders go out together, as one turn.

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.attachments)


class NativeSession(Struct, frozen=True):
    agent: str
    id: str
    cwd: str
    host: str = LOCAL


class Failure(Struct, frozen=True):
    fault: Fault
    cause: str


class Task(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Stored by field name: add fields with a default, and rename none."""

    agent: str
    project: str  # The folder that the user named.
    host: str = LOCAL
    title: str = ""
    brief: Prompt = Prompt()  # What its first run is told.
    choices: Choices = Choices()
    isolates: bool = True  # In a git repository, it gets a worktree.
    cap_usd: float = 0  # Zero is no cap.
    waits_for: tuple[str, ...] = ()  # Tasks that have to be done before it begins.

    board: str = MAIN_BOARD
    column: Column = Column.BACKLOG
    rank: float = 0  # Its place in the column, lowest first.
    priority: Priority = Priority.NORMAL
    owner: str = ""
    estimate_hours: float = 0
    is_archived: bool = False

    id: str = ""
    created_ms: int = 0
    updated_ms: int = 0
    contest: str = ""  # Shared by the attempts of several agents at one card.
    guest: str = ""  # The mark of an `okami run` that has it, outside the owning process.

    name: str = ""  # What its team calls it. Empty outside a team.
    label: str = ""  # What a caller of the API calls its project.
    parent: str = ""  # The task that it works for.
    has_left: bool = False  # It was killed. Its cost stays with the team.
    project_id: int = 0  # The team's project that it serves.
    status_text: str = ""  # What it says that it is on.
    result: str = ""  # What it has declared as the outcome of this turn.
    owes_result: bool = False  # Its parent waits to hear from it.
    uncounted_usd: float = 0  # Its cost when the user began the team's count anew.

    is_briefed: bool = False
    is_due: bool = False  # Its next prompt goes out as soon as it may.
    queue: tuple[Prompt, ...] = ()
    unanswered: Prompt | None = None  # Sent, with no word from the agent since.
    grants: tuple[str, ...] = ()
    comments: tuple[Comment, ...] = ()  # Not yet sent.

    worktree: Worktree | None = None
    worktree_title: str = ""  # Names each of its worktrees: a session resumes only in its folder.
    is_set_up: bool = False
    pull_request: str = ""
    merged_into: str = ""  # The branch that took its work.
    sessions: tuple[NativeSession, ...] = ()  # All that it has had, for its cost.
    resumes: bool = True  # The last of them.
    inherited_ms: int = 0  # Its first session was begun elsewhere, and taken over then.

    outcome: Outcome | None = None
    failure: Failure | None = None
    summary: str = ""  # How its last answer began.
    ended_ms: int = 0
    is_seen: bool = True
    todos: tuple[Todo, ...] = ()
    context: Measured = Measured()

    @property
    def cwd(self) -> str:
        return self.worktree.cwd if self.worktree else self.project

    @property
    def is_member(self) -> bool:
        return bool(self.name) and not self.has_left

    @property
    def is_assistant(self) -> bool:
        return self.is_member and self.name == ASSISTANT

    @property
    def posted(self) -> list[Prompt]:
        """The prompts that wait for it and are not the user's."""
        return [each for each in self.queue if each.sender and not each.is_parked]

    @property
    def session_to_resume(self) -> str:
        last = self.sessions[-1] if self.sessions and self.resumes else None
        here = self.agent, self.cwd, self.host
        return last.id if last and (last.agent, last.cwd, last.host) == here else ""

    @property
    def next_prompt(self) -> Prompt | None:
        if self.is_briefed:
            return next((each for each in self.queue if not each.is_parked), None)
        text = self.brief.text.strip()
        if self.brief.sender:
            text = team_messages.brief(self.brief.sender, text)
        elif self.title != title_for(self.brief):
            text = f"{self.title}\n\n{text}".strip()
        return replace(self.brief, text=text)

    @property
    def has_landed(self) -> bool:
        """It is done, and none of its work is left in a worktree only."""
        return self.column is Column.DONE and (self.worktree is None or bool(self.merged_into))

    @property
    def can_start(self) -> bool:
        """Whether there is anything to tell the agent, short of a new message."""
        return bool(self.next_prompt or self.queue or self.comments) or self.outcome in (
            Outcome.FAILED,
            Outcome.INTERRUPTED,
        )


class Phase(StrEnum):
    IDLE = "idle"
    HELD = "held"  # Due, but waiting for another card or for a free slot.
    STARTING = "starting"
    WORKING = "working"
    WAITING = "waiting"
    STOPPING = "stopping"


class Pending(Struct, frozen=True):
    id: str
    request: Request
    at_ms: int


class Live(Struct, frozen=True):
    """What holds only while Okami runs."""

    phase: Phase = Phase.IDLE
    since_ms: int = 0  # When the run began.
    requests: tuple[Pending, ...] = ()
    step: Step | None = None  # Masked, and cut down to its headline.
    prompt_id: str = ""  # Of the prompt that the run is on.
    joined_ids: tuple[str, ...] = ()  # Of those that went out together with it.
    pid: int = 0  # The agent stays for a while after a run, so that the next starts at once.
    model: str = ""  # As the CLI reports it.

    @property
    def is_running(self) -> bool:
        return self.phase not in (Phase.IDLE, Phase.HELD)


class Card(Struct, frozen=True):
    """A task as it is shown."""

    task: Task
    live: Live = Live()
    usage: Usage | None = None  # None while history knows none of its sessions.
    recorded: Session | None = None  # Its latest session in history.

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def is_over_cap(self) -> bool:
        return self.usage is not None and 0 < self.task.cap_usd <= self.usage.cost_usd

    @property
    def session(self) -> Session:
        """The task in the shape of a session, for the lists that hold both."""
        task = self.task
        return Session(
            self.recorded.row if self.recorded else 0,
            task.sessions[-1].id if task.sessions else task.id,
            task.agent,
            task.host,
            task.project,
            task.worktree.branch if task.worktree else "",
            task.title,
            task.created_ms,
            max(task.updated_ms, self.recorded.updated_ms if self.recorded else 0),
            Turn.OPEN if self.live.is_running else Turn.NONE,
            task.ended_ms,
            None,
            self.usage or Usage(),
        )


def new_id() -> str:
    from uuid import uuid4

    return str(uuid4())


def title_for(prompt: Prompt) -> str:
    first_line = prompt.text.strip().partition("\n")[0]
    names = ", ".join(os.path.basename(each.name) for each in prompt.attachments)
    return one_line(mask(first_line[:2000] or names), TITLE_CHARACTERS)


def column_label(column: Column) -> str:
    return {
        Column.BACKLOG: _("Backlog"),
        Column.TODO: _("Todo"),
        Column.IN_PROGRESS: _("In Progress"),
        Column.BLOCKED: _("Blocked"),
        Column.TRIAGE: _("Triage"),
        Column.REVIEW: _("Review"),
        Column.DONE: _("Done"),
    }[column]


def unfinished_before(task: Task, cards: Mapping[str, Card]) -> list[Task]:
    """The cards that keep it from beginning."""
    before = (cards[each].task for each in task.waits_for if each in cards)
    return [] if task.is_briefed else [each for each in before if not each.has_landed]


def waits_for_itself(task: Task, cards: Mapping[str, Card]) -> bool:
    pending, seen = list(task.waits_for), set()
    while pending:
        if (each := pending.pop()) == task.id:
            return True
        if each not in seen and each in cards:
            seen.add(each)
            pending += cards[each].task.waits_for
    return False
