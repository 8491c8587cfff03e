"""Writes to one task. What is not sent yet is saved as its draft."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from okami_desktop.domain.driving import Measured
from okami_desktop.domain.tasks import Card, Phase, Prompt
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.scheduler.signs import Signs
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import column
from okami_desktop.ui.row_list import meter_tone, paint_meter
from okami_desktop.ui.task_words import awaits_workers
from okami_desktop.ui.text import Span, paint_line, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.prompt_box import PromptBox

ROOMY_FROM = 640


class ContextMeter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._measured = Measured()
        self.setFixedSize(74, 24)
        self.hide()

    def show_context(self, measured: Measured) -> None:
        if measured == self._measured:
            return
        self._measured = measured
        words = _("Context: {used} of {window} tokens")
        words = words if measured.window else _("Context: {used} tokens; its size is not reported")
        text = words.format(
            used=formats.number(measured.used), window=formats.number(measured.window)
        )
        self.setAccessibleName(text)
        self.setToolTip(tooltip(text))
        self.setVisible(measured.used > 0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        used, window = self._measured.used, self._measured.window
        share = used / window if window else 0
        words = formats.percent(share) if window else formats.compact(used)
        with QPainter(self) as painter:
            if window:
                paint_meter(painter, QRect(2, 10, 32, 4), share, meter_tone(share, "cyan"))
            figure = Span(words, meter_tone(share, "mute"), "small")
            paint_line(painter, self.rect().adjusted(0, 0, -6, 0), [], [figure])


class Composer(View):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.last_prompt = ""  # What the up arrow brings back.
        self._tasks = self.runtime.tasks
        self._card: Card | None = None
        self.meter = ContextMeter()
        self.send = Button("", self._send, "primary", icon_name="arrow-up", hint=_("Send (Enter)"))
        self.stop = Button(_("Stop"), self._stop, icon_name="square", hint="Esc")
        self.box = PromptBox(context, _("Message"), self._folder, self.meter, self.stop, self.send)
        self.box.switches.agents.hide()
        self.box.switches.changed.connect(self._switch)
        self.box.submitted.connect(self._send)
        self.box.changed.connect(self._typed)
        self.box.changed.connect(self._note_draft)
        self.box.editor.takes_key = self._takes_key
        self.setLayout(column(self.box))
        self.setFocusProxy(self.box)

    def show_card(self, card: Card) -> None:
        task, is_new = card.task, self._card is None or self._card.id != card.id
        self._card = card
        if is_new:
            self.box.keep_as_draft(card.id)
        self.box.switches.use_host(task.host)
        self.box.switches.show_choices(task.agent, task.choices, card.live.model)
        self.meter.show_context(task.context)
        self.stop.setVisible(card.live.phase is not Phase.IDLE or awaits_workers(card))
        self.stop.setEnabled(card.live.phase is not Phase.STOPPING)
        words = _("Message {agent}. / for commands, @ for files")
        words = _("Queue a message for after this turn") if card.live.is_running else words
        self.box.editor.set_placeholder(words.format(agent=agent_name(task.agent)))
        self._typed()

    def take_back(self, prompt: Prompt) -> None:
        """A queued message joins whatever is being written."""
        draft = self.box.prompt
        text = "\n\n".join(filter(None, (prompt.text, draft.text)))
        self.box.show_prompt(Prompt(text, prompt.attachments + draft.attachments))
        self.box.save_draft()
        self._typed()
        self.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stop.setText(f" {_('Stop')}" if self.width() >= ROOMY_FROM else "")

    def _folder(self) -> str:
        return self._card.task.cwd if self._card else ""

    def _typed(self) -> None:
        self.send.setEnabled(bool(self.box.prompt))

    def _note_draft(self) -> None:
        """Scheduled events wait while the user writes."""
        if self._card:
            self.runtime.service(Signs).note_draft(self._card.id, self.box.prompt.text)

    def _takes_key(self, event: QKeyEvent) -> bool:
        if self.box.completions.takes_key(event):
            return True
        if (
            event.key() == Qt.Key.Key_Escape
            and self._card
            and self._card.live.phase is not Phase.IDLE
        ):
            self._stop()
        elif event.key() == Qt.Key.Key_Up and self.box.editor.document().isEmpty():
            self.box.editor.set_text(self.last_prompt)
        else:
            return False
        return True

    def _send(self) -> None:
        if self._card and (prompt := self.box.prompt):
            task_id = self._card.id
            self.box.hand_over(lambda: self._tasks.send(task_id, prompt))
            self._typed()
            self._note_draft()

    def _stop(self) -> None:
        if card := self._card:
            self.attempt(lambda: self._tasks.stop(card.id))

    def _switch(self) -> None:
        if card := self._card:
            self.attempt(lambda: self._tasks.edit(card.id, choices=self.box.switches.choices))
