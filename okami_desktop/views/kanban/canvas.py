"""Lays the columns out, and paints those cards that are in sight."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from okami_desktop.domain.tasks import Card, Column
from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.layout import give_viewport
from okami_desktop.ui.text import Span
from okami_desktop.views.kanban import lane_art
from okami_desktop.views.kanban.arrangement import Arrangement
from okami_desktop.views.kanban.face import Face, outline
from okami_desktop.views.kanban.lane import CARD_GAP, Lane, Seat
from okami_desktop.views.kanban.lane_art import HEADING, MARGIN
from okami_desktop.views.kanban.moves import Effect, effect_label, effect_of

NARROWEST, WIDEST = 168, 360
SCROLLED_WIDTH = 216  # Once they do not all fit, nothing is gained by squeezing them.
FOLDED_WIDTH = 38
OVERSHOOT = 20
MOST_FACES = 200
DRAWING_S = 0.008  # For new faces in one frame. The rest follow in the next.


@dataclass
class Carry:
    """A card in the user's hand. Until it is put down, no other card changes place."""

    id: str
    column: Column
    index: int
    home: tuple[Column, int]
    pointer: QPoint | None = None  # Without one, the card itself is moved among the others.
    grip: QPoint | None = None
    is_dropped: bool = False


class Canvas(QAbstractScrollArea):
    laid_out = Signal()
    is_read_only = False

    def __init__(self, arrangement: Arrangement) -> None:
        super().__init__()
        self.arrangement = arrangement
        self.lanes = {each: Lane(each, lambda i: self.face(i).height) for each in Column}
        self.folded: frozenset[Column] = frozenset()
        self.is_loading = True
        self.column, self.selected, self.opened_id = Column.BACKLOG, "", ""
        self.is_keyed = False  # A column shows the focus only to someone who uses the keyboard.
        self.carry: Carry | None = None
        self._hovered: tuple[Column | None, str] = None, ""
        self._faces: dict[str, Face] = {}
        self._frozen: dict[str, Card] = {}
        self._card_width = NARROWEST
        give_viewport(self)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalScrollBar().setSingleStep(30)
        self.setAccessibleName(_("Board"))

    def arrange(self) -> None:
        """Show the arrangement as it now is."""
        self.is_loading = False
        self._faces = {each: face for each, face in self._faces.items() if face.stands_alone}
        if self.carry is None:
            self._frozen = dict(self.arrangement.cards)
            for column, lane in self.lanes.items():
                lane.show(self.arrangement.slots[column])
            if column_now := self.arrangement.column_of(self.selected):
                self.column = column_now
            else:
                self.selected = ""
        self.lay_out()

    def redraw(self, task_ids: Iterable[str]) -> None:
        if not self._faces.keys().isdisjoint(task_ids):
            self.viewport().update()

    def face(self, task_id: str) -> Face:
        # A card that was just deleted keeps its face until the columns are arranged again.
        cards, face = self.arrangement.cards, self._faces.get(task_id)
        card = cards.get(task_id) or self._frozen.get(task_id)
        if face is None or (card is not None and face.card is not card):
            assert card is not None
            face = self._faces[task_id] = self.make_face(card, self._card_width)
        return face

    def make_face(self, card: Card, width: int) -> Face:
        return Face(card, self.arrangement.cards, self.arrangement.attempt(card.task), width)

    def purpose(self, column: Column) -> str:
        return lane_art.purpose(column)

    def effect_words(self) -> Span:
        return effect_label(self.effect())

    def lay_out(self) -> None:
        size, lanes, carry = self.viewport().size(), self.lanes.values(), self.carry
        holding = carry.column if carry and carry.pointer is None else None
        for lane in lanes:
            lane.is_folded = lane.column in self.folded and lane.column is not holding
        folded = sum(lane.is_folded for lane in lanes)
        share = (size.width() - folded * FOLDED_WIDTH) // max(len(lanes) - folded, 1)
        width, left = min(share, WIDEST) if share >= NARROWEST else SCROLLED_WIDTH, 0
        for lane in lanes:
            lane.left, lane.width = left, FOLDED_WIDTH if lane.is_folded else width
            lane.room = max(size.height() - HEADING - lane.inset, 1)
            left += lane.width
        if 0 < size.width() - left < len(lanes):  # What the division left over.
            self.lanes[Column.DONE].width += size.width() - left + 1
        if self._card_width != width - 2 * MARGIN - 1:
            self._card_width = width - 2 * MARGIN - 1
            self._faces.clear()
        self.horizontalScrollBar().setRange(0, max(left - size.width(), 0))
        self.horizontalScrollBar().setPageStep(size.width())
        self.viewport().update()
        self.laid_out.emit()

    def lane_area(self, lane: Lane) -> QRect:
        left = lane.left - self.horizontalScrollBar().value()
        return QRect(left, 0, lane.width, self.viewport().height())

    def cards_area(self, lane: Lane) -> QRect:
        return self.lane_area(lane).adjusted(0, HEADING + lane.inset, 0, 0)

    def seat_area(self, lane: Lane, seat: Seat) -> QRect:
        area = self.cards_area(lane)
        return QRect(area.x() + MARGIN, area.y() + seat.y, self._card_width, seat.height)

    def card_area(self, task_id: str) -> QRect | None:
        """None if it is scrolled out of its column."""
        seats = ((lane, seat) for lane in self.lanes.values() for seat in lane.seats())
        return next((self.seat_area(*each) for each in seats if each[1].id == task_id), None)

    def lane_at(self, point: QPoint) -> Lane | None:
        return next((e for e in self.lanes.values() if self.lane_area(e).contains(point)), None)

    def lane_near(self, point: QPoint) -> Lane | None:
        """A drag that scrolls the board tends to overshoot its edge."""
        whole = self.viewport().rect()
        x, y = min(max(point.x(), 0), whole.right()), min(max(point.y(), 0), whole.bottom())
        inside = QPoint(x, y)
        return self.lane_at(inside) if (inside - point).manhattanLength() <= OVERSHOOT else None

    def card_at(self, point: QPoint) -> str:
        lane = self.lane_at(point)
        if lane is None or not self.cards_area(lane).contains(point):
            return ""
        return next((s.id for s in lane.seats() if self.seat_area(lane, s).contains(point)), "")

    def select(self, column: Column, task_id: str = "") -> None:
        """And scroll to it."""
        self.column, self.selected, lane = column, task_id, self.lanes[column]
        if task_id in (ids := lane.ids):
            lane.reveal(ids.index(task_id))
        bar, beyond = self.horizontalScrollBar(), lane.left + lane.width - self.viewport().width()
        bar.setValue(min(max(bar.value(), beyond), lane.left))
        heading = lane_art.heading_words(lane, self.arrangement.hours[column])
        self.setAccessibleDescription(f"{heading}\n{self.face(task_id).words if task_id else ''}")
        self.viewport().update()

    def hover(self, point: QPoint | None) -> None:
        lane = self.lane_at(point) if point is not None else None
        hovered = (lane.column, self.card_at(point)) if lane and point is not None else (None, "")
        if hovered != self._hovered:
            self._hovered = hovered
            self.viewport().update()

    def effect(self) -> Effect:
        """Of putting the carried card down where it is."""
        carry = self.carry
        return effect_of(self.face(carry.id).card, carry.column) if carry else Effect.MOVES

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.lay_out()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self.laid_out.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if len(self._faces) > MOST_FACES:
            seen = {seat.id for lane in self.lanes.values() for seat in lane.seats()}
            self._faces = {each: face for each, face in self._faces.items() if each in seen}
        deadline = time.perf_counter() + DRAWING_S
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.color("page"))
            for lane in self.lanes.values():
                if self.lane_area(lane).intersects(event.rect()):
                    self._paint_lane(painter, lane, deadline)
            if self.carry and not self.carry.is_dropped:
                self._paint_carry(painter, self.carry)

    def _is_aimed(self, carry: Carry) -> bool:
        is_over_board = carry.pointer is None or self.lane_near(carry.pointer) is not None
        return is_over_board and not carry.is_dropped

    def _paint_lane(self, painter: QPainter, lane: Lane, deadline: float) -> None:
        area, carry, column = self.lane_area(lane), self.carry, lane.column
        is_target = carry is not None and carry.column is column and self._is_aimed(carry)
        has_focus = (
            self.is_keyed and self.hasFocus() and self.column is column and not self.selected
        )
        is_hovered = self._hovered[0] is column and carry is None
        lane_art.paint_ground(painter, area, lane, is_target=is_target, has_focus=has_focus)
        hours = None if self.is_loading else self.arrangement.hours[column]
        shows_buttons = is_hovered and not self.is_read_only
        lane_art.paint_heading(painter, area, lane, hours, shows_buttons=shows_buttons)
        if lane.is_folded:
            return
        area = self.cards_area(lane)
        painter.setClipRect(area)
        if self.is_loading:
            lane_art.paint_skeleton(painter, area, column)
        elif not lane.slots and not is_target:
            lane_art.paint_vacancy(painter, area, self.purpose(column))
        for seat in lane.seats():
            self._paint_card(painter, self.seat_area(lane, seat), self.face(seat.id), deadline)
        if thumb := lane.thumb():
            color = theme.color("mute" if is_hovered else "edge")
            painter.fillRect(area.right() - 4, area.y() + thumb[0], 3, thumb[1], color)
        painter.setClipping(False)

    def _paint_card(self, painter: QPainter, area: QRect, face: Face, deadline: float) -> None:
        scale, carry, task_id = self.devicePixelRatioF(), self.carry, face.card.id
        if not face.is_drawn(scale) and time.perf_counter() > deadline:
            painter.fillRect(area, theme.color("card"))
            QTimer.singleShot(1, self, self.viewport().update)
            return
        is_in_hand = carry is not None and carry.id == task_id and not carry.is_dropped
        is_left_behind = is_in_hand and carry is not None and carry.pointer is not None
        painter.setOpacity(0.3 if is_left_behind else 1)
        painter.drawPixmap(area.topLeft(), face.picture(scale))
        painter.setOpacity(1)
        if is_left_behind:
            return
        if is_in_hand:
            outline(painter, area.adjusted(1, 1, -1, -1), theme.fill("cyan"))
        if task_id == self.selected and self.hasFocus():
            outline(painter, area, theme.fill("cyan"))
        elif task_id == self.opened_id:
            outline(painter, area, theme.fill("orange"))
        elif task_id in (self.selected, self._hovered[1]):
            outline(painter, area, theme.color("mute", 0.6))
        if task_id == self.opened_id:
            painter.fillRect(area.x(), area.y(), 2, area.height(), theme.fill("orange"))

    def _paint_carry(self, painter: QPainter, carry: Carry) -> None:
        effect = self.effect_words() if self._is_aimed(carry) else Span("")
        if carry.pointer is None or carry.grip is None:
            keys = _("Arrows move it · Enter drops it · Esc puts it back")
            lane_art.paint_hint(painter, self.viewport().rect(), effect, keys)
            return
        lane = self.lanes[carry.column]
        if not lane.is_folded and self._is_aimed(carry):
            area, seats = self.cards_area(lane), lane.seats()
            above = [seat.y + seat.height + CARD_GAP for seat in seats if seat.at < carry.index]
            y = min(max((above or [0])[-1] - CARD_GAP // 2, 1), area.height() - 3) + area.y()
            painter.fillRect(area.x(), y - 1, area.width(), 2, theme.fill("cyan"))
            for x in (area.left(), area.right() - 5):
                painter.fillRect(x, y - 3, 6, 6, theme.fill("cyan"))
        face = self.face(carry.id)
        ghost = QRect(0, 0, face.width, face.height).translated(carry.pointer - carry.grip)
        lane_art.paint_ghost(painter, ghost, face.picture(self.devicePixelRatioF()), effect)
