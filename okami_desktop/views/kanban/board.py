"""The board under the mouse and the keyboard."""

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip

from okami_desktop.domain.tasks import Column
from okami_desktop.i18n import _
from okami_desktop.ui.text import tooltip
from okami_desktop.views.kanban import lane_art
from okami_desktop.views.kanban.arrangement import Arrangement
from okami_desktop.views.kanban.canvas import Canvas, Carry
from okami_desktop.views.kanban.lane import Lane
from okami_desktop.views.kanban.lane_art import HEADING, MARGIN

Key, Modifier = Qt.Key, Qt.KeyboardModifier
COLUMNS = list(Column)
EDGE = 44  # A drag this near an edge scrolls.
WHEEL_PIXELS = 90
FAR = 1_000_000
STEPS = {  # Columns and rows.
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
    Key.Key_PageUp: (0, -5),
    Key.Key_PageDown: (0, 5),
    Key.Key_Home: (0, -FAR),
    Key.Key_End: (0, FAR),
}


class Board(Canvas):
    opened = Signal(str)
    dropped = Signal(str, object, object)  # The column, and the slot below. Answer with `settle`.
    menu_asked = Signal(str, QPoint)  # Without an id, for the selected column.
    add_asked = Signal(object)
    fold_asked = Signal(object)

    def __init__(self, arrangement: Arrangement) -> None:
        super().__init__(arrangement)
        self._pressed: tuple[str, QPoint] | None = None
        self._thumb: tuple[Lane, int] | None = None  # Being dragged, and where it is held.
        self._drops_on_release = False
        self._scroller = QTimer(self, interval=16)
        self._scroller.timeout.connect(self._scroll_at_edge)
        self.viewport().setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def settle(self) -> None:
        """Let go of the card, and show each where it really is."""
        carry, self.carry, self._pressed = self.carry, None, None
        self._scroller.stop()
        self.viewport().unsetCursor()
        self.arrange()
        if carry and carry.pointer is None and self.selected == carry.id:
            self.select(self.column, carry.id)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self.is_keyed = event.position().toPoint(), False
        if self.carry and not self.carry.is_dropped:
            self.settle()
        elif event.button() is Qt.MouseButton.LeftButton and (lane := self.lane_at(point)):
            self._press(lane, point)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click may have opened the inspector, and put another card under the pointer."""
        point = event.position().toPoint()
        if self.card_at(point) == self.selected or point.y() < HEADING:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._thumb:
            lane, grip = self._thumb
            length = (lane.thumb() or (0, 0))[1]
            share = (point.y() - self.cards_area(lane).y() - grip) / max(lane.room - length, 1)
            lane.jump(share)
            self.viewport().update()
        elif self._pressed and not self.carry:
            task_id, start = self._pressed
            is_far = (point - start).manhattanLength() >= QApplication.startDragDistance()
            if is_far and (area := self.card_area(task_id)) and (carry := self._pick_up()):
                carry.grip = start - area.topLeft()
                self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
                self._aim(carry, point)
        elif self.carry and self.carry.pointer is not None:
            self._aim(self.carry, point)
        else:
            self.hover(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed, self._thumb = self._pressed, None, None
        if (carry := self.carry) and carry.pointer is not None:
            if self.lane_near(event.position().toPoint()) is None:
                self.settle()
                return
            self._aim(carry, event.position().toPoint())
            column, index = carry.column, carry.index
            carry.column, carry.index = carry.home
            self._shift(carry, column, index - (column is carry.column and index > carry.index))
            self._drop(carry)
        elif pressed and pressed[0] == self.selected:
            self.opened.emit(pressed[0])

    def wheelEvent(self, event: QWheelEvent) -> None:
        pixels = event.pixelDelta()
        by = event.angleDelta() * WHEEL_PIXELS / 120 if pixels.isNull() else pixels
        point = event.position().toPoint()
        if event.modifiers() & Modifier.ShiftModifier or abs(by.x()) > abs(by.y()):
            bar = self.horizontalScrollBar()
            bar.setValue(bar.value() - (by.x() or by.y()))
        elif lane := self.lane_at(point):
            lane.scroll(-by.y())
        if self.carry and self.carry.pointer is not None:
            self._aim(self.carry, point)
        self.hover(point)
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.carry:
            return
        point = event.pos()
        if event.reason() is QContextMenuEvent.Reason.Keyboard:
            self.select(self.column, self.selected)
            area = self.card_area(self.selected) or self.lane_area(self.lanes[self.column])
            point = area.topLeft() + QPoint(24, 28)
        elif lane := self.lane_at(point):
            self.select(lane.column, self.card_at(point))
        self.menu_asked.emit(self.selected, self.viewport().mapToGlobal(point))

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Leave:
            self.hover(None)
        elif isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self.hint_at(event.pos())), self)
            return True
        return super().viewportEvent(event)

    def hint_at(self, point: QPoint) -> str:
        if self.carry or self.is_loading or (lane := self.lane_at(point)) is None:
            return ""
        if task_id := self.card_at(point):
            return self.face(task_id).words
        area, words = self.lane_area(lane), lane_art.heading_words
        has_buttons = not (lane.is_folded or self.is_read_only)
        if has_buttons and lane_art.add_button(area).contains(point):
            return _("Add a card (A)")
        if has_buttons and lane_art.fold_button(area).contains(point):
            return _("Fold the column (F)")
        heading = words(lane, self.arrangement.hours[lane.column])
        heading += f"\n{self.purpose(lane.column)}" * (not self.is_read_only)
        return heading if lane.is_folded or point.y() < HEADING else ""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, carry, self.is_keyed = Key(event.key()), self.carry, True
        lifts = bool(event.modifiers() & (Modifier.ShiftModifier | Modifier.AltModifier))
        is_enter = key in (Key.Key_Return, Key.Key_Enter)
        if carry and key is Key.Key_Escape and not carry.is_dropped:
            self.settle()
        elif carry and (carry.is_dropped or carry.pointer is not None):
            return
        elif key in STEPS and (carry or (lifts and (carry := self._pick_up(until_release=True)))):
            self._step_card(carry, *STEPS[key])
        elif key in STEPS:
            self._step_selection(*STEPS[key])
        elif carry:
            if (is_enter or key is Key.Key_Space) and not event.isAutoRepeat():
                self._drop(carry)
        elif key is Key.Key_Space and not event.isAutoRepeat():
            self._pick_up()
        elif is_enter and self.selected:
            self.opened.emit(self.selected)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        """Letting go of Shift or Alt drops the card, but only Enter starts an agent."""
        carry = self.carry
        if event.key() not in (Key.Key_Shift, Key.Key_Alt) or not carry or carry.is_dropped:
            return
        is_entering = carry.column is Column.IN_PROGRESS
        is_entering &= self.face(carry.id).card.task.column is not Column.IN_PROGRESS
        if self._drops_on_release and not is_entering:
            self._drop(carry)

    def focusInEvent(self, event: QFocusEvent) -> None:
        tabs = Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason
        self.is_keyed |= event.reason() in tabs
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self.carry and not self.carry.is_dropped:
            self.settle()
        self.viewport().update()

    def _press(self, lane: Lane, point: QPoint) -> None:
        area, thumb = self.lane_area(lane), lane.thumb()
        if self.carry or self.is_loading:
            return
        if lane.is_folded or (not self.is_read_only and lane_art.fold_button(area).contains(point)):
            self.fold_asked.emit(lane.column)
        elif lane_art.add_button(area).contains(point):
            self.add_asked.emit(lane.column)
        elif task_id := self.card_at(point):
            # It stays under the pointer, even if only a part of it is in sight.
            self.column, self.selected, self._pressed = lane.column, task_id, (task_id, point)
        elif thumb and point.x() >= area.right() - MARGIN and point.y() >= HEADING:
            grip = point.y() - self.cards_area(lane).y() - thumb[0]
            self._thumb = lane, grip if 0 <= grip <= thumb[1] else thumb[1] // 2
        self.viewport().update()

    def _pick_up(self, *, until_release: bool = False) -> Carry | None:
        if not self.is_read_only and self.selected in (ids := self.lanes[self.column].ids):
            home = self.column, ids.index(self.selected)
            self.carry, self._drops_on_release = Carry(self.selected, *home, home), until_release
            self.hover(None)
            self.viewport().update()
        return self.carry

    def _aim(self, carry: Carry, point: QPoint) -> None:
        carry.pointer = point
        if lane := self.lane_near(point):
            y, seats = point.y() - self.cards_area(lane).y(), lane.seats()
            below = (seat.at for seat in seats if y < seat.y + seat.height // 2)
            carry.column, carry.index = lane.column, next(below, seats[-1].at + 1 if seats else 0)
        if not self._scroller.isActive():
            self._scroller.start()
        self.viewport().update()

    def _scroll_at_edge(self) -> None:
        if not (carry := self.carry) or (point := carry.pointer) is None:
            self._scroller.stop()
            return
        lane, bar = self.lanes[carry.column], self.horizontalScrollBar()
        before, area = (bar.value(), lane.seats()), self.cards_area(lane)
        bar.setValue(bar.value() + _push(point.x(), 0, self.viewport().width()))
        lane.scroll(_push(point.y(), area.top() - EDGE // 2, area.bottom()))
        if (bar.value(), lane.seats()) == before:
            self._scroller.stop()
        else:
            self._aim(carry, point)

    def _shift(self, carry: Carry, column: Column, index: int) -> None:
        """Among the cards on screen. Nothing is saved yet."""
        slot, lane = self.lanes[carry.column].take(carry.index), self.lanes[column]
        carry.column, carry.index, carry.pointer = column, min(max(index, 0), len(lane.slots)), None
        lane.slots.insert(carry.index, slot)
        self.lay_out()
        self.select(column, carry.id)

    def _step_card(self, carry: Carry, columns: int, rows: int) -> None:
        column, index = _beside(carry.column, columns), carry.index + rows
        if column is not carry.column:
            whole = (seat.at for seat in self.lanes[column].seats() if seat.y >= 0)
            index = carry.home[1] if column is carry.home[0] else next(whole, 0)
        self._shift(carry, column, index)

    def _drop(self, carry: Carry) -> None:
        if (carry.column, carry.index) == carry.home:
            self.settle()
            return
        carry.is_dropped, slots = True, self.lanes[carry.column].slots
        self.viewport().unsetCursor()
        below = slots[carry.index + 1] if carry.index + 1 < len(slots) else None
        self.dropped.emit(carry.id, carry.column, below)

    def _step_selection(self, columns: int, rows: int) -> None:
        lane = self.lanes[_beside(self.column, columns)]
        seats, ids = lane.seats(), lane.ids
        if not seats:
            self.select(lane.column)
        elif self.selected in ids:
            index = min(max(ids.index(self.selected) + rows, 0), len(ids) - 1)
            self.select(lane.column, ids[index])
        else:
            area = self.card_area(self.selected)
            y = area.y() - HEADING if area else 0
            self.select(lane.column, min(seats, key=lambda seat: abs(seat.y - y)).id)


def _beside(column: Column, steps: int) -> Column:
    return COLUMNS[min(max(COLUMNS.index(column) + steps, 0), len(COLUMNS) - 1)]


def _push(at: int, start: int, end: int) -> int:
    """How far to scroll in one frame: the nearer the edge, the faster."""
    depth = max(at - end + EDGE, 0) - max(start + EDGE - at, 0)
    return round(min(max(depth, -2 * EDGE), 2 * EDGE) * 0.4)
