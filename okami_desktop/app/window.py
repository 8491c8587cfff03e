"""The main window."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QHideEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QStackedLayout, QWidget

from okami_desktop.app.appearance import Appearance, Language, Theme
from okami_desktop.app.rail import NARROW, WIDE, Rail
from okami_desktop.app.status_bar import StatusBar
from okami_desktop.domain.status import Attention, Board
from okami_desktop.i18n import _
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.relaunch import start_okami
from okami_desktop.ui import theme
from okami_desktop.ui.controls import Button
from okami_desktop.ui.focus import step_focus
from okami_desktop.ui.inputs import fill_inputs, read_inputs
from okami_desktop.ui.layout import clear, column, row
from okami_desktop.ui.states import Banner
from okami_desktop.ui.toasts import ToastAction, Toasts
from okami_desktop.views import VIEWS, view_keys
from okami_desktop.views.base import (
    Context,
    Follows,
    Place,
    SessionPlace,
    TaskPlace,
    View,
    place_of,
)

WIDE_RAIL_FROM = 1200
FIRST_SIZE = QSize(1440, 900)
TITLE_BAR = QSize(0, 48)  # It must not push our foot off the screen.


class Body(Follows):
    """All that shows in the window. It is built anew when the theme, language or zone changes."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__()
        runtime = window.runtime
        self.views: dict[str, View] = {}
        self.rail, self.status = Rail(window, window.open_palette), StatusBar(runtime)
        for view_id, item in self.rail.items.items():
            item.approached.connect(partial(window.prepare_view, view_id))
        self.stack, self.demo = QStackedLayout(), Banner("magenta", "play")
        checks = [[Button(_("Check the data…"), window.check_data, "chip")] for _each in range(3)]
        self.failures = [Banner("danger", "circle-alert", *each) for each in ([], *checks)]
        pages = column(self.demo, *self.failures, (self.stack, 1), gap=0)
        self.setLayout(column((row(self.rail, (pages, 1), gap=0), 1), self.status, gap=0))
        if runtime.is_demo:
            self.demo.say(
                _("Demo"), _("These agents and figures are generated. Nothing here is yours.")
            )
        titles = (
            _("Settings ignored"),
            _("History is not being updated"),
            _("Live status is unknown"),
            _("Tasks are not being saved"),
        )
        sources = (
            runtime.settings_failure,
            runtime.follower.failure,
            runtime.monitor.failure,
            runtime.tasks_failure,
        )
        for banner, title, source in zip(self.failures, titles, sources, strict=True):
            self.follow(source, partial(_report, banner, title))
        self.follow(runtime.monitor.board, self._count_needs)

    def _count_needs(self, board: Board | None) -> None:
        needs = (board or Board()).needs
        self.rail.set_badge("overview", len(needs))
        self.rail.set_badge("office", sum(need.blocks_agent for need in needs))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.rail.setFixedWidth(WIDE if self.width() >= WIDE_RAIL_FROM else NARROW)


def _report(banner: Banner, title: str, cause: str) -> None:
    banner.say(title if cause else "", cause)


class MainWindow(QWidget):
    left = Signal()  # For another window, or for the tray.

    def __init__(
        self,
        runtime: Runtime,
        appearance: Appearance,
        quit_app: Callable[[], object],
        view_id: str | None = None,
    ) -> None:
        super().__init__()
        self.runtime, self.quit_app, self._appearance = runtime, quit_app, appearance
        self.closes_to_tray: Callable[[], bool] = lambda: False
        self._memory = QSettings(runtime.folder.window, QSettings.Format.IniFormat)
        self.view_id = view_id or str(self._memory.value("view"))
        self.toasts = Toasts(self, lambda: WIDE if self.width() >= WIDE_RAIL_FROM else NARROW)
        self._left_at: dict[str, tuple[Place | None, list[Any]]] = {}  # By views before a rebuild.
        self._box = column()
        self.setLayout(self._box)
        self.setMinimumSize(960, 600)
        if not self.restoreGeometry(
            QByteArray.fromHex(str(self._memory.value("geometry", "")).encode())
        ):
            room = self.screen().availableSize()
            self.resize((room - TITLE_BAR).boundedTo(FIRST_SIZE))
            if room.height() <= FIRST_SIZE.height():
                self.setWindowState(Qt.WindowState.WindowMaximized)
        appearance.apply(runtime.settings.value)
        self._build()
        self._add_shortcuts()
        runtime.settings.subscribe(lambda _settings: self.restyle())
        runtime.background.failures.subscribe(lambda cause: self.toast(cause, "danger"))

    @property
    def view(self) -> View:
        return self.body.views[self.view_id]

    def open_view(self, view_id: str, place: Place | None = None) -> None:
        self.view_id = view_id if view_id in VIEWS else "overview"
        body = self.body
        if self.view_id not in body.views:
            body.views[self.view_id] = VIEWS[self.view_id].build(Context(self.runtime, self))
            body.stack.addWidget(self.view)
        left_at, values = self._left_at.pop(self.view_id, (None, []))
        if target := place or left_at:
            self.view.go_to(target)
        if values and not place:
            fill_inputs(self.view.inputs(), values)
        body.stack.setCurrentWidget(self.view)
        body.rail.select(self.view_id)
        self.view.setFocus()
        self.setWindowTitle(
            " · ".join(["Okami", *[_("Demo")] * self.runtime.is_demo, _(VIEWS[self.view_id].title)])
        )

    def prepare_view(self, view_id: str) -> None:
        """For one that is about to be opened: its import would be most of the first stall."""
        if view_id in VIEWS and view_id not in self.body.views:
            self.runtime.background.start(asyncio.to_thread(VIEWS[view_id].load))

    def open_palette(self) -> None:
        from okami_desktop.app.palette import Palette

        if not any(palette.isVisible() for palette in self.findChildren(Palette)):
            Palette(self)

    def open_settings(self, page: str = "") -> None:
        from okami_desktop.app.settings.dialog import edit_settings

        async def edit() -> None:
            await edit_settings(self, self.runtime, self._appearance, page)
            self.restyle()

        self.runtime.background.start(edit())

    def open_shortcuts(self) -> None:
        from okami_desktop.app.shortcuts import ShortcutsDialog
        from okami_desktop.ui.dialogs import answer

        self.runtime.background.start(answer(ShortcutsDialog(self, self.view_id)))

    def check_data(self) -> None:
        from okami_desktop.app.rescue import check_stores

        async def check() -> None:
            if not await check_stores(self, self.runtime):
                self.toast(_("No damage was found."))

        self.runtime.background.start(check())

    def open_demo(self) -> None:
        self.toast(_("The demo opens in a window of its own."))
        self.runtime.background.start(
            asyncio.to_thread(start_okami, ["--demo"], self.runtime.host.environ, piped=False)
        )

    def open_next_need(self) -> None:
        needs = [n for n in self.runtime.monitor.known.needs if n.session.row or n.task_id]
        if not needs:
            self.toast(_("Nothing needs you"))
            return
        shown = next((i for i, need in enumerate(needs) if self.is_showing(need)), -1)
        need = needs[(shown + 1) % len(needs)]
        self.open_view(*place_of(need.session, need.task_id))

    def is_showing(self, need: Attention) -> bool:
        place = self.view.place()
        if isinstance(place, TaskPlace):
            return bool(need.task_id) and place.task_id == need.task_id
        return isinstance(place, SessionPlace) and place.session_id == need.session.id

    def new_task(self) -> None:
        self.open_view("kanban" if self.view_id == "kanban" else "office", TaskPlace())

    def ask_to_quit(self, *, is_closing: bool = False) -> None:
        if self._would_lose_work():
            from okami_desktop.app.quitting import ask_first

            self.runtime.background.start(ask_first(self, is_closing=is_closing))
        else:
            self.quit_app()

    def switch_theme(self) -> None:
        other: Theme = "light" if theme.name == "dark" else "dark"
        self.restyle(other)
        settings = replace(self.runtime.settings.value, theme=other)
        self.runtime.background.start(self.runtime.change_settings(settings))

    def restyle(self, theme: Theme | None = None, language: Language | None = None) -> None:
        """Build all anew if the look has changed, but not under a dialog: its view awaits it."""
        self._appearance.override(theme, language)
        if dialog := QApplication.activeModalWidget():
            dialog.destroyed.connect(self._restyle_soon)
        elif self._appearance.apply(self.runtime.settings.value):
            for view_id, view in self.body.views.items():
                self._left_at[view_id] = view.place(), read_inputs(view.inputs())
            clear(self._box)
            # At once, or restyling the old views would be most of the wait.
            QApplication.sendPostedEvents(self.body, QEvent.Type.DeferredDelete)
            self._build()

    def toast(self, text: str, tone: str = "success", *actions: ToastAction) -> None:
        self.toasts.show(text, tone, *actions)

    def present(self, view_id: str = "", place: Place | None = None) -> None:
        if view_id:
            self.open_view(view_id, place)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def remember(self) -> None:
        self._memory.setValue("geometry", bytes(self.saveGeometry().data()).hex())
        self._memory.setValue("view", self.view_id)
        self._memory.sync()

    def closeEvent(self, event: QCloseEvent) -> None:
        # A close that does not come from the window's own button is the system quitting us.
        if not event.spontaneous():
            self.quit_app()
        elif not self.closes_to_tray():
            event.setAccepted(not self._would_lose_work())
            self.ask_to_quit(is_closing=True)

    def focusNextPrevChild(self, next: bool) -> bool:
        return step_focus(self, next)

    def hideEvent(self, event: QHideEvent) -> None:
        self.left.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.ActivationChange and not self.isActiveWindow():
            self.left.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.toasts.arrange()

    def _would_lose_work(self) -> bool:
        runtime = self.runtime
        is_unsaved = bool(runtime.tasks_failure.value) and runtime.tasks.is_open.value
        return is_unsaved or bool(runtime.running_tasks)

    def _build(self) -> None:
        self.body = Body(self)
        self._box.addWidget(self.body)
        self.open_view(self.view_id)
        self._appearance.finish()
        for toast in self.toasts.shown:
            toast.take_theme()
        self.toasts.arrange()

    def _restyle_soon(self) -> None:
        QTimer.singleShot(0, self, self.restyle)

    def _add_shortcuts(self) -> None:
        keys: dict[str, Callable[[], object]] = {
            "Ctrl+K": self.open_palette,
            "Ctrl+J": self.open_next_need,
            "Ctrl+,": self.open_settings,
            "Ctrl+N": self.new_task,
            "Ctrl+Q": self.ask_to_quit,
            "F1": self.open_shortcuts,
            "?": self.open_shortcuts,  # Whatever takes text claims the key first.
        }
        keys |= {
            view_keys(each): partial(self.open_view, each) for each in VIEWS if view_keys(each)
        }
        for sequence, action in keys.items():
            QShortcut(QKeySequence(sequence), self, lambda action=action: action())
