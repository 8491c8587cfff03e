"""How a backend and its standing read, wherever they show."""

from okami_desktop.domain.backends import BackendState, Fault
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.hosts import Link
from okami_desktop.domain.periods import MINUTE_MS, Zone, now_ms
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Span

ICON, TONE = "radio-tower", "violet"


def source_span(state: BackendState) -> Span:
    """The mark on all that comes from it."""
    if state.is_stale:
        return Span(_("{name}, stale").format(name=state.name), "warning", "small", ICON)
    return Span(state.name, "soft", "small", ICON, TONE)


def read_only_span() -> Span:
    return Span(_("Read-only"), "mute", "small", "lock")


def standing_span(state: BackendState) -> Span:
    if state.link is Link.CONNECTING:
        return Span(_("Connecting"), "soft", "small", "refresh-cw")
    if state.fault is Fault.REFUSED:
        return Span(_("Token refused"), "danger", "small", "key-round")
    if state.fault:
        words = _("Down") if state.fault is Fault.UNREACHABLE else _("Failing")
        return Span(words, "danger", "small", "circle-alert")
    if state.is_unhealthy:
        return Span(_("Unhealthy"), "warning", "small", "triangle-alert")
    return Span(_("Connected"), "success", "small", "circle-dot")


def transport_span(state: BackendState) -> Span:
    words = _("Streaming") if state.is_streaming else _("Polling")
    return Span(words * (not state.is_stale), "soft", "small")


def own_status(state: BackendState) -> str:
    status = state.contents.state.status if state.contents else None
    return one_line(" · ".join(filter(None, [status.label, status.detail])), 300) if status else ""


def outage_words(state: BackendState, zone: Zone) -> tuple[str, str]:
    """A title and its detail. Both are empty unless it is down."""
    if state.fault is None:
        return "", ""
    title = {
        Fault.UNREACHABLE: _("{name} is down"),
        Fault.REFUSED: _("{name} does not let Okami in"),
        Fault.FAILING: _("{name} is failing"),
    }[state.fault]
    age = _("Its data is as of {time}").format(time=formats.moment(state.seen_ms, zone))
    if now_ms() - state.seen_ms >= MINUTE_MS:
        age += f" ({formats.age(state.seen_ms, zone)})"
    advice = _("Change its token in Hosts.") * (state.fault is Fault.REFUSED)
    details = [age * bool(state.contents and state.seen_ms), state.cause, advice]
    return title.format(name=state.name), "\n".join(filter(None, details))


def figure(value: float | None, unit: str = "") -> str:
    """With the decimals that it came with, up to two."""
    if value is None:
        return "—"
    decimals = next((places for places in (0, 1) if round(value, places) == round(value, 2)), 2)
    return formats.number(value, decimals) + unit


def line(text: str, otherwise: str = "") -> str:
    return one_line(text, 300) or otherwise


def nothing_from(state: BackendState, *sections: str) -> Message:
    """In place of what is empty."""
    if problems := state.problems_in(sections):
        return Message(_("Cannot be read"), problems[0], "triangle-alert", "warning")
    if state.contents:
        return Message(_("Nothing reported"), _("{name} sends none.").format(name=state.name), ICON)
    if state.fault:
        return Message(_("Unknown"), _("It has sent no state yet."), "circle-alert", "danger")
    return Message(_("Connecting to {host}").format(host=state.name), "", "refresh-cw")
