"""What an agent can ask of the user's screen, mouse and keyboard, and who holds them."""

from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct

from okami_desktop.domain.errors import ConflictError, ForbiddenError, InvalidInputError
from okami_desktop.i18n import _, ngettext

LEASE_S = 60
Pixel = Annotated[int, Meta(ge=0, le=32_767)]
Length = Annotated[int, Meta(ge=1, le=32_767)]


class NotGrantedError(ForbiddenError):
    api_code = "NOT_GRANTED"


class NoHolderError(ConflictError):
    """The lock has to be taken first."""

    api_code = "NOT_LOCKED"


class DisplayError(ConflictError):
    """The display cannot be reached, or lacks something."""

    api_code = "DISPLAY_UNAVAILABLE"


class Mouse(Struct, frozen=True, kw_only=True):
    action: Literal["move", "click", "double_click", "drag", "scroll"]
    x: Pixel
    y: Pixel
    button: Annotated[int, Meta(ge=1, le=3, description="1 left, 2 middle, 3 right")] = 1
    to_x: Pixel | None = None
    to_y: Pixel | None = None
    scroll_direction: Literal["up", "down", "left", "right"] | None = None
    scroll_amount: Annotated[int, Meta(ge=1, le=100, description="Wheel clicks")] = 3

    def check(self) -> None:
        if self.action == "drag" and None in (self.to_x, self.to_y):
            raise InvalidInputError(_("A drag needs to_x and to_y."))
        if self.action == "scroll" and not self.scroll_direction:
            raise InvalidInputError(_("A scroll needs scroll_direction."))

    @property
    def words(self) -> str:
        return {
            "move": _("Move to {x}, {y}"),
            "click": _("Click at {x}, {y}"),
            "double_click": _("Double click at {x}, {y}"),
            "drag": _("Drag from {x}, {y} to {to_x}, {to_y}"),
            "scroll": _("Scroll at {x}, {y}"),
        }[self.action].format(x=self.x, y=self.y, to_x=self.to_x, to_y=self.to_y)


class Keyboard(Struct, frozen=True, kw_only=True):
    action: Literal["type", "key"]
    text: Annotated[str, Meta(min_length=1, max_length=4000)]

    @property
    def words(self) -> str:
        """Never what is typed, which may be a password."""
        if self.action == "key":
            return _("Press {keys}").format(keys=" ".join(self.text.split())[:60])
        count = len(self.text)
        words = ngettext("Type {count} character", "Type {count} characters", count)
        return words.format(count=count)


class Limits(Struct, frozen=True, kw_only=True):
    """A screenshot shrinks to fit them, and never grows."""

    max_width: Length | None = None
    max_height: Length | None = None


class Size(Struct, frozen=True):
    width: int
    height: int


class Position(Struct, frozen=True):
    x: int
    y: int


class Shot(Struct, frozen=True):
    png: bytes
    screen: Size
    image: Size


class Holder(Struct, frozen=True):
    name: str
    task_id: str = ""  # Empty for a program that calls the API.


class Deed(Struct, frozen=True):
    number: int
    at_ms: int
    agent: str
    kind: Literal["screenshot", "mouse", "keyboard"]
    words: str
    refusal: str = ""  # Why it was not done, or not to its end.


def why_unsupported(platform: str, environ: Mapping[str, str]) -> str:
    """Empty on X11."""
    if platform != "linux":
        return _("Desktop control works only on Linux with X11.")
    if environ.get("WAYLAND_DISPLAY") or environ.get("XDG_SESSION_TYPE") == "wayland":
        return on_wayland()
    if not environ.get("DISPLAY"):
        return _("Desktop control needs an X11 display, and DISPLAY is not set.")
    return ""


def on_wayland() -> str:
    return _(
        "This is a Wayland session, where an app cannot see or use other windows. "
        "Log in with an X11 session to use desktop control."
    )
