"""Reads the uses of skills from history. The search index says which chunks to open. Blocks."""

from collections.abc import Collection

from okami_desktop.domain.search import index_form
from okami_desktop.domain.skills import RECORDING_AGENTS, Use, uses_in
from okami_desktop.runtime.history.packing import unpack_entries
from okami_desktop.runtime.history.service import History

_CHUNKS = """SELECT c.id, top.project FROM chunk c
             JOIN session s ON s.id = c.session JOIN session top ON top.id = s.root
             WHERE c.id IN (SELECT rowid FROM chunk_index WHERE chunk_index MATCH ?)
             AND s.host = ? AND s.agent = ?"""
# Where the index has the bare name of a skill that the user called for: /name, and $name.
_CALLED_IN = {"claude": "detail_text", "codex": "conversation"}


class UseReader:
    """For one host. A chunk never changes under its id, so each is opened once."""

    def __init__(self, history: History, host: str) -> None:
        self._history, self._host = history, host
        self._opened: dict[int, list[tuple[str, int]]] = {}

    def read(self, names: Collection[str]) -> set[Use]:
        """A use that a copy of its session repeats is given once."""
        uses: dict[tuple[str, str, int], Use] = {}
        opened = {}
        with self._history.reading() as db:
            for agent in RECORDING_AGENTS if names else ():
                asked = _query(agent, names), self._host, agent
                for chunk, project in db.execute(_CHUNKS, asked).fetchall():
                    if (found := self._opened.get(chunk)) is None:
                        (data,) = db.execute(
                            "SELECT data FROM chunk WHERE id = ?", (chunk,)
                        ).fetchone()
                        found = uses_in(agent, unpack_entries(data))
                    opened[chunk] = found
                    for name, at_ms in found:
                        uses.setdefault((agent, name, at_ms), Use(agent, name, at_ms, project))
        self._opened = opened
        return set(uses.values())


def _query(agent: str, names: Collection[str]) -> str:
    """The word "skill" is in each agent's tool's name, and in SKILL.md."""
    if agent not in _CALLED_IN:
        return "detail_text : skill"
    words = ("".join(c if c.isalnum() else " " for c in index_form(name)) for name in names)
    phrases = " OR ".join(f'"{each}"' for each in words)
    return f"detail_text : skill OR {_CALLED_IN[agent]} : ({phrases})"
