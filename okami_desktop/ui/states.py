"""Empty, loading and error states."""

from typing import NamedTuple

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLabel, QLayout, QWidget

from okami_desktop.ui import theme
from okami_desktop.ui.icons import paint_icon, pixmap
from okami_desktop.ui.layout import STRETCH, Surface, column, row
from okami_desktop.ui.text import Label, Span, TextLine, tooltip


class Message(NamedTuple):
    """What stands in for content: what is the matter, and what to do next."""

    title: str
    advice: str = ""
    icon: str = "info"
    tone: str = "mute"


def paint_message(painter: QPainter, area: QRect, message: Message | None) -> None:
    """Without a message, the outline of rows that are still loading."""
    if message is None:
        for index, share in enumerate((0.6, 0.4, 0.5)):
            width = round((area.width() - 28) * share)
            painter.fillRect(14, 12 + index * 24, width, 9, theme.color("raised"))
        return
    flags = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
    width = min(area.width() - 40, 380)
    text = QRect(area.center().x() - width // 2, 0, width, area.height())
    advice_height = theme.metrics("small").boundingRect(text, flags, message.advice).height()
    icon_height = 32 if area.height() >= 80 + advice_height else 0
    y = max((area.height() - icon_height - 22 - advice_height) // 2 - 8, 0)
    if icon_height:
        paint_icon(painter, message.icon, message.tone, area.center().x() - 10, y + 12, 20)
    painter.setFont(theme.font("strong"))
    painter.setPen(theme.color("soft"))
    painter.drawText(text.translated(0, y + icon_height), flags, message.title)
    painter.setFont(theme.font("small"))
    painter.setPen(theme.color("mute"))
    painter.drawText(text.translated(0, y + icon_height + 22), flags, message.advice)


class Splash(Surface):
    """A message in place of a whole page, with what can be done about it."""

    def __init__(self, message: Message, *below: QWidget) -> None:
        picture = QLabel()
        picture.setPixmap(pixmap(message.icon, message.tone, 48, 2.0))
        title, advice = (
            Label(message.title, "title"),
            Label(message.advice, "body", "soft", wrap=True),
        )
        for label in (picture, title, advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        block = Surface(column(picture, title, advice, *below, gap=14))
        block.setFixedWidth(560)
        super().__init__(
            column(STRETCH, row(STRETCH, block, STRETCH), STRETCH, margins=(0, 0, 0, 40))
        )


class Callout(Surface):
    """A panel in a state's colour, for what the user has to act on."""

    def __init__(self, box: QLayout, tone: str) -> None:
        super().__init__(box)
        self._accent = tone
        box.setContentsMargins(16, 10, 12, 12)

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), theme.blend(self._accent, "page", 0.35))
        painter.fillRect(
            self.rect().adjusted(1, 1, -1, -1), theme.blend(self._accent, "page", 0.06)
        )
        painter.fillRect(0, 0, 3, self.height(), theme.fill(self._accent))


class Banner(Surface):
    """A strip across a page. It hides itself while it has nothing to say."""

    def __init__(self, tone: str, icon: str, *actions: QWidget) -> None:
        self._words = TextLine()
        super().__init__(row((self._words, 1), *actions, margins=(14, 0, 6, 0)))
        self._accent, self._icon = tone, icon
        self.setFixedHeight(32)
        self.hide()

    def say(self, title: str, detail: str = "") -> None:
        self._words.show_spans(
            [
                Span(title, self._accent, "strong", self._icon),
                Span(detail.replace("\n", "   ·   "), "text", "small"),
            ]
        )
        self.setToolTip(tooltip(detail))
        self.setVisible(bool(title))

    def text(self) -> str:
        return self._words.text()

    def paint(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), theme.fill(self._accent, 0.1))
        painter.fillRect(0, 0, 2, self.height(), theme.fill(self._accent))
