"""What is stored of terminals: enough to find them again, and to show one that was lost."""

import asyncio
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import new_id
from okami_desktop.domain.terminals import Health, Terminal
from okami_desktop.runtime.tasks.book import Book
from okami_desktop.runtime.terminals.agent import Agent
from okami_desktop.runtime.terminals.standing import PREFIX

RECORD_KEY = PREFIX + "named:"
OWNER_KEY = PREFIX + "owner"
DOOMED_KEY = PREFIX + "doomed:"
BUSY_SAVE_S = 10


class Record(Struct, frozen=True):
    terminal: Terminal
    text: str = ""  # Its last screen.


_NONE = Record(Terminal("", "", ""))


class Records:
    def __init__(self, book: Book) -> None:
        self.book = book
        self._health: dict[str, Health] = {}
        self._later: dict[str, asyncio.TimerHandle] = {}

    def read(self) -> list[Record]:
        keys = self.book.document_keys(RECORD_KEY)
        found = (self.book.document(key, Record, _NONE) for key in keys)
        return sorted((r for r in found if r is not _NONE), key=lambda r: r.terminal.created_ms)

    def note(self, agent: Agent) -> None:
        """At once if its health changed. Otherwise later, to spare the disk."""
        terminal = agent.terminal
        if self._health.get(terminal.name) is not terminal.health or terminal.health.is_over:
            self.write(agent)
        elif terminal.name not in self._later:
            later = asyncio.get_running_loop().call_later(BUSY_SAVE_S, self.write, agent)
            self._later[terminal.name] = later

    def write(self, agent: Agent) -> None:
        terminal = agent.terminal
        self._cancel(terminal.name)
        self._health[terminal.name] = terminal.health
        stored = replace(terminal, attach_command="", is_attached=False, has_draft=False, held=0)
        stored = replace(stored, session_id="")
        if not terminal.health.is_over:
            stored = replace(stored, health=Health.UNKNOWN, cause="")
        record = Record(stored, mask(agent.screen.value.text))
        self.book.put_document(RECORD_KEY + terminal.name, record)

    def delete(self, name: str) -> None:
        self._cancel(name)
        self._health.pop(name, None)
        self.book.put_document(RECORD_KEY + name, None)

    def doomed(self, host: str) -> list[str]:
        """Those that were killed while their host was out of reach."""
        return self.book.document(DOOMED_KEY + host, list[str], [])

    def set_doomed(self, host: str, names: list[str]) -> None:
        self.book.put_document(DOOMED_KEY + host, names or None)

    def owner_id(self, host: str) -> str:
        """Names this data folder's socket on a host."""
        owner = self.book.document(OWNER_KEY, str, "") or new_id()
        self.book.put_document(OWNER_KEY, owner)
        return sha256(f"{owner} {host}".encode()).hexdigest()[:12]

    def _cancel(self, name: str) -> None:
        if later := self._later.pop(name, None):
            later.cancel()
