"""Chooses the cards that a card waits for."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.tasks import Column, Task, column_label
from okami_desktop.i18n import _
from okami_desktop.ui.controls import Button, SearchField
from okami_desktop.ui.layout import STRETCH, clear, column, row

CHIPS_IN_A_ROW = 3


class _Search(SearchField):
    entered = Signal(str)
    focused = Signal()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.focused.emit()
        super().focusInEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter takes the marked match or the first, where it would otherwise close the dialog."""
        completer = self.completer()
        popup = completer.popup() if completer else None
        if not self.text() or event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif completer and popup and completer.completionCount():
            marked = popup.currentIndex().data() or completer.completionModel().index(0, 0).data()
            popup.hide()
            self.entered.emit(marked)


class WaitsField(QWidget):
    def __init__(self, task: Task, others: list[Task]) -> None:
        super().__init__()
        self.ids = task.waits_for
        self._titles = {each.id: each.title for each in others}
        self._offered: dict[str, str] = {}  # Ids, by the words that the list shows.
        self._choosable = [each for each in others if each.id != task.id and not each.is_archived]
        self.search = _Search(_("Find a card that has to be done first"))
        self.search.entered.connect(self._add)
        self.search.focused.connect(self._offer)
        self._chips = QGridLayout()
        self._chips.setSpacing(4)
        self.setLayout(column(self.search, row(self._chips, STRETCH), gap=4))
        self._show(self.ids)

    def _offer(self) -> None:
        """Not before it is wanted: there may be thousands."""
        if self.search.completer():
            return
        labels = {each: column_label(each) for each in Column}
        for each in sorted(self._choosable, key=lambda t: (t.column is Column.DONE, -t.created_ms)):
            words = f"{each.title}  ·  {labels[each.column]}"
            self._offered[words + f"  ·  {each.id[:6]}" * (words in self._offered)] = each.id
        self.search.suggest(list(self._offered))
        if completer := self.search.completer():
            # The field takes the chosen words after this signal, and has to be cleared after that.
            completer.activated.connect(lambda w: QTimer.singleShot(0, self, partial(self._add, w)))

    def _add(self, words: str) -> None:
        self.search.clear()
        self._show(tuple(dict.fromkeys([*self.ids, self._offered[words]])))

    def _show(self, ids: tuple[str, ...]) -> None:
        self.ids = ids
        clear(self._chips)
        for index, task_id in enumerate(each for each in ids if each in self._titles):
            title = self._titles[task_id]
            chip = Button(
                f"{one_line(title, 26)}  ×",
                partial(self._show, tuple(each for each in ids if each != task_id)),
                "chip",
                icon_name="link",
                hint=_("Stop waiting for {title}").format(title=title),
            )
            self._chips.addWidget(chip, *divmod(index, CHIPS_IN_A_ROW))
