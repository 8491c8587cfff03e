"""Types and presses keys. Blocks.

X11 sends key numbers, not characters. A character that the layout lacks is lent a key that has no
meaning, and an app looks a key up only when it gets to it. So a key keeps its loan until the app
has caught up.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from Xlib import XK, X
from Xlib.protocol.event import ClientMessage

from okami_desktop.domain.desktop_control import DisplayError, Keyboard
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.desktop_control import keysyms
from okami_desktop.runtime.desktop_control.halt import Halt
from okami_desktop.runtime.desktop_control.screen import Screen

STROKE_S = 0.004
CATCH_UP_S = 0.25  # For an app that cannot be asked whether it has.
LONGEST_CATCH_UP_S = 3
LAYOUT_BITS = 0x6000  # Of the modifier mask: which of the user's layouts is in use.


class EscapedError(OkamiError):
    """The user holds Escape."""


def use_keyboard(order: Keyboard, screen: Screen, halt: Halt) -> None:
    is_text = order.action == "type"
    chords = (
        [[keysym] for keysym in keysyms.of_text(order.text)]
        if is_text
        else keysyms.of_chords(order.text)
    )
    halt.pause()
    screen.check_focus()
    keys = _Keys(screen, is_text)
    with keys.borrowed():
        for done, chord in enumerate(chords):
            try:
                if not all(map(keys.has, chord)):
                    keys.lend([keysym for later in chords[done:] for keysym in later])
                halt.pause(STROKE_S)
                keys.press(chord)
            except OkamiError as error:
                words = _("{done} of {count} keys were pressed.")
                error.args = (f"{error} {words.format(done=done, count=len(chords))}",)
                raise


class _Keys:
    def __init__(self, screen: Screen, is_text: bool) -> None:
        self._screen, self._display = screen, screen.display
        first, last = (getattr(self._display.display.info, f"{e}_keycode") for e in ("min", "max"))
        # The server reports the layout of the keyboard that was used last, so we use ours.
        screen.send((X.KeyRelease, first))
        layout = dict(enumerate(self._display.get_keyboard_mapping(first, last - first + 1), first))
        self._spare = [code for code, meanings in layout.items() if code > 8 and not any(meanings)]
        self._state = screen.root.query_pointer().mask if is_text else 0
        self._lent: dict[int, list[int]] = {}
        self._own: dict[int, list[int]] = {}  # The keys that give a keysym together.
        for code, meanings in layout.items():
            self._own.setdefault(meanings[0], [code])
        shift = self._shift = self._own.get(XK.XK_Shift_L, [])
        for code, meanings in layout.items() if shift else ():
            self._own.setdefault(meanings[1], [*shift, code])
        if self._state & LAYOUT_BITS:  # Only the first layout's characters are known.
            self._own = {k: codes for k, codes in self._own.items() if 0xFF00 <= k <= 0xFFFF}

    def has(self, keysym: int) -> bool:
        return keysym in self._own or keysym in self._lent

    def lend(self, coming: Sequence[int]) -> None:
        if self._lent:
            self._let_app_catch_up()
        lacking = list(dict.fromkeys(keysym for keysym in coming if keysym not in self._own))
        # Two to a key: every change makes every app read the layout again.
        levels = 2 if self._shift else 1
        groups = (lacking[at : at + levels] for at in range(0, len(lacking), levels))
        self._assign(dict(zip(self._spare, groups, strict=False)))

    def press(self, chord: Sequence[int]) -> None:
        if not all(map(self.has, chord)):
            raise DisplayError(_("The keyboard layout has no free key for this character."))
        down = self._display.query_keymap()
        if any(down[code // 8] >> code % 8 & 1 for code in self._own.get(XK.XK_Escape, ())):
            raise EscapedError(_("The user stopped desktop control."))
        self._screen.check_focus()
        self._tap([code for each in chord for code in self._own.get(each) or self._lent[each]])

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Text is typed without Caps Lock. The keyboard is left as it was found."""
        caps_lock = self._own.get(XK.XK_Caps_Lock, []) if self._state & X.LockMask else []
        self._tap(caps_lock)
        try:
            yield
        finally:
            self._tap(caps_lock)
            if self._lent:
                self._let_app_catch_up()
                self._assign({})

    def _tap(self, codes: Sequence[int]) -> None:
        codes = list(dict.fromkeys(codes))
        releases = ((X.KeyRelease, code) for code in reversed(codes))
        self._screen.send(*((X.KeyPress, code) for code in codes), *releases)

    def _assign(self, loans: dict[int, list[int]]) -> None:
        freed = {codes[-1]: [X.NoSymbol] for codes in self._lent.values()}
        for code, meanings in (freed | loans).items():
            self._display.change_keyboard_mapping(code, [(meanings[0], meanings[-1])])
        self._display.sync()
        self._lent = {meanings[-1]: [*self._shift, code] for code, meanings in loans.items()}
        self._lent |= {meanings[0]: [code] for code, meanings in loans.items()}

    def _let_app_catch_up(self) -> None:
        """An app answers a window manager's ping only after the keys that came before it."""
        screen, atom = self._screen, self._display.get_atom
        ping = atom("_NET_WM_PING")
        apps = (w for w in screen.focused() if ping in screen.property_of(w, "WM_PROTOCOLS"))
        if (app := next(apps, None)) is None:
            time.sleep(CATCH_UP_S)
            return
        words = [ping, X.CurrentTime, app.id, 0, 0]
        screen.root.change_attributes(event_mask=X.StructureNotifyMask | X.SubstructureNotifyMask)
        message = ClientMessage(window=app, client_type=atom("WM_PROTOCOLS"), data=(32, words))
        app.send_event(message, onerror=lambda *_details: True)
        self._display.flush()
        deadline = time.monotonic() + LONGEST_CATCH_UP_S
        while time.monotonic() < deadline:
            if not self._display.pending_events():
                time.sleep(STROKE_S)
            elif (event := self._display.next_event()).type == X.ClientMessage and (
                list(event.data[1])[:3] == words[:3]
            ):
                return
