"""What a host itself shows of its running agents. Blocks."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.status import Presence
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.agents.kind import AgentKind
from okami_desktop.runtime.hosts.base import Host, Process

SAME_CLOCK_MS = 3_000
CLOCK_TIMEOUT_S = 10


class Signs(Struct, frozen=True):
    """Of one agent kind."""

    recorded: list[Presence] | None  # None if it keeps no record here.
    processes: list[Process] = []  # To guess from, in that case.


class Evidence(Struct, frozen=True):
    signs: dict[str, Signs]  # By agent kind.
    ahead_ms: int = 0  # How far the host's clock is ahead of ours.

    @property
    def pids(self) -> set[int]:
        return {each.pid for s in self.signs.values() for each in s.recorded or s.processes}


def read_signs(host: Host, kind: AgentKind, can_guess: Callable[[str], bool]) -> Signs:
    try:
        recorded = kind.presences(host)
    except HostDownError:
        raise
    except OSError:
        recorded = None
    return Signs(
        recorded, host.processes(kind.id) if recorded is None and can_guess(kind.id) else []
    )


def gather(host: Host, ahead_ms: int) -> Evidence:
    """From an SSH host, all kinds at once: each takes a few round trips."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(KINDS)) as pool:
        found: Iterable[Signs] = pool.map(
            lambda kind: read_signs(host, kind, lambda _kind: True), KINDS.values()
        )
        return Evidence(dict(zip(KINDS, found, strict=True)), ahead_ms)


def clock_ahead_ms(host: Host, earlier_ms: int = 0) -> int:
    """The earlier figure stands unless it is surely off, so that times do not jitter."""
    asked_ms = now_ms()
    said = host.run(["date", "+%s"], CLOCK_TIMEOUT_S).text.strip()
    answered_ms = now_ms()
    if not said.isdigit():
        return earlier_ms
    ahead_ms = int(said) * 1000 + 500 - (asked_ms + answered_ms) // 2
    doubt_ms = SAME_CLOCK_MS + (answered_ms - asked_ms) // 2
    return earlier_ms if abs(ahead_ms - earlier_ms) <= doubt_ms else ahead_ms
