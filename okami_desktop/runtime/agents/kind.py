"""What Okami needs to know about an agent CLI."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from okami_desktop.runtime.hosts.base import FileInfo, Host

if TYPE_CHECKING:
    from okami_desktop.domain.conversation import Entry
    from okami_desktop.domain.driving import Launch
    from okami_desktop.domain.layout import Layout
    from okami_desktop.domain.status import Presence
    from okami_desktop.domain.usage import SourceRecord
    from okami_desktop.runtime.agents.driving.driver import Driver, Link
    from okami_desktop.runtime.agents.reading import Reading

# History is read twice, each time from its own cursor, so that totals need not wait for search.
Stage = Literal["usage", "text"]


class AgentKind(ABC):
    """Keep a kind's own module light, and import its readers on use: every command loads it."""

    id: str  # Also the name of its program.
    name: str
    accent: str  # The theme colour that stands for it.
    install: str  # The command that installs it.
    version_at = -1  # Which of the versions that --version prints is its own.
    suffixes: tuple[str, ...]  # Of its history files, in lower case.
    server_words: tuple[str, ...] = ()  # Arguments that make one process serve many folders.
    daemon_word = ""  # An argument of the process that holds the sessions of its terminal UIs.
    unasked = ""  # What it does without asking even in its asking mode. Translated when shown.

    @abstractmethod
    def locations(self, host: Host) -> list[str]:
        """The folders and files where it keeps history, the main one first."""

    def watched(self, host: Host) -> list[str]:
        """What to follow for new history. Asked again when an entry of a `folder/*` changes."""
        return self.locations(host)

    def sources(self, host: Host, path: str) -> Iterator[FileInfo]:
        """The units of history at or below a path in one of its locations."""
        return host.walk(path, self.suffixes)

    def affected_path(self, host: Host, changed: str) -> str:
        """What to list again after a file changed."""
        return changed

    @abstractmethod
    def read(
        self, host: Host, source: FileInfo, stage: Stage, cursor: bytes
    ) -> Iterator["Reading"]:
        """What is new since the cursor, in at least one piece, each of bounded size."""

    def ranges(self, host: Host, source: FileInfo, cursor: bytes) -> list[tuple[str, int]]:
        """The files that `read` will open, and from what offset, for a far host to send ahead."""
        return []

    def record_at(self, host: Host, path: str, position: int) -> "SourceRecord | None":
        from okami_desktop.runtime.agents.lines import line_at

        return line_at(host, path, position)

    @abstractmethod
    def entries_at(self, host: Host, path: str, position: int) -> list["Entry"]:
        """The entries of one record, with tool output in full."""

    def presence_locations(self, host: Host) -> list[str]:
        """Where it records which sessions are open."""
        return []

    def presences(self, host: Host) -> list["Presence"] | None:
        """Its open sessions; None if it keeps no record of them here, and we have to guess."""
        return None

    @abstractmethod
    def layouts(self, host: Host) -> list["Layout"]:
        """One for each profile."""

    @abstractmethod
    def resume_command(self, session_id: str) -> list[str]: ...

    def resume_command_at(self, session_id: str, paths: Sequence[str]) -> list[str]:
        """For a kind whose command depends on the sources that hold the session."""
        return self.resume_command(session_id)

    @abstractmethod
    def driver(self, launch: "Launch", link: "Link") -> "Driver": ...
