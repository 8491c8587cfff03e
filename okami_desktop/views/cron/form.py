"""Adds or changes a job. It stays open, with what was typed, until the change has been made."""

import asyncio
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.hosts import host_label
from okami_desktop.domain.jobs import Draft, Job, Target
from okami_desktop.i18n import _
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.cron.service import SOURCES, shared_jobs
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button, Field, Select
from okami_desktop.ui.dialogs import Dialog
from okami_desktop.ui.layout import STRETCH, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.menus import Choice, pop_up
from okami_desktop.ui.text import Label
from okami_desktop.ui.text_area import TextArea
from okami_desktop.views.base import Context
from okami_desktop.views.cron.details import Runs
from okami_desktop.views.cron.entries import Forecast, forecast, kind_words
from okami_desktop.views.cron.receiver import ReceiverField


class JobForm(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        targets: Sequence[Target],
        job: Job | None = None,
    ) -> None:
        super().__init__(parent, _("Edit job") if job else _("New job"), 700)
        background = self._background = context.runtime.background
        self._jobs, self._job = context.runtime.service(shared_jobs), job
        self._is_saving, self.saved_key = False, ""
        self._source = SOURCES[targets[0].source]
        places = [(each, _place_words(each)) for each in targets]
        self.target = Select(_("Scheduler"), places, lambda _target: self._arrange())
        self.target.setEnabled(job is None)
        self.name = Field(_("Name"), job.name if job else "")
        self.schedule = Field(_("Schedule"), job.schedule if job else self._source.presets[0])
        self.schedule.setFont(theme.font("mono"))
        self.presets = Button(_("Presets"), self._offer_presets, icon_name="chevron-down")
        self.command = TextArea(_("Command"), job.command if job else "", (2, 5), style="mono")
        self.receiver = ReceiverField(context, job.event if job else None)
        self._syntax, self._caution = (
            Label("", "small", "mute"),
            Label("", "small", "soft", wrap=True),
        )
        self.words, self.runs = Label("", "strong", wrap=True), Runs()
        self.refusal = Label("", "small", "danger", wrap=True)
        self.save = Button(_("Save") if job else _("Add"), self._submit, "primary")
        self.save.setDefault(True)
        body = column(
            row((self.target, 1), (self.name, 1)),
            self.receiver,
            self.command,
            column(row((self.schedule, 1), self.presets), self._syntax, gap=4),
            self.words,
            self.runs,
            self._caution,
            STRETCH,
            gap=10,
        )
        self.fill(body, self.cancel_button(), self.save, note=self.refusal)
        self._loader = Loader(self, background, self.refusal.setText)
        self.schedule.textChanged.connect(self._preview)
        self.command.box.submitted.connect(self._submit)
        self.command.box.takes_key = self._takes_enter
        self._arrange()
        (self.schedule if job else self.command).setFocus()

    def reject(self) -> None:
        if not self._is_saving:  # It is too late to take the change back.
            super().reject()

    def _takes_enter(self, event: QKeyEvent) -> bool:
        """Only a prompt has several lines."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        submits = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if self._source.takes_prompt or submits or not is_enter:
            return False
        self.schedule.setFocus()
        self.schedule.selectAll()
        return True

    def _arrange(self) -> None:
        before, source = self._source, SOURCES[self.target.value.source]
        self._source = source
        if source is not before and self.schedule.text() in before.presets:
            index = before.presets.index(self.schedule.text())
            self.schedule.setText(source.presets[index if index < 4 else 0])
        event = self._job and self._job.event
        is_whole = (source.edits_command or self._job is None) and not (event and event.resumes)
        self.receiver.setVisible(source.is_own and is_whole)
        self.name.setVisible(source.has_names and is_whole)
        self.command.setVisible(is_whole)
        words = _("What Hermes should do") if source.takes_prompt else _("Command")
        words = _("What the agent should do") if source.is_own else words
        self.command.box.set_placeholder(words)
        self.command.box.setAccessibleName(words)
        self._syntax.setText(_(source.syntax))
        self._caution.setText(_(source.caution) if source.caution else "")
        self._caution.setVisible(bool(source.caution))
        self._preview()

    def _offer_presets(self) -> None:
        source = self._source
        choices = [
            Choice(forecast(source.id, text, None).words, partial(self.schedule.setText, text))
            for text in source.presets
        ]
        pop_up(self.presets, choices)

    def _preview(self) -> None:
        target, text, job = self.target.value, self.schedule.text(), self._job
        due_ms = job.due_ms if job and job.schedule == text else 0
        self.refusal.setText("")
        self._loader.load(partial(forecast, target.source, text, target.zone, due_ms), self._show)

    def _show(self, forecast: Forecast) -> None:
        self.words.setText(forecast.fault or forecast.words)
        self.words.set_tone("warning" if forecast.fault else "text")
        otherwise = "" if forecast.fault else _("No date is known")
        self.runs.show_runs(forecast.runs, self.target.value.zone, otherwise)

    def _submit(self) -> None:
        if not self._is_saving:
            self._is_saving = True
            self.save.setEnabled(False)
            self._say(_("Saving…"), "mute")
            self._background.start(self._save())

    def _say(self, text: str, tone: str) -> None:
        self.refusal.setText(text)
        self.refusal.set_tone(tone)

    async def _save(self) -> None:
        target, job = self.target.value, self._job
        draft = Draft(
            self.schedule.text(), self.command.text(), self.name.text(), *self.receiver.value
        )
        work = partial(self._jobs.edit, job) if job else partial(self._jobs.add, target)
        try:
            job_id = await asyncio.to_thread(work, draft)
        except Exception as error:
            if isValid(self):
                self._is_saving = False
                self.save.setEnabled(True)
                self._say(explain(error), "danger")
        else:
            self.saved_key = target.key_of(job_id)
            self.accept()


def _place_words(target: Target) -> str:
    if SOURCES[target.source].is_own:
        return _("Okami · a message or a task")
    return f"{kind_words(target)} · {host_label(target.host)}"
