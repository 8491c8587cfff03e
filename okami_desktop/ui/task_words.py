"""One word, colour and icon for each state of a task, wherever it shows."""

from collections.abc import Mapping

from okami_desktop.domain.alerts import need_label
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Mode, Outcome
from okami_desktop.domain.faults import fault_label
from okami_desktop.domain.status import Status
from okami_desktop.domain.task_status import request_headline, request_need
from okami_desktop.domain.tasks import (
    Card,
    Column,
    Phase,
    Priority,
    column_label,
    unfinished_before,
)
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import NEED_LOOKS, status_span, step_spans

COLUMN_LOOKS = {
    Column.BACKLOG: ("circle-dashed", "mute"),
    Column.TODO: ("circle", "soft"),
    Column.IN_PROGRESS: ("circle-dot", "success"),
    Column.BLOCKED: ("circle-pause", "warning"),
    Column.TRIAGE: ("flag", "magenta"),
    Column.REVIEW: ("eye", "cyan"),
    Column.DONE: ("circle-check", "violet"),
}
MODE_LOOKS = {
    Mode.PLAN: ("map", "cyan"),
    Mode.ASK: ("shield", "soft"),
    Mode.EDIT: ("pencil", "violet"),
    Mode.SKIP: ("shield-off", "danger"),
}


def mode_label(mode: Mode) -> str:
    return {
        Mode.PLAN: _("Plan first"),
        Mode.ASK: _("Ask first"),
        Mode.EDIT: _("Accept edits"),
        Mode.SKIP: _("Skip permissions"),
    }[mode]


def mode_advice(mode: Mode) -> str:
    return {
        Mode.PLAN: _("The agent reads, and proposes a plan before it changes anything."),
        Mode.ASK: _("You are asked before edits and commands."),
        Mode.EDIT: _("Edits inside the task's folder are allowed; you are asked about the rest."),
        Mode.SKIP: _("Everything that the agent asks for is allowed."),
    }[mode]


def mode_spans(mode: Mode) -> list[Span]:
    """Nothing for the usual mode."""
    icon, tone = MODE_LOOKS[mode]
    return [] if mode is Mode.ASK else [Span(mode_label(mode), tone, "small", icon)]


def priority_label(priority: Priority) -> str:
    return {
        Priority.LOW: _("Low"),
        Priority.NORMAL: _("Normal"),
        Priority.HIGH: _("High"),
        Priority.URGENT: _("Urgent"),
    }[priority]


def awaits_workers(card: Card) -> bool:
    is_idle = card.live.phase is Phase.IDLE
    return is_idle and card.task.is_member and card.task.column is Column.IN_PROGRESS


def state_span(card: Card) -> Span:
    task, live = card.task, card.live
    if live.requests:
        need = request_need(live.requests[0])
        return _span(need_label(need), *NEED_LOOKS[need])
    if live.phase is Phase.HELD:
        return _span(_("Queued"), "hourglass", "soft")
    if live.phase in (Phase.STARTING, Phase.STOPPING):
        words = _("Starting") if live.phase is Phase.STARTING else _("Stopping")
        return _span(words, "circle-dot", "soft")
    if live.is_running:
        return status_span(Status.WORKING)
    if awaits_workers(card):
        return _span(_("Waits for its workers"), "network", "soft")
    if task.is_archived:
        return _span(_("Archived"), "archive", "mute")
    if task.failure and task.column is not Column.DONE:
        return _span(fault_label(task.failure.fault), "circle-alert", "danger")
    if task.outcome is Outcome.INTERRUPTED and task.column is Column.TODO:
        return _span(_("Stopped"), "square", "soft")
    return _span(column_label(task.column), *COLUMN_LOOKS[task.column])


def doing_spans(card: Card, cards: Mapping[str, Card]) -> list[Span]:
    """One line on what it is at, waits for or came to. Empty if there is nothing to say."""
    task, live = card.task, card.live
    if live.requests:
        return [Span(request_headline(live.requests[0], task.cwd), "soft", "mono")]
    if before := unfinished_before(task, cards):
        is_done = before[0].column is Column.DONE
        words = _("Waits for the merge of {title}") if is_done else _("Waits for {title}")
        return [Span(words.format(title=before[0].title), "mute", "small", "link")]
    if live.phase is Phase.HELD:
        words = _("Waits for a free slot, or for the team's cap to be raised")
        return [Span(words if task.is_member else _("Waits for a free slot"), "mute", "small")]
    if live.is_running:
        return step_spans(live.step, task.cwd) if live.step else []
    words = one_line(task.failure.cause) if task.failure else task.summary
    return [Span(words, "mute", "small")] if words else []


def cost_text(card: Card) -> str:
    """Empty before there is anything to count."""
    if card.usage is None:
        is_unknown = card.task.sessions and card.task.outcome is Outcome.COMPLETED
        return _("cost unknown") if is_unknown else ""
    cap = f" / {formats.money(card.task.cap_usd)}" if card.task.cap_usd else ""
    return formats.cost(card.usage) + cap


def _span(words: str, icon: str, tone: str) -> Span:
    return Span(words, tone, "small", icon)
