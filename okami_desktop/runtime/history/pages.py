"""Requests are stored in pages, each with its priced totals by quarter of an hour."""

import sqlite3
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from itertools import groupby, product
from operator import attrgetter

from msgspec import Struct, json
from msgspec.structs import astuple

from okami_desktop.domain.periods import QUARTER_MS
from okami_desktop.domain.usage import Request
from okami_desktop.runtime.history.packing import pack, unpack_requests
from okami_desktop.runtime.history.prices import Prices

SMALL_PAGE = 200  # A page below this takes in what is appended next.
FORGOTTEN_PAGE = 0
_FIGURES = ("input", "output", "cache_read", "cache_write", "estimate_usd")

_time = attrgetter("at_ms")
_label = attrgetter("model", "branch", "provider", "service_tier")


class Page(Struct, array_like=True, gc=False):
    """Built by a worker, so that the one writer has little left to do."""

    count: int
    data: bytes
    keys: str  # A JSON array.
    buckets: list[tuple[object, ...]]
    first_ms: int
    last_ms: int


def build_page(requests: Collection[Request], prices: Prices) -> Page:
    ordered = sorted(requests, key=_time)
    times, start = list(map(_time, ordered)), 0
    groups: dict[tuple[int, str, str, str, str], list[Request]] = {}
    while start < len(times):
        quarter_ms = times[start] // QUARTER_MS * QUARTER_MS
        end = bisect_left(times, quarter_ms + QUARTER_MS, start)
        # Neighbours mostly belong together, and comparing them is cheaper than hashing each.
        for label, run in groupby(ordered[start:end], _label):
            groups.setdefault((quarter_ms, *label), []).extend(run)
        start = end
    buckets = [(*key[:3], *astuple(prices.list.price(group))) for key, group in groups.items()]
    keys = json.encode([request.key for request in ordered]).decode()
    return Page(len(times), pack(ordered), keys, buckets, times[0], times[-1])


class PageWriter:
    """Holds the rule that a request is stored once. Call it inside a transaction."""

    def __init__(self, db: sqlite3.Connection, prices: Prices) -> None:
        self._db, self._prices = db, prices

    def add(self, session: int, source: int, page: Page, *, appended: bool, revises: bool) -> None:
        db = self._db
        new = db.execute(
            "INSERT INTO page (session, source, count, data) VALUES (?, ?, ?, ?)",
            (session, source, page.count, page.data),
        ).lastrowid
        assert new is not None
        claimed = db.execute(
            "INSERT OR IGNORE INTO request_key SELECT value, ? FROM json_each(?)", (new, page.keys)
        ).rowcount
        if claimed == page.count and not appended:
            self._insert_buckets(new, session, page)
            return
        requests = {request.key: request for request in unpack_requests(page.data)}
        if appended and revises:
            self._drop_revised(session, source, new, requests)
        self._settle_repeats(session, new, page.keys, requests)
        if appended:
            self._take_in_small_page(session, source, new, requests)
        self._point(requests, new)
        self._rewrite(new, session, requests.values())

    def beyond_stored(self, session: int, page: Page) -> Page | None:
        """Running totals that were moved or copied count only for what they have gained."""
        sql = "SELECT data FROM page WHERE session = ?"
        stored = Counter[tuple[int, str]]()
        for (data,) in self._db.execute(sql, (session,)):
            for request in unpack_requests(data):
                stored.update({(request.position, n): getattr(request, n) for n in _FIGURES})
        if not stored:
            return page
        requests = unpack_requests(page.data)
        for request, name in product(requests, _FIGURES):
            counted = min(getattr(request, name), stored[request.position, name])
            stored[request.position, name] -= counted
            setattr(request, name, getattr(request, name) - counted)
        left = [each for each in requests if any(getattr(each, n) for n in _FIGURES[:-1])]
        return build_page(left, self._prices) if left else None

    def reprice(self) -> None:
        for page, session in self._db.execute("SELECT id, session FROM page").fetchall():
            self._rewrite(page, session, self._load(page).values())

    def forget(self, session: int) -> None:
        sql = "SELECT id FROM page WHERE session = ?"
        for (page,) in self._db.execute(sql, (session,)).fetchall():
            self._point(self._load(page), FORGOTTEN_PAGE)
            self._rewrite(page, session, ())

    def _settle_repeats(
        self, session: int, new: int, keys: str, requests: dict[int, Request]
    ) -> None:
        """Give each repeated request to the session that made it, with its largest figures."""
        repeats: dict[int, list[int]] = {}
        sql = "SELECT k.key, page FROM json_each(?) JOIN request_key k ON k.key = value"
        for key, page in self._db.execute(sql, (keys,)):
            if page != new:
                repeats.setdefault(page, []).append(key)
        for key in repeats.pop(FORGOTTEN_PAGE, ()):
            del requests[key]
        for page, repeated in repeats.items():
            (holder,) = self._db.execute(
                "SELECT session FROM page WHERE id = ?", (page,)
            ).fetchone()
            held, ours, theirs = self._load(page), self._birth(session), self._birth(holder)
            for key in repeated:
                mine, other = requests[key], held[key]
                if holder == session:
                    mine.at_ms = min(mine.at_ms, other.at_ms)
                if holder == session or (mine.copied, ours) < (other.copied, theirs):
                    mine.absorb(held.pop(key))
                else:
                    other.absorb(requests.pop(key))
            self._rewrite(page, holder, held.values())

    def _drop_revised(
        self, session: int, source: int, new: int, requests: dict[int, Request]
    ) -> None:
        """A record that changed in place has a new key, and its old one must not count too."""
        positions = {request.position for request in requests.values()}
        sql = "SELECT id FROM page WHERE session = ? AND source = ? AND id != ?"
        for (page,) in self._db.execute(sql, (session, source, new)).fetchall():
            held = self._load(page)
            stale = [
                k for k, old in held.items() if old.position in positions and k not in requests
            ]
            for key in stale:
                del held[key]
                self._db.execute("DELETE FROM request_key WHERE key = ?", (key,))
            if stale:
                self._rewrite(page, session, held.values())

    def _take_in_small_page(
        self, session: int, source: int, new: int, requests: dict[int, Request]
    ) -> None:
        sql = "SELECT id FROM page WHERE session = ? AND source = ? AND id != ? AND count < ?"
        for (page,) in self._db.execute(sql, (session, source, new, SMALL_PAGE)).fetchall():
            requests |= self._load(page)
            self._rewrite(page, session, ())

    def _birth(self, session: int) -> tuple[object, ...]:
        sql = """SELECT born_ms IS NULL, coalesce(born_ms, 0), coalesce(first_mtime_ns, 0),
                        native_id
                 FROM session WHERE id = ?"""
        return tuple(self._db.execute(sql, (session,)).fetchone())

    def _load(self, page: int) -> dict[int, Request]:
        (data,) = self._db.execute("SELECT data FROM page WHERE id = ?", (page,)).fetchone()
        return {request.key: request for request in unpack_requests(data)}

    def _rewrite(self, row: int, session: int, requests: Collection[Request]) -> None:
        self._db.execute("DELETE FROM bucket WHERE session = ? AND page = ?", (session, row))
        if not requests:
            self._db.execute("DELETE FROM page WHERE id = ?", (row,))
            return
        page = build_page(requests, self._prices)
        sql = "UPDATE page SET count = ?, data = ? WHERE id = ?"
        self._db.execute(sql, (page.count, page.data, row))
        self._insert_buckets(row, session, page)

    def _point(self, keys: Collection[int], page: int) -> None:
        self._db.execute(
            """UPDATE request_key SET page = :page
               WHERE key IN (SELECT value FROM json_each(:keys)) AND page != :page""",
            {"page": page, "keys": json.encode(list(keys)).decode()},
        )

    def _insert_buckets(self, row: int, session: int, page: Page) -> None:
        self._db.executemany(
            "INSERT INTO bucket VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(row, session, *bucket) for bucket in page.buckets],
        )
