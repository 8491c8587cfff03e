"""The user's grant, the one holder of the desktop, and what it does there."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec.structs import replace

from okami_desktop.domain.desktop_control import (
    LEASE_S,
    Deed,
    DisplayError,
    Holder,
    Keyboard,
    Limits,
    Mouse,
    NoHolderError,
    NotGrantedError,
    Position,
    Shot,
    Size,
    why_unsupported,
)
from okami_desktop.domain.driving import Mode
from okami_desktop.domain.errors import ConflictError, ForbiddenError, OkamiError
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.tasks import Phase
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.desktop_control.grant import Grant
from okami_desktop.runtime.desktop_control.halt import Halt
from okami_desktop.runtime.observable import Observable

if TYPE_CHECKING:
    from okami_desktop.runtime.desktop_control.screen import Screen

T = TypeVar("T")
MOST_DEEDS = 200


class DesktopControl:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._grant = runtime, runtime.service(Grant)
        self.is_granted = self._grant.is_given
        self.holder = Observable[Holder | None](None)
        self.deeds = Observable[tuple[Deed, ...]](())  # The latest first.
        self._numbers = count(1)
        self._lease: asyncio.TimerHandle | None = None
        self._while_held = ExitStack()
        self._acting = asyncio.Lock()
        self._halts: list[Halt] = []  # Of the action under way, and of those that wait for it.

    @property
    def unsupported(self) -> str:
        """Why it cannot be granted here. Empty if it can."""
        if self._runtime.is_demo:
            return _("The demo never uses your screen, mouse or keyboard.")
        return why_unsupported(sys.platform, self._runtime.host.environ)

    async def grant(self) -> None:
        """For the user alone, and only where they can see it and stop it. It ends with Okami."""
        await self.probe()
        self.is_granted.set(True)

    def stop(self) -> None:
        """Takes the grant back, also between two keys."""
        self.is_granted.set(False)
        self._let_go(NotGrantedError, _("The user stopped desktop control."))

    async def probe(self) -> Size:
        """Raises DisplayError where desktop control cannot work."""
        if self.unsupported:
            raise DisplayError(self.unsupported)
        return await self._on_screen(lambda screen: screen.size())

    async def size(self) -> Size:
        self._require_grant()
        return await self.probe()

    async def pointer(self) -> Position:
        self._require_grant()
        return await self._on_screen(lambda screen: screen.pointer())

    def lock(self, agent: Holder) -> bool:
        """False if it had the lock already."""
        self._require_grant()
        from okami_desktop.runtime.teams.service import Teams

        if is_new := self.holder.value is None:
            self.holder.set(agent)
            removed = self._runtime.service(Teams).removed
            self._while_held.callback(removed.subscribe(partial(self._follow_team, agent)))
            changed = self._runtime.tasks.changed
            self._while_held.callback(changed.subscribe(partial(self._follow_task, agent)))
        self._require_lock(agent)
        return is_new

    def unlock(self, agent: Holder) -> bool:
        """False if nobody had the lock."""
        if self.holder.value is None:
            return False
        if self.holder.value != agent:
            raise ForbiddenError(self._held_by_another(), code="LOCK_HELD")
        self._let_go(NoHolderError, _("The lock was released."))
        return True

    async def screenshot(self, agent: Holder, limits: Limits) -> Shot:
        return await self._act(agent, "screenshot", _("Screenshot"), lambda s, _h: s.shot(limits))

    async def mouse(self, agent: Holder, order: Mouse) -> None:
        self._require_lock(agent)
        order.check()
        work = partial((await _module("mouse")).use_mouse, order)
        await self._act(agent, "mouse", order.words, work)

    async def keyboard(self, agent: Holder, order: Keyboard) -> None:
        self._require_lock(agent)
        module = await _module("keyboard")
        try:
            await self._act(agent, "keyboard", order.words, partial(module.use_keyboard, order))
        except module.EscapedError as error:
            self.stop()
            raise NotGrantedError(str(error)) from error

    async def _act(
        self,
        agent: Holder,
        kind: Literal["screenshot", "mouse", "keyboard"],
        words: str,
        work: Callable[["Screen", Halt], T],
    ) -> T:
        self._require_lock(agent)
        deed, halt = Deed(next(self._numbers), now_ms(), agent.name, kind, words), Halt()
        self.deeds.set((deed, *self.deeds.value[: MOST_DEEDS - 1]))
        with ExitStack() as stack:
            self._halts.append(halt)
            stack.callback(self._halts.remove, halt)
            if kind != "screenshot":
                check = partial(self._check_input, agent, halt)
                stack.callback(self._runtime.tasks.changed.subscribe(lambda _ids: check()))
                check()
            try:
                return await self._in_turn(halt, work)
            except OkamiError as error:
                failed = replace(deed, refusal=str(error))
                self.deeds.set(tuple(failed if d is deed else d for d in self.deeds.value))
                raise
            finally:
                if self.holder.value == agent:
                    self._renew()

    async def _in_turn(self, halt: Halt, work: Callable[["Screen", Halt], T]) -> T:
        async with self._acting:
            halt.pause()
            running = asyncio.ensure_future(self._on_screen(lambda screen: work(screen, halt)))
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:  # The thread would type on for a caller who has gone.
                halt.call(OkamiError())
                await asyncio.gather(running, return_exceptions=True)
                raise

    async def _on_screen(self, work: Callable[["Screen"], T]) -> T:
        module = await _module("screen")

        def run() -> T:
            with module.open_screen(self._runtime.host.environ["DISPLAY"]) as screen:
                return work(screen)

        return await asyncio.to_thread(run)

    def _check_input(self, agent: Holder, halt: Halt) -> None:
        cards = self._runtime.tasks.book.cards
        if agent.task_id in cards and cards[agent.task_id].task.choices.mode is Mode.PLAN:
            halt.call(ForbiddenError(_("An agent that is only planning may look, but not act.")))
        # Its Allow button may be in a window that is not ours: a notification, or Slack.
        elif any(card.live.requests for card in cards.values()):
            message = _("An agent waits for the user's answer. Mouse and keyboard rest until then.")
            halt.call(ConflictError(message, code="REQUEST_WAITING"))

    def _require_grant(self) -> None:
        if not self.is_granted.value:
            how = (
                _("Desktop control is off. The user can allow it in Apps, under Integrations.")
                if self._grant.has_indicator
                else _("Desktop control is off. The user can start okami serve --desktop-control.")
            )
            raise NotGrantedError(self.unsupported or how)

    def _require_lock(self, agent: Holder) -> None:
        self._require_grant()
        if self.holder.value is None:
            raise NoHolderError(_("Nobody holds the desktop. Take the lock first."))
        if self.holder.value != agent:
            raise ConflictError(self._held_by_another(), code="LOCK_HELD")
        self._renew()

    def _held_by_another(self) -> str:
        assert self.holder.value
        message = _("{agent} holds the desktop, until it lets go or rests for {seconds} s.")
        return message.format(agent=self.holder.value.name, seconds=LEASE_S)

    def _renew(self) -> None:
        if self._lease:
            self._lease.cancel()
        self._lease = asyncio.get_running_loop().call_later(LEASE_S, self._expire)

    def _expire(self) -> None:
        if not self._halts:  # Else the action's end renews it.
            self._let_go(NoHolderError, "")

    def _follow_team(self, agent: Holder, killed: frozenset[str]) -> None:
        if (agent.task_id or agent.name) in killed:
            self._let_go(NoHolderError, _("The agent was stopped."))

    def _follow_task(self, agent: Holder, changed: frozenset[str]) -> None:
        if agent.task_id in changed:
            card = self._runtime.tasks.book.cards.get(agent.task_id)
            if card is None or card.live.phase in (Phase.STOPPING, Phase.IDLE):
                self._let_go(NoHolderError, _("The agent was stopped."))

    def _let_go(self, error: type[OkamiError], cause: str) -> None:
        for halt in self._halts:
            halt.call(error(cause))
        if self._lease:
            self._lease.cancel()
        self._while_held.close()
        self.holder.set(None)


async def _module(name: str) -> ModuleType:
    """Xlib takes long to import, and is installed only on Linux."""
    return await asyncio.to_thread(import_module, f"{__package__}.{name}")
