"""The tray icon, and the alerts that reach the user outside the window."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from okami_desktop.app.status_bar import outage_span, summary
from okami_desktop.app.window import MainWindow
from okami_desktop.domain.alerts import Alert, need_label
from okami_desktop.domain.conversation import one_line
from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.hosts import LOCAL
from okami_desktop.domain.status import Attention, Need
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.notifications import DesktopNotifier
from okami_desktop.ui import theme
from okami_desktop.ui.icons import pixmap
from okami_desktop.ui.toasts import ToastAction
from okami_desktop.ui.vocabulary import NEED_LOOKS
from okami_desktop.views.base import place_of

MOST_LISTED = 8
AWAY_MS = 1000


class Tray(QSystemTrayIcon):
    def __init__(self, runtime: Runtime, window: MainWindow) -> None:
        super().__init__(window)
        self._runtime, self._window = runtime, window
        self._notifier = DesktopNotifier(runtime.background)
        self._open_latest: Callable[[], object] = window.present
        self._standing: dict[str, Callable[[], None]] = {}  # Takes back the notice of a request.
        self._told_inside: list[Alert] = []  # Requests that the desktop has not heard of.
        self._away = QTimer(self, singleShot=True, interval=AWAY_MS)
        self._away.timeout.connect(self._remind)
        window.left.connect(self._away.start)
        self._has_dot: bool | None = None
        self.menu = QMenu()
        self.menu.aboutToShow.connect(self._fill_menu)
        self._fill_menu()
        self.setContextMenu(self.menu)
        self.activated.connect(self._clicked)
        self.messageClicked.connect(lambda: self._open_latest())
        self._undo = ExitStack()
        self._undo.callback(runtime.monitor.board.subscribe(self._refresh))
        self._undo.callback(runtime.monitor.outlook.subscribe(self._refresh))
        self._undo.callback(runtime.hosts.states.subscribe(self._refresh))
        self._undo.callback(runtime.monitor.alerts.subscribe(self._announce))
        window.closes_to_tray = lambda: self.isSystemTrayAvailable() and not runtime.is_demo
        self.show()

    def close(self) -> None:
        self._undo.close()
        self.hide()

    def _refresh(self, _value: object) -> None:
        lines = [self._title(), *(span.text for span in summary(self._runtime))]
        lines += filter(None, [outage_span(self._runtime).text])
        if (text := " · ".join(lines)) != self.toolTip():
            self.setToolTip(text)
        self._withdraw_answered()
        has_dot = bool(self._runtime.monitor.known.needs)
        if has_dot != self._has_dot:
            self._has_dot = has_dot
            self.setIcon(_icon(has_dot))

    def _title(self) -> str:
        return f"Okami · {_('Demo')}" if self._runtime.is_demo else "Okami"

    def _fill_menu(self) -> None:
        self.menu.clear()
        self.menu.addAction(_("Open Okami"), lambda: self._window.present())
        self.menu.addSeparator()
        for need in self._runtime.monitor.known.needs[:MOST_LISTED]:
            title = f"{need_label(need.need)}: {one_line(need.session.name, 48)}"
            title += f" · {need.session.host}" * (need.session.host != LOCAL)
            self.menu.addAction(title.replace("&", "&&"), partial(self._open, need))
        self.menu.addSeparator()
        self.menu.addAction(_("Quit"), lambda: self._window.ask_to_quit())

    def _clicked(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self._window.present()

    def _open(self, need: Attention) -> None:
        self._window.present(*place_of(need.session, need.task_id))

    def _announce(self, alert: Alert) -> None:
        if not self._runtime.is_demo:  # Generated agents have no business interrupting anyone.
            self._runtime.background.start(self._deliver(alert))

    async def _deliver(self, alert: Alert) -> None:
        """By the first way that works: the desktop's own, the tray's, or inside the window."""
        window, need = self._window, alert.attention
        open_it = partial(self._open, need) if need else partial(window.present, alert.view)
        answers = self._answers(need) if need else []
        if need and need.request_id and window.isActiveWindow():
            self._told_inside.append(alert)
        if not window.isActiveWindow():
            if number := await self._notifier.notify(alert.title, alert.body, open_it, answers):
                withdraw = partial(self._notifier.withdraw, number)
                self._withdraw_once_answered(need, withdraw)
                return
            if self.isSystemTrayAvailable():
                self._open_latest = open_it
                self.showMessage(alert.title, alert.body, self.icon())
                return
            QApplication.alert(window)
        elif need and window.is_showing(need):
            return
        tone = NEED_LOOKS[need.need][1] if need else "warning"
        text = f"{alert.title}\n{alert.body}"
        toast = window.toasts.show(text, tone, *answers, (_("Open"), open_it))
        self._withdraw_once_answered(need, partial(window.toasts.dismiss, toast))

    def _remind(self) -> None:
        """The user has left the window with a request unanswered."""
        if QApplication.activeWindow() is None:
            alerts, self._told_inside = self._told_inside, []
            for alert in alerts:
                self._announce(alert)

    def _answers(self, need: Attention) -> list[ToastAction]:
        """Allow is offered only where the notice shows enough to judge by."""
        if need.need is not Need.PERMISSION or not need.request_id:
            return []

        def answer(allowed: bool) -> None:
            from okami_desktop.domain.driving import Reply

            with suppress(OkamiError):  # It has been answered elsewhere.
                self._runtime.tasks.approvals.answer(need.task_id, need.request_id, Reply(allowed))

        allow = [(_("Allow once"), partial(answer, True))] if need.glance else []
        return [*allow, (_("Deny"), partial(answer, False))]

    def _withdraw_once_answered(self, need: Attention | None, withdraw: Callable[[], None]) -> None:
        if need and need.request_id:
            self._standing.get(need.request_id, lambda: None)()
            self._standing[need.request_id] = withdraw
            self._withdraw_answered()

    def _withdraw_answered(self) -> None:
        waiting = {need.request_id for need in self._runtime.monitor.known.needs}
        self._told_inside = [
            each
            for each in self._told_inside
            if each.attention and each.attention.request_id in waiting
        ]
        for request_id in self._standing.keys() - waiting:
            self._standing.pop(request_id)()


def _icon(has_dot: bool) -> QIcon:
    picture = QPixmap(pixmap("logo", "text", 64, 1.0))
    if has_dot:
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.fill("warning"))
            painter.drawEllipse(36, 36, 28, 28)
    return QIcon(picture)
