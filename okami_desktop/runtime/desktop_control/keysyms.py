"""Text and key names as X11 keysyms."""

import unicodedata

from Xlib import XK

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.i18n import _

UNICODE_KEYSYMS = 0x0100_0000
_CONTROLS = {"\n": XK.XK_Return, "\r": XK.XK_Return, "\t": XK.XK_Tab}
_ALIASES = {
    "ctrl": "Control_L",
    "control": "Control_L",
    "alt": "Alt_L",
    "shift": "Shift_L",
    "super": "Super_L",
    "win": "Super_L",
    "meta": "Meta_L",
    "enter": "Return",
    "esc": "Escape",
    "del": "Delete",
    "pageup": "Prior",
    "pagedown": "Next",
}

for _group in ("xkb", "xf86"):
    XK.load_keysym_group(_group)
_NAMED: dict[str, int] = {
    name[3:].replace("XF86_", "XF86"): keysym
    for name, keysym in vars(XK).items()
    if name.startswith("XK_")
}
_IN_ANY_CASE = {name.lower(): keysym for name, keysym in _NAMED.items()} | {
    alias: _NAMED[name] for alias, name in _ALIASES.items()
}


def of_text(text: str) -> list[int]:
    return [_of_character(each) for each in text.replace("\r\n", "\n")]


def of_chords(names: str) -> list[list[int]]:
    """As xdotool writes them: `Return`, `ctrl+s`, or several with spaces between."""
    if not names.split():
        raise InvalidInputError(_("Name a key, such as Return or ctrl+s."))
    return [_of_chord(chord) for chord in names.split()]


def _of_chord(chord: str) -> list[int]:
    names = (chord[:-1] + "plus" if chord == "+" or chord.endswith("++") else chord).split("+")
    # Whoever writes Ctrl+S means no Shift.
    return [_of_name(name.lower() if len(name) == 1 < len(names) else name) for name in names]


def _of_name(name: str) -> int:
    if len(name) == 1:
        return _of_character(name)
    if keysym := _NAMED.get(name) or _IN_ANY_CASE.get(name.lower()):
        return keysym
    message = _("There is no key called “{name}”. Use X11's names, such as Return or ctrl+s.")
    raise InvalidInputError(message.format(name=name[:40]))


def _of_character(character: str) -> int:
    if character in _CONTROLS:
        return int(_CONTROLS[character])
    code = ord(character)
    if unicodedata.category(character) in ("Cc", "Cs"):
        message = _("The control character {code} cannot be typed. Press a key instead.")
        raise InvalidInputError(message.format(code=f"U+{code:04X}"))
    return code if code < 0x100 else UNICODE_KEYSYMS + code
