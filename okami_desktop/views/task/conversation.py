"""A task's conversation, with all that the user answers and writes below it."""

from contextlib import ExitStack
from functools import partial

from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.conversation import Role
from okami_desktop.domain.driving import Reply
from okami_desktop.domain.faults import Fault
from okami_desktop.domain.sessions import Transcript
from okami_desktop.domain.tasks import Card, Column, Failure, Phase, Prompt
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.tasks.transcripts import TaskTranscripts
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import clear, column
from okami_desktop.ui.states import Message
from okami_desktop.ui.task_words import doing_spans, state_span
from okami_desktop.ui.text import TextLine
from okami_desktop.ui.transcript.reader import Reader
from okami_desktop.ui.transcript.scroller import MARGIN, WIDEST_TEXT
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.bookings import BookingStrip, resume_after_limit
from okami_desktop.views.task.composer import Composer
from okami_desktop.views.task.requests import RequestPanel
from okami_desktop.views.task.strips import FailurePanel, QueueStrip, TodoStrip

ROOMY_FROM = 620
REQUEST_SHARE = 0.45
SCROLL_BAR = 9


class Conversation(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tasks, self._id = self.runtime.tasks, ""
        self._read_for: object = None
        self._watching = ExitStack()
        self.source = TaskTranscripts(self._tasks.book, self.runtime.history)
        self.reader = Reader(self.source, self.runtime.background)
        self.reader.zone = self.runtime.zone
        self.reader.when_empty = Message(
            _("Nothing was said yet"), _("Write the first message below."), "messages-square"
        )
        self.reader.loaded.connect(self._remember_last_prompt)
        self.panel: RequestPanel | FailurePanel | None = None
        self.activity, self.todos, self.composer = TextLine(), TodoStrip(), Composer(context)
        self.queue = QueueStrip(self._take_back, self._unqueue, self._send_queue)
        self._slot, self.bookings = column(), BookingStrip(context)
        self._set_aside: dict[str, RequestPanel] = {}  # With what was typed, while they still wait.
        strips = self.activity, self.todos, self._slot, self.bookings, self.queue
        self._foot = column(*strips, self.composer, gap=6)
        self.setLayout(column((self.reader, 1), self._foot, gap=4))
        self.setFocusProxy(self.composer)
        self.follow(self._tasks.spoke, self._spoke)

    def show_card(self, card: Card) -> None:
        task, live = card.task, card.live
        if card.id != self._id:
            self._id, self._read_for = card.id, None
            self._watch(self.isVisible())
            self._put(None)
            self.reader.open(card.id, [])
        if self._read_for != (state := (card.recorded, task.brief, task.title, task.is_briefed)):
            self._read_for = state
            self.reader.refresh()
        self.composer.show_card(card)
        self.bookings.show_task(task)
        self._show_panel(card)
        doing = doing_spans(card, self._tasks.cards) if live.phase is Phase.HELD else []
        self.activity.show_spans([state_span(card), *doing])
        self.activity.setVisible(live.phase is not Phase.IDLE and self.panel is None)
        has_room = self.panel is None and self.height() >= ROOMY_FROM
        self.todos.show_todos(task.todos, has_room=has_room)
        queued = [prompt for prompt in task.queue if prompt.id != live.prompt_id]
        has_room = self.panel is None or self.height() >= ROOMY_FROM
        self.queue.show_queue(queued, is_due=task.is_due, has_room=has_room)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._watch(True)
        self.reader.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._watch(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In line with the text above."""
        side = max((self.width() - SCROLL_BAR - WIDEST_TEXT) // 2, MARGIN)
        if card := self._tasks.cards.get(self._id):
            self.show_card(card)
        self._foot.setContentsMargins(side, 0, side + SCROLL_BAR, 14)

    def _watch(self, is_in_sight: bool) -> None:
        self._watching.close()
        if is_in_sight:
            self._watching.enter_context(self._tasks.book.watching(self._id))

    def _spoke(self, task_ids: frozenset[str]) -> None:
        if self._id in task_ids:
            self.reader.refresh()

    def _remember_last_prompt(self, transcript: Transcript) -> None:
        prompts = (s.entry.text for s in reversed(transcript.steps) if s.entry.role is Role.PROMPT)
        self.composer.last_prompt = next(prompts, "")

    def _show_panel(self, card: Card) -> None:
        task, requests, panel = card.task, card.live.requests, self.panel
        if requests:
            if not (isinstance(panel, RequestPanel) and panel.pending.id == requests[0].id):
                answer = partial(self._answer, card.id, requests[0].id)
                room = round(max(self.height(), self.window().height() - 200) * REQUEST_SHARE)
                panel = self._set_aside.pop(requests[0].id, None) or RequestPanel(
                    card, requests[0], self.runtime.background, answer, room
                )
                self._put(panel)
            panel.show_count(len(requests))
        elif task.failure and _is_stopped(card) and task.column is not Column.DONE:
            if not (isinstance(panel, FailurePanel) and panel.failure == task.failure):
                ways_out = self._ways_out(task.failure)
                self._put(FailurePanel(task.failure, agent_name(task.agent), *ways_out))
        else:
            self._put(None)

    def _put(self, panel: RequestPanel | FailurePanel | None) -> None:
        if panel is not self.panel:
            focus: QWidget | None = self.window().focusWidget()
            if self.panel and focus and self.panel.isAncestorOf(focus):
                self.composer.setFocus()
            if isinstance(self.panel, RequestPanel):
                self._slot.removeWidget(self.panel)
                self.panel.hide()
                self._set_aside[self.panel.pending.id] = self.panel
            clear(self._slot)
            self.panel = panel
            if panel:
                self._slot.addWidget(panel)
                panel.show()
            waiting = {
                each.id for card in self._tasks.cards.values() for each in card.live.requests
            }
            for request_id in self._set_aside.keys() - waiting:
                self._set_aside.pop(request_id).deleteLater()

    def _ways_out(self, failure: Failure) -> list[Button]:
        title = _("Resume") if failure.fault is Fault.CRASH else _("Retry")
        buttons = [Button(title, self._start, icon_name="rotate-ccw")]
        if failure.fault is Fault.RATE_LIMIT:
            later = Button(
                _("Resume when the limit resets"),
                lambda: self._resume_later(later),
                icon_name="clock",
            )
            buttons.append(later)
        if failure.fault is Fault.RESUME:
            buttons.append(Button(_("Start a fresh session"), partial(self._start, fresh=True)))
        card = self._tasks.cards[self._id]
        if failure.fault is Fault.CAP and card.task.is_member and not card.is_over_cap:
            return [Button(_("Raise the cap…"), self._raise_cap), *buttons]
        if failure.fault in (Fault.SETUP, Fault.CAP, Fault.LOGIN):
            buttons.append(Button(_("Edit the task"), self._edit))
        return buttons

    def _answer(self, task_id: str, request_id: str, reply: Reply, for_task: bool) -> None:
        answer = self._tasks.approvals.answer
        self.attempt(lambda: answer(task_id, request_id, reply, for_task=for_task))
        self.composer.setFocus()

    def _start(self, *, fresh: bool = False) -> None:
        self.attempt(lambda: self._tasks.start(self._id, fresh=fresh))

    def _resume_later(self, button: Button) -> None:
        self.runtime.background.start(resume_after_limit(self, self._id, button))

    def _raise_cap(self) -> None:
        from okami_desktop.views.office.spend import change_cap

        self.runtime.background.start(change_cap(self))

    def _send_queue(self) -> None:
        self.attempt(lambda: self._tasks.send_queue(self._id))

    def _edit(self) -> None:
        from okami_desktop.views.task.editor import edit_card

        self.runtime.background.start(edit_card(self, self._tasks.cards[self._id].task))

    def _unqueue(self, prompt: Prompt) -> bool:
        return self.attempt(lambda: self._tasks.unqueue(self._id, prompt.id))

    def _take_back(self, prompt: Prompt) -> None:
        if self._unqueue(prompt):
            self.composer.take_back(prompt)


def _is_stopped(card: Card) -> bool:
    """At the cap a member may have messages queued, and only the user can set it going."""
    is_capped = card.task.failure is not None and card.task.failure.fault is Fault.CAP
    return card.live.phase is Phase.IDLE or (card.live.phase is Phase.HELD and is_capped)
