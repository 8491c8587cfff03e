"""Switches between boards, and adds, renames and removes them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Signal

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.tasks import MAIN_BOARD
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import ask_text, confirm
from okami_desktop.ui.layout import row
from okami_desktop.ui.menus import SEPARATOR, Choice, pop_up
from okami_desktop.views.base import Context, View


class BoardPicker(View):
    chosen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.board, self._boards = MAIN_BOARD, self.runtime.tasks.boards
        self.button = Button("", self._pop_up, icon_name="chevron-down", hint=_("Boards"))
        self.setLayout(row(self.button))
        self.follow(self._boards.changed, lambda _none: self.choose(self.board))
        self.show_board(MAIN_BOARD)

    def show_board(self, board: str) -> None:
        names = self._boards.names
        self.board = board if board in names else MAIN_BOARD
        self.button.set_title(one_line(names[self.board], 28))

    def choose(self, board: str) -> None:
        self.show_board(board)
        self.chosen.emit()

    def _pop_up(self) -> None:
        start = self.runtime.background.start
        boards = [
            Choice(name, partial(self.choose, board), "check" * (board == self.board))
            for board, name in self._boards.names.items()
        ]
        is_removable = self.board != MAIN_BOARD
        actions = [
            Choice(_("New board…"), lambda: start(self._add()), "plus"),
            Choice(_("Rename board…"), lambda: start(self._rename()), "pencil"),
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
