"""Says above a view's content which backends are down, or sent its section wrong."""

from collections.abc import Callable

from okami_desktop.domain.backends import BackendState
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.layout import column
from okami_desktop.ui.states import Banner
from okami_desktop.views.backends.words import outage_words, own_status
from okami_desktop.views.base import Context, View


class Strips(View):
    """Takes no room while all is well. The section "status" adds a backend's own ill health."""

    def __init__(
        self,
        context: Context,
        *sections: str,
        only: Callable[[BackendState], bool] = lambda state: True,
        gap_below: int = 0,
    ) -> None:
        super().__init__(context)
        self._sections, self._only, self._gap_below = sections, only, gap_below
        self._backends = self.runtime.service(Backends)
        self.outage = Banner("danger", "circle-alert")
        self.unhealthy = Banner("warning", "triangle-alert")
        self.problems = Banner("warning", "triangle-alert")
        self.setLayout(column(self.outage, self.unhealthy, self.problems, gap=0))
        self.follow(self._backends.states, lambda _states: self.refresh())
        self.follow(self.runtime.minute, lambda _minute: self.refresh())

    def refresh(self) -> None:
        states = list(filter(self._only, self._backends.states.value))
        _say(self.outage, [outage_words(state, self.runtime.zone) for state in states])
        _say(self.unhealthy, list(map(self._ill_health, states)))
        _say(self.problems, list(map(self._problems, states)))
        is_quiet = all(each.isHidden() for each in (self.outage, self.unhealthy, self.problems))
        self.setContentsMargins(0, 0, 0, 0 if is_quiet else self._gap_below)

    def _ill_health(self, state: BackendState) -> tuple[str, str]:
        is_told = "status" in self._sections and state.is_unhealthy and not state.is_stale
        title = _("{name} says that it is unhealthy").format(name=state.name)
        return title * is_told, own_status(state)

    def _problems(self, state: BackendState) -> tuple[str, str]:
        found = state.problems_in(self._sections)
        title = ngettext(
            "{count} value from {name} is left out",
            "{count} values from {name} are left out",
            len(found),
        )
        return title.format(count=len(found), name=state.name) * bool(found), "\n".join(found)


def _say(banner: Banner, sayings: list[tuple[str, str]]) -> None:
    said = [each for each in sayings if each[0]]
    details = dict.fromkeys(each[1] for each in said)  # One cause may be that of several.
    banner.say(" · ".join(each[0] for each in said), "\n".join(details))
