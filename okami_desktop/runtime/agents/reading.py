"""What a reader hands to the store."""

from enum import IntEnum
from typing import Annotated

from msgspec import Meta, Struct
from xxhash import xxh3_64_intdigest

from okami_desktop.domain.conversation import Entry, Role, one_line
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.sessions import Turn
from okami_desktop.domain.usage import PlanLimit, Request

# Past this a count is damage, and a sum of them could overflow the store's integers.
Count = Annotated[int, Meta(ge=0, le=10**11)] | None


class TitleRank(IntEnum):
    FALLBACK = 0
    FIRST_PROMPT = 1
    GENERATED = 2
    CHOSEN = 3
    TASK = 4


class SessionRef(Struct, array_like=True):
    id: str = ""
    parent: str = ""
    project: str = ""
    born_ms: int | None = None


class Reading(Struct):
    session: SessionRef | None = None
    cursor: bytes = b""  # Where to go on from.
    read_bytes: int = 0
    restarted: bool = False  # The source is no longer the one that the old cursor was for.
    revises: bool = False  # Its records change in place, so these may replace stored ones.
    finished: bool = False
    cumulative: bool = False  # Its requests are shares of running totals, one at each position.
    skipped: list[tuple[int, str]] = []  # Position and reason.
    requests: dict[int, Request] = {}
    limits: list[PlanLimit] = []
    entries: list[Entry] = []
    branch: str = ""
    titles: dict[str, tuple[TitleRank, str]] = {}  # By session; "" is the source's own.
    turn: Turn = Turn.NONE
    turn_ms: int = 0

    def add_request(self, request: Request) -> Request:
        earlier = self.requests.setdefault(request.key, request)
        if earlier is not request:
            earlier.absorb(request)
            earlier.position = request.position
        return earlier

    def say(self, role: Role, at_ms: int, position: int, text: str, ref: str = "") -> None:
        if text := text.strip():
            self.entries.append(Entry(role, at_ms, position, text, ref))
            if role is Role.PROMPT and self.titles.get("", (0, ""))[0] < TitleRank.FIRST_PROMPT:
                self.set_title(TitleRank.FIRST_PROMPT, text)

    def note(self, notice: str, at_ms: int, position: int, text: str = "", ref: str = "") -> None:
        self.entries.append(Entry(Role.NOTICE, at_ms, position, text.strip(), ref, notice))

    def set_title(self, rank: TitleRank, text: str, session: str = "") -> None:
        title = one_line(mask(text[:1000]), 120)
        if title and rank >= self.titles.get(session, (0, ""))[0]:
            self.titles[session] = rank, title

    def set_turn(self, turn: Turn, at_ms: int) -> None:
        """A record that arrives late does not overrule a newer one."""
        if at_ms >= self.turn_ms:
            self.turn, self.turn_ms = turn, at_ms


def request_key(identity: str) -> int:
    """63 bits: two of ten million requests collide once in 180,000 such histories."""
    return xxh3_64_intdigest(identity.encode()) >> 1
