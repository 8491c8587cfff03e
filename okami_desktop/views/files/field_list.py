"""Config fields as rows, with one input that moves to the row being changed."""

from collections.abc import Container

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QResizeEvent

from okami_desktop.domain.files import ConfigField, Keys
from okami_desktop.domain.files_masks import TOKEN
from okami_desktop.i18n import _, ngettext
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Field
from okami_desktop.ui.records import RecordView
from okami_desktop.ui.text import Span, paint_line

ROW_HEIGHT = 32
INDENT = 18


class Input(Field):
    def __init__(self, rows: "FieldList") -> None:
        super().__init__(_("Value"))
        self._rows = rows

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """These keys must not reach the list, which would open the row again."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self._rows.finish(keeps=event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)


class FieldList(RecordView[ConfigField]):
    typed = Signal(object, str)
    removal_asked = Signal()

    def __init__(self) -> None:
        super().__init__(_("Fields"), [_("Fields")], lambda each: each.keys, ROW_HEIGHT)
        self.keeps_selection = True
        self.folded: Container[Keys] = ()
        self._editing: ConfigField | None = None
        self.input = Input(self)
        self.input.setParent(self.viewport())
        self.input.setFont(theme.font("mono"))
        self.input.setMaxLength(2**31 - 1)
        self.input.hide()
        self.input.editingFinished.connect(self.finish)
        self.verticalScrollBar().valueChanged.connect(lambda: self.place_input())

    def begin(self, field: ConfigField) -> None:
        self.finish()
        self._editing = field
        self.input.setAccessibleName(field.name)
        self.input.setText(field.text)
        self.input.selectAll()
        self.place_input()
        self.input.show()
        self.input.setFocus()

    def finish(self, *, keeps: bool = True) -> None:
        field, self._editing = self._editing, None
        if field:
            if self.input.hasFocus():
                self.setFocus()
            self.input.hide()
            if keeps and self.input.text() != field.text:
                self.typed.emit(field, self.input.text())
            self.input.clear()

    def place_input(self) -> None:
        if field := self._editing:
            row = next((i for i, each in enumerate(self.records) if each.keys == field.keys), -1)
            left = self._value_x - 9
            width = self.viewport().width() - left - 14
            self.input.setGeometry(left, self.rowViewportPosition(row) + 1, width, ROW_HEIGHT - 2)

    def text_at(self, row: int, column: int = 0) -> str:
        return f"{self.records[row].name}  {_value(self.records[row]).text}"

    def hint_at(self, row: int, column: int) -> str:
        return self.text_at(row)

    def paint_record(self, painter: QPainter, area: QRect, record: ConfigField) -> None:
        is_box, y, height = record.kind in ("group", "list"), area.y(), area.height()
        painter.fillRect(0, area.bottom(), area.width(), 1, theme.color("line", 0.6))
        x = 16 + INDENT * min(len(record.keys) - is_box, 8)
        name = Span(record.name, "mute" if isinstance(record.keys[-1], int) else "soft", "mono")
        if is_box:
            chevron = "chevron-right" if record.keys in self.folded else "chevron-down"
            name = Span(record.name, "text", "mono", chevron, "mute")
        paint_line(painter, QRect(x, y, self._value_x - x - 20, height), [name])
        x = self._value_x
        if record.kind == "switch":
            is_on = record.text == "true"
            painter.fillRect(x, y + 9, 26, 14, theme.fill("orange" if is_on else "edge"))
            painter.fillRect(
                x + 2 + 12 * is_on, y + 11, 10, 10, theme.color("card" if is_on else "soft")
            )
            x += 34
        paint_line(painter, QRect(x, y, area.width() - x - 16, height), [_value(record)])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click on a value's name only selects it, as for removing."""
        is_box = self.current is not None and self.current.kind in ("group", "list")
        self.finish()
        self.setFocus()
        if is_box or event.position().x() >= self._value_x - INDENT:
            super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self.removal_asked.emit()
        elif event.key() == Qt.Key.Key_Space and self.current:
            self.opened.emit(self.current)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.place_input()

    @property
    def _value_x(self) -> int:
        return min(round(self.viewport().width() * 0.45), 380)


def _value(field: ConfigField) -> Span:
    if field.kind in ("group", "list"):
        count = int(field.text)
        keys, items = (
            ngettext("{count} key", "{count} keys", count),
            ngettext("{count} item", "{count} items", count),
        )
        return Span((keys if field.kind == "group" else items).format(count=count), "mute", "small")
    if field.kind == "switch":
        return Span(_("On") if field.text == "true" else _("Off"), "soft", "small")
    if not field.text:
        return Span(_("Empty"), "mute", "small")
    if TOKEN.search(field.text):
        return Span(field.text.replace("\n", " "), "magenta", "mono", "key-round")
    return Span(
        field.text.replace("\n", " ↵ "), "orange" if field.kind == "number" else "text", "mono"
    )
