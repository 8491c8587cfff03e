"""How a scheduled event reads, wherever it shows."""

from collections.abc import Mapping

from okami_desktop.domain import periods
from okami_desktop.domain.events import MS, USER, Firing, Result, ScheduledEvent
from okami_desktop.domain.tasks import Card
from okami_desktop.domain.team import display_name
from okami_desktop.i18n import N_, _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.ui import formats
from okami_desktop.ui.text import Span

_RESULTS = {
    Result.SENDING: (N_("Sending"), "soft", "circle-dot"),
    Result.SENT: (N_("Under way"), "success", "circle-dot"),
    Result.DONE: (N_("Delivered"), "success", "circle-check"),
    Result.STOPPED: (N_("Stopped"), "soft", "square"),
    Result.FAILED: (N_("Failed"), "danger", "circle-alert"),
}


def receiver_words(event: ScheduledEvent, cards: Mapping[str, Card]) -> str:
    if event.starts:
        return _("New {agent} task").format(agent=agent_name(event.starts.agent))
    card = cards.get(event.receiver)
    return card.task.title if card else display_name(event.receiver)


def route_words(event: ScheduledEvent, receiver: str) -> str:
    sender = _("You") if event.sender == USER else display_name(event.sender)
    return sender if event.sender == event.receiver else f"{sender} → {receiver}"


def result_span(firing: Firing) -> Span:
    words, tone, icon = _RESULTS[firing.result]
    return Span(_(words), tone, "small", icon)


def late_words(firing: Firing) -> str:
    lag_ms = firing.lag_ns // MS
    seconds = _("{count} s").format(count=lag_ms // 1000)
    length = seconds if lag_ms < periods.MINUTE_MS else formats.duration(lag_ms)
    return _("{time} late").format(time=length)
