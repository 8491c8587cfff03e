"""The Kanban page."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QSplitter, QWidget
from shiboken6 import isValid

from okami_desktop.domain.backends import backend_of
from okami_desktop.domain.hermes_boards import BoardRef
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.tasks import MAIN_BOARD, Column, Priority, Task
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.icons import icon
from okami_desktop.ui.inputs import Input
from okami_desktop.ui.layout import STRETCH, Surface, column
from okami_desktop.ui.menus import Choice, pop_up
from okami_desktop.ui.text import Label
from okami_desktop.views.base import Context, ItemPlace, Place, TaskPlace, View, header
from okami_desktop.views.kanban.arrangement import Arrangement, Slot
from okami_desktop.views.kanban.board import Board
from okami_desktop.views.kanban.board_picker import BoardPicker, Guest
from okami_desktop.views.kanban.filter_bar import FILTER_HEIGHT, FilterBar
from okami_desktop.views.kanban.moves import Mover
from okami_desktop.views.kanban.notice import Notice
from okami_desktop.views.kanban.quick_add import QuickAdd

if TYPE_CHECKING:
    from okami_desktop.views.kanban.guest_page import GuestPage
    from okami_desktop.views.task.inspector import TaskInspector

REFRESH_MS = 40
STEP_MS = 5
INSPECTOR_WIDTH = 520
MEMORY = "kanban"


class Memory(Struct, frozen=True):
    board: str = MAIN_BOARD
    folded: frozenset[Column] = frozenset()
    hermes: BoardRef | str | None = None  # Or a backend's name.


class KanbanView(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        tasks = self._tasks = self.runtime.tasks
        self._context, self._unread = context, set[str]()
        self._sent_to: TaskPlace | ItemPlace | None = None  # Until it can be shown.
        self._has_asked_for_inspector = False
        self.inspector: TaskInspector | None = None
        self.guest: GuestPage[Any] | None = None  # In place of our own board.
        self._guest_of: Guest = None
        self.arrangement = Arrangement(tasks.cards)
        self.board, self.picker = Board(self.arrangement), BoardPicker(context)
        self._filter_place = Surface(sides="b")
        self._filter_place.setFixedHeight(FILTER_HEIGHT)
        self.mover = Mover(context, self._window_getter(), self._moved, self._open_conversation)
        limit = partial(self.shell.open_settings, "tasks")
        self.running = Button("", limit, "ghost", icon_name="circle", hint=_("Change the limit"))
        self._add = Button(_("New card"), self.new_card, "primary", icon_name="plus", hint="N")
        self._read_only = Label(_("Read-only"), "small", "mute")
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(Surface(column(self._filter_place, (self.board, 1), gap=0)))
        self._side = Surface(sides="t")
        self._side.hide()
        self._splitter.addWidget(self._side)
        self._splitter.setStretchFactor(0, 1)
        top = header(_("Kanban"), self.picker, STRETCH, self.running, self._add, self._read_only)
        self._read_only.hide()
        self._pages = column(top, (self._splitter, 1), gap=0)
        self.setLayout(self._pages)
        self.setFocusProxy(self.board)
        self._rest = QTimer(self, interval=REFRESH_MS, singleShot=True)
        self._connect()

    @cached_property
    def filters(self) -> FilterBar:
        made = FilterBar(self._filter_place)
        made.changed.connect(self._filter)
        return made

    @cached_property
    def notice(self) -> Notice:
        made = Notice(self.board)
        made.add_asked.connect(self.new_card)
        made.clear_asked.connect(lambda: self.filters.clear())
        return made

    @cached_property
    def quick_add(self) -> QuickAdd:
        made = QuickAdd(self.board)
        made.submitted.connect(self._add_quickly)
        return made

    def go_to(self, place: Place) -> None:
        if isinstance(place, TaskPlace) or (isinstance(place, ItemPlace) and backend_of(place.key)):
            self._sent_to = place
            if self.isVisible():
                self._load()

    def inputs(self) -> list[Input]:
        bar, title = self.filters, self.quick_add.field
        return [bar.search, bar.agent, bar.owner, bar.priority, bar.archived, title]

    def place(self) -> Place | None:
        inspector = self.inspector
        return inspector.place() if inspector and self.board.opened_id else self._sent_to

    def new_card(self, column: Column | None = None, title: str = "") -> None:
        if self.guest:
            self.guest.new_card()
            return
        task = replace(self._template(column or Column.TODO), title=title)
        self.runtime.background.start(self._edit(task))

    def open_card(self, task_id: str, tab: str = "") -> None:
        if (card := self._tasks.cards.get(task_id)) is None:
            self.shell.toast(_("This task no longer exists."), "danger")
            return
        if (inspector := self.inspector) is None:
            self._sent_to = TaskPlace(task_id, tab)
            if not self._has_asked_for_inspector:
                self._has_asked_for_inspector = True
                self.runtime.background.start(self._build_inspector())
            return
        inspector.open_task(task_id, tab or "changes" * (card.task.column is Column.REVIEW))
        self.board.opened_id = task_id
        if self._side.isHidden():
            self._side.show()
            width = max(INSPECTOR_WIDTH, round(self.width() * 0.47))
            self._splitter.setSizes([self.width() - width, width])
        self.reveal(task_id)
        if tab == "conversation":
            inspector.setFocus()

    def close_card(self) -> None:
        if self.board.opened_id:
            self.board.opened_id = ""
            self.board.setFocus()
            self._side.hide()

    def reveal(self, task_id: str) -> None:
        """Whatever board, filter or fold hides it."""
        if (card := self._tasks.cards.get(task_id)) is None or self.board.carry:
            return
        task = card.task
        if task.board != self.picker.board or self.guest:
            self.picker.choose(task.board)
        if not self.arrangement.sieve.passes(task):
            self.filters.archived.setChecked(task.is_archived or self.filters.archived.isChecked())
            if self.filters.sieve(task.board).passes(task):
                self._filter()
            else:
                self.filters.clear()
        if task.column in self.board.folded:
            self._fold(task.column)
        self._refresh()
        self.board.select(task.column, task_id)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Those that the board and the filter leave over."""
        board, key = self.board, Qt.Key(event.key())
        if not board.is_loading and self.filters.search.hasFocus():
            if key is Qt.Key.Key_Escape:
                self.filters.search.clear()
            if key in (Qt.Key.Key_Escape, Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self._select_first()
        elif key is Qt.Key.Key_Escape:
            self.close_card()
        elif board.hasFocus() and not board.is_loading and (action := self._action(event)):
            action()
        else:
            event.ignore()

    def _action(self, event: QKeyEvent) -> Callable[[], object] | None:
        board, held = self.board, event.modifiers()
        if held & Qt.KeyboardModifier.ControlModifier:
            is_z, is_shifted = event.key() == Qt.Key.Key_Z, held & Qt.KeyboardModifier.ShiftModifier
            if (is_z and is_shifted) or event.key() == Qt.Key.Key_Y:
                return self.mover.redo
            return self.mover.undo if is_z else None
        actions: dict[int, Callable[[], object]] = {
            Qt.Key.Key_N: self.new_card,
            Qt.Key.Key_A: partial(self._begin_adding, board.column),
            Qt.Key.Key_F: partial(self._fold, board.column),
            Qt.Key.Key_Slash: self._focus_search,
        }
        if card := self._tasks.cards.get(board.selected):
            actions[Qt.Key.Key_E] = lambda: self.runtime.background.start(self._edit(card.task))
            actions[Qt.Key.Key_Delete] = partial(self._delete, card.id)
        return actions.get(event.key())

    def _connect(self) -> None:
        board, tasks = self.board, self._tasks
        board.opened.connect(self.open_card)
        board.dropped.connect(lambda *where: self.runtime.background.start(self._drop(*where)))
        board.menu_asked.connect(self._pop_up)
        board.add_asked.connect(self._begin_adding)
        board.fold_asked.connect(self._fold)
        self.picker.chosen.connect(self._board_chosen)
        self._rest.timeout.connect(self._refresh)
        self.follow(tasks.changed, self._changed)
        self.follow(tasks.is_open, lambda _is_open: self._load_in_steps())
        self.follow(self.runtime.settings, lambda _settings: self._count_runs())
        self.follow(self.runtime.tasks_failure, lambda _cause: self._describe())
        QShortcut(QKeySequence.StandardKey.Find, self, self._focus_search)

    def _window_getter(self) -> Callable[[], QWidget]:
        """A toast can undo a move after this view has been built anew."""
        shell = self.shell
        return lambda: shell if isinstance(shell, QWidget) else self

    def _load_in_steps(self) -> None:
        """At the first opening, which done all at once would hold the window up."""

        def build_filters() -> None:
            self.filters.show()
            QTimer.singleShot(STEP_MS, self, self._load)

        if self.board.is_loading:
            QTimer.singleShot(STEP_MS, self, build_filters)
        else:
            self._load()

    def _load(self) -> None:
        if not self._tasks.is_open.value:
            return
        memory = self._tasks.book.document(MEMORY, Memory, Memory())
        guest = backend_of(self._sent_to.key) if isinstance(self._sent_to, ItemPlace) else None
        self.picker.show_board(memory.board, guest if self._sent_to else memory.hermes)
        self._show_page()
        self.board.folded = memory.folded
        self._filter()
        if self._sent_to:
            QTimer.singleShot(0, self, self._arrive)  # Once the board has its size.

    def _arrive(self) -> None:
        place, self._sent_to = self._sent_to, None
        if isinstance(place, ItemPlace):
            self._remember()
            if self.guest:
                self.guest.reveal(place.key)
        elif place and place.task_id:
            self.runtime.background.start(self._open_when_saved(place))
        elif place:
            self.new_card()

    async def _open_when_saved(self, place: TaskPlace) -> None:
        if place.task_id not in self._tasks.cards:
            await self._tasks.book.saved()
        if isValid(self):
            self.open_card(*place)

    def _filter(self) -> None:
        if self._tasks.is_open.value:
            self._unread.clear()
            self.arrangement.read_all(self.filters.sieve(self.picker.board))
            self._arrange()

    def _changed(self, task_ids: frozenset[str]) -> None:
        self._unread |= task_ids
        if not self._rest.isActive():
            self._refresh()

    def _refresh(self) -> None:
        if self._unread and not self.board.is_loading:
            task_ids, self._unread = self._unread, set()
            self._rest.start()
            if self.arrangement.read(task_ids):
                self._arrange()
            else:
                self.board.redraw(task_ids)

    def _arrange(self) -> None:
        self.board.arrange()
        self.filters.describe(self.arrangement)
        self._describe()
        self._count_runs()
        if self.board.opened_id not in self._tasks.cards:
            self.close_card()

    def _describe(self) -> None:
        is_loading, failure = self.board.is_loading, self.runtime.tasks_failure.value
        if "notice" in vars(self) or (failure if is_loading else not self.arrangement.shown):
            self.notice.describe(None if is_loading else self.arrangement, failure * is_loading)

    def _count_runs(self) -> None:
        running, queued = self.arrangement.running, self.arrangement.queued
        limit = self.runtime.settings.value.tasks.parallel_runs
        words = _("{count} of {limit} running").format(count=running, limit=limit)
        words += " · " + _("{count} queued").format(count=queued) if queued else ""
        self.running.setHidden(self.board.is_loading or self.guest is not None)
        if words != self.running.accessibleName():
            tone = "warning" if running >= limit else "success"
            self.running.setIcon(icon("circle-dot", tone) if running else icon("circle", "mute"))
            self.running.set_title(words)

    def _show_page(self) -> None:
        if (ref := self.picker.guest) == self._guest_of:
            return
        if self.guest:
            self.guest.hide()
            self.guest.deleteLater()
        self.guest, self._guest_of = self._guest_page(ref) if ref else None, ref
        self._splitter.setHidden(ref is not None)
        self._add.setHidden(isinstance(ref, str))
        self._read_only.setVisible(isinstance(ref, str))
        if self.guest:
            self._pages.addWidget(self.guest, 1)
            self.guest.show()
        self.setFocusProxy((self.guest or self).board)
        self.setFocus()

    def _guest_page(self, ref: BoardRef | str) -> "GuestPage[Any]":
        if isinstance(ref, str):
            from okami_desktop.views.kanban.backend.page import BackendPage

            return BackendPage(self._context, ref)
        from okami_desktop.views.kanban.hermes.page import HermesPage

        return HermesPage(self._context, ref)

    def _board_chosen(self) -> None:
        self._remember()
        self._show_page()
        if "quick_add" in vars(self):
            self.quick_add.end()
        for lane in self.board.lanes.values():
            lane.jump(0)
        self._filter()

    def _fold(self, column: Column) -> None:
        board = self.board
        board.folded ^= {column}
        board.lay_out()
        if board.column is column:
            board.select(column)
        self._remember()

    def _remember(self) -> None:
        memory = Memory(self.picker.board, self.board.folded, self.picker.guest)
        self._tasks.book.put_document(MEMORY, memory)

    def _template(self, column: Column) -> Task:
        """A card that the filter would show, with the agent and folder of the board's newest."""
        sieve, tasks = self.arrangement.sieve, (c.task for c in self._tasks.cards.values())
        last = max(tasks, key=lambda t: (t.board == sieve.board, t.created_ms), default=None)
        preferred = self.runtime.settings.value.tasks.default_agent
        return Task(
            agent=sieve.agent or preferred or (last.agent if last else ""),
            project=last.project if last else "",
            host=last.host if last else LOCAL,
            board=sieve.board,
            column=column,
            owner=sieve.owner or "",
            priority=sieve.priority or Priority.NORMAL,
        )

    def _begin_adding(self, column: Column) -> None:
        template = self._template(column)
        if column is Column.IN_PROGRESS or not template.project:
            self.new_card(column)
            return
        if column in self.board.folded:
            self._fold(column)
        self.board.select(column)
        self.quick_add.begin(template)

    def _add_quickly(self) -> None:
        field = self.quick_add.field
        task = replace(self.quick_add.template, title=field.text())
        if self.attempt(lambda: self._tasks.create(task)):
            field.clear()
            if not self.arrangement.sieve.passes(task):
                self.filters.clear()

    async def _edit(self, task: Task) -> None:
        from okami_desktop.views.task.editor import edit_card

        if (task_id := await edit_card(self, task)) and not task.id:
            await self._tasks.book.saved()
            self._moved(task_id)

    def _delete(self, task_id: str) -> None:
        from okami_desktop.views.task.actions import delete_task

        self.runtime.background.start(delete_task(self, task_id))

    async def _drop(self, task_id: str, column: Column, above: Slot | None) -> None:
        try:
            await self.mover.drop(task_id, column, above)
        finally:
            if isValid(self):
                self._refresh()
                self.board.settle()

    def _moved(self, task_id: str) -> None:
        if isValid(self) and self.isVisible():
            self.reveal(task_id)

    def _open_conversation(self, task_id: str) -> None:
        self.board.settle()
        self.open_card(task_id, "conversation")

    def _pop_up(self, task_id: str, at: QPoint) -> None:
        from okami_desktop.views.task.actions import task_menu

        column = self.board.column
        fold = _("Unfold the column") if column in self.board.folded else _("Fold the column")
        if task_id in self._tasks.cards:
            opens = Choice(_("Open"), partial(self.open_card, task_id), "message-square")
            choices = [opens, *task_menu(self, task_id, partial(self._move_to_top, task_id))]
        else:
            choices = [
                Choice(_("Add a card"), partial(self._begin_adding, column), "plus"),
                Choice(fold, partial(self._fold, column), "fold-horizontal"),
            ]
        pop_up(self.board, choices, at)

    def _move_to_top(self, task_id: str, column: Column) -> None:
        top = next(iter(self.arrangement.slots[column]), None)
        self.runtime.background.start(self._drop(task_id, column, top))

    async def _build_inspector(self) -> None:
        """In steps, so that the board keeps moving meanwhile."""
        from okami_desktop.views.task.inspector import TaskInspector

        await asyncio.sleep(STEP_MS / 1000)
        inspector = TaskInspector(self._context, closable=True)
        await asyncio.sleep(STEP_MS / 1000)
        if isValid(self):
            inspector.setMinimumWidth(INSPECTOR_WIDTH)
            inspector.closed.connect(self.close_card)
            self._side.setLayout(column(inspector, margins=(0, 1, 0, 0)))
            self.inspector = inspector
            QTimer.singleShot(STEP_MS, self, self._arrive)

    def _focus_search(self) -> None:
        search = (self.guest or self).filters.search
        search.setFocus()
        search.selectAll()

    def _select_first(self) -> None:
        board = self.board
        board.setFocus()
        lane = next((each for each in board.lanes.values() if each.seats()), None)
        if lane and not board.selected:
            board.select(lane.column, lane.slots[0].id)
