"""Hermes Agent. Each profile has a database, and each session in it is one source."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from okami_desktop.i18n import N_
from okami_desktop.runtime.agents.hermes import homes
from okami_desktop.runtime.agents.kind import AgentKind, Stage
from okami_desktop.runtime.hosts.base import FileInfo, Host

if TYPE_CHECKING:
    from okami_desktop.domain.conversation import Entry
    from okami_desktop.domain.driving import Launch
    from okami_desktop.domain.layout import Layout
    from okami_desktop.domain.status import Presence
    from okami_desktop.domain.usage import SourceRecord
    from okami_desktop.runtime.agents.driving.driver import Driver, Link
    from okami_desktop.runtime.agents.reading import Reading


class Hermes(AgentKind):
    id = "hermes"
    name = "Hermes"
    accent = "warning"
    install = "pipx install 'hermes-agent[acp]'"
    version_at = 0
    suffixes = (".db",)
    unasked = N_(
        "Hermes asks only about file edits and commands that it deems dangerous. It runs all "
        "other commands, even those that change files, and all other tools without asking."
    )

    def locations(self, host: Host) -> list[str]:
        return [host.join(homes.root(host), name) for name in (homes.STATE, homes.PROFILES)]

    def watched(self, host: Host) -> list[str]:
        # Not all of a profile: it holds logs, skills and whole workspaces.
        return [*homes.databases(host), host.join(homes.root(host), homes.PROFILES, "*")]

    def sources(self, host: Host, path: str) -> Iterator[FileInfo]:
        if not host.is_folder(homes.root(host)):  # Spares most people the imports.
            return
        from okami_desktop.runtime.agents.hermes.storage import list_sessions

        for database in homes.databases(host):
            if host.contains(path, database):
                yield from list_sessions(host, database)

    def affected_path(self, host: Host, changed: str) -> str:
        # Fresh rows are only in the write-ahead log.
        return changed.removesuffix("-wal")

    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        from okami_desktop.runtime.agents.hermes import text, usage

        yield (usage if stage == "usage" else text).read(host, source, cursor)

    def record_at(self, host: Host, path: str, position: int) -> "SourceRecord | None":
        from okami_desktop.runtime.agents.hermes import text, usage

        return usage.record_at(host, path, position) or text.record_at(host, path, position)

    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        from okami_desktop.runtime.agents.hermes.text import entries_at

        return entries_at(host, path, position)

    def presences(self, host: Host) -> list["Presence"]:
        from okami_desktop.runtime.agents.hermes.presence import presences

        return presences(host)

    def layouts(self, host: Host) -> list["Layout"]:
        from okami_desktop.runtime.agents.hermes.layout import layout

        return [layout(host, name, folder) for name, folder in homes.profiles(host).items()]

    def resume_command(self, session_id: str) -> list[str]:
        return self.resume_command_at(session_id, ())

    def resume_command_at(self, session_id: str, paths: Sequence[str]) -> list[str]:
        profile = homes.profile_of(paths[0]) if paths else homes.DEFAULT
        return ["hermes", "-p", profile, "--resume", session_id]

    def driver(self, launch: "Launch", link: "Link") -> "Driver":
        from okami_desktop.runtime.agents.hermes.driver import HermesDriver

        return HermesDriver(launch, link)
