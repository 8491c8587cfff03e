"""One task: its conversation, its changes and its details."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedLayout

from okami_desktop.domain.tasks import Card, Phase, Task
from okami_desktop.domain.usage import UsageFilter
from okami_desktop.i18n import _
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button, Segments
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.menus import pop_up
from okami_desktop.ui.task_words import cost_text, mode_spans, state_span
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.ui.vocabulary import place_spans
from okami_desktop.views.base import Context, TaskPlace, UsagePlace, View
from okami_desktop.views.task.conversation import Conversation

if TYPE_CHECKING:
    from okami_desktop.views.task.changes import ChangesPanel
    from okami_desktop.views.task.details import Details


class TaskInspector(View):
    closed = Signal()

    def __init__(self, context: Context, closable: bool = False) -> None:
        super().__init__(context)
        self.task_id = ""
        self._context, self._tasks = context, self.runtime.tasks
        self.title, self.facts, self.status = TextLine(height=28), TextLine(), TextLine()
        self.start = Button(_("Start"), self._start, "primary", icon_name="play")
        self.more = Button("", self._open_menu, icon_name="ellipsis", hint=_("More actions"))
        self.cost = Button("", self._open_usage, "ghost", hint=_("Show its requests"))
        titles = {
            "conversation": _("Conversation"),
            "changes": _("Changes"),
            "details": _("Details"),
        }
        self.tabs = Segments[str](titles.items(), self._enter_tab, "tab")
        top = row((self.title, 1), self.start, self.more, gap=6)
        if closable:
            top.addWidget(Button("", self.closed.emit, icon_name="x", hint=_("Close")))
        head = column(
            top,
            self.facts,
            self.status,
            row(self.tabs, STRETCH, self.cost),
            gap=2,
            margins=(22, 14, 16, 0),
        )
        self.conversation = Conversation(context)
        self._pages = QStackedLayout()
        self.setLayout(column(Surface(head, sides="b"), (self._pages, 1), gap=0))
        self._pages.addWidget(self.conversation)
        self.setFocusProxy(self.conversation)
        for keys, step in (("Ctrl+PgDown", 1), ("Ctrl+PgUp", -1)):
            QShortcut(QKeySequence(keys), self, partial(self._step_tab, step))
        self.follow(self._tasks.changed, self._changed)

    @cached_property
    def changes(self) -> "ChangesPanel":
        from okami_desktop.views.task.changes import ChangesPanel

        self._pages.addWidget(page := ChangesPanel(self._context))
        return page

    @cached_property
    def details(self) -> "Details":
        from okami_desktop.views.task.details import Details

        self._pages.addWidget(page := Details(self._context, self.conversation.source))
        return page

    def open_task(self, task_id: str, tab: str = "") -> None:
        self.task_id = task_id
        self.show_tab(tab or "conversation")

    def show_tab(self, tab: str) -> None:
        self.tabs.select(tab)
        if tab == "changes" and self.task_id in self._tasks.cards:
            self.changes.show_task(self.task_id)
        page: View = getattr(self, tab)
        self._refresh()
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)

    def place(self) -> TaskPlace:
        return TaskPlace(self.task_id, self.tabs.value)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.ActivationChange and self.isVisible():
            self._refresh()

    def _changed(self, task_ids: frozenset[str]) -> None:
        if self.task_id in task_ids:
            self._refresh()

    def _refresh(self) -> None:
        if card := self._tasks.cards.get(self.task_id):
            self._show_head(card)
            if self.tabs.value == "details":
                self.details.show_card(card)
            elif self.tabs.value == "conversation":
                self.conversation.show_card(card)
            if not card.task.is_seen and self.isVisible() and self.isActiveWindow():
                self.attempt(lambda: self._tasks.mark_seen(card.id))
        elif self.task_id and self.task_id not in self._tasks.book.cards:
            self.task_id = ""
            self.closed.emit()

    def _show_head(self, card: Card) -> None:
        task = card.task
        self.title.show_spans([Span(task.title, style="heading")])
        self.title.setToolTip(tooltip(task.title))
        mode = mode_spans(task.choices.mode)
        self.facts.show_spans(
            [state_span(card), *mode, *self._rank(task), *place_spans(card.session)]
        )
        self.status.show_spans([Span(task.status_text, "soft", "small", "message-square", "mute")])
        self.status.setVisible(task.is_member and bool(task.status_text))
        self.facts.setToolTip(tooltip(task.cwd))
        self.start.setVisible(
            card.live.phase is Phase.IDLE and not (task.is_briefed or task.failure)
        )
        figures = [cost_text(card)]
        if card.usage:
            figures.insert(
                0, _("{tokens} tokens").format(tokens=formats.compact(card.usage.tokens))
            )
        self.cost.set_title(" · ".join(figures))
        self.cost.setVisible(any(figures))
        self.cost.setEnabled(card.recorded is not None)

    def _rank(self, task: Task) -> list[Span]:
        """Its name in the team, after its parent's."""
        parent = self._tasks.cards.get(task.parent)
        path = f"{parent.task.name} › {task.name}" if parent else task.name
        return [Span(path, "soft", "small", "network", "mute")] * task.is_member

    def _step_tab(self, step: int) -> None:
        tabs = list(self.tabs.buttons)
        self._enter_tab(tabs[(tabs.index(self.tabs.value) + step) % len(tabs)])

    def _enter_tab(self, tab: str) -> None:
        self.show_tab(tab)
        self.setFocus()

    def _start(self) -> None:
        self.attempt(lambda: self._tasks.start(self.task_id))

    def _open_menu(self) -> None:
        from okami_desktop.views.task.actions import task_menu

        pop_up(self.more, task_menu(self, self.task_id))

    def _open_usage(self) -> None:
        if session := self._tasks.cards[self.task_id].recorded:
            self.shell.open_view("usage", UsagePlace(UsageFilter(session=session.id), None))
