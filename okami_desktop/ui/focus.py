"""Where Tab leads, and the ring that shows it.

Qt's own order is that of creation, and it jumps over whatever stands between a widget and its
focus proxy, which would leave the head of most views out of reach.
"""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSplitter,
    QWidget,
)

from okami_desktop.ui import theme


def step_focus(window: QWidget, is_forward: bool) -> bool:
    """To the next or the previous control, in the order in which they are laid out."""
    current = window.focusWidget()
    if current and not (current.isVisible() and current.isEnabled()):  # So no key was pressed.
        return QWidget.focusNextPrevChild(window, is_forward)
    every = list(_in_order(window))
    if not is_forward:
        every.reverse()
    after = every.index(current) + 1 if current in every else 0
    target = next(filter(_is_stop, every[after:] + every[:after]), None)
    if target is None:
        return False
    window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
    target.setFocus(
        Qt.FocusReason.TabFocusReason if is_forward else Qt.FocusReason.BacktabFocusReason
    )
    for area in every:
        if isinstance(area, QScrollArea) and area.isAncestorOf(target):
            area.ensureWidgetVisible(target)
    if target is not current and target.hasFocus() and not _shows_its_focus(target):
        Ring(target)
    return True


def press_by_enter(button: QAbstractButton, event: QKeyEvent) -> bool:
    """Qt would pass the key on, so that Enter on a dialog's Cancel would accept it."""
    if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or button.group():
        return False
    if not event.isAutoRepeat():
        button.click()
    return True


def _in_order(parent: QWidget) -> Iterator[QWidget]:
    if isinstance(parent, QSplitter):
        placed = [pane for index in range(parent.count()) if (pane := parent.widget(index))]
    else:
        placed = list(_laid_out(parent.layout()))
    floating = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    for child in dict.fromkeys([*placed, *floating]):
        if child.isVisible() and not child.isWindow():
            yield child
            yield from _in_order(child)


def _laid_out(box: QLayout | None) -> Iterator[QWidget]:
    for index in range(box.count() if box else 0):
        if box and (item := box.itemAt(index)):
            yield from [widget] if (widget := item.widget()) else _laid_out(item.layout())


def _is_stop(widget: QWidget) -> bool:
    """A group of buttons is one stop, at its choice. The arrows move within it."""
    if not widget.isEnabled() or widget.focusProxy():
        return False
    if isinstance(widget, QAbstractButton) and (group := widget.group()):
        usable = [each for each in group.buttons() if each.isVisible() and each.isEnabled()]
        return widget is max(usable, key=QAbstractButton.isChecked)
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)


def _shows_its_focus(widget: QWidget) -> bool:
    if isinstance(widget, QPlainTextEdit):
        return not widget.isReadOnly()
    return isinstance(widget, QAbstractButton | QAbstractSpinBox | QComboBox | QLineEdit)


class Ring(QWidget):
    """Around a list, a board or a page, until the focus leaves it."""

    def __init__(self, around: QWidget) -> None:
        super().__init__(around)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        around.installEventFilter(self)
        self._fit(around)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.FocusOut:
            self.hide()
            self.deleteLater()
        elif event.type() is QEvent.Type.Resize and isinstance(watched, QWidget):
            self._fit(watched)
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("cyan"))

    def _fit(self, around: QWidget) -> None:
        self.setGeometry(around.rect())
        self.setMask(QRegion(self.rect()) - QRegion(self.rect().adjusted(1, 1, -1, -1)))
