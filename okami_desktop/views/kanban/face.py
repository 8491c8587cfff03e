"""What a card says, and how it looks."""

from collections.abc import Mapping
from functools import cached_property

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap, QTextLayout, QTextOption

from okami_desktop.domain.driving import Mode
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.tasks import Card, Column, Priority, column_label
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.tasks.runners import unasked
from okami_desktop.ui import formats, theme
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.row_list import Line, meter_tone, paint_meter
from okami_desktop.ui.task_words import (
    cost_text,
    doing_spans,
    mode_advice,
    mode_label,
    mode_spans,
    priority_label,
    state_span,
)
from okami_desktop.ui.text import Span, paint_line
from okami_desktop.ui.vocabulary import agent_span

PADDING = 9
LINE = 18
HEAD = 30
METER = 7
STRIP = 22
BAND_PADDING = 5
PRIORITY_LOOKS = {
    Priority.LOW: ("chevron-down", "mute"),
    Priority.HIGH: ("chevron-up", "orange"),
    Priority.URGENT: ("chevrons-up", "danger"),
}


def hours_text(hours: float) -> str:
    decimals = next((places for places in (0, 1) if round(hours, places) == round(hours, 2)), 2)
    return _("{count} h").format(count=formats.number(hours, decimals))


class Face:
    """From the top: agent and marks, title, facts, a band for its state, a strip for its mode."""

    def __init__(
        self, card: Card, cards: Mapping[str, Card], attempt: tuple[int, int], width: int
    ) -> None:
        self.card, self.width, self._inner = card, width, width - 2 * PADDING
        task = card.task
        self._state, self._doing = state_span(card), doing_spans(card, cards)
        self._attempt = _("{number} of {count}").format(number=attempt[0], count=attempt[1])
        self._attempt *= attempt[1] > 1
        self.stands_alone = not (task.waits_for or task.contest)  # It tells of no other card.
        self._is_past = task.is_archived or task.column is Column.DONE
        title = Span(task.title, "soft" if self._is_past else "text", "strong")
        self._title = [Line([each]) for each in wrapped(title, self._inner, 3)]
        self._facts, self._band = self._fact_lines(), self._band_lines()
        self._spent = card.usage.cost_usd / task.cap_usd if card.usage and task.cap_usd else None
        self._band_top = HEAD + LINE * len(self._title + self._facts) + 11
        self._band_top += METER * (self._spent is not None)
        self.height = self._band_top + STRIP * (task.choices.mode is Mode.SKIP)
        self.height += LINE * len(self._band) + 2 * BAND_PADDING * bool(self._band)
        self._picture: QPixmap | None = None

    @cached_property
    def words(self) -> str:
        """All that it shows, in full, for a tooltip and for screen readers."""
        task = self.card.task
        facts = [
            (_("Agent"), " · ".join(filter(None, [agent_name(task.agent), task.choices.model]))),
            (_("Host"), task.host * (task.host != LOCAL)),
            (_("Folder"), task.project),
            (_("Branch"), task.worktree.branch if task.worktree else ""),
            (_("Priority"), priority_label(task.priority) if task.priority else ""),
            (_("Owner"), task.owner),
            (_("Estimate"), hours_text(task.estimate_hours) if task.estimate_hours else ""),
            (_("Cost"), self._cost()),
            (_("Attempt"), self._attempt),
            (_("Pull request"), task.pull_request),
        ]
        state = [self._state.text, "" if task.is_seen else _("Not seen yet")]
        mode = f"{mode_label(task.choices.mode)}: {mode_advice(task.choices.mode)}"
        blocks = [
            [task.title, " · ".join(filter(None, state)), " ".join(s.text for s in self._doing)],
            [f"{name}: {value}" for name, value in facts if value],
            [mode, unasked(task.agent)],
        ]
        return "\n\n".join("\n".join(filter(None, block)) for block in blocks)

    def is_drawn(self, scale: float) -> bool:
        return self._picture is not None and self._picture.devicePixelRatio() == scale

    def picture(self, scale: float) -> QPixmap:
        if self._picture is None or not self.is_drawn(scale):
            self._picture = QPixmap(round(self.width * scale), round(self.height * scale))
            self._picture.setDevicePixelRatio(scale)
            self._picture.fill(theme.color("card"))
            with QPainter(self._picture) as painter:
                self._paint(painter)
        return self._picture

    def _cost(self) -> str:
        cap = self.card.task.cap_usd
        unspent = _("cap {amount}").format(amount=formats.money(cap)) if cap else ""
        return cost_text(self.card) or unspent

    def _fact_lines(self) -> list[Line]:
        task = self.card.task
        project = Span(base_name(task.project), "mute", "small", "folder")
        hours = Span(hours_text(task.estimate_hours) * bool(task.estimate_hours), "mute", "small")
        host = [Span(task.host, "soft", "small", "server", "mute")] * (task.host != LOCAL)
        lines = [Line([*host, project], [hours])]
        if task.worktree:
            branch = task.worktree.branch.removeprefix("okami/")
            lines.append(Line([Span(branch, "mute", "small", "git-branch")]))
        if task.choices.mode is not Mode.SKIP and (mode := mode_spans(task.choices.mode)):
            lines.append(Line(mode))
        if self._attempt:
            lines.append(Line([Span(self._attempt, "soft", "small", "git-compare-arrows")]))
        request = Span(_("PR"), "success", "small", "git-pull-request")
        cost = Span(self._cost(), "danger" if self.card.is_over_cap else "soft", "small")
        if cost.text:
            lines.append(Line([cost._replace(icon="coins", icon_tone="mute")]))
        if task.pull_request:
            if not cost.text or cost.width() + request.width() + 28 > self._inner:
                lines.append(Line([request]))
            else:
                lines[-1] = lines[-1]._replace(right=[request])
        return lines

    def _band_lines(self) -> list[Line]:
        task, state, doing = self.card.task, self._state, self._doing
        if self.card.live.is_running:  # Always as tall, so that the cards below it keep still.
            tool = [doing[0]._replace(icon="")] if len(doing) > 1 else []
            fits = tool and state.width() + tool[0].width() + 10 <= self._inner
            return [Line([state], tool if fits else []), Line(doing[-1:])]
        lines = [Line([state])] if state.text != column_label(task.column) else []
        if doing and not self._is_past:
            lines += (Line([each]) for each in wrapped(doing[0]._replace(icon=""), self._inner, 2))
        return lines

    def _paint(self, painter: QPainter) -> None:
        self._paint_head(painter)
        y = self._paint_lines(painter, self._title, HEAD) + 3
        y = self._paint_lines(painter, self._facts, y)
        if self._spent is not None:
            tone = meter_tone(self._spent, "mute" if self._is_past else "cyan")
            paint_meter(painter, QRect(PADDING, y + 3, self._inner, 2), self._spent, tone)
        tone = self._state.tone
        is_lit = tone in ("success", "warning", "danger") and self._band[:1] != []
        is_lit = is_lit and self._state.text != column_label(self.card.task.column)
        if self._band:
            band = QRect(0, self._band_top, self.width, self.height - self._band_top)
            if is_lit:
                painter.fillRect(band, theme.fill(tone, 0.08))
            painter.fillRect(0, band.y(), self.width, 1, theme.color("line"))
            self._paint_lines(painter, self._band, band.y() + BAND_PADDING)
        border = theme.blend(tone, "card", 0.45) if is_lit else theme.color("line")
        outline(painter, QRect(0, 0, self.width, self.height), border)
        if self.card.task.choices.mode is Mode.SKIP:
            strip = QRect(0, self.height - STRIP, self.width, STRIP)
            painter.fillRect(strip, theme.color("danger"))
            words = Span(mode_label(Mode.SKIP), "on_accent", "strong", "shield-off")
            paint_line(painter, strip.adjusted(PADDING, 0, -2, 0), [words])

    def _paint_head(self, painter: QPainter) -> None:
        task, end, middle = self.card.task, self.width - PADDING, 17
        if task.owner:
            end -= 20
            badge = QRect(end, middle - 8, 22, 16)
            painter.fillRect(badge, theme.color("line"))
            painter.setFont(theme.font("caption"))
            painter.setPen(theme.color("soft"))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, _initials(task.owner))
        if task.priority in PRIORITY_LOOKS:
            end -= 18
            paint_icon(painter, *PRIORITY_LOOKS[task.priority], end, middle, 15)
        if not task.is_seen:
            end -= 12
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.fill("cyan"))
            painter.drawEllipse(end + 2, middle - 4, 8, 8)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        area = QRect(PADDING, middle - 9, end - PADDING, LINE)
        paint_line(painter, area, [self._maker()])

    def _maker(self) -> Span:
        return agent_span(self.card.task.agent, "mute")

    def _paint_lines(self, painter: QPainter, lines: list[Line], y: int) -> int:
        for line in lines:
            paint_line(painter, QRect(PADDING, y, self._inner, LINE), line.left, line.right)
            y += LINE
        return y


def outline(painter: QPainter, area: QRect, color: QColor) -> None:
    x, y, width, height = area.x(), area.y(), area.width(), area.height()
    for edge in (y, y + height - 1):
        painter.fillRect(x, edge, width, 1, color)
    for edge in (x, x + width - 1):
        painter.fillRect(edge, y, 1, height, color)


def _initials(name: str) -> str:
    words = name.lstrip("@").split() or [name]
    return words[0][0] + words[-1][0] if len(words) > 1 else words[0][:2]


def wrapped(span: Span, width: int, most_lines: int) -> list[Span]:
    """The last line gets all that is left, and is cut short when painted."""
    if span.width() <= width:
        return [span]
    layout, option = QTextLayout(span.text, theme.font(span.style)), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    starts: list[int] = []
    while len(starts) < most_lines and (line := layout.createLine()).isValid():
        line.setLineWidth(width - 2)
        starts.append(line.textStart() * 2)
    layout.endLayout()
    units = span.text.encode("utf-16-le", "replace")  # What Qt counts in.
    return [
        span._replace(text=units[start:end].decode("utf-16-le").strip())
        for start, end in zip(starts, [*starts[1:], len(units)], strict=True)
    ]
