"""What passed between Slack and Okami lately, for the user to see."""

from itertools import count

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.slack import Traffic, TrafficKind
from okami_desktop.runtime.observable import Observable

MOST_KEPT = 100


class Journal(Observable[tuple[Traffic, ...]]):
    """The latest first."""

    def __init__(self) -> None:
        super().__init__(())
        self._numbers = count(1)

    def note(self, kind: TrafficKind, who: str, text: str) -> None:
        entry = Traffic(next(self._numbers), now_ms(), kind, who, one_line(mask(text[:2000]), 300))
        self.set((entry, *self.value[: MOST_KEPT - 1]))
