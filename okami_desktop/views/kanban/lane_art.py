"""Paints all of the board that is not a card."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from okami_desktop.domain.tasks import Column, column_label
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats, theme
from okami_desktop.ui.icons import paint_icon
from okami_desktop.ui.task_words import COLUMN_LOOKS
from okami_desktop.ui.text import Span, paint_line
from okami_desktop.views.kanban.face import hours_text, outline
from okami_desktop.views.kanban.lane import Lane

HEADING = 42
MARGIN = 6
BUTTON = 22


def purpose(column: Column) -> str:
    return {
        Column.BACKLOG: _("Ideas for later."),
        Column.TODO: _("Cards that are ready to start."),
        Column.IN_PROGRESS: _("Drop a card here to start its agent."),
        Column.BLOCKED: _("A card comes here when its agent needs you, or fails."),
        Column.TRIAGE: _("Cards that need a decision."),
        Column.REVIEW: _("A card comes here when its agent finishes."),
        Column.DONE: _("Merged or finished work."),
    }[column]


def heading_words(lane: Lane, hours: float) -> str:
    count = len(lane.slots)
    cards = ngettext("{count} card", "{count} cards", count).format(count=formats.number(count))
    estimate = _("{hours} estimated").format(hours=hours_text(hours)) if hours else ""
    return " · ".join(filter(None, [column_label(lane.column), cards, estimate]))


def add_button(area: QRect) -> QRect:
    return QRect(area.right() - MARGIN - BUTTON, (HEADING - BUTTON) // 2, BUTTON, BUTTON)


def fold_button(area: QRect) -> QRect:
    return add_button(area).translated(-BUTTON, 0)


def paint_ground(
    painter: QPainter, area: QRect, lane: Lane, *, is_target: bool, has_focus: bool
) -> None:
    if is_target:
        painter.fillRect(area, theme.fill(COLUMN_LOOKS[lane.column][1], 0.07))
    painter.fillRect(area.right(), 0, 1, area.height(), theme.color("line", 0.7))
    if has_focus:
        heading = QRect(area.x() + 3, 6, area.width() - 7, HEADING - 12)
        outline(painter, heading, theme.fill("cyan"))


def paint_heading(
    painter: QPainter, area: QRect, lane: Lane, hours: float | None, *, shows_buttons: bool
) -> None:
    """Without hours, nothing is counted yet."""
    icon, tone = COLUMN_LOOKS[lane.column]
    name = Span(column_label(lane.column), "text", "strong", icon, tone)
    count = Span("" if hours is None else formats.number(len(lane.slots)), "mute", "small")
    if lane.is_folded:
        paint_icon(painter, icon, tone, area.center().x() - 6, HEADING // 2, 13)
        painter.save()
        painter.translate(area.right(), HEADING)
        painter.rotate(90)
        paint_line(painter, QRect(0, 0, 300, area.width()), [name._replace(icon=""), count])
        painter.restore()
        return
    line = QRect(area.x() + MARGIN + 6, 0, area.width() - 2 * MARGIN - 12, HEADING)
    estimate = Span(hours_text(hours) if hours else "", "mute", "small")
    taken = 2 * BUTTON - 6 if shows_buttons else 0
    name_width = min(name.width(), line.width() - taken - count.width() - 6)
    paint_line(painter, QRect(line.x(), 0, name_width, HEADING), [name])
    rest = line.adjusted(name_width + 6, 0, 0, 0)
    fits = not shows_buttons and count.width() + estimate.width() + 10 <= rest.width()
    paint_line(painter, rest, [count], [estimate] if fits else [])
    if shows_buttons:
        for picture, button in (("fold-horizontal", fold_button), ("plus", add_button)):
            paint_icon(painter, picture, "soft", button(area).x() + 4, HEADING // 2)


def paint_vacancy(painter: QPainter, area: QRect, words: str) -> None:
    box = QRect(area.x() + MARGIN, area.y(), area.width() - 2 * MARGIN - 2, 84)
    painter.setPen(QPen(theme.color("edge"), 1, Qt.PenStyle.DashLine))
    painter.drawRect(box)
    painter.setFont(theme.font("small"))
    painter.setPen(theme.color("mute"))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(box.adjusted(12, 0, -12, 0), flags, words)


def paint_skeleton(painter: QPainter, area: QRect, column: Column) -> None:
    for index in range(3 - list(Column).index(column) % 3):
        box = QRect(area.x() + MARGIN, area.y() + index * 90, area.width() - 2 * MARGIN - 1, 84)
        painter.fillRect(box, theme.color("card"))
        for y, share in ((13, 0.4), (36, 0.8), (60, 0.55)):
            width = round(box.width() * share)
            painter.fillRect(box.x() + 9, box.y() + y, width, 9, theme.color("raised"))


def paint_ghost(painter: QPainter, area: QRect, picture: QPixmap, effect: Span) -> None:
    for spread in (2, 4, 7, 10):
        shadow = area.adjusted(-spread, -spread + 4, spread, spread + 4)
        painter.fillRect(shadow, QColor(0, 0, 0, 40 if theme.name == "dark" else 8))
    painter.drawPixmap(area.topLeft(), picture)
    outline(painter, area, theme.fill("cyan"))
    if effect.text:
        tag = QRect(area.x(), area.bottom() + 1, max(effect.width() + 18, area.width()), 24)
        painter.fillRect(tag, theme.color(effect.tone))
        paint_line(painter, tag.adjusted(9, 0, 0, 0), [effect._replace(tone="on_accent")])


def paint_hint(painter: QPainter, whole: QRect, effect: Span, keys: str) -> None:
    spans = [span for span in (effect, Span(keys, "soft", "small")) if span.text]
    width = min(sum(span.width() + 10 for span in spans) + 18, whole.width() - 20)
    box = QRect(whole.center().x() - width // 2, whole.bottom() - 50, width, 34)
    painter.fillRect(box, theme.color("raised"))
    outline(painter, box, theme.color("edge"))
    paint_line(painter, box.adjusted(14, 0, -10, 0), spans)
