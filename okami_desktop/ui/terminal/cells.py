"""Turns one row of a screen, with its escape sequences, into cells."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

import pyte
from pyte.screens import wcwidth

Colour = int | tuple[int, int, int] | None  # One of the 256, a true colour, or the default.
JOINER, AS_EMOJI = "\u200d", "\ufe0f"
SECOND_HALF = ""  # The cell that a wide character reaches into.
# pyte's parser knows no colons. Every kind of underline is drawn as the plain one.
_WITH_COLONS = re.compile(r"(?<=[\[;])(?:(4):[1-5]|5:3)(?=[\d;:]*m)")


class Style(NamedTuple):
    fg: Colour = None
    bg: Colour = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    reverse: bool = False
    hidden: bool = False
    struck: bool = False
    draws_lines: bool = False  # In the VT100's character set.


class Row(NamedTuple):
    chars: tuple[str, ...]
    styles: tuple[Style, ...]
    next_style: Style  # In which the next row begins.


PLAIN = Style()
_ATTRIBUTES: dict[int, dict[str, Any]] = {
    0: {name: value for name, value in PLAIN._asdict().items() if name != "draws_lines"},
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    4: {"underline": True},
    7: {"reverse": True},
    8: {"hidden": True},
    9: {"struck": True},
    39: {"fg": None},
    49: {"bg": None},
    **{30 + number: {"fg": number} for number in range(8)},
    **{40 + number: {"bg": number} for number in range(8)},
    **{90 + number: {"fg": number + 8} for number in range(8)},
    **{100 + number: {"bg": number + 8} for number in range(8)},
}
_LONG_COLOURS = {38: "fg", 48: "bg", 58: ""}


@lru_cache(maxsize=2048)
def _restyled(style: Style, codes: tuple[int, ...]) -> Style:
    """tmux ends an attribute only by ending them all."""
    changes: dict[str, Any] = {}
    rest = iter(codes)
    for code in rest:
        if code in _LONG_COLOURS:
            is_true = next(rest, 0) == 2
            colour = (next(rest, 0), next(rest, 0), next(rest, 0)) if is_true else next(rest, 0)
            changes[_LONG_COLOURS[code]] = colour
        else:
            changes |= _ATTRIBUTES.get(code, {})
    changes.pop("", None)
    return style._replace(**changes)


class _RowScreen(pyte.Screen):
    """pyte's own cells lack dim text and colour numbers, and it stops at an emoji's joiner."""

    def __init__(self) -> None:
        super().__init__(1, 1)
        self.style, self.joins_emoji = PLAIN, False
        self.chars: list[str] = []
        self.styles: list[Style] = []

    def draw(self, data: str) -> None:
        chars = self.chars
        if self.style.draws_lines:
            data = data.translate(self.g1_charset)
        if data.isascii():
            chars += data
        else:
            for char in data:
                is_after_wide = chars[-1:] == [SECOND_HALF]
                if chars and self._joins(chars[-1 - is_after_wide], char):
                    chars[-1 - is_after_wide] += char
                    if char == AS_EMOJI and self.joins_emoji and not is_after_wide:
                        chars.append(SECOND_HALF)
                else:
                    chars += (char, SECOND_HALF) if wcwidth(char) == 2 else (char,)
        self.styles += [self.style] * (len(chars) - len(self.styles))

    def _joins(self, cell: str, char: str) -> bool:
        """As tmux counts, since the program and the cursor go by that."""
        if "\U0001f3fb" <= char <= "\U0001f3ff":  # A skin tone.
            return self.joins_emoji and wcwidth(cell[0]) == 2
        if "\U0001f1e6" <= char <= "\U0001f1ff":  # Half a flag.
            return len(cell) == 1 and "\U0001f1e6" <= cell <= "\U0001f1ff"
        if wcwidth(char) == 0:
            return unicodedata.category(char) != "Mc"
        return cell.endswith(JOINER) and not char.isascii()

    def select_graphic_rendition(self, *attrs: int) -> None:
        self.style = _restyled(self.style, attrs)

    def shift_out(self) -> None:
        self.style = self.style._replace(draws_lines=True)

    def shift_in(self) -> None:
        self.style = self.style._replace(draws_lines=False)

    def tab(self) -> None:
        self.draw(" " * (8 - len(self.chars) % 8))


_screen = _RowScreen()
_stream = pyte.Stream(_screen)
_stream.use_utf8 = False  # Or it would ignore the VT100's character set.


@lru_cache(maxsize=512)
def parse_row(text: str, style: Style = PLAIN, joins_emoji: bool = False) -> Row:
    _screen.joins_emoji = joins_emoji
    _screen.style, _screen.chars, _screen.styles = style, [], []
    _stream.feed(_WITH_COLONS.sub(lambda found: found[1] or "53", text) if ":" in text else text)
    return Row(tuple(_screen.chars), tuple(_screen.styles), _screen.style)
