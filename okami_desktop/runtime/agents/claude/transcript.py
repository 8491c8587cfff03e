"""What both passes over a Claude Code transcript share: whose it is, and when."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct

from okami_desktop.domain.periods import to_ms
from okami_desktop.runtime.agents.lines import Parser, State
from okami_desktop.runtime.agents.records import decode_leniently, decoder
from okami_desktop.runtime.hosts.base import FileInfo, Host

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Line(Struct, gc=False, rename="camel"):
    type: str = ""
    timestamp: datetime | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None


_decode_line = decoder(Line)


class TranscriptParser(Parser):
    def __init__(self, host: Host, source: FileInfo, state: Any) -> None:
        super().__init__(host, source, state)
        self.is_call_log = source.path.lower().endswith(".record")
        self.needs_every_line = True

    def peek(self, data: bytes) -> None:
        """Looks at each line until the session's id, birth and folder are known."""
        line = decode_leniently(_decode_line, data)
        state: State = self.state
        session = state.session
        if not session.id:
            session.id, session.parent = self._ids(line.session_id)
        if line.cwd and not session.project:
            session.project = line.cwd
        if self.is_call_log:
            return  # It joins a session, and says nothing about that session's birth.
        if line.timestamp and session.born_ms is None:
            session.born_ms = state.at_ms = to_ms(line.timestamp)
        if session.id and session.project and session.born_ms is not None:
            self.needs_every_line = False

    def _ids(self, recorded: str | None) -> tuple[str, str]:
        """The name on disk comes first: lines copied from another session can keep its id."""
        *folders, name = self.source.path.split(self.host.separator)
        stem = name[: name.lower().rindex(".jsonl")]
        below_project = folders[len(folders) - folders[::-1].index("projects") :]
        is_nested = "subagents" in below_project or (len(below_project) > 1 and "agent-" in stem)
        if is_nested or stem.startswith("agent-"):
            owner = next((f for f in below_project[1:] if _UUID.fullmatch(f)), recorded)
            if not owner:
                return "", ""
            return (owner, "") if self.is_call_log else (f"{owner}/{stem}", owner)
        return stem if _UUID.fullmatch(stem) else recorded or "", ""

    def ensure_session(self) -> None:
        """Content needs a session even in a file that never names one."""
        session = self.state.session
        if not session.id:
            name = self.source.path.rpartition(self.host.separator)[2].partition(".")[0]
            session.id, session.parent = self._ids(name)


def branch_name(recorded: str | None) -> str:
    # Outside a repository, and when detached, the CLI records HEAD.
    return recorded if recorded and recorded != "HEAD" else ""
