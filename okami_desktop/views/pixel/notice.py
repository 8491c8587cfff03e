"""A card over the scene that says why nobody is in it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent

from okami_desktop.i18n import _
from okami_desktop.pixel_office.canvas import Canvas
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import Surface, column, row
from okami_desktop.ui.states import Message
from okami_desktop.ui.text import Label, breakable

WIDTH, FROM_FOOT = 520, 28


class Notice(Surface):
    def __init__(self, scene: Canvas, start: Callable[[], object]) -> None:
        self.title, self.advice = Label("", "heading"), Label("", "body", "soft", wrap=True)
        self.start = Button(_("New task"), start, "primary", icon_name="plus", hint="Ctrl+N")
        words = column(self.title, self.advice, gap=2)
        super().__init__(
            row((words, 1), self.start, margins=(18, 12, 14, 12)), "card", "ltrb", "edge"
        )
        self._scene = scene
        self.setParent(scene)
        self.hide()
        scene.resized.connect(self._place)

    def say(self, message: Message | None, *, can_start: bool) -> None:
        if message:
            self.title.setText(message.title)
            self.title.set_tone("danger" if message.tone == "danger" else "text")
            self.advice.setText(breakable(message.advice))
            self.advice.setVisible(bool(message.advice))
            self.start.setVisible(can_start)
            self._place()
        self.setVisible(message is not None)

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.LayoutRequest:  # Its words may now wrap another way.
            self._place()
        return super().event(event)

    def _place(self) -> None:
        room = self._scene.size()
        width = min(WIDTH, room.width() - FROM_FOOT)
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        self.setGeometry(
            (room.width() - width) // 2, room.height() - height - FROM_FOOT, width, height
        )
