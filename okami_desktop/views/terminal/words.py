"""How a terminal agent's state is worded, wherever it shows."""

from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.terminals import Health, Terminal
from okami_desktop.i18n import _
from okami_desktop.ui.text import Span


def health_span(terminal: Terminal) -> Span:
    code = terminal.exit_code or 0
    if code:
        words = _("Exited with {code}") if code > 0 else _("Killed by signal {code}")
        return Span(words.format(code=abs(code)), "danger", "small", "circle-alert")
    words, tone, icon = {
        Health.RUNNING: (_("Running"), "success", "circle-dot"),
        Health.IDLE: (_("Idle"), "mute", "circle"),
        Health.ENDED: (_("Ended"), "mute", "circle-check"),
        Health.LOST: (_("Lost"), "danger", "circle-alert"),
        Health.UNKNOWN: (_("Unknown"), "warning", "circle-dashed"),
    }[terminal.health]
    return Span(words, tone, "small", icon)


def fact_spans(terminal: Terminal) -> list[Span]:
    """What runs, and where."""
    command = " ".join(terminal.command.split()) or _("Shell")
    spans = [Span(command, "soft", "small", "terminal", "mute")]
    if terminal.host != LOCAL:
        spans.append(Span(terminal.host, "soft", "small", "server", "mute"))
    spans.append(Span(base_name(terminal.cwd), "mute", "small", "folder"))
    if terminal.parent:
        spans.append(Span(terminal.parent, "mute", "small", "user"))
    return spans
