"""OpenCode. Each session is one source, whether in its database or in its older JSON files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from okami_desktop.i18n import N_
from okami_desktop.runtime.agents.kind import AgentKind, Stage
from okami_desktop.runtime.agents.opencode import storage
from okami_desktop.runtime.hosts.base import FileInfo, Host

if TYPE_CHECKING:
    from okami_desktop.domain.conversation import Entry
    from okami_desktop.domain.driving import Launch
    from okami_desktop.domain.layout import Layout
    from okami_desktop.domain.usage import SourceRecord
    from okami_desktop.runtime.agents.driving.driver import Driver, Link
    from okami_desktop.runtime.agents.reading import Reading


class OpenCode(AgentKind):
    id = "opencode"
    name = "OpenCode"
    accent = "magenta"
    install = "npm install -g opencode-ai"
    suffixes = (".json",)
    server_words = ("serve", "acp", "web")
    unasked = N_(
        "OpenCode reads and searches the folder and starts subagents without asking, "
        "and does whatever your own permission rules allow."
    )

    def locations(self, host: Host) -> list[str]:
        folder = _data_folder(host)
        named = host.environ.get("OPENCODE_DB") or "opencode.db"
        main = host.resolve(named) if host.separator in named else host.join(folder, named)
        # Other release channels keep a database each.
        others = [n for n in host.names(folder) if n.startswith("opencode-") and n.endswith(".db")]
        databases = dict.fromkeys([main, *(host.join(folder, name) for name in others)])
        return [*databases, host.join(folder, "storage", "session")]

    def sources(self, host: Host, path: str) -> Iterator[FileInfo]:
        if host.contains(host.join(_data_folder(host), "storage"), path):
            return storage.file_sessions(host, path)
        return storage.database_sessions(host, path)

    def affected_path(self, host: Host, changed: str) -> str:
        # Fresh rows are only in the write-ahead log.
        return changed.removesuffix("-wal")

    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        from okami_desktop.runtime.agents.opencode.reader import read_session

        return read_session(host, source, stage, cursor)

    def ranges(self, host: Host, source: FileInfo, cursor: bytes) -> list[tuple[str, int]]:
        return [(path, 0) for path in storage.session_files(host, source.path)]

    def record_at(self, host: Host, path: str, position: int) -> "SourceRecord | None":
        from okami_desktop.runtime.agents.opencode.reader import message_at

        return message_at(host, path, position)

    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        from okami_desktop.runtime.agents.opencode.reader import entries_at

        return entries_at(host, path, position)

    def driver(self, launch: "Launch", link: "Link") -> "Driver":
        from okami_desktop.runtime.agents.opencode.driver import OpenCodeDriver

        return OpenCodeDriver(launch, link)

    def layouts(self, host: Host) -> list["Layout"]:
        from okami_desktop.runtime.agents.opencode.layout import layout

        return [layout(host)]

    def resume_command(self, session_id: str) -> list[str]:
        return ["opencode", "--session", session_id]


def _data_folder(host: Host) -> str:
    return host.join(host.setting("XDG_DATA_HOME", ".local", "share"), "opencode")
