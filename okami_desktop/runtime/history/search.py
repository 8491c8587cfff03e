"""Finds the sessions that hold every term of a query, and a snippet for each."""

import sqlite3

from okami_desktop.domain.conversation import Entry
from okami_desktop.domain.search import (
    Term,
    conversation_text,
    excerpt,
    parse_query,
    searchable_text,
)
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import SessionFilter, SessionHit, SessionPage, Snippet
from okami_desktop.runtime.history.packing import unpack_entries
from okami_desktop.runtime.history.session_queries import json_list, sessions_at, top_rows

SHORTEST_ID_PREFIX = 8
FEW_CHUNKS = 200  # Each row has a page to itself, so for more it is quicker to scan the index.
SNIPPET_CHUNKS = 4  # How far to look for a better snippet than the first.


def list_sessions(
    db: sqlite3.Connection, where: SessionFilter, limit: int | None, offset: int = 0
) -> SessionPage:
    """Newest first."""
    search = _Search(db, where) if where.text.strip() else None
    matching = search.matching() if search else [row for row, _, _ in top_rows(db, where)]
    shown = sessions_at(db, matching[offset : None if limit is None else offset + limit])
    hits = [
        SessionHit(session, search.snippet(session.row) if search else None) for session in shown
    ]
    return SessionPage(len(matching), hits)


class _Search:
    def __init__(self, db: sqlite3.Connection, where: SessionFilter) -> None:
        self._db, self._where = db, where
        self._text_of = conversation_text if where.conversation_only else searchable_text
        self._terms = parse_query(where.text, where.as_you_type)
        # For each term, the chunks that may hold it, by top-level session.
        self._chunks = [self._look_up(term) for term in self._terms]

    def matching(self) -> list[int]:
        typed, names = self._where.text.strip(), not self._where.conversation_only
        by_id = names and len(typed) >= SHORTEST_ID_PREFIX
        # The rarest term first, so that the fewest chunks are opened for the others.
        terms = sorted(zip(self._terms, self._chunks, strict=True), key=_rarity)
        rows = self._candidates(*terms[0]) if terms else []
        with_id = {row for row, native_id, _ in rows if by_id and native_id.startswith(typed)}
        left = rows
        for term, chunks in terms:
            left = [
                (row, native_id, title)
                for row, native_id, title in left
                if (row in chunks and self._confirm(term, chunks[row]))
                or (names and term.is_in(title))
            ]
        found = with_id.union(row for row, _, _ in left)
        return [row for row, _, _ in rows if row in found]

    def snippet(self, root: int) -> Snippet | None:
        """From the entry with the most terms, and from the conversation before the tools."""
        chunks = dict.fromkeys(chunk for each in self._chunks for chunk in each.get(root, ())[:2])
        best, best_score = None, (0, True)
        for chunk in list(chunks)[:SNIPPET_CHUNKS]:
            session, entries = self._open(chunk)
            for entry in entries:
                held, text = 0, self._text_of(entry)
                for term in self._terms if text else ():
                    held += term.is_in(text)
                if held and (score := (held, bool(conversation_text(entry)))) > best_score:
                    best, best_score = (text, session, entry.at_ms), score
                    if score == (len(self._terms), True):
                        return self._cut(*best)
        return self._cut(*best) if best else None

    def _candidates(self, term: Term, chunks: dict[int, list[int]]) -> list[tuple[int, str, str]]:
        """SQLite rules out most titles. It cannot fold accents, so it lets those through."""
        test, values = "id IN (SELECT value FROM json_each(?))", [json_list(chunks)]
        if not self._where.conversation_only:
            test += " OR instr(lower(title), ?) OR length(title) < length(CAST(title AS BLOB))"
            test += " OR instr(lower(native_id), ?)"
            values += [term.start] * 2
        return top_rows(self._db, self._where, test, *values)

    def _cut(self, text: str, session: str, at_ms: int) -> Snippet:
        return Snippet(*excerpt(mask(text), self._terms), session, at_ms)

    def _look_up(self, term: Term) -> dict[int, list[int]]:
        index, test, values = "INDEXED BY chunk_session", "1", []
        if term.words:
            phrase = '"{}"{}'.format(term.words.replace('"', '""'), " *" * term.prefix)
            query = "conversation : " * self._where.conversation_only + phrase
            sql = """SELECT count(*), json_group_array(rowid) FROM chunk_index
                     WHERE chunk_index MATCH ?"""
            count, *values = self._db.execute(sql, (query,)).fetchone()
            test = "+c.id IN (SELECT value FROM json_each(?))"
            if count <= FEW_CHUNKS:
                index, test = "", test.removeprefix("+")
        sql = f"""SELECT s.root, c.id FROM chunk c {index} CROSS JOIN session s ON s.id = c.session
                  WHERE {test} ORDER BY +c.id"""
        found: dict[int, list[int]] = {}
        for root, chunk in self._db.execute(sql, values):
            found.setdefault(root, []).append(chunk)
        return found

    def _confirm(self, term: Term, chunks: list[int]) -> bool:
        """Drops the chunks found not to hold the term, so that the snippet skips them too."""
        while term.literal and chunks:
            if any(map(term.is_in, filter(None, map(self._text_of, self._open(chunks[0])[1])))):
                break
            del chunks[0]
        return bool(chunks)

    def _open(self, chunk: int) -> tuple[str, list[Entry]]:
        sql = "SELECT native_id, data FROM chunk c JOIN session s ON s.id = session WHERE c.id = ?"
        session, data = self._db.execute(sql, (chunk,)).fetchone()
        return session, unpack_entries(data)


def _rarity(pair: tuple[Term, dict[int, list[int]]]) -> tuple[bool, int]:
    return pair[0].literal, len(pair[1])
