"""A field at the head of a column, where a title is enough for a card."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from okami_desktop.domain.hosts import path_on
from okami_desktop.domain.sessions import base_name
from okami_desktop.domain.tasks import Task
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Field
from okami_desktop.ui.layout import Surface, column
from okami_desktop.ui.text import Span, TextLine
from okami_desktop.ui.vocabulary import agent_span
from okami_desktop.views.kanban.canvas import Canvas
from okami_desktop.views.kanban.lane import CARD_GAP, Lane
from okami_desktop.views.kanban.lane_art import HEADING, MARGIN

HEIGHT = 84


class QuickAdd(Surface):
    submitted = Signal()

    def __init__(self, canvas: Canvas) -> None:
        self.field = Field(_("Title of the new card"), placeholder=_("Title, then Enter"))
        self._agent, self._folder = TextLine(height=18), TextLine(height=18)
        facts = column(self._agent, self._folder, gap=0, margins=(4, 0, 0, 0))
        super().__init__(
            column(self.field, facts, gap=5, margins=(5, 5, 5, 8)), "card", "ltrb", "edge"
        )
        self.setParent(canvas.viewport())
        self.hide()
        self._canvas = canvas
        self._lane: Lane | None = None
        canvas.laid_out.connect(self._place)

    def begin(self, template: Task) -> None:
        """The template says what the card will have besides its title."""
        self._leave_lane()
        self.template, self._lane = template, self._canvas.lanes[template.column]
        self._agent.show_spans([agent_span(template.agent, "mute")])
        self._folder.show_spans(
            [
                Span(
                    path_on(template.host, base_name(template.project)),
                    "mute",
                    "small",
                    "folder",
                )
            ]
        )
        self._lane.inset = HEIGHT + CARD_GAP
        self._lane.jump(0)
        self._canvas.lay_out()
        self.show()
        self.field.setFocus()

    def end(self) -> None:
        if self.field.hasFocus():
            self._canvas.setFocus()
        self._leave_lane()
        self.hide()
        self._canvas.lay_out()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """No key that the field leaves over may reach the board."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.field.text().strip():
            self.submitted.emit()
        elif is_enter or event.key() == Qt.Key.Key_Escape:
            self.end()

    def _leave_lane(self) -> None:
        if self._lane:
            self._lane.inset, self._lane = 0, None

    def _place(self) -> None:
        if self._lane and self._lane.is_folded:
            self.end()
        elif self._lane:
            area = self._canvas.lane_area(self._lane)
            self.setGeometry(area.x() + MARGIN, HEADING, area.width() - 2 * MARGIN - 1, HEIGHT)
