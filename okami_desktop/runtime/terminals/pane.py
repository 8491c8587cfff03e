"""One terminal in tmux. tmux interprets all of its output, and we read the screen that results.

Each terminal has a second session, which nobody attaches to. tmux raises that session's activity
alert once, and not again until it is cleared. So a quiet terminal costs nothing, a flood costs one
notice for each look, and no program ever waits for a slow or frozen link.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.terminals import Key, Mouse, Screen
from okami_desktop.runtime.terminals.control import CHOICE, Answer, Command, Control, spell
from okami_desktop.runtime.terminals.server import HISTORY_LINES

WATCHER = "+watch"  # Ends the name of the second session.
FIRST_SIZE = 120, 36
PAGE_ROWS = 50
KEYS_AT_ONCE = 256
_FACTS = (
    "pane_width pane_height cursor_x cursor_y cursor_flag history_size alternate_on "
    "mouse_any_flag mouse_button_flag mouse_all_flag mouse_sgr_flag "
    "pane_dead pane_dead_status pane_dead_signal pane_tty window_activity session_attached "
    "version"
)
# The last is the host's own clock.
_FORMAT = " ".join(f"#{{{name}}}" for name in _FACTS.split()) + " %s"
# Inside, `tmux` is then the user's own, as in any terminal, and not a way to end all of ours.
_PROGRAM = ("/usr/bin/env", "-u", "TMUX", "-u", "TMUX_PANE", "-u", "TERM_PROGRAM")
# tmux 3.2 always adds this, which pushes the first row off the screen.
_OBITUARY = re.compile(r"\nPane is dead \(.*\)\s*$")
# tmux may drop the last output of a program that exits at once, and where it keeps utmp records
# it may miss the exit altogether. So the exit comes a moment late, and is signalled once more.
# With no shell to type `fg` in, what Ctrl+Z suspends goes on at once.
_SUPERVISOR = """
set -m
trap : INT QUIT
resume() {
    code=$?
    if [ $code -gt 128 ] && kill -0 %% 2>/dev/null; then fg >/dev/null; resume; fi
}
"$@"
resume
set +m
trap '' HUP INT QUIT
sleep 0.1
(sleep 0.5; kill -CHLD $PPID) &
exit $code
"""
_SHELL = 'exec "${SHELL:-/bin/sh}" -l'


class Look(NamedTuple):
    screen: Screen
    has_ended: bool
    exit_code: int | None
    wrote_ms: int
    is_attached: bool
    device: str


def watcher_of(name: str) -> str:
    return name + WATCHER


def creation(name: str, command: str, cwd: str, colours: str) -> list[Command]:
    """Its first answer is the window's id."""
    size = "-x", str(FIRST_SIZE[0]), "-y", str(FIRST_SIZE[1])
    program: Command = *_PROGRAM, "COLORTERM=truecolor", "/bin/sh", "-c", command or _SHELL
    program = "/bin/sh", "-c", _SUPERVISOR, "okami-terminal", *program
    place = "-s", name, "-c", cwd.replace("#", "##")
    return [
        ("new-session", "-dPF", "#{window_id}", *size, *place, "--", *program),
        ("new-session", "-d", "-s", watcher_of(name), "-t", f"={name}"),
        ("set", "-t", f"={watcher_of(name)}:", "activity-action", "any"),
        ("resize-window", "-t", f"={name}:", *size),
        ("set", "-w", "-t", f"={name}:", "window-style", colours),
    ]


class Pane:
    """Each method raises TmuxError if the terminal or its server is gone."""

    def __init__(self, control: Control, name: str, window_id: str) -> None:
        self.control, self.name, self.window_id = control, name, window_id
        self._target = "-t", f"={name}:{window_id}"

    async def look(self) -> Look:
        """Its next output is announced again."""
        clear_alert = "kill-session", "-C", "-t", f"={watcher_of(self.name)}"
        text, facts, rows, _cleared = await self.control.ask(
            self._capture("-J"), self._facts(), self._capture("-eN"), clear_alert
        )
        look = _look(facts, text, [rows])
        if look.has_ended and _OBITUARY.search("\n".join(text)):
            return look._replace(screen=replace(look.screen, text=await self.text(1)))
        return look

    async def scrollback(self, rows: int) -> Screen:
        """The screen, below about this many earlier rows. In pages, each readable by itself."""
        starts = range(-(min(rows, HISTORY_LINES) // PAGE_ROWS + 1) * PAGE_ROWS, 0, PAGE_ROWS)
        text, facts, *pages, screen = await self.control.ask(
            self._capture("-J", "-S", str(starts[0])),
            self._facts(),
            *(self._capture("-eN", "-S", str(y), "-E", str(y + PAGE_ROWS - 1)) for y in starts),
            self._capture("-eN"),
        )
        kept = _numbers(facts)["history_size"]
        # For a page before the beginning, tmux gives the first row.
        real = [page for y, page in zip(starts, pages, strict=True) if y + PAGE_ROWS > -kept]
        return _look(facts, text, [*real, screen]).screen

    async def text(self, earlier_rows: int) -> str:
        (lines,) = await self.control.ask(self._capture("-J", "-S", str(-earlier_rows)))
        return _plain(lines)

    async def type(self, keys: Iterable[bytes | Key]) -> None:
        commands: list[Command] = []
        for key in keys:
            if isinstance(key, Key):
                commands.append(("send-keys", *self._target, key.name))
                continue
            for at in range(0, len(key), KEYS_AT_ONCE):
                codes = key[at : at + KEYS_AT_ONCE].hex(" ").split()
                commands.append(("send-keys", *self._target, "-H", *codes))
        answers = [self.control.ask(self._leave_mode(), command) for command in commands]
        for answer in answers:
            await answer

    async def paste(self, text: str, *, keeps_newlines: bool) -> None:
        """Bracketed, if the program asks for that. It goes by the link, and is never in a file."""
        buffer = "-b", f"okami-{self.name}"
        paste = spell(("paste-buffer", "-dpr" if keeps_newlines else "-dp", *buffer, *self._target))
        drop = spell(("delete-buffer", *buffer))
        await self.control.ask(
            self._leave_mode(),
            ("set-buffer", *buffer, "--", text),
            # Before 3.4, a paste to a program that has ended crashes the whole server.
            (CHOICE, "-F", *self._target, "#{pane_dead}", drop, paste),
        )

    async def fit(self, columns: int, rows: int, colours: str) -> None:
        """tmux tells these colours to a program that asks."""
        await self.control.ask(
            ("resize-window", *self._target, "-x", str(columns), "-y", str(rows)),
            ("set", "-w", *self._target, "window-style", colours),
        )

    def _facts(self) -> Command:
        """Only after a command that fails for a missing terminal: this would crash tmux 3.2."""
        return "display-message", "-p", *self._target, _FORMAT

    def _capture(self, *options: str) -> Command:
        return "capture-pane", "-p", *self._target, *options

    def _leave_mode(self) -> Command:
        """Scrolling in an attached shell leaves tmux in a mode that would take the keys."""
        return "copy-mode", "-q", *self._target


def _words(facts: Answer) -> dict[str, str]:
    return dict(zip((*_FACTS.split(), "now"), facts[0].split(" "), strict=True))


def _numbers(facts: Answer) -> dict[str, int]:
    return {name: int(word) if word.isdecimal() else 0 for name, word in _words(facts).items()}


def _plain(lines: Answer) -> str:
    return _OBITUARY.sub("", "\n".join(map(str.rstrip, lines))).rstrip()


def _look(facts: Answer, text: Answer, pages: list[Answer]) -> Look:
    number = _numbers(facts)
    wishes = ("all", Mouse.MOVES), ("button", Mouse.DRAGS), ("any", Mouse.CLICKS)
    is_dead = bool(number["pane_dead"])
    mouse = next((mode for flag, mode in wishes if number[f"mouse_{flag}_flag"]), Mouse.NONE)
    screen = Screen(
        number["pane_width"],
        tuple(map(tuple, pages)),
        _plain(text),
        (number["cursor_x"], number["cursor_y"]),
        bool(number["cursor_flag"]) and not is_dead,
        number["history_size"] - sum(map(len, pages[:-1])),
        bool(number["alternate_on"]) and not is_dead,
        Mouse.NONE if is_dead else mouse,
        bool(number["mouse_sgr_flag"]),
        not _words(facts)["version"].startswith(("3.2", "3.3")),
    )
    has_status = _words(facts)["pane_dead_status"].isdecimal()
    exit_code = number["pane_dead_status"] if has_status else -number["pane_dead_signal"] or None
    wrote_ms = now_ms() - 1000 * (number["now"] - number["window_activity"])
    is_attached = bool(number["session_attached"])
    device = "" if is_dead else _words(facts)["pane_tty"]
    return Look(screen, is_dead, exit_code, wrote_ms, is_attached, device)
