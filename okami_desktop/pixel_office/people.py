"""Who is in the office, and what each is doing."""

import re
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from okami_desktop.domain.conversation import Action, Notice, Role, Step, one_line, printable
from okami_desktop.domain.faults import Fault, fault_label, recognise
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import Session, base_name
from okami_desktop.domain.team import ASSISTANT


class Doing(StrEnum):
    """The most pressing come first."""

    NEEDS_USER = "needs_user"
    FAILED = "failed"
    RATE_LIMITED = "rate_limited"
    DELEGATING = "delegating"
    EDITING = "editing"
    RUNNING = "running"
    READING = "reading"
    THINKING = "thinking"
    WORKING = "working"  # At something that we cannot see into.
    UNKNOWN = "unknown"  # Its host is down.
    FINISHED = "finished"  # With a result that the user has not seen.
    IDLE = "idle"


AT_REST = frozenset((Doing.FINISHED, Doing.IDLE))
IN_TROUBLE = frozenset((Doing.NEEDS_USER, Doing.FAILED, Doing.RATE_LIMITED))
_DOING = {
    Action.EDIT: Doing.EDITING,
    Action.RUN: Doing.RUNNING,
    Action.READ: Doing.READING,
    Action.SEARCH: Doing.READING,
    Action.WEB: Doing.READING,
    Action.DELEGATE: Doing.DELEGATING,
    Action.PLAN: Doing.THINKING,
}


class Deed(Struct, frozen=True, gc=False):
    doing: Doing
    label: str = ""  # The tool's name, or what the matter is.
    detail: str = ""  # The file, command or cause.
    brief: str = ""  # The detail for where there is little room, if that differs.

    @property
    def rank(self) -> int:
        return list(Doing).index(self.doing)


class Person(Struct, frozen=True):
    key: str  # It also chooses the look.
    title: str
    kind: str
    project: str
    deed: Deed
    host: str = LOCAL
    name: str = ""  # What its team calls it.
    parent: str = ""  # The key of the one that it works for.
    is_subagent: bool = False
    is_terminal: bool = False
    source: str = ""  # The backend that reports it.
    task_id: str = ""
    session: Session | None = None
    clashes: tuple[str, ...] = ()  # Files that another agent edits too.

    @property
    def is_assistant(self) -> bool:
        return self.name == ASSISTANT and not self.source


def deed_of(step: Step | None) -> Deed:
    """Of an agent that is at work on this step."""
    if step is None or step.entry.role is not Role.TOOL_CALL:
        return Deed(Doing.THINKING)
    entry = step.entry
    files = entry.files or (entry.target,) * (entry.action in (Action.EDIT, Action.READ))
    return _tool_deed(entry.name, entry.action, (entry.target or entry.text)[:640], files)


@lru_cache(maxsize=1024)
def _tool_deed(tool: str, action: Action, subject: str, files: tuple[str, ...]) -> Deed:
    label = one_line(printable(re.sub(r"^mcp__.+?__", "", tool)), 40)
    names = one_line(printable(mask(", ".join(map(base_name, files)))))
    return Deed(_DOING.get(action, Doing.WORKING), label, one_line(printable(subject)), names)


def failure_deed(cause: str, fault: Fault | None = None) -> Deed:
    fault = fault or recognise(cause)
    doing = Doing.RATE_LIMITED if fault is Fault.RATE_LIMIT else Doing.FAILED
    return Deed(doing, fault_label(fault), one_line(printable(cause)))


def error_in(step: Step | None) -> str:
    is_error = step and step.entry.role is Role.NOTICE and step.entry.name == Notice.ERROR
    return step.entry.text if step and is_error else ""
