"""The office on screen: its clock, and what the pointer and the keyboard do to it."""

import time
from collections.abc import Callable
from math import inf

from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsView, QLabel, QToolTip

from okami_desktop.domain.hosts import HostState
from okami_desktop.i18n import _
from okami_desktop.pixel_office import words
from okami_desktop.pixel_office.art.model import TILE, Box
from okami_desktop.pixel_office.bubbles import INK, plate
from okami_desktop.pixel_office.camera import Camera
from okami_desktop.pixel_office.figure import Figure
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.pixel_office.scene import BOARD, FRAME_S, OfficeScene, Thing
from okami_desktop.ui import theme
from okami_desktop.ui.text import tooltip

PAN_STEP = 64
_WAYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class Canvas(Camera):
    person_opened = Signal(object)
    rack_opened = Signal(object)
    board_opened = Signal()
    dismissed = Signal()  # By Escape, or a click on the floor.
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.stage = OfficeScene()
        self.clock: Callable[[], float] = time.monotonic
        self.stage.setParent(self)
        self.timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.tick)
        self._is_in_sight = False  # A minimised window still counts as visible to Qt.
        self._pressed_at: QPoint | None = None
        self._pressed: Thing = None
        self._is_dragging = False
        self.setScene(self.stage)
        self.setInteractive(False)  # The scene's own search for items under the pointer is slow.
        self.setMouseTracking(True)
        self.viewport().setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setBackgroundBrush(theme.color("rail"))
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.setOptimizationFlag(QGraphicsView.OptimizationFlag.DontSavePainterState)
        self.setOptimizationFlag(QGraphicsView.OptimizationFlag.DontAdjustForAntialiasing)
        self.setAccessibleName(_("Pixel office"))
        self._caption = QLabel(self)
        self._caption.hide()
        self.camera_changed.connect(self._look)

    @property
    def selected(self) -> Figure | None:
        return self.stage.figures.get(self.stage.selected)

    @property
    def _is_running(self) -> bool:
        """A frame is about to come anyway."""
        return self.timer.isActive() and self.timer.interval() <= FRAME_S * 1000

    def show_picture(self, picture: Picture, *, at_once: bool = False) -> None:
        size, caption = self.stage.sceneRect(), self.stage.picture.caption
        self.stage.show(picture, self.clock(), at_once=at_once)
        if picture.caption != caption:
            label = plate(
                picture.caption, 400, self.devicePixelRatioF(), theme.DARK["magenta"], INK
            )
            self._caption.setPixmap(label)
            self._caption.adjustSize()
            self._caption.setVisible(bool(picture.caption))
        if size != self.stage.sceneRect():
            self.desks = QRectF(*self.stage.office.plan.hall)
            self.refit()
            self.reveal()
        # For the first picture the floor was enough work, and the fit has asked for a frame.
        if not size.isEmpty() and (at_once or not self._is_running):
            self.tick()

    def hold_still(self, is_still: bool) -> None:
        if is_still != self.stage.office.is_instant:
            self.stage.hold_still(is_still)
            self.tick()

    def tick(self) -> None:
        if not self._is_in_sight:
            return
        wait_s = self.stage.tick(self.clock())
        if self.is_following and (figure := self.selected):
            self.centerOn(figure.at[0], figure.at[1] - TILE)
        if wait_s == inf:
            self.timer.stop()
        elif (wait_ms := max(round(wait_s * 1000), 1)) != self.timer.interval() or (
            not self.timer.isActive()
        ):
            self.timer.start(wait_ms)

    def set_following(self, is_following: bool) -> None:
        if is_following and not self.selected:
            self._step((0, 0))
        self.is_following = is_following and self.selected is not None
        room, size = self.size(), self.stage.sceneRect().size() * self.zoom
        if self.is_following and room.width() >= size.width() and room.height() >= size.height():
            self.zoom_by(1)  # All is in sight, so following would change nothing.
        self.camera_changed.emit()
        self.tick()

    def select(self, key: str) -> None:
        self.stage.single_out(key, self.stage.hovered)
        person = self.stage.picture.people.get(key)
        self.setAccessibleDescription(
            words.summary(person, self.stage.picture.people) if person else ""
        )
        if not key and self.is_following:
            self.set_following(False)
        self.tick()
        self.reveal()

    def reveal(self) -> None:
        if figure := self.selected:
            self.ensureVisible(*figure.box, 110, 50)

    def photograph(self) -> QPixmap:
        """What is in sight of the office, with its caption."""
        area = self.mapFromScene(self.stage.sceneRect()).boundingRect().adjusted(0, 0, -1, -1)
        return self.grab(area.intersected(self.rect()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._is_in_sight = True
        self.timer.start(0)

    def hideEvent(self, event: QHideEvent) -> None:
        self._is_in_sight = False
        self.timer.stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.refit()
        self._look()
        self.reveal()
        self.resized.emit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._look()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            text = self.summary_of(self._thing_at(event.pos()))
            near = QRect(event.pos() - QPoint(8, 8), event.pos() + QPoint(8, 8))
            QToolTip.showText(event.globalPos(), tooltip(text), self.viewport(), near)
            return True
        if event.type() is QEvent.Type.Leave:
            self._hover(None)
        elif event.type() is QEvent.Type.DevicePixelRatioChange:
            self.fit()
        return super().viewportEvent(event)

    def summary_of(self, thing: Thing) -> str:
        if isinstance(thing, Figure):
            return words.summary(thing.actor.person, self.stage.picture.people)
        if isinstance(thing, HostState):
            return words.rack_summary(thing, self.stage.picture.zone)
        return words.board_summary(self.stage.picture.columns) if thing else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at, self._is_dragging = event.position().toPoint(), False
        self._pressed = self._thing_at(self._pressed_at)  # It may have walked on by the release.

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if self._pressed_at is None or not event.buttons():
            self._hover(self._thing_at(at))
            return
        moved = at - self._pressed_at
        if self._is_dragging or moved.manhattanLength() >= QApplication.startDragDistance():
            self._pressed_at, self._is_dragging = at, True
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.pan(-moved.x(), -moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_click = self._pressed_at is not None and not self._is_dragging
        self._pressed_at = None
        self._hover(self._thing_at(event.position().toPoint()))
        if is_click and event.button() is Qt.MouseButton.LeftButton:
            self._open(self._pressed)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click may have moved the scene, so the second would hit something else."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers = Qt.Key(event.key()), event.modifiers()
        if key in _WAYS and modifiers & Qt.KeyboardModifier.ShiftModifier:
            self.pan(*(PAN_STEP * each for each in _WAYS[key]))
        elif key in _WAYS:
            self._step(_WAYS[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.selected:
            self._open(self.selected)
        elif key is Qt.Key.Key_Escape:
            self._open(None)
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.zoom_by(-1 if key is Qt.Key.Key_Minus else 1)
        elif key is Qt.Key.Key_0:
            self.switch_fit()
        elif key is Qt.Key.Key_F:
            self.set_following(not self.is_following)
        else:
            event.ignore()

    def _thing_at(self, at: QPoint) -> Thing:
        point = self.mapToScene(at)
        return self.stage.thing_at(point.x(), point.y())

    def _hover(self, thing: Thing) -> None:
        shape = Qt.CursorShape.PointingHandCursor if thing else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)
        key = thing.actor.person.key if isinstance(thing, Figure) else ""
        if key != self.stage.hovered:
            self.stage.single_out(self.stage.selected, key)
            self.tick()

    def _open(self, thing: Thing) -> None:
        if isinstance(thing, Figure):
            self.select(thing.actor.person.key)
            self.person_opened.emit(thing.actor.person)
        elif isinstance(thing, HostState):
            self.rack_opened.emit(thing)
        elif thing == BOARD:
            self.board_opened.emit()
        else:
            self.select("")
            self.dismissed.emit()

    def _step(self, way: tuple[int, int]) -> None:
        """Selects the nearest person that way; with none selected, the most pressing."""
        figures = [each for each in self.stage.figures.values() if not each.actor.is_leaving]
        if (here := self.selected) is None:
            ranked = [(each.actor.person.deed.rank, each.at, each) for each in figures]
        else:
            ranked = []
            for each in figures:
                x, y = each.at[0] - here.at[0], each.at[1] - here.at[1]
                if (ahead := x * way[0] + y * way[1]) > 0:
                    ranked.append((ahead + 2 * abs(x * way[1] + y * way[0]), each.at, each))
        if ranked:
            self.select(min(ranked, key=lambda each: each[:2])[2].actor.person.key)

    def _look(self) -> None:
        corner = self.mapFromScene(0, 0)
        size = self.stage.sceneRect().size() * self.zoom
        office = QRect(corner, size.toSize()).intersected(self.viewport().rect())
        self._caption.move(office.topLeft() + QPoint(6, 6))
        sight = Box(
            office.x() - corner.x(), office.y() - corner.y(), office.width(), office.height()
        )
        self.stage.look_through(sight, self.zoom, self.devicePixelRatioF())
        if self._is_in_sight and not self._is_running:
            self.timer.start(0)
