"""A connection to the X server, and whose window input would reach there. Blocks."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import Xlib.threaded  # noqa: F401 - It has to come before the first connection.
from Xlib import X, error
from Xlib.display import Display

from okami_desktop.domain.desktop_control import (
    DisplayError,
    Limits,
    Position,
    Shot,
    Size,
    on_wayland,
)
from okami_desktop.domain.errors import ConflictError, ForbiddenError
from okami_desktop.i18n import _

Window = Any
OWN_CLASS = "okami"  # Of the demo and of another data folder's window too.
STRIP_ROWS = 32
ALL_PLANES = 0xFFFF_FFFF
_UNREACHABLE = OSError, error.DisplayError, error.ConnectionClosedError, error.XauthError


class Screen:
    def __init__(self, display: Any) -> None:
        self.display, self.root = display, display.screen().root

    def size(self) -> Size:
        area = self.root.get_geometry()
        return Size(area.width, area.height)

    def pointer(self) -> Position:
        found = self.root.query_pointer()
        return Position(found.root_x, found.root_y)

    def shot(self, limits: Limits) -> Shot:
        from PIL import Image

        if (depth := self.root.get_geometry().depth) not in (24, 32):
            message = _("A screenshot needs 24-bit colour, and this display has {depth}.")
            raise DisplayError(message.format(depth=depth))
        screen = self.size()
        image = Image.new("RGB", (screen.width, screen.height), None)
        # In strips: Pillow's own grab keeps the interpreter, and so our window, until it is done.
        for top in range(0, screen.height, STRIP_ROWS):
            size = screen.width, min(STRIP_ROWS, screen.height - top)
            strip = self.root.get_image(0, top, *size, X.ZPixmap, ALL_PLANES).data
            image.paste(Image.frombytes("RGB", size, strip, "raw", "BGRX"), (0, top))
        room = limits.max_width or screen.width, limits.max_height or screen.height
        image.thumbnail(room, Image.Resampling.LANCZOS)
        image.save(png := io.BytesIO(), "PNG", compress_level=3)
        return Shot(png.getvalue(), screen, Size(*image.size))

    def send(self, *events: tuple[int, int]) -> None:
        """Presses and releases. The server is never grabbed: our own window could deadlock."""
        for kind, number in events:
            self.display.xtest_fake_input(kind, number)
        self.display.sync()

    def move(self, x: int, y: int) -> None:
        self.display.xtest_fake_input(X.MotionNotify, x=x, y=y)
        self.display.sync()

    def check_pointer(self) -> None:
        windows = self._under_pointer()
        if any(map(self._is_own, windows)) or (windows and self._frames_own(windows[0])):
            message = _("That is one of Okami's own windows, which only the user may use.")
            raise ForbiddenError(message, code="OWN_WINDOW")

    def check_focus(self) -> None:
        if any(map(self._is_own, self.focused())):
            message = _("Okami's own window has the keyboard. Click another window first.")
            raise ForbiddenError(message, code="OWN_WINDOW")

    def focused(self) -> list[Window]:
        """The window that keys would go to, with those around it."""
        window, windows = self.display.get_input_focus().focus, []
        if isinstance(window, int) or window == self.root:  # Keys follow the pointer.
            return self._under_pointer()
        with suppress(error.BadWindow):
            while window and window != self.root:
                windows.append(window)
                window = window.query_tree().parent
        return windows

    def property_of(self, window: Window, name: str) -> Any:
        with suppress(error.BadWindow):
            if found := window.get_property(self.display.get_atom(name), X.AnyPropertyType, 0, 64):
                return found.value
        return ()

    def _under_pointer(self) -> list[Window]:
        window, windows = self.root, []
        with suppress(error.BadWindow):
            while window := window.query_pointer().child:
                windows.append(window)
        return windows

    def _is_own(self, window: Window) -> bool:
        names = bytes(self.property_of(window, "WM_CLASS")).lower().split(b"\0")
        return OWN_CLASS.encode() in names or os.getpid() in self.property_of(window, "_NET_WM_PID")

    def _frames_own(self, window: Window) -> bool:
        """A title bar belongs to the window manager, but closes the window inside it."""
        if self.property_of(window, "WM_STATE"):
            return self._is_own(window)
        with suppress(error.BadWindow):
            return any(map(self._frames_own, window.query_tree().children))
        return False


@contextmanager
def open_screen(name: str) -> Iterator[Screen]:
    try:
        display = Display(name)
        try:
            if display.query_extension("XWAYLAND"):
                raise DisplayError(on_wayland())
            if not display.has_extension("XTEST"):
                raise DisplayError(_("This X server takes no input from programs (no XTEST)."))
            yield Screen(display)
        finally:
            with suppress(*_UNREACHABLE):
                display.close()
    except _UNREACHABLE as cause:
        message = _("Cannot use the display {name}: {cause}")
        raise DisplayError(message.format(name=name, cause=cause)) from cause
    except error.XError as cause:
        message = _("The display refused: {cause}. Take a screenshot and try again.")
        raise ConflictError(message.format(cause=type(cause).__name__)) from cause
