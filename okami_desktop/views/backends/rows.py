"""How a backend and its agents read in lists. Light enough for the first screen."""

from typing import TYPE_CHECKING

from okami_desktop.domain.backends import BackendState, Theirs
from okami_desktop.domain.periods import Zone
from okami_desktop.domain.status import Status
from okami_desktop.i18n import _, ngettext
from okami_desktop.runtime.agents import KINDS, agent_name
from okami_desktop.ui import formats
from okami_desktop.ui.row_list import Line, Row
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import STATUS_LOOKS, agent_span, status_span
from okami_desktop.views.backends import words
from okami_desktop.views.backends.words import figure, line, source_span, standing_span

if TYPE_CHECKING:
    from okami_desktop.domain.contract import Agent

_GOOD = "active working running busy coding reviewing online up healthy ok live connected"
_WAITING = "waiting blocked paused"
_DOUBTFUL = "watch degraded stuck warn warning"
_BAD = "error failed failing down offline crashed"
_LOOKS = {
    **dict.fromkeys(_GOOD.split(), STATUS_LOOKS[Status.WORKING]),
    **dict.fromkeys(_WAITING.split(), STATUS_LOOKS[Status.WAITING]),
    **dict.fromkeys(_DOUBTFUL.split(), ("triangle-alert", "warning")),
    **dict.fromkeys(_BAD.split(), ("circle-alert", "danger")),
}


def word_span(status: str, source: BackendState) -> Span:
    """A status is free text. It has a colour only if we know the word, and it is current."""
    if not (text := line(status)[:30]):
        return Span(_("Status unknown"), "mute", "small", "circle-dashed")
    icon, tone = _LOOKS.get(text.casefold(), ("circle", "soft"))
    if text in tuple(Status):  # Another Okami's.
        text = status_span(Status(text)).text
    if source.is_stale:
        return Span(_("Was: {status}").format(status=text), "mute", "small", "circle-dashed")
    return Span(text, tone, "small", icon)


def tool_span(tool: str) -> Span:
    return agent_span(tool) if tool in KINDS else Span(line(agent_name(tool)), "mute", "small")


def role_span(agent: "Agent") -> Span:
    return Span(line(agent.role) * (agent.role != agent_name(agent.tool)), "mute", "small")


def agent_title(agent: "Agent") -> str:
    return line(agent.name or agent.id, _("Unnamed agent"))


def agent_row(theirs: "Theirs[Agent]") -> Row:
    """Three lines, as our own agents have."""
    agent, status = theirs.value, word_span(theirs.value.status, theirs.source)
    facts = [Span(figure(agent.progress, "%"), "soft", "mono")] * (agent.progress is not None)
    if count := len(agent.subagents):
        facts.insert(0, Span(str(count), "soft", "small", "bot", "violet"))
    project = [Span(line(agent.project), "mute", "small", "folder")] * bool(agent.project)
    title = [Span(agent_title(agent), style="strong"), role_span(agent)]
    lines = [
        Line(title, [status._replace(icon="")]),
        Line([Span(line(agent.current_task, _("No task reported")), "soft", "small")]),
        Line([source_span(theirs.source), tool_span(agent.tool), *project], facts),
    ]
    return Row(lines, status.icon, status.tone)


def _problem_span(state: BackendState) -> Span:
    count = len(state.contents.problems) if state.contents else 0
    text = ngettext("{count} problem", "{count} problems", count).format(count=count)
    return Span(text * bool(count), "warning", "small")


def backend_row(state: BackendState, zone: Zone) -> Row:
    """For the list of hosts."""
    figures = [words.transport_span(state)]
    if state.seen_ms:
        figures = [Span(formats.age(state.seen_ms, zone), "mute", "small")]
    elif (problems := _problem_span(state)).text:
        figures = [problems]
    lines = [
        Line([Span(state.name, style="strong")], [standing_span(state)]),
        Line([Span(state.url.partition("://")[2] or state.url, "mute", "mono")], figures),
    ]
    return Row(lines, words.ICON, "soft", hint=state.cause)


def summary_row(state: BackendState, zone: Zone) -> Row:
    """For Overview: its own figures, or what is the matter."""
    metrics = state.contents.state.metrics if state.contents else ()
    detail = " · ".join(line(f"{each.label} {each.value}") for each in metrics[:8])
    if state.is_unhealthy or not detail:
        detail = words.own_status(state)
    lines = [
        Line([Span(state.name, icon=words.ICON, icon_tone=words.TONE)], [standing_span(state)]),
        Line([Span(state.cause or detail or state.url, "mute", "small")], [_problem_span(state)]),
    ]
    return Row(lines, hint=words.outage_words(state, zone)[1] or detail)
