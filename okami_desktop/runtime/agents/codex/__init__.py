"""Codex."""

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

NAMES_FILE = "session_index.jsonl"
SUFFIXES = (".jsonl", ".jsonl.zst")


def rollout_folders(host: Host) -> list[str]:
    return [_in_home(host, "sessions"), _in_home(host, "archived_sessions")]


def _in_home(host: Host, name: str) -> str:
    return host.join(host.setting("CODEX_HOME", ".codex"), name)


class Codex(AgentKind):
    id = "codex"
    name = "Codex"
    accent = "cyan"
    install = "npm install -g @openai/codex"
    suffixes = SUFFIXES
    server_words = ("app-server", "mcp-server")
    daemon_word = "--managed-daemon"
    unasked = N_(
        "Without asking, Codex searches the web, uses read-only MCP tools, starts subagents, types "
        "into commands that you allowed, and runs what your Codex rules or /review call for. An "
        "allowed command that its sandbox blocks is run again outside the sandbox."
    )

    def locations(self, host: Host) -> list[str]:
        return [*rollout_folders(host), _in_home(host, NAMES_FILE)]

    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        from okami_desktop.runtime.agents.lines import read_lines

        if stage == "usage":
            from okami_desktop.runtime.agents.codex.usage import UsageParser

            return read_lines(UsageParser, host, source, cursor)
        from okami_desktop.runtime.agents.codex.text import NameParser, TextParser

        parser = NameParser if source.path.endswith(NAMES_FILE) else TextParser
        return read_lines(parser, host, source, cursor)

    def ranges(self, host: Host, source: FileInfo, cursor: bytes) -> list[tuple[str, int]]:
        from okami_desktop.runtime.agents.lines import resume_offset

        return [(source.path, resume_offset(source, cursor))]

    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        from okami_desktop.runtime.agents.codex.text import TextParser
        from okami_desktop.runtime.agents.lines import entries_at

        return entries_at(TextParser, host, path, position)

    def presence_locations(self, host: Host) -> list[str]:
        return [_in_home(host, "thread-writer-locks")]

    def presences(self, host: Host) -> list["Presence"] | None:
        """Lock files are left behind by a crash, so only one that is still held counts."""
        from okami_desktop.domain.status import Presence

        (folder,) = self.presence_locations(host)
        threads = {
            host.join(folder, name): name.removesuffix(".lock") for name in host.names(folder)
        }
        holders = host.lock_holders(threads) if host.stat(folder) else None
        if holders is None:
            return None
        return [
            Presence(self.id, threads[path], pid, process.started_ms if process else 0)
            for path, pid in holders.items()
            for process in [host.process(pid)]
        ]

    def driver(self, launch: "Launch", link: "Link") -> "Driver":
        from okami_desktop.runtime.agents.codex.driver import CodexDriver

        return CodexDriver(launch, link)

    def layouts(self, host: Host) -> list["Layout"]:
        from okami_desktop.runtime.agents.codex.layout import layout

        return [layout(host)]

    def resume_command(self, session_id: str) -> list[str]:
        return ["codex", "resume", session_id]
