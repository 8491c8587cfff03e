"""Colours and type. Widgets read them when built, and the window is rebuilt when they change."""

import os
from functools import cache
from typing import Literal

from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontMetrics

from okami_desktop.assets import asset_path

SANS, MONO = "Space Grotesk", "JetBrains Mono"

# Surfaces from back to front, then text, accents and states. Every colour from "text" on meets
# WCAG AA on every surface.
DARK = {
    "rail": "#060609",
    "page": "#0b0b12",
    "card": "#11111b",
    "raised": "#1a1a26",
    "line": "#222233",
    "edge": "#36374b",
    "on_accent": "#060609",
    "text": "#f4f4f8",
    "soft": "#b9bac8",
    "mute": "#8b8ca1",
    "orange": "#ff7527",
    "magenta": "#ff39d1",
    "cyan": "#00dfe8",
    "violet": "#a58bff",
    "success": "#5fd37f",
    "warning": "#f3ba25",
    "danger": "#ff5c5f",
}
LIGHT = {
    "rail": "#ededf2",
    "page": "#f6f6f9",
    "card": "#ffffff",
    "raised": "#ececf2",
    "line": "#dcdce6",
    "edge": "#b9bac8",
    "on_accent": "#ffffff",
    "text": "#14141c",
    "soft": "#3f4053",
    "mute": "#5f6075",
    "orange": "#b54500",
    "magenta": "#b3128e",
    "cyan": "#00707c",
    "violet": "#6a45d1",
    "success": "#14753a",
    "warning": "#875e00",
    "danger": "#c21f26",
}
# Text on white has to be dark; bars of the same colours would look muddy.
LIGHT_FILLS = {
    "orange": "#f2701f",
    "magenta": "#dd3fb7",
    "cyan": "#0ba3b2",
    "violet": "#8b6cf0",
    "success": "#27a055",
    "warning": "#d99a06",
    "danger": "#e5393f",
}

Style = Literal["figure", "title", "heading", "strong", "prose", "body", "small", "caption", "mono"]
_STYLES: dict[Style, tuple[str, int, QFont.Weight]] = {
    "figure": (SANS, 26, QFont.Weight.Medium),
    "title": (SANS, 19, QFont.Weight.DemiBold),
    "heading": (SANS, 15, QFont.Weight.DemiBold),
    "strong": (SANS, 13, QFont.Weight.Medium),
    "prose": (SANS, 14, QFont.Weight.Normal),
    "body": (SANS, 13, QFont.Weight.Normal),
    "small": (SANS, 12, QFont.Weight.Normal),
    "caption": (MONO, 10, QFont.Weight.Medium),
    "mono": (MONO, 12, QFont.Weight.Normal),
}

name = "dark"


def use(theme_name: str) -> None:
    global name
    name = theme_name


def hex_color(tone: str) -> str:
    return (DARK if name == "dark" else LIGHT)[tone]


def color(tone: str, opacity: float = 1.0) -> QColor:
    return _color(hex_color(tone), opacity)


def fill(tone: str, opacity: float = 1.0) -> QColor:
    """The colour for a shape rather than for text."""
    return _color(LIGHT_FILLS.get(tone, LIGHT[tone]) if name == "light" else DARK[tone], opacity)


def blend(tone: str, surface: str, share: float) -> QColor:
    """An opaque tint, for where a translucent one would be painted twice."""
    top, below = fill(tone), color(surface)
    channels = (QColor.redF, QColor.greenF, QColor.blueF)
    red, green, blue = (each(top) * share + each(below) * (1 - share) for each in channels)
    return QColor.fromRgbF(red, green, blue)


@cache
def _color(value: str, opacity: float) -> QColor:
    made = QColor(value)
    made.setAlphaF(opacity)
    return made


@cache
def load_fonts() -> None:
    for file in sorted(os.listdir(asset_path("fonts"))):
        if file.endswith(".ttf"):
            QFontDatabase.addApplicationFont(asset_path("fonts", file))


@cache
def font(style: Style) -> QFont:
    family, size_px, weight = _STYLES[style]
    made = QFont(family)
    made.setPixelSize(size_px)
    made.setWeight(weight)
    made.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    made.setFeature(QFont.Tag("calt"), 0)  # Code shows the characters that were written.
    if style == "caption":
        made.setCapitalization(QFont.Capitalization.AllUppercase)
        made.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 0.9)
    return made


@cache
def metrics(style: Style) -> QFontMetrics:
    return QFontMetrics(font(style))
