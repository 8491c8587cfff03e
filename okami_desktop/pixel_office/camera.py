"""Zoom and pan that keep every pixel of the art the same size."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsView

from okami_desktop.pixel_office.sprite import NEAR
from okami_desktop.ui.layout import give_viewport

MOST_ZOOM = 6
# A fit may cut this much off the edges, to reach the next whole zoom. The top has the board.
CROPPED, CROPPED_AT_TOP = 42, 4
WHEEL_NOTCH = 120
# At 150% an edge can fall on the middle of a screen pixel, which each repaint rounds its own way.
NUDGE = 1 / 16


class Camera(QGraphicsView):
    camera_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.is_fitted, self.is_following = True, False
        self.magnification = 1.0  # Screen pixels for one of the art. Whole, unless below one.
        self.desks = QRectF()  # The part of the scene that a fit never leaves out.
        self.keeps_zoom = False  # Through a change of size.
        self._wants_all = False
        self._wheel = 0
        give_viewport(self)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)

    @property
    def zoom(self) -> float:
        return self.magnification / self.devicePixelRatioF()

    @property
    def is_on_desks(self) -> bool:
        return self.is_fitted and not self.keeps_zoom and self.magnification > self._fit_of_all

    def fit(self) -> None:
        """All of the office, unless that is tiny and the desks alone can be shown larger."""
        if not self.sceneRect().isEmpty():
            self.is_fitted, self.is_following = True, False
            self._frame(self._fit_of_all if self._wants_all else self._best_fit)

    def refit(self) -> None:
        """After a change of size, unless the user has chosen what to look at."""
        if self.is_fitted and not self.is_following:
            if self.keeps_zoom:
                self._frame(self.magnification)
            else:
                self.fit()

    def _frame(self, magnification: float) -> None:
        ratio, room, size = self.devicePixelRatioF(), self.size(), self.sceneRect()
        width, height = (each * ratio / magnification for each in (room.width(), room.height()))
        # What has to be cut goes from the garden first, and from the bottom.
        across = min(size.center().x(), max(width / 2, self.desks.right() - width / 2))
        down = min(
            size.center().y(), max(CROPPED_AT_TOP + height / 2, self.desks.bottom() - height / 2)
        )
        self._magnify(magnification, QPointF(across, down))

    def switch_fit(self) -> None:
        """Where the two differ, by turns all of the office and its desks."""
        self._wants_all = self._fit_of_all < self._best_fit and not (
            self.is_fitted and self._wants_all
        )
        self.fit()

    @property
    def _fit_of_all(self) -> float:
        size, most = self.sceneRect(), round(MOST_ZOOM * self.devicePixelRatioF())
        cropped = self._room_for(size.adjusted(0, 0, -CROPPED, -CROPPED))
        return min(int(cropped), most) or self._room_for(size)

    @property
    def _best_fit(self) -> float:
        closer = min(int(self._room_for(self.desks)), int(NEAR * self.devicePixelRatioF()))
        return max(self._fit_of_all, closer)

    def _room_for(self, part: QRectF) -> float:
        """The magnification at which it fills the view."""
        shares = self.width() / max(part.width(), 1), self.height() / max(part.height(), 1)
        return self.devicePixelRatioF() * min(shares)

    def zoom_by(self, steps: int, about: QPoint | None = None) -> None:
        about = about or self.viewport().rect().center()
        wanted: float = int(self.magnification) + steps
        if wanted < 1:
            wanted = min(self._fit_of_all, 1)
        wanted = min(wanted, round(MOST_ZOOM * self.devicePixelRatioF()))
        self.is_fitted = self.is_fitted and wanted == self.magnification
        offset = (
            QPointF(about - self.viewport().rect().center()) * self.devicePixelRatioF() / wanted
        )
        self._magnify(wanted, self.mapToScene(about) - offset)

    def pan(self, across: int, down: int) -> None:
        before = self.is_fitted, self.is_following
        self.is_following = False
        for bar, step in ((self.horizontalScrollBar(), across), (self.verticalScrollBar(), down)):
            value = bar.value()
            bar.setValue(value + step)
            self.is_fitted &= bar.value() == value
        if before != (self.is_fitted, self.is_following):
            self.camera_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        is_touchpad = event.phase() is not Qt.ScrollPhase.NoScrollPhase
        if is_touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(-event.pixelDelta().x(), -event.pixelDelta().y())
            return
        self._wheel += event.angleDelta().y()
        if steps := int(self._wheel / WHEEL_NOTCH):
            self._wheel -= steps * WHEEL_NOTCH
            self.zoom_by(steps, event.position().toPoint())

    def _magnify(self, magnification: float, centre: QPointF) -> None:
        self.magnification = magnification
        nudge = 0 if self.devicePixelRatioF().is_integer() else NUDGE
        self.setTransform(QTransform(self.zoom, 0, 0, self.zoom, nudge, nudge))
        self.centerOn(centre)
        self.camera_changed.emit()
