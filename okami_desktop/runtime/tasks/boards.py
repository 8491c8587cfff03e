"""The kanban's boards. The main one is always there."""

from okami_desktop.domain.errors import InvalidInputError
from okami_desktop.domain.tasks import MAIN_BOARD, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Event
from okami_desktop.runtime.tasks.book import Book

LONGEST_NAME = 60


class Boards:
    def __init__(self, book: Book) -> None:
        self.changed: Event[None] = Event()
        self._book = book

    @property
    def names(self) -> dict[str, str]:
        """By id."""
        return {MAIN_BOARD: _("Main board")} | self._stored

    @property
    def _stored(self) -> dict[str, str]:
        return self._book.document("boards", dict[str, str], {})

    def add(self, name: str) -> str:
        self.rename(board := new_id(), name)
        return board

    def rename(self, board: str, name: str) -> None:
        name = " ".join(name.split())
        if not name or len(name) > LONGEST_NAME:
            message = _("Give the board a name of up to {count} characters.")
            raise InvalidInputError(message.format(count=LONGEST_NAME))
        if any(name.casefold() == n.casefold() for each, n in self.names.items() if each != board):
            raise InvalidInputError(_("There is a board with this name already."))
        self._save(self._stored | {board: name})

    def remove(self, board: str) -> None:
        """Its cards go to the main board."""
        for card in list(self._book.cards.values()):
            if card.task.board == board:
                self._book.change(card.id, board=MAIN_BOARD)
        self._save({each: name for each, name in self._stored.items() if each != board})

    def _save(self, names: dict[str, str]) -> None:
        self._book.put_document("boards", names)
        self.changed.emit(None)
