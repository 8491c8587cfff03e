"""What passes between the task service and a client that gives it one message and follows it."""

from msgspec import Struct

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.driving import Mode, Outcome, Reply
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.tasks import Failure, Pending

CONTINUED = "+"  # Ends the ref of an entry that carries on a long text, with no break between.
CONNECTING_S = 30  # How long a message waits for its host.
LONGEST_SILENCE_S = 60  # A client hears at least this often, if only that nothing is new.


class Order(Struct, frozen=True, kw_only=True):
    """None leaves a choice to the task that is resumed, or else to the default."""

    text: str = ""
    files: tuple[str, ...] = ()  # To attach. Absolute, like the folder.
    folder: str | None = None
    host: str | None = None  # On another host, the folder may begin with ~.
    agent: str | None = None
    mode: Mode | None = None
    model: str | None = None
    effort: str | None = None
    isolates: bool = False
    resume: str = ""  # A task's id or its beginning, or the id of one of its sessions.
    session: Session | None = None  # One from history, to go on with.
    fresh: bool = False


class Cursor(Struct, frozen=True):
    """How far a client has followed its message."""

    task_id: str
    prompt_id: str
    revision: int
    stamp: str = ""


class Accepted(Struct, frozen=True):
    cursor: Cursor
    ahead: int  # Messages that were still queued, and go first.


class Ending(Struct, frozen=True):
    outcome: Outcome
    failure: Failure | None
    at_ms: int  # What is said later belongs to another message.


class News(Struct, frozen=True):
    cursor: Cursor
    entries: list[Entry]  # New or changed ones, whole and not masked.
    requests: tuple[Pending, ...]
    is_held: bool
    trouble: str  # Why messages cannot be stored just now.
    ending: Ending | None
    agent_name: str
    host: str
    cwd: str
    branch: str  # Of its worktree.


class Answer(Struct, frozen=True):
    task_id: str
    request_id: str
    reply: Reply
    for_task: bool = False
