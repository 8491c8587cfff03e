"""What a key or the mouse sends to the program."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputEvent, QKeyEvent

from okami_desktop.domain.terminals import Key

_K, _M = Qt.Key, Qt.KeyboardModifier
# On a Mac, Qt calls the Command key Control.
CONTROL, COMMAND = (_M.ControlModifier, _M.MetaModifier)[:: -1 if sys.platform == "darwin" else 1]
ESCAPE = b"\x1b"
WHEEL_UP, WHEEL_DOWN, MOTION, NO_BUTTON = 64, 65, 32, 3
BUTTONS = {
    Qt.MouseButton.LeftButton: 0,
    Qt.MouseButton.MiddleButton: 1,
    Qt.MouseButton.RightButton: 2,
}
_NAMED: dict[int, str] = {
    _K.Key_Up: "Up",
    _K.Key_Down: "Down",
    _K.Key_Left: "Left",
    _K.Key_Right: "Right",
    _K.Key_Home: "Home",
    _K.Key_End: "End",
    _K.Key_PageUp: "PPage",
    _K.Key_PageDown: "NPage",
    _K.Key_Insert: "IC",
    _K.Key_Delete: "DC",
    **{_K.Key_F1 + number: f"F{number + 1}" for number in range(12)},
}
_PLAIN: dict[int, bytes] = {
    _K.Key_Return: b"\r",
    _K.Key_Enter: b"\r",
    _K.Key_Tab: b"\t",
    _K.Key_Backtab: b"\x1b[Z",
    _K.Key_Backspace: b"\x7f",
    _K.Key_Escape: ESCAPE,
}
_WITH_CONTROL: dict[int, bytes] = {
    **{code: bytes([code - 64]) for code in range(64, 96)},
    _K.Key_Space: b"\0",
    _K.Key_Slash: b"\x1f",
    _K.Key_Minus: b"\x1f",
    _K.Key_Question: b"\x7f",
    _K.Key_Backspace: b"\x08",
}


def held(event: QInputEvent) -> tuple[bool, bool, bool]:
    """Control, Alt and Shift."""
    down = event.modifiers()
    return bool(down & CONTROL), bool(down & _M.AltModifier), bool(down & _M.ShiftModifier)


def encode_key(event: QKeyEvent) -> bytes | Key:
    """Nothing for a key that means nothing to a terminal, such as Ctrl+1."""
    code, text = event.key(), event.text()
    control, alt, shift = held(event)
    if event.modifiers() & COMMAND:
        return b""
    if code in _NAMED:
        return Key("C-" * control + "M-" * alt + "S-" * shift + _NAMED[code])
    if _PLAIN.get(code) == b"\r" and shift:
        return ESCAPE + b"\r"  # A new line, for the agent CLIs.
    if code == _K.Key_Tab and shift:
        code = _K.Key_Backtab
    is_composed = text.isprintable() and text and alt and (control or sys.platform == "darwin")
    if is_composed:  # By AltGr on Windows, or Option on a Mac.
        return text.encode(errors="replace")
    if control and code in _WITH_CONTROL:
        data = _WITH_CONTROL[code]
    elif code in _PLAIN:
        data = _PLAIN[code]
    elif control:  # With a layout that is not Latin, only the text tells.
        data = text.encode() if text < " " and not _K.Key_0 <= code <= _K.Key_9 else b""
    else:
        data = text.encode(errors="replace")
    return ESCAPE * alt + data if data else b""


def encode_mouse(
    event: QInputEvent, button: int, column: int, row: int, *, is_sgr: bool, is_release: bool
) -> bytes:
    control, alt, _shift = held(event)
    modifiers = 8 * alt + 16 * control
    if is_sgr:
        return f"\x1b[<{button + modifiers};{column + 1};{row + 1}{'Mm'[is_release]}".encode()
    numbers = (NO_BUTTON if is_release else button) + modifiers, column + 1, row + 1
    return b"\x1b[M" + bytes(min(32 + number, 255) for number in numbers)
