"""The office in a small window that stays above the others."""

from typing import ClassVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.pixel_office.picture import Picture
from okami_desktop.ui import theme
from okami_desktop.ui.layout import column
from okami_desktop.views.base import Context, View
from okami_desktop.views.pixel.feed import Feed
from okami_desktop.views.pixel.view import PixelView

FIRST_SIZE, LEAST_SIZE = QSize(592, 384), QSize(240, 160)
FROM_CORNER = 40


class SmallWindow(View):
    """It has no parent, or it would be minimised together with the main window."""

    pinned: ClassVar["SmallWindow | None"] = None  # No view keeps it: a new look rebuilds them.

    @classmethod
    def pin(cls, context: Context, main: QWidget) -> None:
        cls.pinned = cls.pinned or cls(context, main)
        cls.pinned.showNormal()
        cls.pinned.raise_()

    def __init__(self, context: Context, main: QWidget) -> None:
        super().__init__(context)
        self._main, self.canvas = main, Canvas()
        main.destroyed.connect(self.close)
        self.setWindowFlags(Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._take_look()
        self.setLayout(column((self.canvas, 1), Feed(context, self._show), gap=0))
        self.setMinimumSize(LEAST_SIZE)
        self.resize(FIRST_SIZE)
        room = self.screen().availableGeometry().adjusted(0, 0, -FROM_CORNER, -FROM_CORNER)
        self.move(room.bottomRight() - self.rect().bottomRight())
        self.follow(self.runtime.settings, lambda now: self.canvas.hold_still(now.reduced_motion))
        self.canvas.person_opened.connect(lambda who: self._come_forward().open_person(who))
        self.canvas.rack_opened.connect(lambda host: self._come_forward().open_host(host))
        self.canvas.board_opened.connect(lambda: self._come_forward().open_board())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.LanguageChange):
            self._take_look()

    def closeEvent(self, event: QCloseEvent) -> None:
        SmallWindow.pinned = None

    def _take_look(self) -> None:
        self.setWindowTitle(" · ".join([_("Pixel office"), *[_("Demo")] * self.runtime.is_demo]))
        self.canvas.setBackgroundBrush(theme.color("rail"))

    def _come_forward(self) -> PixelView:
        self.shell.open_view("pixel")
        main = self._main
        main.setWindowState(main.windowState() & ~Qt.WindowState.WindowMinimized)
        main.show()
        main.raise_()
        main.activateWindow()
        (view,) = main.findChildren(PixelView)
        view.set_replaying(False)
        return view

    def _show(self, picture: Picture, at_once: bool) -> None:
        self.canvas.show_picture(picture, at_once=at_once)
