"""A cell's colours in either theme. Text stays readable, whatever ground a program expected."""

from functools import lru_cache

from pyte.graphics import FG_BG_256

from okami_desktop.ui import theme
from okami_desktop.ui.terminal.cells import Colour, Style

Rgb = tuple[int, int, int]
GROUND, INK = "page", "text"
LEAST_CONTRAST = 4.5
_SIXTEEN = {
    "dark": "1a1a26 ff5c5f 5fd37f f3ba25 6c9bff ff5fd8 00dfe8 c9cad6 "
    "7c7d93 ff8a8c 8be8a4 ffd666 9bbaff ff94e5 74f0f5 ffffff",
    "light": "14141c c21f26 14753a 875e00 2456c9 b3128e 00707c d4d4de "
    "5f6075 e5393f 27a055 d99a06 4779ef dd3fb7 0ba3b2 ffffff",
}


def default_style() -> str:
    """In tmux's words."""
    return f"fg={theme.hex_color(INK)},bg={theme.hex_color(GROUND)}"


@lru_cache(maxsize=2048)
def inks(style: Style, theme_name: str) -> tuple[Rgb, Rgb, Rgb]:
    """The ground, the colour of shapes, and that of text."""
    ink = _resolve(style.fg, INK, theme_name)
    ground = _resolve(style.bg, GROUND, theme_name)
    if style.reverse:
        ink, ground = ground, ink
    if style.hidden:
        return ground, ground, ground
    if style.dim:
        ink = _mix(ink, ground, 0.45)
    return ground, ink, _readable(ink, ground)


def contrast(one: Rgb, other: Rgb) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _resolve(colour: Colour, default: str, theme_name: str) -> Rgb:
    if isinstance(colour, tuple):
        return colour
    if colour is None:
        code = theme.hex_color(default)[1:]
    else:
        code = _SIXTEEN[theme_name].split()[colour] if colour < 16 else FG_BG_256[colour]
    red, green, blue = bytes.fromhex(code)
    return red, green, blue


def _readable(ink: Rgb, ground: Rgb) -> Rgb:
    extreme = (0, 0, 0) if _luminance(ground) > 0.179 else (255, 255, 255)
    steps = (_mix(ink, extreme, step / 8) for step in range(8))
    return next((each for each in steps if contrast(each, ground) >= LEAST_CONTRAST), extreme)


def _mix(one: Rgb, other: Rgb, share: float) -> Rgb:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


_LINEAR = [n / 3294.6 if n <= 10 else ((n / 255 + 0.055) / 1.055) ** 2.4 for n in range(256)]


def _luminance(colour: Rgb) -> float:
    return 0.2126 * _LINEAR[colour[0]] + 0.7152 * _LINEAR[colour[1]] + 0.0722 * _LINEAR[colour[2]]
