"""Claude Code."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from okami_desktop.i18n import N_
from okami_desktop.runtime.agents.kind import AgentKind, Stage
from okami_desktop.runtime.hosts.base import FileInfo, Host

if TYPE_CHECKING:
    from okami_desktop.domain.conversation import Entry
    from okami_desktop.domain.driving import Launch
    from okami_desktop.domain.layout import Layout
    from okami_desktop.domain.status import Presence
    from okami_desktop.runtime.agents.driving.driver import Driver, Link
    from okami_desktop.runtime.agents.reading import Reading

HOME_VARIABLE = "CLAUDE_CONFIG_DIR"
ACCOUNT_FILE = ".claude.json"


def meta_path(transcript: str) -> str:
    """Where a subagent is described."""
    return transcript.rpartition(".")[0] + ".meta.json"


class Claude(AgentKind):
    id = "claude"
    name = "Claude Code"
    accent = "orange"
    install = "npm install -g @anthropic-ai/claude-code"
    suffixes = (".jsonl", ".jsonl.record", ACCOUNT_FILE)
    unasked = N_(
        "Without asking, it reads files in the folder, runs read-only commands and the folder's "
        "hooks, starts subagents, makes worktrees, and does what your Claude Code settings allow."
    )

    def locations(self, host: Host) -> list[str]:
        return [
            host.join(host.setting(HOME_VARIABLE, ".claude"), "projects"),
            host.join(host.setting(HOME_VARIABLE), ACCOUNT_FILE),
        ]

    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        from okami_desktop.runtime.agents.lines import read_lines

        if source.path.endswith(ACCOUNT_FILE):
            from okami_desktop.runtime.agents.claude.limits import read_limits

            return read_limits(host, source, stage)
        if stage == "usage" and source.path.lower().endswith(".record"):
            from okami_desktop.runtime.agents.claude.call_log import CallLogParser

            return read_lines(CallLogParser, host, source, cursor)
        if stage == "usage":
            from okami_desktop.runtime.agents.claude.usage import UsageParser

            return read_lines(UsageParser, host, source, cursor)
        from okami_desktop.runtime.agents.claude.text import TextParser

        return read_lines(TextParser, host, source, cursor)

    def ranges(self, host: Host, source: FileInfo, cursor: bytes) -> list[tuple[str, int]]:
        from okami_desktop.runtime.agents.lines import resume_offset

        start = resume_offset(source, cursor)
        is_new_subagent = not start and host.join("", "agent-") in source.path
        return [(source.path, start), *[(meta_path(source.path), 0)] * is_new_subagent]

    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        from okami_desktop.runtime.agents.claude.text import TextParser
        from okami_desktop.runtime.agents.lines import entries_at

        return entries_at(TextParser, host, path, position)

    def presence_locations(self, host: Host) -> list[str]:
        return [host.join(host.setting(HOME_VARIABLE, ".claude"), "sessions")]

    def presences(self, host: Host) -> list["Presence"] | None:
        from okami_desktop.runtime.agents.claude.presence import read_presences

        return read_presences(host, self.presence_locations(host)[0])

    def driver(self, launch: "Launch", link: "Link") -> "Driver":
        from okami_desktop.runtime.agents.claude.driver import ClaudeDriver

        return ClaudeDriver(launch, link)

    def layouts(self, host: Host) -> list["Layout"]:
        from okami_desktop.runtime.agents.claude.layout import layout

        return [layout(host)]

    def resume_command(self, session_id: str) -> list[str]:
        return ["claude", "--resume", session_id]
