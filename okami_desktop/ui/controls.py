"""Buttons and inputs."""

import re
from collections.abc import Callable, Iterable
from typing import Generic, Literal, TypeVar

from PySide6.QtCore import QLocale, QRegularExpression, QSize, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QRegularExpressionValidator, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QCompleter,
    QFrame,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
)

from okami_desktop.i18n import _
from okami_desktop.ui import theme
from okami_desktop.ui.focus import press_by_enter
from okami_desktop.ui.icons import icon
from okami_desktop.ui.layout import row
from okami_desktop.ui.text import tooltip

T = TypeVar("T")
Kind = Literal["plain", "primary", "danger", "ghost", "segment", "chip", "tab"]


class Button(QPushButton):
    def __init__(
        self,
        text: str,
        on_click: Callable[[], object],
        kind: Kind = "plain",
        *,
        icon_name: str = "",
        hint: str = "",
    ) -> None:
        super().__init__(" " * bool(icon_name and text) + text.replace("&", "&&"))
        self.setProperty("kind", kind)
        self.setFont(theme.font("small" if kind in ("ghost", "chip") else "strong"))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # The focus ring is for the keyboard; a click leaves the focus where it was.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setAutoDefault(False)
        self.setAccessibleName(text or hint)
        self.setToolTip(tooltip(hint))
        if icon_name:
            self.setIcon(icon(icon_name, "on_accent" if kind in ("primary", "danger") else "soft"))
            self.setIconSize(QSize(14, 14))
        self.clicked.connect(lambda: on_click())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not press_by_enter(self, event):
            super().keyPressEvent(event)

    def set_title(self, text: str) -> None:
        self.setText(" " * (not self.icon().isNull()) + text.replace("&", "&&"))
        self.setAccessibleName(text)


class Segments(QFrame, Generic[T]):
    """A choice among a few values, all in sight. Only the user's own choice is reported."""

    def __init__(
        self,
        options: Iterable[tuple[T, str]],
        on_choice: Callable[[T], object],
        kind: Kind = "segment",
    ) -> None:
        super().__init__()
        self._kind, is_framed = kind, kind == "segment"
        self.setObjectName("segments" * is_framed)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._group = QButtonGroup(self)
        self.buttons = {value: self._button(value, text, on_choice) for value, text in options}
        gap, edge = (0, 2) if is_framed else (16, 0)
        self.setLayout(row(*self.buttons.values(), gap=gap, margins=(edge, edge, edge, edge)))
        self.select(next(iter(self.buttons)))

    @property
    def value(self) -> T:
        return next(value for value, button in self.buttons.items() if button.isChecked())

    def select(self, value: T | None) -> None:
        self._group.setExclusive(False)
        for each, button in self.buttons.items():
            button.setChecked(each == value)
        self._group.setExclusive(True)

    def _button(self, value: T, text: str, on_choice: Callable[[T], object]) -> Button:
        button = Button(text, lambda: on_choice(value), self._kind)
        button.setCheckable(True)
        self._group.addButton(button)
        button.toggled.connect(lambda: self._keep_focus_on(button))
        return button

    def _keep_focus_on(self, button: Button) -> None:
        """A focus ring left on another option would look like a second choice."""
        if button.isChecked() and any(each.hasFocus() for each in self._group.buttons()):
            button.setFocus()


class Select(QComboBox, Generic[T]):
    """A choice from a list. Only the user's own choice is reported."""

    def __init__(
        self,
        name: str,
        options: Iterable[tuple[T, str]],
        on_choice: Callable[[T], object] = lambda value: None,
    ) -> None:
        super().__init__()
        self._options: list[tuple[T, str]] = []
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))  # The default one ignores the style sheet.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(5)
        self.setMaxVisibleItems(14)
        self.set_options(options)
        self.activated.connect(lambda: on_choice(self.value))

    @property
    def value(self) -> T:
        return self._options[self.currentIndex()][0]

    def select(self, value: T) -> None:
        values = [each for each, _text in self._options]
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def choose(self, value: T) -> None:
        """As the user would. A value that is not on offer yet stands in until the options come."""
        if value not in (each for each, _text in self._options):
            self.set_options([*self._options, (value, "…")])
        self.select(value)
        self.activated.emit(self.currentIndex())

    def set_options(self, options: Iterable[tuple[T, str]]) -> None:
        options = list(options)
        if options != self._options and not (self._options and self.view().isVisible()):
            chosen = self.value if self._options else options[0][0]
            self._options = options
            self.clear()
            self.addItems([text for _value, text in options])
            self.select(chosen)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice off in the middle of a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, part, self).width()
        room -= 0 if option.currentIcon.isNull() else self.iconSize().width() + 4
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        with QPainter(self) as painter:
            self.style().drawComplexControl(control, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 420))
        super().showPopup()


class QuietSelect(Select[T]):
    """Without a frame, and as wide as its choice: for a row of small settings."""

    def __init__(self, name: str, on_choice: Callable[[T], object]) -> None:
        super().__init__(name, (), on_choice)
        self.setProperty("kind", "quiet")
        self.setToolTip(tooltip(name))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setIconSize(QSize(14, 14))
        self.currentIndexChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        has_icon = not self.itemIcon(self.currentIndex()).isNull()
        text_width = theme.metrics("small").horizontalAdvance(self.currentText())
        return QSize(min(text_width, 170) + 34 + 20 * has_icon, 26)

    def minimumSizeHint(self) -> QSize:
        return QSize(52, 26)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # A passing wheel must not change what an agent may do.


class Field(QLineEdit):
    def __init__(self, name: str, text: str = "", placeholder: str = "") -> None:
        super().__init__(text)
        self.setAccessibleName(name)
        self.setFont(theme.font("body"))
        self.setPlaceholderText(placeholder or name)

    def suggest(self, words: list[str]) -> None:
        completer = QCompleter(words, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        if popup := completer.popup():
            popup.setObjectName("completions")
            popup.setItemDelegate(QStyledItemDelegate(popup))
        self.setCompleter(completer)
        self.textEdited.connect(lambda: QTimer.singleShot(0, self, self._hide_echo))

    def _hide_echo(self) -> None:
        """A list that only repeats what was typed would take the Enter that is meant for a form."""
        completer = self.completer()
        is_echo = completer.completionCount() == 1 and completer.currentCompletion() == self.text()
        if is_echo and (popup := completer.popup()):
            popup.hide()


class SearchField(Field):
    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        lens = self.addAction(icon("search", "mute", 16), QLineEdit.ActionPosition.LeadingPosition)
        lens.setText(_("Search"))
        erase = self.addAction(icon("x", "mute", 16), QLineEdit.ActionPosition.TrailingPosition)
        erase.setText(_("Clear"))
        erase.setVisible(False)
        erase.triggered.connect(self.clear)
        self.textChanged.connect(lambda text: erase.setVisible(bool(text)))


class MoneyField(Field):
    """Dollars. The placeholder says what an empty field means."""

    def __init__(self, name: str, usd: float | None, placeholder: str = "0") -> None:
        super().__init__(name, placeholder=placeholder)
        self._point = QLocale().decimalPoint()
        pattern = QRegularExpression(r"[0-9]{0,8}([.,][0-9]{0,9}){0,2}")
        self.setValidator(QRegularExpressionValidator(pattern, self))
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFont(theme.font("mono"))
        self.setFixedWidth(96)
        self._show(usd)
        self.editingFinished.connect(lambda: self._show(self.usd))

    @property
    def usd(self) -> float | None:
        """Either mark is the decimal one, unless it is foreign and stands before three digits."""
        foreign = "," if self._point == "." else "."
        text = re.sub(rf"^([1-9]\d{{0,2}})[{foreign}](?=\d{{3}}\b)", r"\1", self.text())
        whole, *parts = re.split("[.,]", text)
        return float(f"0{whole}{''.join(parts[:-1])}.{''.join(parts[-1:])}0") if text else None

    def _show(self, usd: float | None) -> None:
        if usd is not None:
            self.setText(f"{usd:.9f}".rstrip("0").rstrip(".").replace(".", self._point))
