"""Switches between boards, and adds, renames and removes them."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QHideEvent

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.hermes_boards import BoardRef
from okami_desktop.domain.hosts import HostState, Link, host_label
from okami_desktop.domain.tasks import MAIN_BOARD
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import ask_text, confirm
from okami_desktop.ui.layout import row
from okami_desktop.ui.menus import SEPARATOR, Choice, pop_up
from okami_desktop.views.backends.words import ICON
from okami_desktop.views.base import Context, View

Guest = BoardRef | str | None  # A board of Hermes', or the name of a backend.


class BoardPicker(View):
    chosen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.board, self._boards = MAIN_BOARD, self.runtime.tasks.boards
        self.button = Button("", self._pop_up, icon_name="chevron-down", hint=_("Boards"))
        self.guest: Guest = None  # In place of `board`.
        self._backends = self.runtime.service(Backends)
        self.hermes_boards: dict[str, list[BoardRef]] = {}  # By host, as last seen.
        self._links: dict[str, Link] = {}
        self.setLayout(row(self.button))
        self.follow(self._boards.changed, lambda _none: self.choose(self.board, self.guest))
        self.follow(self._backends.states, self._backends_changed)
        self.follow(self.runtime.hosts.states, self._hosts_changed)
        self.show_board(MAIN_BOARD)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._links = {}  # So that the boards are listed again.

    def show_board(self, board: str, guest: Guest = None) -> None:
        names = self._boards.names
        self.board = board if board in names else MAIN_BOARD
        self.guest = guest = None if self._is_gone(guest) else guest
        self.button.set_title(_guest_name(guest) if guest else one_line(names[self.board], 28))

    def choose(self, board: str, guest: Guest = None) -> None:
        self.show_board(board, guest)
        self.chosen.emit()

    def _is_gone(self, guest: Guest) -> bool:
        return isinstance(guest, str) and self._backends.get(guest) is None

    def _backends_changed(self, _states: object) -> None:
        if self._is_gone(self.guest):
            self.choose(self.board)

    def _hosts_changed(self, states: tuple[HostState, ...]) -> None:
        before, self._links = self._links, {state.name: state.link for state in states}
        for name, link in self._links.items():
            if link is Link.UP and before.get(name) is not Link.UP:
                self.runtime.background.start(self._list_hermes(name))

    async def _list_hermes(self, name: str) -> None:
        def listed() -> list[BoardRef]:
            from okami_desktop.runtime.hermes.boards import list_boards

            return list_boards(self.runtime.hosts.get(name))

        with suppress(OSError):  # The menu says that the host is down.
            self.hermes_boards[name] = await asyncio.to_thread(listed)

    def _guest_choices(self) -> Iterator[Choice]:
        for name, link in self._links.items():
            note = "" if link is Link.UP else " · " + _("not connected")
            if note and name not in self.hermes_boards:
                yield Choice(name + note, self.update, "circle-alert", is_enabled=False)
            for ref in self.hermes_boards.get(name, ()):
                choose = partial(self.choose, self.board, ref)
                yield Choice(_guest_name(ref) + note, choose, "check" * (ref == self.guest))
        for state in self._backends.states.value:
            title = _guest_name(state.name) + (" · " + _("not connected")) * state.is_stale
            choose = partial(self.choose, self.board, state.name)
            yield Choice(title, choose, "check" if state.name == self.guest else ICON)

    def _pop_up(self) -> None:
        start = self.runtime.background.start
        own = None if self.guest else self.board
        boards = [
            Choice(name, partial(self.choose, board), "check" * (board == own))
            for board, name in self._boards.names.items()
        ]
        if theirs := list(self._guest_choices()):
            boards += [SEPARATOR, *theirs]
        is_removable = own not in (None, MAIN_BOARD)
        actions = [
            Choice(_("New board…"), lambda: start(self._add()), "plus"),
            Choice(_("Rename board…"), lambda: start(self._rename()), "pencil", own is not None),
            Choice(_("Remove board…"), lambda: start(self._remove()), "trash-2", is_removable),
        ]
        pop_up(self, [*boards, SEPARATOR, *actions], self.mapToGlobal(QPoint(0, self.height() + 2)))

    async def _add(self) -> None:
        await self._name(_("New board"), "", _("Add"), lambda n: self.choose(self._boards.add(n)))

    async def _rename(self) -> None:
        name, rename = self._boards.names[self.board], partial(self._boards.rename, self.board)
        await self._name(_("Rename board"), name, _("Rename"), rename)

    async def _name(self, title: str, name: str, action: str, use: Callable[[str], None]) -> None:
        """A name that is refused is offered again, to be corrected."""
        while name := await ask_text(self, title, _("The board's name"), name, action):
            if self.attempt(partial(use, name)):
                return

    async def _remove(self) -> None:
        board, names = self.board, self._boards.names
        title = _("Remove the board “{name}”?").format(name=names[board])
        consequence = _("Its cards go to “{name}”.").format(name=names[MAIN_BOARD])
        if await confirm(self, title, consequence, _("Remove")):
            self._boards.remove(board)


def _guest_name(ref: BoardRef | str) -> str:
    if isinstance(ref, str):
        return _("Backend: {name}").format(name=one_line(ref, 28))
    return f"Hermes · {one_line(ref.name, 28)} · {host_label(ref.host)}"
