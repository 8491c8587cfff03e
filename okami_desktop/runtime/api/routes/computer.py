import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.access import Scope
from okami_desktop.domain.desktop_control import (
    DisplayError,
    Holder,
    Keyboard,
    Limits,
    Mouse,
    NoHolderError,
    Position,
    Size,
)
from okami_desktop.runtime.api.routing import ApiError, Call, Encoded, Routes, unmasked
from okami_desktop.runtime.desktop_control.service import DesktopControl

ROUTES = Routes("Desktop control")
LOCKED = 403, 409, 412
Agent = Annotated[str, Meta(min_length=1, max_length=64)]


class LockBody(Struct):
    agent: Agent


class ScreenshotBody(Limits, frozen=True, kw_only=True):
    agent: Agent


class MouseBody(Mouse, frozen=True, kw_only=True):
    agent: Agent


class KeyboardBody(Keyboard, frozen=True, kw_only=True):
    agent: Agent


class DesktopStatus(Struct, omit_defaults=True):
    available: bool
    xdotool: bool
    screenshot: bool
    granted: bool
    held_by: str | None
    screen_size: Size | None = None
    reason: str = ""


class Locked(Struct):
    status: Literal["acquired", "already_held"]
    held_by: str


class Unlocked(Struct):
    status: Literal["released", "not_held"]


class Screenshot(Struct):
    image_base64: str
    width: int
    height: int
    format: Literal["png"]
    image_width: int
    image_height: int
    scale: float


class Acted(Struct):
    status: Literal["ok"]
    message: str


@ROUTES.add("GET", "/api/computer/status", Scope.READ)
async def computer_status(call: Call) -> DesktopStatus:
    """Whether desktop control can work here, is granted, and who holds it.

    `xdotool` says that mouse and keyboard work; that program is not needed. Where they do not,
    `reason` says why.
    """
    control = call.runtime.service(DesktopControl)
    try:
        size, reason = await control.probe(), ""
    except DisplayError as error:
        size, reason = None, str(error)
    works, holder = size is not None, control.holder.value
    held_by = holder.name if holder else None
    return DesktopStatus(works, works, works, control.is_granted.value, held_by, size, reason)


@ROUTES.add("POST", "/api/computer/lock", Scope.TASKS, errors=(403, 409))
async def lock_computer(call: Call, body: LockBody) -> Locked:
    """Take the desktop for 60 s, which each action renews.

    403 `NOT_GRANTED` until the user grants desktop control; 409 while another holds it.
    """
    is_new = call.runtime.service(DesktopControl).lock(Holder(body.agent))
    return Locked("acquired" if is_new else "already_held", body.agent)


@ROUTES.add("DELETE", "/api/computer/lock", Scope.TASKS, errors=(403,))
async def unlock_computer(call: Call, body: LockBody) -> Unlocked:
    """Let go of the desktop. 403 if another holds it."""
    was_held = call.runtime.service(DesktopControl).unlock(Holder(body.agent))
    return Unlocked("released" if was_held else "not_held")


@ROUTES.add("POST", "/api/computer/stop", Scope.TASKS)
async def stop_computer(call: Call) -> Acted:
    """Take the grant back at once. No route gives it."""
    call.runtime.service(DesktopControl).stop()
    return Acted("ok", "Desktop control is off.")


@ROUTES.add("POST", "/api/computer/screenshot", Scope.TASKS, errors=LOCKED)
async def take_screenshot(call: Call, body: ScreenshotBody) -> Encoded[Screenshot]:
    """The whole screen, shrunk to the limits. Needs the lock: 412 without, 409 if another has it.

    `width` and `height` are the screen's. Divide a place in the image by `scale` for the screen's.
    """
    with _needing_lock(call) as control:
        shot = await control.screenshot(Holder(body.agent), body)
    data, screen, image = base64.b64encode(shot.png).decode(), shot.screen, shot.image
    sizes = image.width, image.height, image.width / screen.width
    return unmasked(Screenshot(data, screen.width, screen.height, "png", *sizes))


@ROUTES.add("POST", "/api/computer/mouse", Scope.TASKS, errors=LOCKED)
async def use_mouse(call: Call, body: MouseBody) -> Acted:
    """Move, click, drag or scroll, in screen pixels from the top left. Needs the lock.

    403 `OWN_WINDOW` on Okami's windows; 409 `REQUEST_WAITING` while an agent waits for the user.
    """
    with _needing_lock(call) as control:
        await control.mouse(Holder(body.agent), body)
    return Acted("ok", body.words)


@ROUTES.add("POST", "/api/computer/keyboard", Scope.TASKS, errors=LOCKED)
async def use_keyboard(call: Call, body: KeyboardBody) -> Acted:
    """Type any text, or press keys such as `Return` or `ctrl+s`. Refused as the mouse is."""
    with _needing_lock(call) as control:
        await control.keyboard(Holder(body.agent), body)
    return Acted("ok", body.words)


@ROUTES.add("GET", "/api/computer/screen-size", Scope.READ, errors=(403, 409))
async def screen_size(call: Call) -> Size:
    """In pixels, over all monitors. Needs the grant, but not the lock."""
    return await call.runtime.service(DesktopControl).size()


@ROUTES.add("GET", "/api/computer/mouse-position", Scope.READ, errors=(403, 409))
async def mouse_position(call: Call) -> Position:
    """In screen pixels. Needs the grant, but not the lock."""
    return await call.runtime.service(DesktopControl).pointer()


@contextmanager
def _needing_lock(call: Call) -> Iterator[DesktopControl]:
    try:
        yield call.runtime.service(DesktopControl)
    except NoHolderError as error:
        raise ApiError(412, error.api_code, str(error)) from error
