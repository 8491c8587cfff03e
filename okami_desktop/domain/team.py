"""A team: the assistant, the tasks and terminal agents that work for it, and their projects."""

from collections.abc import Iterator, Mapping
from enum import StrEnum

from msgspec import Struct

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.usage import Usage
from okami_desktop.i18n import _

ASSISTANT = "ea"
TERMINAL = "terminal"  # The agent kind of a terminal agent.
OKAMI, CLIENT = "okami", "client"  # Senders that are no member.
SESSION_PREFIX = "omar-agent-"  # Scripts that were written for OMAR put it before a name.
# The keys of what is stored. The last is the state of the demo's members that seem to be at work.
NOTES, PROJECTS, DEMO_LIVE = "team.notes", "team.projects", "team.demo"


class Health(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"  # For the user's answer.
    QUEUED = "queued"  # For a free slot, or for the spend cap to be raised.
    IDLE = "idle"
    STUCK = "stuck"  # In mid-turn, and silent for longer than `idle_critical`.
    ERROR = "error"
    ENDED = "ended"  # A terminal agent whose command has exited.
    UNKNOWN = "unknown"  # A terminal agent that is out of reach.


class Member(Struct, frozen=True, kw_only=True):
    """A task or a terminal agent, as the tree shows it. Secrets are masked in its text."""

    name: str
    task_id: str = ""  # Empty for a terminal agent.
    parent: str = ""  # By name. Empty for one that works for the user directly.
    children: tuple[str, ...] = ()  # The oldest first.
    depth: int = 0  # The assistant's is 0, and that of any other without a parent is 1.
    agent: str
    host: str = LOCAL
    folder: str = ""
    task: str = ""  # What it was asked to do, or a terminal agent's command.
    mode: Mode | None = None
    project_id: int = 0
    created_ms: int = 0
    health: Health = Health.IDLE
    cause: str = ""  # Of an error or an unknown health; or a terminal's line that looks like one.
    status_text: str = ""  # In its own words.
    last_output: str = ""
    usage: Usage | None = None  # None is unknown, as a terminal agent's always is.
    subtree_usage: Usage | None = None  # With all below it, those that were killed included.

    @property
    def is_terminal(self) -> bool:
        return not self.task_id

    @property
    def cost_usd(self) -> float | None:
        return _cost(self.usage)

    @property
    def subtree_cost_usd(self) -> float | None:
        return _cost(self.subtree_usage)


class Spending(Struct, frozen=True):
    """Of all members, past and present, since the user last began the count anew."""

    spent_usd: float = 0.0
    cap_usd: float = 0.0  # Zero is no cap.
    unpriced_tokens: int = 0  # Of models with no known price, which the cap cannot count.

    @property
    def is_at_cap(self) -> bool:
        return 0 < self.cap_usd <= self.spent_usd


class Project(Struct, frozen=True):
    """A goal of the team's. Its id is never given out again."""

    id: int
    name: str
    created_ms: int = 0


class Projects(Struct, frozen=True):
    last_id: int = 0
    open: tuple[Project, ...] = ()


class Hire(Struct, frozen=True, kw_only=True):
    """What a new member is to be. What is left empty comes from its parent or the settings."""

    task: str = ""
    name: str = ""
    parent: str = ""  # By name.
    agent: str = ""
    command: str = ""  # Instead of an agent: it becomes a terminal agent.
    model: str = ""
    mode: Mode | None = None
    folder: str = ""
    host: str = ""
    isolates: bool = False
    project_id: int = 0


class Told(Struct, frozen=True):
    """A prompt that is not the user's was queued."""

    task_id: str
    prompt_id: str
    sender: str


def below(members: Mapping[str, Member], name: str) -> Iterator[Member]:
    """Its descendants, each before its own."""
    for child in members[name].children:
        yield members[child]
        yield from below(members, child)


def in_tree_order(members: Mapping[str, Member]) -> Iterator[Member]:
    """The assistant's tree first, then the others that have no parent."""
    roots = (each for each in members.values() if not each.parent)
    for root in sorted(roots, key=lambda each: (each.depth, each.created_ms)):
        yield root
        yield from below(members, root.name)


def display_name(name: str) -> str:
    return _("Assistant") if name == ASSISTANT else name


def health_label(health: Health) -> str:
    return {
        Health.RUNNING: _("Running"),
        Health.WAITING: _("Needs you"),
        Health.QUEUED: _("Queued"),
        Health.IDLE: _("Idle"),
        Health.STUCK: _("Stuck"),
        Health.ERROR: _("Error"),
        Health.ENDED: _("Ended"),
        Health.UNKNOWN: _("Unknown"),
    }[health]


def _cost(usage: Usage | None) -> float | None:
    return None if usage is None or usage.is_unpriced else round(usage.cost_usd, 9)
