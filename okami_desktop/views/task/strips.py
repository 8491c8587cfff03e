"""What stands between a conversation and its composer: to-dos, a failure, queued messages."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.driving import Progress, Todo
from okami_desktop.domain.faults import fault_label, next_step
from okami_desktop.domain.secrets import mask
from okami_desktop.domain.tasks import Failure, Prompt
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import STRETCH, Surface, clear, column, row
from okami_desktop.ui.row_list import Line, Row, RowList
from okami_desktop.ui.states import Callout, Message
from okami_desktop.ui.text import Label, Span, TextLine

TODO_HEIGHT = 24
MOST_TODOS = 5
MOST_QUEUED = 3
_TODO_LOOKS = {
    Progress.PENDING: ("circle", "mute", "soft"),
    Progress.ACTIVE: ("circle-dot", "success", "text"),
    Progress.DONE: ("circle-check", "mute", "mute"),
}


class TodoStrip(Surface):
    def __init__(self) -> None:
        self._todos: tuple[Todo, ...] = ()
        self._wish: bool | None = None  # The user's. Until then it is open while there is room.
        self._has_room = True
        self.heading = TextLine(height=28)
        self.list = RowList[tuple[int, Todo]](
            _("To-do list"), lambda each: each[0], _todo_row, TODO_HEIGHT, ruled=False
        )
        self.list.is_clickable = False
        self.fold = Button(
            "", self._toggle, "ghost", icon_name="chevron-down", hint=_("To-do list")
        )
        top = row((self.heading, 1), self.fold, margins=(13, 0, 2, 0))
        super().__init__(column(top, self.list, gap=0, margins=(1, 1, 1, 3)), "card", "ltrb")
        self.hide()

    def show_todos(self, todos: tuple[Todo, ...], *, has_room: bool) -> None:
        if (todos, has_room) != (self._todos, self._has_room):
            self._wish = self._wish if has_room or not self._has_room else None
            self._todos, self._has_room = todos, has_room
            self.list.show_records(list(enumerate(todos)), Message(""))
            self.list.setFixedHeight(min(len(todos), MOST_TODOS) * TODO_HEIGHT)
            self._arrange()

    def _toggle(self) -> None:
        self._wish = self.list.isHidden()
        self._arrange()

    def _arrange(self) -> None:
        todos = self._todos
        left = [index for index, todo in enumerate(todos) if todo.progress is not Progress.DONE]
        is_open = self._has_room and bool(left) if self._wish is None else self._wish
        active = [todo.text for todo in todos if todo.progress is Progress.ACTIVE and not is_open]
        count = _("{done} of {count} done").format(done=len(todos) - len(left), count=len(todos))
        now = [Span(one_line(mask(text)), "soft", "small") for text in active[:1]]
        self.heading.show_spans([Span(count, "text", "small", "list-checks", "cyan"), *now])
        self.fold.setIcon(icon("chevron-down" if is_open else "chevron-up"))
        self.list.setVisible(is_open)
        self.setVisible(bool(todos))
        self.list.select(left[0] if left else None)


def _todo_row(numbered: tuple[int, Todo]) -> Row:
    picture, accent, tone = _TODO_LOOKS[numbered[1].progress]
    return Row([Line([Span(one_line(mask(numbered[1].text)), tone, "small", picture, accent)])])


class FailurePanel(Callout):
    def __init__(self, failure: Failure, agent_name: str, *ways_out: Button) -> None:
        self.failure = failure
        title = Span(fault_label(failure.fault), "danger", "strong", "circle-alert")
        self.cause = Label(one_line(failure.cause, 420), "small", "text", wrap=True)
        self.cause.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.advice = Label(next_step(failure.fault, agent_name), "small", "soft", wrap=True)
        foot = row(*ways_out, (self.advice, 1) if self.advice.text() else STRETCH, gap=8)
        super().__init__(column(TextLine(title), self.cause, foot, gap=6), "danger")


class QueueStrip(Surface):
    def __init__(
        self,
        on_edit: Callable[[Prompt], object],
        on_remove: Callable[[Prompt], object],
        on_send: Callable[[], object],
    ) -> None:
        self._box = column(gap=0, margins=(14, 2, 3, 2))
        super().__init__(self._box, "card", "ltrb")
        self._on_edit, self._on_remove, self._on_send = on_edit, on_remove, on_send
        self._shown: tuple[list[Prompt], bool, int] = [], False, 0
        self._first = 0
        self.hide()

    def show_queue(self, prompts: list[Prompt], *, is_due: bool, has_room: bool) -> None:
        if self._shown != (shown := (prompts, is_due, MOST_QUEUED if has_room else 1)):
            self._shown = shown
            self._fill()

    def _turn_page(self) -> None:
        self._first += self._shown[2]
        self._fill()

    def _fill(self) -> None:
        prompts, is_due, most = self._shown
        self._first *= self._first < len(prompts)
        clear(self._box)
        for index, prompt in enumerate(prompts[self._first : self._first + most]):
            is_held = prompt.is_parked or not is_due
            state = Span(_("Not sent") if is_held else _("Queued"), "mute", "small", "hourglass")
            names = ", ".join(each.name for each in prompt.attachments)
            words = TextLine(state, Span(one_line(mask(prompt.text) or names), "text", "small"))
            edit, remove = partial(self._on_edit, prompt), partial(self._on_remove, prompt)
            buttons = [
                Button("", edit, "ghost", icon_name="pencil", hint=_("Edit this message")),
                Button("", remove, "ghost", icon_name="x", hint=_("Remove this message")),
            ]
            if is_held and not index:
                buttons.insert(0, Button(_("Send now"), self._on_send, "chip"))
            if len(prompts) > most and not index:
                place = _("{number} of {count}").format(number=self._first + 1, count=len(prompts))
                more = Button(place, self._turn_page, "ghost", icon_name="chevron-down")
                buttons.insert(0, more)
            self._box.addWidget(Surface(row((words, 1), *buttons, gap=2)))
        self.setVisible(bool(prompts))
