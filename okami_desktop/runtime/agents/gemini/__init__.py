"""Gemini CLI."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from okami_desktop.i18n import N_
from okami_desktop.runtime.agents.kind import AgentKind, Stage
from okami_desktop.runtime.hosts.base import FileInfo, Host

if TYPE_CHECKING:
    from okami_desktop.domain.conversation import Entry
    from okami_desktop.domain.driving import Launch
    from okami_desktop.domain.layout import Layout
    from okami_desktop.domain.usage import SourceRecord
    from okami_desktop.runtime.agents.driving.driver import Driver, Link
    from okami_desktop.runtime.agents.reading import Reading


def root_record(host: Host, chat: str) -> str:
    """The file that names a chat's project."""
    return host.join(chat.rpartition(host.join("", "chats", ""))[0], ".project_root")


class Gemini(AgentKind):
    id = "gemini"
    name = "Gemini CLI"
    accent = "violet"
    install = "npm install -g @google/gemini-cli"
    suffixes = (".jsonl", ".json")
    server_words = ("--acp", "--experimental-acp")
    unasked = N_(
        "Gemini CLI reads the folder, searches the web and runs commands that it deems harmless, "
        "such as ls, without asking. It also does whatever your own policies allow."
    )

    def locations(self, host: Host) -> list[str]:
        return [host.join(host.setting("GEMINI_CLI_HOME"), ".gemini", "tmp")]

    def sources(self, host: Host, path: str) -> Iterator[FileInfo]:
        (root,) = self.locations(host)
        for source in super().sources(host, path):
            if source.error or source.path[len(root) :].split(host.separator)[2:3] == ["chats"]:
                yield source

    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        from okami_desktop.runtime.agents.gemini.reader import read_chat

        return read_chat(host, source, stage, cursor)

    def ranges(self, host: Host, source: FileInfo, cursor: bytes) -> list[tuple[str, int]]:
        from okami_desktop.runtime.agents.lines import resume_offset

        start = resume_offset(source, cursor)
        return [(source.path, start), *[(root_record(host, source.path), 0)] * (not start)]

    def record_at(self, host: Host, path: str, position: int) -> "SourceRecord | None":
        from okami_desktop.runtime.agents.gemini.reader import record_at

        return record_at(host, path, position)

    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        from okami_desktop.runtime.agents.gemini.reader import entries_at

        return entries_at(host, path, position)

    def driver(self, launch: "Launch", link: "Link") -> "Driver":
        from okami_desktop.runtime.agents.gemini.driver import GeminiDriver

        return GeminiDriver(launch, link)

    def layouts(self, host: Host) -> list["Layout"]:
        from okami_desktop.runtime.agents.gemini.layout import layout

        return [layout(host)]

    def resume_command(self, session_id: str) -> list[str]:
        return ["gemini", "--resume", session_id]
