"""A bar above all windows that says who uses the desktop, with the button that stops it."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication, QMouseEvent, QPainter, QPaintEvent

from okami_desktop.domain.conversation import one_line
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.desktop_control.service import DesktopControl
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.layout import row
from okami_desktop.ui.text import Span, TextLine, tooltip
from okami_desktop.views.base import Follows

WIDTH, HEIGHT = 460, 42


class Indicator(Follows):
    """Outside the window manager's care, so it is on every workspace and cannot be minimised."""

    def __init__(self, runtime: Runtime) -> None:
        super().__init__()
        control = self._control = runtime.service(DesktopControl)
        self._held_at = QPoint()
        self.setWindowFlags(
            Qt.WindowType.Tool
            | Qt.WindowType.FramelessWindowHint
            | Qt.WindowType.WindowStaysOnTopHint
            | Qt.WindowType.BypassWindowManagerHint
            | Qt.WindowType.WindowDoesNotAcceptFocus
        )
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowTitle(_("Desktop control"))
        self.setAccessibleName(_("Desktop control"))
        self.setToolTip(tooltip(_("Drag to move. Holding Esc stops an agent that is typing.")))
        self.words = TextLine()
        self.stop = Button(_("Stop"), control.stop, "danger", icon_name="square")
        self.stop.pressed.connect(control.stop)  # The agent may pull the pointer away in mid-click.
        self.setLayout(row((self.words, 1), self.stop, margins=(14, 0, 6, 0)))
        self.setFixedSize(WIDTH, HEIGHT)
        self._place()
        self.follow(control.holder, self._refresh)
        self.follow(control.deeds, self._refresh)

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._control.stop()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._place(event.globalPosition().toPoint() - self._held_at)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.fill(self._tone))
            inside = self.rect().adjusted(2, 2, -2, -2)
            painter.fillRect(inside, theme.blend(self._tone, "card", 0.08))

    @property
    def _tone(self) -> str:
        return "danger" if self._control.holder.value else "warning"

    def _place(self, corner: QPoint | None = None) -> None:
        """Never off the screen."""
        middle = QPoint(WIDTH // 2, HEIGHT // 2)
        screen = corner is not None and QGuiApplication.screenAt(corner + middle)
        area = (screen or self.screen()).availableGeometry()
        if corner is None:
            corner = QPoint(area.center().x() - WIDTH // 2, area.top() + 6)
        x = max(area.left(), min(corner.x(), area.right() + 1 - WIDTH))
        self.move(x, max(area.top(), min(corner.y(), area.bottom() + 1 - HEIGHT)))

    def _refresh(self, _value: object) -> None:
        holder, deeds = self._control.holder.value, self._control.deeds.value
        title, doing = _("Agents may use this desktop"), ""
        if holder:
            title = _("{agent} is using this desktop").format(agent=one_line(holder.name, 24))
            doing = deeds[0].words if deeds and deeds[0].agent == holder.name else ""
        spans = [Span(title, self._tone, "strong", "mouse-pointer-click")]
        self.words.show_spans([*spans, Span(doing, "soft", "small")])
        self._place(self.pos())  # Its monitor may have gone.
        self.raise_()
        self.update()
