"""One word, colour and icon for each state, agent kind and action, wherever it shows."""

from okami_desktop.domain.conversation import Action, Role, Step, notice_label
from okami_desktop.domain.hosts import LOCAL, HostState, Link
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.sessions import Session, base_name
from okami_desktop.domain.status import Need, Status
from okami_desktop.domain.team_tools import tool_label
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.ui import formats
from okami_desktop.ui.text import SWATCH, Span
from okami_desktop.ui.theme import Style

STATUS_LOOKS = {
    Status.WAITING: ("circle-pause", "warning"),
    Status.WORKING: ("circle-dot", "success"),
    Status.IDLE: ("circle", "mute"),
    Status.ENDED: ("", "mute"),
}
NEED_LOOKS = {
    Need.PERMISSION: ("shield-alert", "warning"),
    Need.QUESTION: ("message-circle-question-mark", "warning"),
    Need.PLAN: ("map", "warning"),
    Need.FAILED: ("circle-alert", "danger"),
    Need.FINISHED: ("circle-check", "success"),
}
ACTION_ICONS = {
    Action.OTHER: "wrench",
    Action.RUN: "terminal",
    Action.READ: "file-text",
    Action.EDIT: "pencil",
    Action.SEARCH: "search",
    Action.WEB: "globe",
    Action.DELEGATE: "bot",
    Action.ASK: "message-circle-question-mark",
    Action.PLAN: "list-checks",
}


def agent_tone(kind: str) -> str:
    return KINDS[kind].accent if kind in KINDS else "mute"


def agent_span(kind: str, tone: str = "soft", style: Style = "small") -> Span:
    return Span(agent_name(kind), tone, style, SWATCH, agent_tone(kind))


def status_span(status: Status, *, with_icon: bool = True) -> Span:
    words = {
        Status.WAITING: _("Waiting"),
        Status.WORKING: _("Working"),
        Status.IDLE: _("Idle"),
        Status.ENDED: _("Ended"),
    }
    icon, tone = STATUS_LOOKS[status]
    return Span(words[status], tone, "small", icon * with_icon)


def place_spans(session: Session) -> list[Span]:
    """Whose session it is, and where."""
    spans = [agent_span(session.agent)]
    if session.host != LOCAL:
        spans.append(Span(session.host, "soft", "small", "server", "mute"))
    if session.project:
        spans.append(Span(base_name(session.project), "mute", "small", "folder"))
    if session.branch:
        spans.append(Span(session.branch, "mute", "small", "git-branch"))
    return spans


def outage_words(state: HostState, zone: Zone) -> tuple[str, str]:
    """A title and its detail. Both are empty for a host that is up."""
    if state.link is Link.UP:
        return "", ""
    title = _("{host} is down") if state.link is Link.DOWN else _("Connecting to {host}")
    age = _("Last reached: {time}").format(time=formats.age(state.seen_ms, zone))
    return title.format(host=state.name), "\n".join(
        filter(None, [age * bool(state.seen_ms), state.cause])
    )


def lacking_words(outages: list[HostState]) -> str:
    """Says beside totals which hosts' latest data they lack. Empty if none is down."""
    down = [state for state in outages if state.link is Link.DOWN]
    if len(down) > 1:
        return _("Totals lack the latest from {count} hosts that are down").format(count=len(down))
    words = _("Totals lack the latest from {host}, which is down")
    return words.format(host=down[0].name) if down else ""


def relative_path(text: str, project: str) -> str:
    """With paths inside the project written from its root."""
    return text.replace(project + "/", "").replace(project + "\\", "") if project[1:] else text


def step_spans(step: Step, project: str) -> list[Span]:
    entry = step.entry
    headline = relative_path(entry.headline, project)
    if entry.role is Role.TOOL_CALL:
        name = Span(entry.name, "soft", "small", ACTION_ICONS[entry.action], "mute")
        if label := tool_label(entry.name):
            name = Span(label, "text", "small", "network", "violet")
        return [name, Span(headline, "mute", "mono")]
    words, icon = {
        Role.PROMPT: (_("Asked"), "messages-square"),
        Role.ANSWER: (_("Said"), "messages-square"),
        Role.THINKING: (_("Thinking"), "brain"),
    }.get(entry.role, (notice_label(entry), "info"))
    return [Span(words, "soft", "small", icon, "mute"), Span(headline, "mute", "small")]
