"""The command tree: who works for whom, how each is doing, and what each subtree has cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.events import MS, Hold, ScheduledEvent, hold_words
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.status import LiveAgent
from okami_desktop.domain.tasks import Card
from okami_desktop.domain.team import Health, Member, display_name, health_label, in_tree_order
from okami_desktop.i18n import _
from okami_desktop.ui import formats, theme
from okami_desktop.ui.countdown import countdown
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.task_words import awaits_workers, doing_spans
from okami_desktop.ui.text import Span
from okami_desktop.ui.vocabulary import agent_span, step_spans
from okami_desktop.views.base import ItemPlace, Place, TaskPlace

ROW_HEIGHT = 48
INDENT = 18
ICON_X, ICON_Y = 22, 14  # The middle of a row's icon.
HEALTH_LOOKS = {
    Health.WAITING: ("circle-pause", "warning"),
    Health.STUCK: ("triangle-alert", "orange"),
    Health.ERROR: ("circle-alert", "danger"),
    Health.RUNNING: ("circle-dot", "success"),
    Health.QUEUED: ("hourglass", "soft"),
    Health.IDLE: ("circle", "mute"),
    Health.ENDED: ("circle-check", "mute"),
    Health.UNKNOWN: ("circle-dashed", "mute"),
}


class Node(NamedTuple):
    member: Member
    goes_on: tuple[bool, ...]  # For each level down to its own: whether a later sibling follows.
    event: ScheduledEvent | None  # Its next.
    doing: Sequence[Span]  # Of a task: what it is at, waits for or came to.

    @property
    def key(self) -> str:
        return self.member.task_id or self.member.name


def nodes(
    members: Mapping[str, Member],
    cards: Mapping[str, Card],
    pending: Sequence[ScheduledEvent],
    is_at_cap: bool,
    inside: Mapping[str, LiveAgent],
) -> list[Node]:
    """`inside` has the agent CLI that runs in a terminal, which says more than its last line."""
    events = {event.receiver: event for event in reversed(pending)}
    found: dict[str, Node] = {}
    for member in in_tree_order(members):
        above = found.get(member.parent)
        goes_on = (*above.goes_on, above.member.children[-1] != member.name) if above else ()
        doing = _doing(cards[member.task_id], cards) if member.task_id in cards else []
        if (agent := inside.get(member.name)) and agent.step:
            doing = step_spans(agent.step, agent.session.project)
        elif is_at_cap and member.health is Health.QUEUED:
            doing = [Span(hold_words(Hold.CAP), "warning", "small")]
        found[member.name] = Node(member, goes_on, events.get(member.name), doing)
    return list(found.values())


def _doing(card: Card, cards: Mapping[str, Card]) -> list[Span]:
    if awaits_workers(card):
        return [Span(_("Waits for its workers"), "mute", "small")]
    return doing_spans(card, cards)


def member_place(member: Member) -> Place:
    return ItemPlace(member.name) if member.is_terminal else TaskPlace(member.task_id)


def health_span(health: Health, words: str = "") -> Span:
    icon, tone = HEALTH_LOOKS[health]
    return Span(words or health_label(health), tone, "small", icon)


def event_span(event: ScheduledEvent) -> Span:
    if event.hold:
        return Span(_("Held"), "warning", "small", "hourglass")
    return Span(countdown((event.next_ns or 0) // MS), "mute", "small", "clock")


class Tree(RowList[Node]):
    def __init__(self) -> None:
        super().__init__(_("Command tree"), lambda node: node.key, _row, ROW_HEIGHT, ruled=False)
        self.keeps_selection = True

    def go_up(self) -> bool:
        return self._go(self.current.member.parent if self.current else "")

    def focusNextPrevChild(self, is_forward: bool) -> bool:
        """Tab goes down the tree and Shift+Tab up. At its ends, they leave it as usual."""
        below = self.current.member.children if self.current else ()
        has_moved = self._go(next(iter(below), "")) if is_forward else self.go_up()
        return has_moved or super().focusNextPrevChild(is_forward)

    def paint_record(self, painter: QPainter, area: QRect, record: Node) -> None:
        top, height, ink = area.y(), area.height(), theme.color("edge")
        for level, goes_on in enumerate(record.goes_on):
            x, is_own = ICON_X + level * INDENT, level == len(record.goes_on) - 1
            if goes_on or is_own:
                painter.fillRect(x, top, 1, height if goes_on else ICON_Y, ink)
            if is_own:
                painter.fillRect(x, top + ICON_Y, INDENT - 10, 1, ink)
        indent = INDENT * len(record.goes_on)
        if record.member.children:
            painter.fillRect(ICON_X + indent, top + ICON_Y + 11, 1, height - ICON_Y - 11, ink)
        super().paint_record(painter, area.adjusted(indent, 0, 0, 0), record)

    def _go(self, name: str) -> bool:
        rows = [row for row, node in enumerate(self.records) if node.member.name == name]
        for row in rows:
            self.step(row - self.currentIndex().row())
        return bool(rows)


def _row(node: Node) -> Row:
    member, state = node.member, health_span(node.member.health)
    kind = Span(_("Terminal"), "mute", "small", "terminal")
    who = [Span(display_name(member.name), style="strong")]
    who.append(kind if member.is_terminal else agent_span(member.agent, "mute"))
    who += [Span(member.host, "mute", "small", "server")] * (member.host != LOCAL)
    booked = [event_span(node.event)] if node.event else []
    lines = [Line(who, [*booked, state._replace(icon="")]), Line(_said(node), _costs(member))]
    return Row(lines, state.icon, state.tone, hint=_hint(node))


def _said(node: Node) -> Sequence[Span]:
    """Its own words, unless something keeps it from its work."""
    member = node.member
    if member.cause and member.health in (Health.ERROR, Health.UNKNOWN):
        return [Span(member.cause, "mute", "small")]
    if member.status_text and member.health in (Health.RUNNING, Health.IDLE):
        return [Span(member.status_text, "soft", "small")]
    return node.doing or [Span(one_line(member.last_output or member.task), "mute", "small")]


def _costs(member: Member) -> list[Span]:
    own, whole = member.usage, member.subtree_usage
    if whole is None or whole == own:
        return [Span(formats.cost(own), "soft", "mono")] if own else []
    return [Span(f"Σ {formats.cost(whole)}", "text", "mono")]


def _hint(node: Node) -> str:
    member = node.member
    own, whole = (
        formats.cost(each) if each else _("cost unknown")
        for each in (member.usage, member.subtree_usage)
    )
    costs = _("Its own: {own}. With all below it (Σ): {whole}.").format(own=own, whole=whole)
    held = hold_words(node.event.hold) if node.event and node.event.hold else ""
    parts = member.task[:400], member.status_text, member.cause, held, costs
    return "\n\n".join(filter(None, parts))
