"""A backend's board: its filter, its columns and the open card."""

from okami_desktop.domain.backends import BackendState
from okami_desktop.domain.tasks import MAIN_BOARD, column_label
from okami_desktop.i18n import _
from okami_desktop.runtime.backends.service import Backends
from okami_desktop.ui.controls import Button, QuietSelect
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.states import Banner
from okami_desktop.ui.text import Span
from okami_desktop.views.backends import words
from okami_desktop.views.backends.inspector import MARGINS, Head
from okami_desktop.views.backends.strips import Strips
from okami_desktop.views.base import Context
from okami_desktop.views.kanban.backend.board import BackendLanes, card_passages, title_of
from okami_desktop.views.kanban.guest_page import GuestPage
from okami_desktop.views.passages import Passages


class BackendPage(GuestPage[BackendLanes]):
    def __init__(self, context: Context, name: str) -> None:
        self.name, self._backends = name, context.runtime.service(Backends)
        self.strips = Strips(context, "kanban", only=lambda state: state.name == name)
        self.vacancy = Banner("cyan", "kanban")
        self.head = Head(Button("", self.close_card, "ghost", icon_name="x", hint=_("Close")))
        self.text = Passages(_("The card's details"))
        panel = Surface(column(self.head, (column(self.text, margins=MARGINS), 1), gap=0), "", "t")
        panel.setMinimumWidth(360)
        lanes = BackendLanes(context.runtime.zone)
        super().__init__(context, lanes, panel, self.strips, self.vacancy)
        self.boards = QuietSelect[str | None](_("Board"), lambda _board: self._show())
        self.boards.set_options([(None, _("Board: any"))])
        self.filters.selects.insertWidget(0, self.boards)
        self.filters.archived.hide()
        self.follow(self._backends.states, lambda _states: self._show())

    def reveal(self, key: str) -> None:
        self.boards.select(None)
        self._show()
        super().reveal(key)

    def arrange(self) -> None:
        self.board.arrangement.read_all(self.filters.sieve(MAIN_BOARD))
        self.board.arrange()
        self.filters.describe(self.board.arrangement)

    def show_card(self) -> None:
        key, source = self.board.opened_id, self._backends.get(self.name)
        if source and (placed := self.board.placed.get(key)):
            place = Span(
                words.line(placed.own_column or column_label(placed.column)), "soft", "small"
            )
            self.head.say(title_of(placed), source, [place])
            self.text.show_passages(key, list(card_passages(placed, self.runtime.zone)))
        else:
            self.close_card()

    def _show(self) -> None:
        source = self._backends.get(self.name) or BackendState(self.name, "")
        cards = source.contents.cards if source.contents else {}
        names = {placed.card.board for placed in cards.values()} | {self.boards.value or ""}
        named = [(name, words.line(name)[:60]) for name in sorted(names - {""})]
        self.boards.set_options([(None, _("Board: any")), *named])
        self.boards.setVisible(len(named) > 1 or self.boards.value is not None)
        wanted = self.boards.value
        self.board.take({k: p for k, p in cards.items() if wanted in (None, p.card.board)}, source)
        self.arrange()
        self.show_card()
        empty = words.nothing_from(source, "kanban")
        self.vacancy.say(
            empty.title * (not cards and not source.fault and empty.tone == "mute"), empty.advice
        )
