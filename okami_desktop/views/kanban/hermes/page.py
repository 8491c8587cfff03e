"""A Hermes board: its filter, its columns and the open card."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from shiboken6 import isValid

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hermes_boards import (
    CREATED_IN,
    BoardRef,
    ConsentError,
    Draft,
    HermesCard,
    plan_move,
)
from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.tasks import MAIN_BOARD, Column, column_label, new_id
from okami_desktop.i18n import _
from okami_desktop.runtime.hermes.board_edits import BoardEditor
from okami_desktop.runtime.hermes.open_board import OpenBoard, Sight
from okami_desktop.ui import formats
from okami_desktop.ui.dialogs import ask_text, confirm
from okami_desktop.ui.menus import Choice, pop_up
from okami_desktop.ui.states import Banner
from okami_desktop.views.base import Context, SessionPlace
from okami_desktop.views.kanban.guest_page import GuestPage
from okami_desktop.views.kanban.hermes.board import HermesLanes
from okami_desktop.views.kanban.hermes.form import ask_draft
from okami_desktop.views.kanban.hermes.panel import CardPanel

Edit = Callable[[BoardEditor, str], HermesCard]  # Also given what the user has agreed to.


class HermesPage(GuestPage[HermesLanes]):
    def __init__(self, context: Context, ref: BoardRef) -> None:
        self.panel = CardPanel()
        self.failure, self.vacancy = Banner("danger", "circle-alert"), Banner("cyan", "kanban")
        super().__init__(context, HermesLanes(), self.panel, self.failure, self.vacancy)
        runtime, self.ref = self.runtime, ref
        self._source = OpenBoard(runtime.hosts, runtime.settings, ref, is_demo=runtime.is_demo)
        self._start = runtime.background.start
        self.board.dropped.connect(lambda card_id, to, _below: self._start(self._drop(card_id, to)))
        self.board.menu_asked.connect(self._pop_up)
        self.board.add_asked.connect(self.new_card)
        self.panel.closed.connect(self.close_card)
        self.panel.assign_asked.connect(
            lambda: pop_up(self.panel.assign, self._assignees(self.board.opened_id))
        )
        self.panel.session_asked.connect(
            lambda session_id: self.shell.open_view("sessions", SessionPlace(session_id))
        )
        self.follow(self._source.sight, self._show)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._start(self._source.follow())

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._source.rest()

    def new_card(self, column: Column = Column.TODO) -> None:
        self._start(self._create(column if column in CREATED_IN else Column.TODO))

    def open_card(self, card_id: str) -> None:
        self.board.opened_id = card_id
        self._source.open_card(card_id)
        super().open_card(card_id)

    def close_card(self) -> None:
        was_open = bool(self.board.opened_id)
        super().close_card()
        if was_open:
            self._source.open_card("")

    def _show(self, sight: Sight) -> None:
        self.board.is_down, title = sight.is_down, _("The board cannot be read")
        if sight.is_down:
            title = _("{host} is down").format(host=host_label(self.ref.host))
        details = [sight.failure]
        if sight.board and sight.failure:
            when = formats.moment(sight.failed_ms, self.runtime.zone)
            details.insert(0, _("The cards are as they were at {time}.").format(time=when))
        self.failure.say(title * bool(sight.failure), "\n".join(details))
        is_empty = sight.board is not None and not sight.board.cards and not sight.failure
        self.vacancy.say(_("No cards on this board") * is_empty, _("Press N to write one."))
        self.board.setHidden(bool(sight.failure) and sight.board is None)
        if sight.board:
            self.board.take(sight.board)
            self.arrange()
            self.show_card()

    def arrange(self) -> None:
        if self._source.sight.value.board:
            self.board.arrangement.read_all(self.filters.sieve(MAIN_BOARD))
            self.board.arrange()
            self.filters.describe(self.board.arrangement)

    def show_card(self) -> None:
        detail = self._source.sight.value.detail
        if card := self.board.theirs.cards.get(self.board.opened_id):
            own = detail if detail and detail.id == card.id else None
            self.panel.show_card(card, own, self.runtime.zone)
        else:
            self.close_card()

    def _pop_up(self, card_id: str, at: QPoint) -> None:
        def move(to: Column) -> None:
            self._start(self._drop(card_id, to))

        theirs = self.board.theirs
        choices = [Choice(_("Add a card"), partial(self.new_card, self.board.column), "plus")]
        if card := theirs.cards.get(card_id):
            moves = [
                Choice(
                    column_label(to), partial(move, to), "", not plan_move(theirs, card, to).refusal
                )
                for to in Column
            ]
            choices = [
                Choice(_("Open"), partial(self.open_card, card_id), "message-square"),
                Choice(_("Move to"), moves),
                Choice(_("Assign"), self._assignees(card_id), "user"),
            ]
        pop_up(self.board, choices, at)

    def _assignees(self, card_id: str) -> list[Choice]:
        def assign(profile: str) -> None:
            self._start(self._change(lambda editor, ok: editor.assign(card_id, profile, ok)))

        current = self.board.theirs.cards[card_id].assignee
        return [
            Choice(name or _("Unassigned"), partial(assign, name), "check" * (name == current))
            for name in ("", *self.board.theirs.profiles)
        ]

    async def _create(self, column: Column) -> None:
        """What was typed is offered again until the card exists."""
        draft: Draft | None = Draft("", new_id(), column=column)
        while draft and isValid(self):
            draft = await ask_draft(self, draft, self.board.theirs.profiles)
            if draft and await self._change(partial(_create, draft)):
                return

    async def _drop(self, card_id: str, to: Column) -> None:
        theirs, reason, moved = self.board.theirs, "", None
        card = theirs.cards.get(card_id)
        try:
            if card and to is Column.BLOCKED and not plan_move(theirs, card, to).refusal:
                title = _("Why is it blocked?")
                if not (reason := await ask_text(self, title, _("Reason"), "", _("Block"))):
                    return
            moved = await self._change(lambda editor, ok: editor.move(card_id, to, reason, ok))
        finally:
            if isValid(self):
                self.board.settle()
        if moved:
            words = _("Moved “{title}” to {column}.")
            title = one_line(moved.title, 60)
            self.shell.toast(words.format(title=title, column=column_label(moved.column)))

    @contextmanager
    def _busy(self) -> Iterator[None]:
        """Each of Hermes' commands takes a second or more."""
        self.setCursor(Qt.CursorShape.BusyCursor)
        try:
            yield
        finally:
            if isValid(self):
                self.unsetCursor()

    async def _change(self, edit: Edit, agreed: str = "") -> HermesCard | None:
        try:
            with self._busy():
                card = await self._source.change(lambda editor: edit(editor, agreed))
        except ConsentError as warning:
            if isValid(self) and await confirm(self, _("Go ahead?"), str(warning), _("Go ahead")):
                return await self._change(edit, str(warning))
        except OkamiError as error:
            self.shell.toast(str(error), "danger")
        else:
            if isValid(self) and not self.board.carry:
                self.board.select(card.column, card.id)
            return card
        return None


def _create(draft: Draft, editor: BoardEditor, agreed: str) -> HermesCard:
    return editor.create(draft, agreed)
