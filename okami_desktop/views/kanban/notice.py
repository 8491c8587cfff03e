"""What stands over a board that has no cards to show."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter

from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.states import Message, paint_message
from okami_desktop.views.kanban.arrangement import Arrangement
from okami_desktop.views.kanban.canvas import Canvas

WIDTH, HEIGHT = 420, 210
BELOW_HEADINGS = 140


class Notice(Surface):
    add_asked = Signal()
    clear_asked = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(None, "card", "ltrb")
        self.message: Message | None = None
        self._canvas = canvas
        self._add = Button(_("Write a card"), self.add_asked.emit, "primary", icon_name="plus")
        self._clear = Button(_("Clear the filter"), self.clear_asked.emit)
        buttons = row(STRETCH, self._add, self._clear, STRETCH)
        self.setLayout(column(STRETCH, buttons, margins=(0, 0, 0, 26)))
        self.setParent(canvas.viewport())
        self.hide()
        canvas.laid_out.connect(self._place)
        self._place()

    def describe(self, arrangement: Arrangement | None, failure: str) -> None:
        is_empty = arrangement is not None and not arrangement.total
        is_filtered_out = arrangement is not None and not arrangement.shown and not is_empty
        self.message = None
        if failure:
            self.message = Message(_("The cards cannot be read"), failure, "circle-alert", "danger")
        elif is_empty:
            advice = _(
                "Write a card and drag it to In Progress. An agent does the work, "
                "and the card comes back in Review with its changes."
            )
            self.message = Message(_("No cards on this board"), advice, "kanban", "orange")
        elif is_filtered_out:
            self.message = Message(_("No card matches"), _("Try fewer words or filters."), "search")
        self._add.setVisible(is_empty)
        self._clear.setVisible(is_filtered_out)
        self.setAccessibleName(self.message.title if self.message else "")
        self.setVisible(self.message is not None)
        self.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        paint_message(painter, self.rect().adjusted(0, 0, 0, -44), self.message)

    def _place(self) -> None:
        room = self._canvas.viewport().size()
        width = min(WIDTH, room.width() - 20)
        top = max((room.height() - HEIGHT) // 2 - 20, BELOW_HEADINGS)
        self.setGeometry((room.width() - width) // 2, top, width, HEIGHT)
