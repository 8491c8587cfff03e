"""A Hermes board that someone is looking at. Use it on the event loop's thread."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hermes_boards import BoardRef, CardDetail, HermesBoard, HermesCard
from okami_desktop.domain.hosts import HostDownError, HostState, Link, host_label
from okami_desktop.domain.periods import now_ms
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import KINDS
from okami_desktop.runtime.hermes.board_edits import BoardEditor
from okami_desktop.runtime.hermes.boards import database_of, read_board, read_detail
from okami_desktop.runtime.hosts.base import Watch
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.known_secrets import learn_host
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tools import locate

REST_S = 0.1  # Between reads of a board that keeps changing.


class Sight(Struct, frozen=True):
    board: HermesBoard | None = None  # With a failure, as it last was.
    detail: CardDetail | None = None
    failure: str = ""
    failed_ms: int = 0
    is_down: bool = False


class OpenBoard:
    def __init__(
        self, hosts: Hosts, settings: Observable[Settings], ref: BoardRef, *, is_demo: bool = False
    ) -> None:
        self._is_demo = is_demo
        self.sight = Observable(Sight())
        self._hosts, self._settings, self._ref = hosts, settings, ref
        self._card_id, self._read_ms = "", 0
        self._due, self._reading = asyncio.Event(), asyncio.Lock()
        self._resting = asyncio.Event()

    def follow(self) -> Coroutine[None, None, None]:
        """Keeps `sight` current, until `rest`."""
        self.rest()
        self._due, self._resting = asyncio.Event(), asyncio.Event()
        return self._follow(self._due, self._resting)

    def rest(self) -> None:
        self._resting.set()
        self._due.set()

    def open_card(self, card_id: str) -> None:
        self._card_id = card_id
        self._due.set()

    async def change(self, edit: Callable[[BoardEditor], HermesCard]) -> HermesCard:
        """Raises OkamiError. Either way, `sight` then shows what came of it."""
        try:
            return await asyncio.to_thread(lambda: edit(self._editor()))
        except HostDownError:
            raise
        except OSError as error:
            message = _("Hermes did not make the change: {cause}")
            raise OkamiError(message.format(cause=error)) from error
        finally:
            await self._refresh()

    async def _follow(self, due: asyncio.Event, resting: asyncio.Event) -> None:
        loop, watch, links = asyncio.get_running_loop(), None, list[Link | None]()

        def on_states(states: tuple[HostState, ...]) -> None:
            link = next((each.link for each in states if each.name == self._ref.host), None)
            if links[-1:] != [link]:
                links.append(link)
                due.set()

        def on_path(path: str) -> None:
            if not path.endswith("-shm"):  # Merely reading a database touches that.
                loop.call_soon_threadsafe(due.set)

        unsubscribe = self._hosts.states.subscribe(on_states)
        try:
            while await due.wait() and not resting.is_set():
                due.clear()
                if watch is None or len(links) > 1:  # A watch may end with its connection.
                    del links[:-1]
                    watch = await asyncio.to_thread(self._watch_anew, watch, on_path)
                await self._refresh()
                await asyncio.sleep(REST_S)
        finally:
            unsubscribe()
            await asyncio.to_thread(_close, watch)

    def _watch_anew(self, old: Watch | None, on_path: Callable[[str], None]) -> Watch | None:
        _close(old)
        watch = None
        try:
            host = self._hosts.get(self._ref.host)
            watch = host.watch(on_path, lambda: None)
            watch.follow([database_of(host, self._ref.slug)])
        except (OSError, OkamiError):  # Reading the board reports it.
            _close(watch)
            return None
        return watch

    async def _refresh(self) -> None:
        async with self._reading:
            try:
                sight = await asyncio.to_thread(self._read, self._card_id)
            except (OSError, OkamiError) as error:
                last, is_down = self.sight.value, isinstance(error, HostDownError)
                sight = replace(last, failure=str(error), failed_ms=self._read_ms, is_down=is_down)
            else:
                self._read_ms = now_ms()
            self.sight.set(sight)

    def _read(self, card_id: str) -> Sight:
        host, slug = self._hosts.get(self._ref.host), self._ref.slug
        learn_host(host, self._settings.value)
        board = read_board(host, slug)
        return Sight(board, read_detail(host, slug, card_id) if card_id in board.cards else None)

    def _editor(self) -> BoardEditor:
        if self._is_demo:  # The user's own Hermes may be on the PATH.
            raise OkamiError(_("The demo does not run Hermes, so this board cannot be changed."))
        host = self._hosts.get(self._ref.host)
        chosen = self._settings.value.commands_on(host.name)
        if not (program := locate(host, chosen, "hermes", ("hermes",))):
            message = _("Hermes was not found on {host}. Install it with: {command}")
            command = KINDS["hermes"].install
            raise OkamiError(message.format(host=host_label(host.name), command=command))
        return BoardEditor(host, program, self._ref.slug)


def _close(watch: Watch | None) -> None:
    if watch:
        with suppress(OSError):
            watch.close()
