"""What both passes over a Codex rollout share: whose it is."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.runtime.agents.lines import Parser, State

_THREAD_IN_NAME = re.compile(r"T\d\d-\d\d-\d\d-([^_.]+)")


class Git(Struct, gc=False):
    branch: str | None = None


class Payload(Struct, gc=False):
    """The fields of session_meta. Each pass adds those of the records that it reads."""

    type: str | None = None
    id: str | None = None
    cwd: str | None = None
    git: Git | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    source: Any = None


class RolloutState(State):
    branch: str = ""


class RolloutParser(Parser):
    def identify(self, kind: str, at: datetime | None, payload: Payload) -> None:
        """From the opening record. A fork repeats its parent's later on, which is not its own."""
        session = self.state.session
        session.born_ms = to_ms(at) if at else self.state.at_ms
        if kind == "session_meta" and payload.id:
            session.id, session.project = payload.id, payload.cwd or ""
            session.parent = parent_of(payload)
            self.state.branch = (payload.git and payload.git.branch) or ""
        else:
            session.id = thread_in_name(self.source.path.rpartition(self.host.separator)[2])


def thread_in_name(name: str) -> str:
    found = _THREAD_IN_NAME.search(name)
    return found[1] if found else name.partition(".")[0]


def parent_of(meta: Payload) -> str:
    match meta.source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return meta.parent_thread_id or ""
