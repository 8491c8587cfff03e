"""The dialog that writes a new card, or edits one."""

import asyncio
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QPlainTextEdit, QWidget
from shiboken6 import isValid

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.domain.tasks import Column, Priority, Prompt, Task, TaskBusyError, title_for
from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button, Field, MoneyField, Select
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.task_words import priority_label
from okami_desktop.ui.text import Label, tooltip
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.choices import ChoicesBar
from okami_desktop.views.task.folder_field import FolderField
from okami_desktop.views.task.prompt_box import PromptBox
from okami_desktop.views.task.waits_field import WaitsField

TITLE_DRAFT, BRIEF_DRAFT = "card title", "card brief"
TALL_WINDOW = 760
BREATH_S = 0.002  # Between building the dialog and showing it, for a window that is streaming.


async def edit_card(view: View, task: Task) -> str:
    """Creates the card if the task has no id. Returns its id, or nothing if cancelled."""
    dialog = CardDialog(view, task)
    await asyncio.sleep(BREATH_S)
    return dialog.task_id if await answer(dialog) else ""


class HoursField(MoneyField):
    @property
    def hours(self) -> float:
        return self.usd or 0


class CardDialog(Dialog):
    def __init__(self, view: View, task: Task) -> None:
        super().__init__(view, _("Edit card") if task.id else _("New card"), 720)
        self.task_id, self._task, self._is_saving = task.id, task, False
        self._runtime, self._tasks = view.runtime, view.runtime.tasks
        context, others = Context(view.runtime, view.shell), self._others()
        self.title = Field(_("Title"), task.title, _("Title, or leave it to the brief"))
        self.title.setFont(theme.font("prose"))
        self.folder = FolderField(context, task.project, task.host)
        self.brief: PromptBox | None = None
        brief = self._told_brief(context) if task.is_briefed else self._open_brief(context)
        self.switches.use_host(task.host)
        self.folder.host_changed.connect(self.switches.use_host)
        self.switches.show_choices(task.agent, task.choices)
        self.isolates = QCheckBox(_("Own worktree"))
        self.isolates.setChecked(task.isolates)
        self.isolates.setToolTip(
            tooltip(_("In a git repository, the agent works on a branch and a copy of its own."))
        )
        self.board = Select(_("Board"), self._tasks.boards.names.items())
        self.board.select(task.board)
        self.priority = Select(_("Priority"), [(p, priority_label(p)) for p in reversed(Priority)])
        self.priority.select(task.priority)
        self.owner = Field(_("Owner"), task.owner, _("Nobody"))
        self.owner.suggest(sorted({each.owner for each in others} - {""}))
        self.estimate = HoursField(_("Estimate in hours"), task.estimate_hours or None, "–")
        self.cap = MoneyField(_("Spending cap in dollars"), task.cap_usd or None, _("No cap"))
        self.waits = WaitsField(task, others)
        self.refusal = Label("", "small", "danger", wrap=True)
        facts = row(
            (_titled(_("Board"), self.board), 1),
            (_titled(_("Priority"), self.priority), 1),
            (_titled(_("Owner"), self.owner), 1),
            _titled(_("Hours"), self.estimate),
            _titled(_("Cap ($)"), self.cap),
        )
        place = _titled(_("Folder"), row((self.folder, 1), self.isolates, gap=14))
        waits = _titled(_("Waits for"), self.waits)
        body = column(column(self.title, brief), place, facts, waits, STRETCH, gap=14)
        self.fill(body, self.cancel_button(), *self._buttons(), note=self.refusal)
        self._take_up_draft()
        self.title.setFocus()

    def _others(self) -> list[Task]:
        return [card.task for card in self._tasks.cards.values()]

    def _open_brief(self, context: Context) -> QWidget:
        is_tall = (parent := self.parentWidget()) and parent.height() >= TALL_WINDOW
        self.brief = PromptBox(
            context,
            _("What should the agent do? @ names a file."),
            lambda: self.folder.folder,
            lines=(7, 12) if is_tall else (4, 5),
            enter_submits=False,
        )
        self.brief.show_prompt(self._task.brief)
        self.brief.submitted.connect(self._save)
        self.switches = self.brief.switches
        return self.brief

    def _told_brief(self, context: Context) -> QWidget:
        brief = self._task.brief
        text = "\n".join([brief.text, *(each.name for each in brief.attachments)]).strip()
        told = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
        told.setAccessibleName(_("Brief"))
        told.setFixedHeight(92)
        told.setHidden(not text)
        self.switches = ChoicesBar(context)
        note = Label(_("The agent has the brief. Send it a message to add more."), "small", "mute")
        return Surface(column(told, note, row(self.switches, STRETCH), gap=6))

    def _buttons(self) -> list[Button]:
        """Enter saves, and never starts a run."""
        save = Button(_("Save") if self._task.id else _("Create"), self._save, "primary")
        save.setDefault(True)
        if self._task.id:
            return [save]
        start = Button(_("Create and start"), lambda: self._save(start=True), icon_name="play")
        return [start, save]

    def _take_up_draft(self) -> None:
        if self._task.id or self.brief is None:
            return
        if not (self._task.title or self._task.brief):
            self.title.setText(self._tasks.draft(TITLE_DRAFT).text)
            self.brief.show_prompt(self._tasks.draft(BRIEF_DRAFT))
        for signal in (self.title.textEdited, self.brief.changed, self.rejected):
            signal.connect(self._keep_draft)

    def _keep_draft(self) -> None:
        if self.brief is not None and not self.task_id:
            self._tasks.save_draft(TITLE_DRAFT, Prompt(self.title.text()))
            self._tasks.save_draft(BRIEF_DRAFT, self.brief.prompt)

    def _fields(self) -> dict[str, Any]:
        """Only what the user changed, so that nothing that changed meanwhile is put back."""
        task, title, brief = self._task, self.title.text().strip(), self._task.brief
        if self.brief is not None:
            brief = replace(self.brief.prompt, id=brief.id)
        # A title that came from the brief follows it; an old one would be told to the agent too.
        if not title or title == task.title == title_for(task.brief):
            title = title_for(brief) or title
        fields = {
            "title": title,
            "brief": brief,
            "agent": self.switches.agent,
            "choices": self.switches.choices,
            "project": self.folder.folder,
            "host": self.folder.host,
            "isolates": self.isolates.isChecked(),
            "board": self.board.value,
            "priority": self.priority.value,
            "owner": " ".join(self.owner.text().split()),
            "estimate_hours": self.estimate.hours,
            "cap_usd": self.cap.usd or 0,
            "waits_for": self.waits.ids,
        }
        return {name: value for name, value in fields.items() if value != getattr(task, name)}

    def _save(self, *, start: bool = False) -> None:
        if not self._is_saving:
            self._is_saving = True
            self._runtime.background.start(self._check_and_save(self._fields(), start))

    async def _check_and_save(self, fields: dict[str, Any], start: bool) -> None:
        is_settled = self._task.id and "host" not in fields
        folder = fields.get("project", "" if is_settled else self._task.project)
        try:
            if folder and not self._runtime.is_demo:  # The demo's folders are made up.
                host = fields.get("host", self._task.host)
                with suppress(HostDownError):  # The card can be written now, and run later.
                    await asyncio.to_thread(self._tasks.workplace.check_folder, folder, host)
            if isValid(self) and self.isVisible():
                self._change(fields) if self._task.id else self._create(fields, start)
                self.accept()
        except OkamiError as error:
            if isValid(self):
                self.refusal.setText(str(error)[:300])
        finally:
            self._is_saving = False

    def _create(self, fields: dict[str, Any], start: bool) -> None:
        if self._task.column is Column.IN_PROGRESS:  # Only a start takes a card there.
            fields["column"] = Column.TODO
        self.task_id = self._tasks.create(replace(self._task, **fields), start=start)
        for key in (TITLE_DRAFT, BRIEF_DRAFT):
            self._tasks.save_draft(key, Prompt())

    def _change(self, fields: dict[str, Any]) -> None:
        card = self._tasks.book[self.task_id]
        if "brief" in fields and (card.task.is_briefed or card.live.is_running):
            raise TaskBusyError(_("The agent has the brief. Send it a message to add more."))
        self._tasks.edit(self.task_id, **fields)


def _titled(title: str, field: QWidget | QBoxLayout) -> QBoxLayout:
    return column(Label(title, "caption", "mute"), field, gap=6)
