"""What an agent waits for: a permission, the approval of a plan, or answers."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QKeySequence, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from okami_desktop.domain.conversation import Action, one_line
from okami_desktop.domain.driving import Ask, Reply, Request
from okami_desktop.domain.permissions import EDITS, exact, grant_for, grant_label
from okami_desktop.domain.sessions import Session
from okami_desktop.domain.task_status import request_need
from okami_desktop.domain.tasks import Card, Pending
from okami_desktop.i18n import _
from okami_desktop.runtime.agents import agent_name
from okami_desktop.runtime.background import Background
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button, Field, Kind
from okami_desktop.ui.layout import STRETCH, Scrolling, Surface, column, row
from okami_desktop.ui.loader import Loader
from okami_desktop.ui.states import Callout
from okami_desktop.ui.text import Label, Span, TextLine, breakable
from okami_desktop.ui.transcript import blocks, markup
from okami_desktop.ui.transcript.canvas import Canvas
from okami_desktop.ui.transcript.edition import Sheet
from okami_desktop.ui.vocabulary import NEED_LOOKS, relative_path
from okami_desktop.views.task.questions import QuestionForm

# The next request takes this one's place, and a double click must not answer both.
ARMED_AFTER_MS = 300
LEAST_HEIGHT = 40
LEAST_FORM_HEIGHT = 130


class _Asked(Canvas):
    """The whole command, diff or plan. As tall as that needs, if there is room."""

    margin = 10

    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most
        self.setAccessibleName(_("What the agent asks for"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        return QSize(300, max(self.needed_height(self._most), LEAST_HEIGHT))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, min(self.sizeHint().height(), LEAST_FORM_HEIGHT))

    def show_sheet(self, sheet: Sheet) -> None:
        self.follows = False
        super().show_sheet(sheet)
        self.updateGeometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.follows = False
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.updateGeometry()


class _Forms(Scrolling):
    def __init__(self, forms: list[QuestionForm], most: int) -> None:
        super().__init__(column(*forms, STRETCH, gap=14, margins=(12, 10, 12, 10)))
        self._most = most
        self.setMinimumHeight(LEAST_FORM_HEIGHT)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        content = self.widget()
        assert content
        return QSize(300, min(content.heightForWidth(max(self.width(), 440)), self._most))


class RequestPanel(Callout):
    def __init__(
        self,
        card: Card,
        pending: Pending,
        background: Background,
        answer: Callable[[Reply, bool], object],
        room: int,
    ) -> None:
        """`answer` gets the reply, and whether it holds for the rest of the task."""
        box = column(gap=8)
        super().__init__(box, "warning")
        self.pending, self._answer, self._is_armed = pending, answer, False
        self._title = _title(pending.request, agent_name(card.task.agent))
        self.heading, request = TextLine(), pending.request
        self.note = Field(_("Or say what to do instead"))
        self.note.returnPressed.connect(self._send_note)
        self.answered = Label("", "small", "soft")
        self.buttons: list[Button] = []
        box.addWidget(self.heading)
        self.show_count(1)
        for words, tone in _remarks(request, card.task.cwd):
            box.addWidget(Label(words, "mono" if tone == "text" else "small", tone, wrap=True))
        body: QWidget
        if request.kind is Ask.QUESTIONS:
            self.forms = [QuestionForm(each, self._enable) for each in request.questions]
            body = _Forms(self.forms, room)
            for form in self.forms:
                form.own.returnPressed.connect(lambda: self.buttons[0].click())
            self._arm_soon()
        else:
            self.forms, self.asked = [], _Asked(room)
            body = self.asked
            loader = Loader(self, background, lambda cause: box.addWidget(Label(cause, wrap=True)))
            loader.load(partial(_sheet, request, card.session), self._show_sheet)
        box.addWidget(Surface(column(body, margins=(1, 1, 1, 1)), "card", "ltrb"))
        self._add_buttons(request)
        box.addLayout(row(*self.buttons, (self.answered if self.forms else self.note, 1), gap=6))
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_armed:  # It is back from aside, perhaps under the pointer.
            self._is_armed = False
            self._enable()
            self._arm_soon()

    def show_count(self, waiting: int) -> None:
        icon, tone = NEED_LOOKS[request_need(self.pending)]
        more = _("{count} more waiting").format(count=waiting - 1) if waiting > 1 else ""
        self.heading.show_spans(
            [Span(self._title, "text", "strong", icon, tone)], [Span(more, tone, "small")]
        )

    def _add_buttons(self, request: Request) -> None:
        def add(title: str, number: int, hint: str = "", kind: Kind = "plain") -> None:
            keys = QKeySequence(f"Alt+{number}")
            shown = keys.toString(QKeySequence.SequenceFormat.NativeText)
            reply = partial(self._reply, allowed=number < 3, for_task=number == 2)
            button = Button(title, reply, kind, hint=f"{hint}\n{shown}".strip())
            button.setShortcut(keys)
            self.buttons.append(button)

        if request.kind is Ask.QUESTIONS:
            add(_("Answer"), 1, kind="primary")
            add(_("Skip"), 3)
        elif request.kind is Ask.PLAN:
            add(_("Approve"), 1, _("You are asked before edits and commands."), "primary")
            add(_("Approve, accept edits"), 2, grant_label(EDITS))
            add(_("Reject"), 3)
        else:
            add(_("Allow once"), 1, kind="primary")
            if grant := grant_for(request):
                add(_("Allow for this task"), 2, grant_label(grant))
            add(_("Deny"), 3)

    def _show_sheet(self, sheet: Sheet) -> None:
        self.asked.show_sheet(sheet)
        self._arm_soon()

    def _arm_soon(self) -> None:
        QTimer.singleShot(ARMED_AFTER_MS, self, self._arm)

    def _arm(self) -> None:
        self._is_armed = True
        self._enable()

    def _enable(self) -> None:
        for button in self.buttons:
            button.setEnabled(self._is_armed)
        self.buttons[0].setEnabled(self._is_armed and all(form.answer for form in self.forms))

        done, count = sum(bool(form.answer) for form in self.forms), len(self.forms)
        words = _("{done} of {count} answered").format(done=done, count=count)
        self.answered.setText(words * (count > 1))

    def _send_note(self) -> None:
        if self.note.text().strip():
            self._reply(allowed=False, for_task=False)

    def _reply(self, *, allowed: bool, for_task: bool) -> None:
        self._is_armed = False
        self._enable()
        answers = tuple(form.answer for form in self.forms) if allowed else ()
        self._answer(Reply(allowed, "" if allowed else self.note.text().strip(), answers), for_task)


def _title(request: Request, agent: str) -> str:
    if request.kind is not Ask.PERMISSION:
        is_plan = request.kind is Ask.PLAN
        return (_("{agent} has a plan") if is_plan else _("{agent} asks")).format(agent=agent)
    if request.worker_place:
        return _("{agent} wants to start a worker outside its own folder").format(agent=agent)
    words = {
        Action.RUN: _("{agent} wants to run a command"),
        Action.EDIT: _("{agent} wants to change files"),
        Action.READ: _("{agent} wants to read"),
        Action.WEB: _("{agent} wants to use the web"),
    }.get(request.call.action, _("{agent} wants to use {tool}"))
    return words.format(agent=agent, tool=one_line(request.call.name, 60))


def _remarks(request: Request, cwd: str) -> list[tuple[str, str]]:
    call, remarks = request.call, []
    if request.kind is Ask.PERMISSION and call.text and call.target:
        remarks.append((breakable(exact(relative_path(call.target, cwd)[:600])), "text"))
    if request.reason:
        remarks.append((one_line(request.reason, 400), "soft"))
    if request.is_unusual and request.kind is Ask.PERMISSION:
        words = _("Look closely: no rule can allow this for the whole task.")
        remarks.append((words, "warning"))
    return remarks


def _sheet(request: Request, session: Session) -> Sheet:
    """Not masked: the user has to see exactly what is being allowed."""
    call = request.call
    code = {Action.RUN: "bash", Action.EDIT: "diff"}.get(call.action, "") if call.text else ""
    language = None if request.kind is Ask.PLAN else code
    text = exact(call.text or call.target or call.name)
    whole = blocks.Block((), blocks.Kind.ASKED, 0, session, None, text, language)
    sheet = Sheet(blocks.text_blocks(whole))
    for block in sheet.blocks[:3]:
        markup.to_html(block.text, language, theme.name)
    return sheet
