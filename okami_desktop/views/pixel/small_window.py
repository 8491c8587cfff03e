"""The office in a small window that stays above the others."""

from PySide6.QtCore import QSize, Qt

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.ui.layout import column
from okami_desktop.views.base import Context, View
from okami_desktop.views.pixel.feed import Feed

FIRST_SIZE, LEAST_SIZE = QSize(592, 384), QSize(240, 160)
FROM_CORNER = 40


class SmallWindow(View):
    """It has no parent, or it would be minimised together with the main window."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setWindowFlags(Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(" · ".join([_("Pixel office"), *[_("Demo")] * self.runtime.is_demo]))
        self.canvas = Canvas()
        self.setLayout(column((self.canvas, 1), Feed(context, self._show), gap=0))
        self.setMinimumSize(LEAST_SIZE)
        self.resize(FIRST_SIZE)
        room = self.screen().availableGeometry().adjusted(0, 0, -FROM_CORNER, -FROM_CORNER)
        self.move(room.bottomRight() - self.rect().bottomRight())
        self.follow(self.runtime.settings, lambda now: self.canvas.hold_still(now.reduced_motion))

    def _show(self, picture: Picture, at_once: bool) -> None:
        self.canvas.show_picture(picture, at_once=at_once)
