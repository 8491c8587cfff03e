"""A backend: a server that speaks the state contract, and how it stands."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from msgspec import Struct

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.health import Problem
from okami_desktop.domain.hosts import Link

if TYPE_CHECKING:  # The first screen does not wait for the contract's types.
    from okami_desktop.domain.contract_contents import Contents

T = TypeVar("T")
BACKEND = "backend"  # In place of an agent kind.


class Fault(StrEnum):
    UNREACHABLE = "unreachable"
    REFUSED = "refused"  # The token.
    FAILING = "failing"  # It answers, but not with a state.


class BackendError(OkamiError):
    def __init__(self, fault: Fault, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.fault, self.status = fault, status


class BackendState(Struct, frozen=True):
    name: str
    url: str
    link: Link = Link.CONNECTING
    is_streaming: bool = False  # Else it is polled.
    stream_cause: str = ""  # Why it is not streaming.
    fault: Fault | None = None
    cause: str = ""
    seen_ms: int = 0  # While it is down, when its contents were last known to be current.
    contents: "Contents | None" = None  # The last that it really sent.

    @property
    def is_stale(self) -> bool:
        return self.link is not Link.UP

    @property
    def is_unhealthy(self) -> bool:
        """By its own word."""
        return self.contents is not None and self.contents.state.status.healthy is False

    def problems_in(self, sections: Sequence[str]) -> list[str]:
        every = self.contents.problems if self.contents else ()
        return [each.words for each in every if any(map(each.spoils, sections))]


class BackendHealth(Struct):
    """What asking it once has shown."""

    name: str
    url: str
    link: Link
    problems: list[Problem]


class Theirs(NamedTuple, Generic[T]):
    """Something of a backend's. It is only shown, and counts in no total of ours."""

    key: str  # Unlike any id of ours, and the same from one state to the next.
    value: T
    source: BackendState


def key_of(backend: str, label: str = "") -> str:
    """Without a label, of the backend itself."""
    return f"{BACKEND}://{quote(backend, safe='')}/{label}"


def backend_of(key: str) -> str:
    """Empty if the key is of something of ours."""
    before, _scheme, rest = key.partition(f"{BACKEND}://")
    return "" if before else unquote(rest.partition("/")[0])
