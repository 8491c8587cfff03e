"""Gives one card to several agents."""

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from okami_desktop.domain.driving import Choices
from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.task_words import mode_spans
from okami_desktop.ui.text import SWATCH, Label, Span, TextLine
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views.base import Context, View
from okami_desktop.views.task.actions import attempt_name
from okami_desktop.views.task.choices import ChoicesBar

MOST_NEW = 5
ROW_HEIGHT = 38


async def give_to_several(view: View, task_id: str) -> None:
    window = view.window()
    tasks = view.runtime.tasks
    await tasks.offers.look_for_agents(tasks.book[task_id].task.host)
    await answer(ContestDialog(window, Context(view.runtime, view.shell), task_id))


class ContestDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, task_id: str) -> None:
        super().__init__(parent, _("Give to several agents"), 560)
        self._context, self._tasks, self._task_id = context, context.runtime.tasks, task_id
        self._task = task = self._tasks.book[task_id].task
        self._present = self._tasks.review.rivals(task_id) or [task]
        self.rivals: list[ChoicesBar] = []
        self._rows = column(*map(self._present_row, (each.id for each in self._present)), gap=4)
        self.more = Button(_("Add an agent"), self._add, "ghost", icon_name="plus")
        self.start = Button("", self._start, "primary", icon_name="play")
        self.start.setDefault(True)
        self.refusal = Label("", "small", "danger", wrap=True)
        advice = _(
            "Each gets the card's brief and a worktree of its own, from the same commit. "
            "Then you compare them and keep one."
        )
        cost = Span(_("Each attempt uses tokens of its own."), "mute", "small")
        body = column(
            Label(advice, "body", "soft", wrap=True),
            column(self._rows, self.more, gap=6),
            STRETCH,
            TextLine(*mode_spans(task.choices.mode), cost),
            gap=12,
        )
        self.fill(body, self.cancel_button(), self.start, note=self.refusal)
        self._add()
        self.start.setFocus()

    def _present_row(self, task_id: str) -> Surface:
        card, line = self._tasks.book[task_id], TextLine()
        name = Span(attempt_name(card), "soft", "small", SWATCH, agent_tone(card.task.agent))
        line.show_spans([name], [Span(_("Has the card"), "mute", "small")])
        return _frame(Surface(row(line, margins=(15, 0, 12, 0)), "", "ltrb"))

    def _add(self) -> None:
        """An agent that has no attempt yet, if one is installed."""

        def remove() -> None:
            self.rivals.remove(bar)
            line.hide()
            line.deleteLater()
            self._count()

        taken = {each.agent for each in self._present} | {each.agent for each in self.rivals}
        installed = self._tasks.offers.installed_on(self._task.host)
        unused = (each for each in installed or () if each not in taken)
        bar = ChoicesBar(self._context)
        bar.use_host(self._task.host)
        bar.show_choices(next(unused, self._task.agent), Choices())
        for switch in (bar.efforts, bar.modes):
            switch.setFixedWidth(0)  # The bar shows them again as it sees fit.
            switch.setEnabled(False)
        drop = Button("", remove, "ghost", icon_name="x", hint=_("Remove"))
        line = _frame(Surface(row(bar, STRETCH, drop, margins=(5, 0, 6, 0)), "card", "ltrb"))
        self.rivals.append(bar)
        self._rows.addWidget(line)
        self._count()

    def _count(self) -> None:
        count = len(self.rivals) + (not self._task.is_briefed and not self._task.is_due)
        title = ngettext("Start {count} attempt", "Start {count} attempts", count)
        self.start.set_title(title.format(count=count))
        self.start.setEnabled(bool(self.rivals))
        self.more.setEnabled(len(self.rivals) < MOST_NEW)

    def _start(self) -> None:
        self.start.setEnabled(False)
        agents = [(bar.agent, bar.choices.model) for bar in self.rivals]
        self._context.runtime.background.start(self._give(agents))

    async def _give(self, agents: list[tuple[str, str]]) -> None:
        try:
            await self._tasks.review.contest(self._task_id, agents)
        except OkamiError as error:
            if isValid(self):
                self.refusal.setText(str(error))
                self._count()
        else:
            if isValid(self):
                self.accept()


def _frame(line: Surface) -> Surface:
    line.setFixedHeight(ROW_HEIGHT)
    return line
