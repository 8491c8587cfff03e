"""Follows one terminal: its screen, its health and the user's draft."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from okami_desktop.domain.errors import ConflictError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.terminals import Health, Key, Screen, Terminal, error_hint, last_output
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.observable import Observable, changes_of
from okami_desktop.runtime.terminals.control import TmuxError
from okami_desktop.runtime.terminals.drafts import Draft
from okami_desktop.runtime.terminals.pane import FIRST_SIZE, Look, Pane

FRAME_S = 0.02
UNWATCHED_S = 1.0  # Between looks at a busy terminal that nobody sees, and between its summaries.
REDRAW_S = 1.0  # For this long, a change of the screen is put down to its new size.
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def pasteable(text: str) -> str:
    """An escape in it could end the paste, and turn the rest into keys."""
    return _NOT_TEXT.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def _plain_screen(text: str, columns: int) -> Screen:
    lines = text.split("\n")
    rows = (line[at : at + columns] for line in lines for at in range(0, len(line) or 1, columns))
    return Screen(columns, (tuple(rows),), text)


class Agent:
    def __init__(self, runtime: Runtime, terminal: Terminal, text: str, *, is_new: bool) -> None:
        """The text is what its screen last showed."""
        self.state = Observable(terminal)
        self.screen = Observable(_plain_screen(text, FIRST_SIZE[0]))
        self.keyboard = asyncio.Lock()  # So that nothing is typed into the middle of a delivery.
        self.deliveries = asyncio.Lock()
        self.typed_at = -1e9
        self.device = ""
        self.is_ready = False  # It has finished starting.
        self._runtime = runtime
        self._pane: Pane | None = None
        self._following: asyncio.Task[None] | None = None
        self._draft = Draft(may_exist=not is_new)
        self._due, self._hurry = asyncio.Event(), asyncio.Event()
        self._watchers = 0
        self._changed_ms = terminal.changed_ms
        self._resized_at = self._summed_at = -1e9
        self._summing: asyncio.TimerHandle | None = None
        self._fitted: tuple[int, int, str] | None = None

    @property
    def terminal(self) -> Terminal:
        return self.state.value

    @property
    def pane(self) -> Pane | None:
        return self._pane

    def live_pane(self) -> Pane:
        terminal = self.terminal
        if terminal.health.is_over:
            raise ConflictError(_("The terminal {name} has ended.").format(name=terminal.name))
        if self._pane is None:
            raise HostDownError(terminal.cause)
        return self._pane

    def change(self, **fields: Any) -> None:
        self.state.set(replace(self.terminal, **fields))

    async def connect(self, pane: Pane, attach_command: str) -> None:
        self._let_go()
        look = await pane.look()
        self._pane, self._fitted = pane, None
        self._take(look, is_first=True)
        self.change(attach_command=attach_command)
        self.notice()  # One may have come right behind that look, before the pane was ours.
        self._runtime.background.start(self._follow(pane))

    def disconnect(self, health: Health, cause: str) -> None:
        """One that has ended stays so."""
        self._let_go()
        if not self.terminal.health.is_over:
            self._sum_up()
            self.change(health=health, cause=cause)
        self.change(has_draft=False, is_attached=False, attach_command="")
        self.screen.set(replace(self.screen.value, shows_cursor=False, above=0))

    def notice(self) -> None:
        self._due.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Meanwhile, `screen` keeps up with the terminal."""
        self._watchers += 1
        self._hurry.set()
        try:
            yield
        finally:
            self._watchers -= 1

    async def look(self) -> Screen:
        self._take(await self.live_pane().look())
        return self.screen.value

    async def until(self, condition: Callable[[], object], timeout_s: float | None) -> bool:
        """Raises if the terminal ends or goes out of reach first."""
        with suppress(TimeoutError), changes_of(self.state, self.screen) as changed:
            async with asyncio.timeout(timeout_s):
                while self.live_pane() and not condition():
                    changed.clear()
                    await changed.wait()
            return True
        return False

    def type(self, key: bytes | Key) -> None:
        """The user's own. Like the next three, it neither waits nor raises."""
        self._draft.type(key.decode(errors="replace") if isinstance(key, bytes) else "\x1b")
        self.typed_at = time.monotonic()
        self.point(key)

    def point(self, key: bytes | Key) -> None:
        """What the mouse sends is no sign of a draft."""
        self._give(lambda pane: pane.type([key]))

    def paste(self, text: str) -> None:
        if text := pasteable(text):
            self._draft.paste(text)
            self.typed_at = time.monotonic()
            self._give(lambda pane: pane.paste(text, keeps_newlines=False))

    def fit(self, columns: int, rows: int, colours: str) -> None:
        screen, wanted = self.screen.value, (columns, rows, colours)
        if self._pane is None:
            if screen.columns > columns:
                self.screen.set(_plain_screen(screen.text, columns))
        elif (screen.columns, len(screen.pages[-1])) != (columns, rows) or wanted != self._fitted:
            self._fitted, self._resized_at = wanted, time.monotonic()
            self._give(partial(self._resize, wanted))

    def ignore_draft(self) -> None:
        """Until the user types again."""
        self._draft.drop()
        self.change(has_draft=False)

    def judge(self) -> None:
        """Again, by the rules and the clock as they are now."""
        if self._pane:
            self._sum_up()

    async def _resize(self, wanted: tuple[int, int, str], pane: Pane) -> None:
        await pane.fit(*wanted)
        self.notice()  # The program may print nothing.

    def _give(self, action: Callable[[Pane], Awaitable[None]]) -> None:
        async def give() -> None:
            # Through the lock, but not holding it: each key would wait for the last one's answer.
            async with self.keyboard:
                pass
            with suppress(TmuxError):
                if self._pane:
                    await action(self._pane)

        self._runtime.background.start(give())

    def _let_go(self) -> None:
        self._pane, self.device = None, ""
        if self._following:
            self._following.cancel()
        if self._summing:
            self._summing.cancel()

    async def _follow(self, pane: Pane) -> None:
        if self._pane is not pane:
            return
        self._following = asyncio.current_task()
        while True:
            await self._due.wait()
            self._due.clear()
            self._hurry.clear()
            with suppress(TmuxError):  # The link finds out what became of it.
                self._take(await pane.look())
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_S if self._watchers else UNWATCHED_S):
                    await self._hurry.wait()

    def _take(self, look: Look, *, is_first: bool = False) -> None:
        screen, before, now = look.screen, self.screen.value, time.monotonic()
        self.device = look.device
        has_changed = (screen.text, screen.above) != (before.text, before.above)
        if is_first:
            if mask(screen.text) != mask(before.text):
                self._changed_ms = max(look.wrote_ms, self._changed_ms)
        elif has_changed:
            if now - self._resized_at > REDRAW_S or self.typed_at > self._resized_at:
                self._changed_ms = now_ms()
            self._draft.may_exist |= look.is_attached
        self.screen.set(screen)
        if look.has_ended:
            self._sum_up(health=Health.ENDED, exit_code=look.exit_code, has_draft=False)
        elif is_first or (has_changed and now - self._summed_at >= UNWATCHED_S):
            self._sum_up()
        elif has_changed:
            self._sum_up_in(self._summed_at + UNWATCHED_S - now)
        has_draft = not look.has_ended and self._draft.is_on(screen)
        self.change(has_draft=has_draft, is_attached=look.is_attached)

    def _sum_up(self, **fields: Any) -> None:
        self._summed_at = time.monotonic()
        rules, text = self._runtime.settings.value.health, mask(self.screen.value.text)
        if self._pane and not fields and not self.terminal.health.is_over:
            left_s = rules.idle_warning - (now_ms() - self._changed_ms) / 1000
            fields["health"] = Health.RUNNING if left_s > 0 else Health.IDLE
            if left_s > 0:
                self._sum_up_in(left_s + 0.01)
        self.change(
            cause="",
            changed_ms=self._changed_ms,
            last_output=last_output(text),
            error_hint=error_hint(text, rules.error_patterns),
            **fields,
        )

    def _sum_up_in(self, delay_s: float) -> None:
        if self._summing:
            self._summing.cancel()
        self._summing = asyncio.get_running_loop().call_later(delay_s, self._sum_up)
