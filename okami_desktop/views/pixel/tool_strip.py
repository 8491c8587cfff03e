"""The buttons down the side of the scene, where they leave the header to the counts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column
from okami_desktop.ui.text import Label

WIDTH, BUTTON = 40, 32

Action = Callable[[], object]


class ToolStrip(Surface):
    def __init__(self, canvas: Canvas, hold_still: Action, pin: Action, save: Action) -> None:
        self._canvas = canvas
        self.scale = Label("", "small", "soft")
        self.scale.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.following = _tool(
            lambda: canvas.set_following(not canvas.is_following), "crosshair", _("Follow (F)")
        )
        self.still = _tool(hold_still, "snail", _("Reduce motion"))
        for each in (self.following, self.still):
            each.setCheckable(True)
        tools = column(
            _tool(partial(canvas.zoom_by, 1), "zoom-in", _("Zoom in (+)")),
            self.scale,
            _tool(partial(canvas.zoom_by, -1), "zoom-out", _("Zoom out (-)")),
            _tool(canvas.switch_fit, "scan", _("Fit the office or the desks (0)")),
            self.following,
            STRETCH,
            self.still,
            _tool(pin, "picture-in-picture-2", _("Keep on top in a small window")),
            _tool(save, "camera", _("Save a picture")),
            gap=4,
            margins=(4, 6, 4, 6),
        )
        super().__init__(tools, sides="lt")
        self.setFixedWidth(WIDTH)
        canvas.camera_changed.connect(self._refresh)

    def _refresh(self) -> None:
        scale = self._canvas.magnification
        self.scale.setText(formats.number(scale, 1 * (scale < 1)) + "×")
        self.following.setChecked(self._canvas.is_following)


def _tool(action: Action, icon: str, hint: str) -> Button:
    button = Button("", action, "segment", icon_name=icon, hint=hint)
    button.setFixedWidth(BUTTON)
    return button
