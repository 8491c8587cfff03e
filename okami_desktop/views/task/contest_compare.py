"""The attempts at one card, side by side."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from shiboken6 import isValid

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.periods import HOUR_MS
from okami_desktop.domain.tasks import Card
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import formats
from okami_desktop.ui.controls import Button
from okami_desktop.ui.dialogs import Dialog, answer
from okami_desktop.ui.layout import STRETCH, Scrolling, Surface, column, row
from okami_desktop.ui.task_words import doing_spans, state_span
from okami_desktop.ui.text import SWATCH, Label, Span, TextLine, tooltip
from okami_desktop.ui.vocabulary import agent_tone
from okami_desktop.views.base import Context, TaskPlace, View
from okami_desktop.views.task.actions import agree_to_lose, attempt_name
from okami_desktop.views.task.review_diff import TaskDiff

NARROWEST, WIDEST = 300, 760
UNKNOWN = "–"


async def compare(view: View, task_id: str) -> None:
    dialog = CompareDialog(view, task_id)
    if await answer(dialog) and dialog.chosen:
        _go_to(view, dialog.chosen)


class Attempt(View):
    def __init__(
        self, context: Context, task_id: str, keep: Callable[[], object], show: Callable[[], object]
    ) -> None:
        super().__init__(context)
        self.task_id, self.diff = task_id, TaskDiff(context)
        self.diff.view.takes_comments = False
        self.name, self.doing = TextLine(height=24), TextLine()
        self.cost, self.tokens, self.time = (Label(UNKNOWN, "heading") for _each in range(3))
        self.keep = Button(_("Keep this one"), keep, icon_name="check")
        self._timer = self.loader()
        self._timed: object = None
        figures = (
            (column(Label(title, "caption", "mute"), figure, gap=2), 1)
            for title, figure in (
                (_("Cost"), self.cost),
                (_("Tokens"), self.tokens),
                (_("Time"), self.time),
            )
        )
        self.time.setToolTip(tooltip(_("From start to end of its runs, waits for you included.")))
        facts = row(*figures, margins=(0, 8, 0, 0))
        head = column(self.name, self.doing, facts, gap=2, margins=(14, 10, 14, 12))
        talk = Button(_("Conversation"), show, "ghost", icon_name="messages-square")
        foot = row(talk, STRETCH, self.keep, margins=(8, 8, 10, 8))
        parts = Surface(head, "card", "b"), (self.diff, 1), Surface(foot, "card", "t")
        self.setLayout(column(Surface(column(*parts, gap=0, margins=(1, 1, 1, 1)), "", "ltrb")))
        self.setMinimumWidth(NARROWEST)
        self.diff.changed.connect(self._refresh)
        self.diff.show_task(task_id)

    def _refresh(self) -> None:
        if (card := self.diff.card) is None:
            return
        tasks = self.runtime.tasks
        name = Span(attempt_name(card), "text", "strong", SWATCH, agent_tone(card.task.agent))
        self.name.show_spans([name])
        self.name.setToolTip(tooltip(name.text))
        self.doing.show_spans([state_span(card), *doing_spans(card, tasks.cards)])
        self._show_usage(card)
        self.keep.setEnabled(bool(card.task.worktree or card.task.merged_into))
        if (card.live.phase, card.live.step) != self._timed:
            self._timed = card.live.phase, card.live.step
            self._timer.load(partial(tasks.review.time_worked_ms, card.id), self._show_time)

    def _show_usage(self, card: Card) -> None:
        usage = card.usage
        self.cost.setText(formats.cost(usage, 3 if usage.cost_usd < 1 else 2) if usage else UNKNOWN)
        self.cost.setToolTip(tooltip(formats.cost_note(usage) if usage else ""))
        self.tokens.setText(formats.compact(usage.tokens) if usage else UNKNOWN)

    def _show_time(self, length_ms: int | None) -> None:
        self.time.setText(UNKNOWN if length_ms is None else _length(length_ms))


class CompareDialog(Dialog):
    def __init__(self, view: View, task_id: str) -> None:
        tasks, window = view.runtime.tasks, view.window()
        super().__init__(view, _("Compare attempts"), NARROWEST * 2)
        self.chosen: TaskPlace | None = None
        self._runtime, context = view.runtime, Context(view.runtime, view.shell)
        self.attempts = [
            Attempt(context, each.id, partial(self._ask, each.id), partial(self._leave, each.id))
            for each in tasks.review.rivals(task_id)
        ]
        side_by_side = Scrolling(row(*((each, 1) for each in self.attempts), gap=10))
        side_by_side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.note = Label("", "small", "danger", wrap=True)
        title = TextLine(Span(tasks.book[task_id].task.title, "soft"))
        close = self.cancel_button(_("Close"))
        self.fill(column(title, (side_by_side, 1), gap=10), close, note=self.note)
        self.resize(min(window.width() - 48, WIDEST * len(self.attempts)), window.height() - 72)

    def _leave(self, task_id: str, tab: str = "conversation") -> None:
        self.chosen = TaskPlace(task_id, tab)
        self.accept()

    def _ask(self, task_id: str) -> None:
        self._runtime.background.start(self._keep(task_id))

    async def _keep(self, task_id: str) -> None:
        tasks = self._runtime.tasks
        attempt = next(each for each in self.attempts if each.task_id == task_id)
        try:
            losers = [each.id for each in tasks.review.rivals(task_id) if each.id != task_id]
            title = _("Keep the work of {agent}?").format(agent=attempt_name(tasks.book[task_id]))
            consequence = ngettext(
                "The other attempt is archived, and its worktree and branch are deleted.",
                "The other attempts are archived, and their worktrees and branches are deleted.",
                len(losers),
            )
            agreed = await agree_to_lose(attempt, losers, title, consequence, _("Discard the rest"))
            if agreed is None:
                return
            self._say(_("Removing the other worktrees…"), is_busy=True)
            await tasks.review.keep(task_id, agreed)
        except OkamiError as error:
            if not self._say(str(error)):
                raise
        else:
            if isValid(self):
                self._leave(task_id, "changes")

    def _say(self, text: str, *, is_busy: bool = False) -> bool:
        """False if the dialog was closed meanwhile."""
        if not isValid(self):
            return False
        self.note.set_tone("soft" if is_busy else "danger")
        self.note.setText(text)
        for attempt in self.attempts:
            attempt.setEnabled(not is_busy)
        return True


def _go_to(view: View, place: TaskPlace) -> None:
    """In the view that the user is in, if it shows tasks."""
    page, widget = view, view.parentWidget() if isValid(view) else None
    while widget is not None:
        if isinstance(widget, View):
            page = widget
        widget = widget.parentWidget()
    if isValid(page) and isinstance(page.place(), TaskPlace):
        page.go_to(place)
    else:
        view.shell.open_view("office", place)


def _length(length_ms: int) -> str:
    minutes, seconds = divmod(round(length_ms / 1000), 60)
    if length_ms >= HOUR_MS:
        return _("{hours} h {minutes} min").format(hours=minutes // 60, minutes=minutes % 60)
    pattern = _("{minutes} min {seconds} s") if minutes else _("{seconds} s")
    return pattern.format(minutes=minutes, seconds=seconds)
