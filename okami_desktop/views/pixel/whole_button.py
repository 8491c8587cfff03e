"""A button over the scene that shows while the view has left rooms out of its own accord."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.ui.controls import Button

FROM_CORNER = QPoint(6, 2)


class WholeButton(Button):
    def __init__(self, canvas: Canvas, beside: QWidget) -> None:
        """It is no child of the canvas, or it would be in a saved picture."""
        super().__init__(_("Whole office"), canvas.switch_fit, "chip", icon_name="scan", hint="0")
        self._canvas = canvas
        self.setParent(beside)
        self.hide()
        canvas.camera_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.adjustSize()
        self.move(self._canvas.geometry().bottomRight() - self.rect().bottomRight() - FROM_CORNER)
        self.setVisible(self._canvas.is_on_desks)
