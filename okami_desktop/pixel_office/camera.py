"""Zoom and pan that keep every pixel of the art the same size."""

from PySide6.QtCore import QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QTransform, QWheelEvent
from PySide6.QtWidgets import QFrame, QGraphicsView

from okami_desktop.ui.layout import give_viewport

MOST_ZOOM = 6
# A fit may cut this much off the edges, to reach the next whole zoom. The top has the board.
CROPPED, CROPPED_AT_TOP = 42, 4
WHEEL_NOTCH = 120


class Camera(QGraphicsView):
    camera_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.is_fitted, self.is_following = True, False
        self.magnification = 1.0  # Screen pixels for one of the art. Whole, unless below one.
        self._wheel = 0
        give_viewport(self)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)

    @property
    def zoom(self) -> float:
        return self.magnification / self.devicePixelRatioF()

    def fit(self) -> None:
        ratio, room, size = self.devicePixelRatioF(), self.size(), self.sceneRect()
        if size.isEmpty():
            return
        whole, cropped = (
            ratio * min(room.width() / (size.width() - cut), room.height() / (size.height() - cut))
            for cut in (0, CROPPED)
        )
        self.is_fitted, self.is_following = True, False
        magnification = min(int(cropped), round(MOST_ZOOM * ratio)) or whole
        middle = min(size.center().y(), CROPPED_AT_TOP + room.height() * ratio / magnification / 2)
        self._magnify(magnification, QPointF(size.center().x(), middle))

    def zoom_by(self, steps: int, about: QPoint | None = None) -> None:
        about = about or self.viewport().rect().center()
        wanted: float = int(self.magnification) + steps
        if wanted < 1:
            self.fit()
            wanted = min(self.magnification, 1)
        wanted = min(wanted, round(MOST_ZOOM * self.devicePixelRatioF()))
        self.is_fitted = self.is_fitted and wanted == self.magnification
        offset = (
            QPointF(about - self.viewport().rect().center()) * self.devicePixelRatioF() / wanted
        )
        self._magnify(wanted, self.mapToScene(about) - offset)

    def pan(self, across: int, down: int) -> None:
        if self.is_following:
            self.is_following = False
            self.camera_changed.emit()
        for bar, step in ((self.horizontalScrollBar(), across), (self.verticalScrollBar(), down)):
            bar.setValue(bar.value() + step)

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
        self.setTransform(QTransform.fromScale(self.zoom, self.zoom))
        self.centerOn(centre)
        self.camera_changed.emit()
