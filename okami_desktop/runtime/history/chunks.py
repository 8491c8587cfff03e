"""A conversation is stored in chunks, and each chunk is one document of the search index."""

import sqlite3
from collections.abc import Iterable, Iterator

from msgspec import Struct

from okami_desktop.domain.conversation import Entry, Role
from okami_desktop.domain.search import conversation_text, index_form, searchable_text
from okami_desktop.runtime.history.packing import pack, unpack_entries

CHUNK_CHARACTERS = 64_000
OUTPUT_KEPT = 600  # Of a tool's output. The rest, most of a transcript, is read from the source.
# A private-use character is a word to the index, and keeps a phrase from spanning two entries.
_BETWEEN_ENTRIES = " \ue000 ".encode()


class Chunk(Struct, array_like=True, gc=False):
    size: int
    data: bytes
    conversation: bytes
    detail: bytes


def build_chunks(entries: Iterable[Entry]) -> Iterator[Chunk]:
    batch, size = [], 0
    for entry in entries:
        if entry.role is Role.TOOL_RESULT and len(entry.text) > OUTPUT_KEPT:
            entry.omitted, entry.text = len(entry.text) - OUTPUT_KEPT, entry.text[:OUTPUT_KEPT]
        batch.append(entry)
        size += len(entry.text) + len(entry.target) + 20
        if size >= CHUNK_CHARACTERS:
            yield Chunk(size, pack(batch), *_document(batch))
            batch, size = [], 0
    if batch:
        yield Chunk(size, pack(batch), *_document(batch))


def _document(entries: list[Entry]) -> tuple[bytes, bytes]:
    """The index keeps no text: to delete a document it must be given these very bytes again."""
    conversation: list[bytes] = []
    detail: list[bytes] = []
    for entry in entries:
        if said := conversation_text(entry):
            conversation.append(index_form(said).encode())
        if entry.role is not Role.TOOL_RESULT and (text := searchable_text(entry)) != said:
            detail.append(index_form(text).encode())
    return _BETWEEN_ENTRIES.join(conversation), _BETWEEN_ENTRIES.join(detail)


class ChunkWriter:
    """Call it inside a transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, session: int, chunks: list[Chunk], *, all_new: bool) -> None:
        """Unless the entries are known to be new, each replaces the stored one that it repeats."""
        if not all_new:
            chunks = self._replace_repeats(session, chunks)
        if not chunks:
            return
        sql = "SELECT id, place, size FROM chunk WHERE session = ? ORDER BY place DESC, id DESC"
        last, place, size = self._db.execute(sql + " LIMIT 1", (session,)).fetchone() or (0, 0, 0)
        if last and size + chunks[0].size < CHUNK_CHARACTERS:
            chunks[:1] = build_chunks(self._remove(last) + unpack_entries(chunks[0].data))
        for offset, chunk in enumerate(chunks, start=1):
            self._insert(session, place + offset, chunk)

    def forget(self, session: int) -> None:
        for row, _ in self._rows(session):
            self._remove(row)

    def _replace_repeats(self, session: int, chunks: list[Chunk]) -> list[Chunk]:
        fresh = {entry.identity: entry for chunk in chunks for entry in unpack_entries(chunk.data)}
        repeated = set()
        for row, place in self._rows(session):
            stored = self._load(row)
            identities = [entry.identity for entry in stored]
            repeated.update(fresh.keys() & identities)
            # Where a step was recorded twice, only its last record is ever read.
            latest = dict(zip(identities, stored, strict=True))
            merged = [fresh.get(identity, entry) for identity, entry in latest.items()]
            if merged != list(latest.values()):
                self._remove(row)
                for chunk in build_chunks(merged):
                    self._insert(session, place, chunk)
        return list(build_chunks(entry for key, entry in fresh.items() if key not in repeated))

    def _rows(self, session: int) -> list[tuple[int, int]]:
        sql = "SELECT id, place FROM chunk WHERE session = ?"
        return self._db.execute(sql, (session,)).fetchall()

    def _load(self, row: int) -> list[Entry]:
        sql = "SELECT data FROM chunk WHERE id = ?"
        return unpack_entries(self._db.execute(sql, (row,)).fetchone()[0])

    def _insert(self, session: int, place: int, chunk: Chunk) -> None:
        row = self._db.execute(
            "INSERT INTO chunk (session, place, size, data) VALUES (?, ?, ?, ?)",
            (session, place, chunk.size, chunk.data),
        ).lastrowid
        self._db.execute(
            "INSERT INTO chunk_index (rowid, conversation, detail_text) VALUES (?, ?, ?)",
            (row, chunk.conversation, chunk.detail),
        )

    def _remove(self, row: int) -> list[Entry]:
        entries = self._load(row)
        self._db.execute(
            """INSERT INTO chunk_index (chunk_index, rowid, conversation, detail_text)
               VALUES ('delete', ?, ?, ?)""",
            (row, *_document(entries)),
        )
        self._db.execute("DELETE FROM chunk WHERE id = ?", (row,))
        return entries
