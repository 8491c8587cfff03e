"""The buttons for zoom, fit and follow."""

from functools import partial

from PySide6.QtCore import Qt

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, row
from okami_desktop.ui.text import Label


class CameraBar(Surface):
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        out, closer, fit, self.following = (
            Button("", action, "segment", icon_name=icon, hint=hint)
            for action, icon, hint in (
                (partial(canvas.zoom_by, -1), "zoom-out", _("Zoom out (-)")),
                (partial(canvas.zoom_by, 1), "zoom-in", _("Zoom in (+)")),
                (canvas.fit, "scan", _("Fit the office (0)")),
                (
                    lambda: canvas.set_following(not canvas.is_following),
                    "crosshair",
                    _("Follow (F)"),
                ),
            )
        )
        self.following.setCheckable(True)
        self.scale = Label("", "mono", "soft")
        self.scale.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scale.setFixedWidth(38)
        super().__init__(row(out, self.scale, closer, fit, self.following, gap=0))
        canvas.camera_changed.connect(self._refresh)

    def _refresh(self) -> None:
        scale = self._canvas.magnification
        self.scale.setText(formats.number(scale, 2 * (scale < 1)) + "×")
        self.following.setChecked(self._canvas.is_following)
