"""What passes between Okami and an agent that it drives, in one shape for every protocol."""

from enum import StrEnum

from msgspec import Struct

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.faults import Fault


class Mode(StrEnum):
    """From the least that an agent may do unasked to the most.

    A CLI always runs in its planning or its asking mode. In the last two, Okami answers for the
    user, so they mean the same for every agent and can change in the middle of a turn.
    """

    PLAN = "plan"
    ASK = "ask"
    EDIT = "edit"
    SKIP = "skip"

    def rank(self) -> int:
        return list(Mode).index(self)


class Choices(Struct, frozen=True, omit_defaults=True):
    """An empty model or effort is the CLI's own default."""

    mode: Mode = Mode.ASK
    model: str = ""
    effort: str = ""


class ToolServer(Struct, frozen=True):
    """An MCP server on stdio, for the length of one process."""

    name: str
    command: str
    arguments: tuple[str, ...]
    environ: dict[str, str]
    secrets: dict[str, str]  # More variables, which must not show in a command line.


class Launch(Struct, frozen=True):
    cwd: str
    choices: Choices = Choices()
    session_id: str = ""  # To resume.
    forks: bool = False  # Go on in a copy, because another process has the session open.
    role: str = ""  # Added to the CLI's system prompt.
    tools: ToolServer | None = None


class Image(Struct, frozen=True):
    media_type: str
    data: str  # Base64.


class Input(Struct, frozen=True):
    """One turn's prompt. Attached text files are part of the text."""

    text: str
    images: tuple[Image, ...] = ()
    mentions: tuple[str, ...] = ()  # The absolute paths of the files that the text names with @.


class Option(Struct, frozen=True, omit_defaults=True):
    value: str
    label: str = ""
    description: str = ""


class Model(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    efforts: tuple[str, ...] = ()


class Offer(Struct, frozen=True, omit_defaults=True):
    """What a CLI says that it can do."""

    models: tuple[Model, ...] = ()
    commands: tuple[Option, ...] = ()  # The value is the name, without its slash.
    can_plan: bool = True
    takes_images: bool = True


class Question(Struct, frozen=True):
    text: str
    options: tuple[Option, ...]
    header: str = ""
    takes_several: bool = False
    takes_text: bool = True


class Ask(StrEnum):
    PERMISSION = "permission"
    PLAN = "plan"
    QUESTIONS = "questions"


class Request(Struct, frozen=True):
    """The agent waits for the user."""

    kind: Ask
    call: Entry  # Its text is the whole command, diff, arguments or plan.
    reason: str = ""  # The CLI's own words on why it asks.
    questions: tuple[Question, ...] = ()
    is_unusual: bool = False  # It reaches past the folder or the sandbox; no grant covers it.
    needs_user: bool = False  # Even where permissions are skipped.
    worker_place: str = ""  # Where it wants to start a worker, if that is what it asks.


class Reply(Struct, frozen=True):
    allowed: bool
    note: str = ""  # With a refusal: what to do instead.
    answers: tuple[tuple[str, ...], ...] = ()  # For each question, option values or own words.


class Progress(StrEnum):
    PENDING = "pending"
    ACTIVE = "in_progress"
    DONE = "completed"


class Todo(Struct, frozen=True):
    text: str
    progress: Progress = Progress.PENDING


class Outcome(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Opened(Struct, frozen=True):
    """The native session is known, or has changed."""

    session_id: str


class Said(Struct, frozen=True):
    """A new entry, or one that replaces the earlier entry with its role and ref."""

    entry: Entry


class Streamed(Struct, frozen=True):
    """More text for the answer or thought with this ref, which is unique within the session."""

    role: Role
    ref: str
    text: str


class Switched(Struct, frozen=True):
    """What is really in effect, as the CLI reports it. None is unchanged."""

    model: str | None = None
    is_planning: bool | None = None


class Planned(Struct, frozen=True):
    todos: tuple[Todo, ...]


class Measured(Struct, frozen=True):
    """How full the context is, in tokens. Zero is unknown."""

    used: int = 0
    window: int = 0


class Woke(Struct, frozen=True):
    """The agent began a turn by itself, as when its background work ends."""


class Ended(Struct, frozen=True):
    outcome: Outcome
    cause: str = ""
    fault: Fault | None = None  # None leaves it to be read from the cause.


Event = Opened | Said | Streamed | Offer | Switched | Planned | Measured | Woke | Ended
