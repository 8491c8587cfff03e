"""Moves, clicks, drags and scrolls. Blocks."""

from Xlib import X

from okami_desktop.domain.desktop_control import Mouse
from okami_desktop.domain.errors import InvalidInputError, OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.desktop_control.halt import Halt
from okami_desktop.runtime.desktop_control.screen import Screen

WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
STEP_S = 0.012
DRAG_STEPS = 12  # An app takes a single jump for no drag at all.


def use_mouse(order: Mouse, screen: Screen, halt: Halt) -> None:
    start = order.x, order.y
    end = (order.to_x or 0, order.to_y or 0) if order.action == "drag" else start
    size = screen.size()
    for x, y in (start, end):
        if x >= size.width or y >= size.height:
            message = _("{x}, {y} is outside the screen, which has {width} × {height} pixels.")
            raise InvalidInputError(message.format(x=x, y=y, width=size.width, height=size.height))
    halt.pause()
    screen.move(*start)
    if order.action == "drag":
        _drag(screen, halt, order.button, start, end)
    elif order.action == "scroll":
        _click(screen, halt, WHEEL[order.scroll_direction or ""], order.scroll_amount, start)
    elif order.action != "move":
        _click(screen, halt, order.button, 2 if order.action == "double_click" else 1, start)


def _click(screen: Screen, halt: Halt, button: int, count: int, place: tuple[int, int]) -> None:
    for _each in range(count):
        halt.pause(STEP_S)
        screen.move(*place)  # The user may have moved it meanwhile.
        screen.check_pointer()
        screen.send((X.ButtonPress, button), (X.ButtonRelease, button))


def _drag(
    screen: Screen, halt: Halt, button: int, start: tuple[int, int], end: tuple[int, int]
) -> None:
    halt.pause(STEP_S)
    screen.move(*start)
    screen.check_pointer()
    screen.send((X.ButtonPress, button))
    try:
        for step in range(1, DRAG_STEPS + 1):
            halt.pause(STEP_S)
            screen.move(
                *(a + (b - a) * step // DRAG_STEPS for a, b in zip(start, end, strict=True))
            )
        halt.pause(STEP_S)
        screen.check_pointer()
    except OkamiError:
        screen.move(*start)  # What is being dragged goes back, and is not dropped half way.
        raise
    finally:
        screen.send((X.ButtonRelease, button))
