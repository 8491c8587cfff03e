"""Runs the app from the first paint to a clean exit."""

import asyncio
import faulthandler
import gc
import os
import sys
from contextlib import AsyncExitStack
from importlib import import_module

import qasync
from msgspec import Struct, convert
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from okami_desktop.app.appearance import Appearance, Language, Theme
from okami_desktop.app.garbage import collect_on_ui_thread
from okami_desktop.app.window import MainWindow
from okami_desktop.runtime.background import explain
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.logs.own import keep_log
from okami_desktop.runtime.owner_loop import prepare_loop

FIRST_SCREEN_S = 0.1
FIRST_PAINT_S = 0.01
TASK_VIEWS = "kanban.view", "office.view", "task.inspector"


class Choices(Struct):
    """From the command line, for this run only."""

    view: str | None = None
    theme: Theme | None = None
    language: Language | None = None


class _Application(QApplication):
    """Turns the system's request to quit into ours: Qt's own would stop the loop mid-task."""

    def __init__(self) -> None:
        self.quitting = asyncio.Event()
        super().__init__(["okami", "-style", "fusion"])

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Quit:
            self.quitting.set()
            return True
        return super().event(event)


def run_app(runtime: Runtime, choices: Choices) -> None:
    keep_log(runtime.folder.log)
    faulthandler.enable(os.open(runtime.folder.log, os.O_WRONLY | os.O_APPEND))  # A crash in Qt.
    app = _Application()
    app.setApplicationName("Okami")
    app.setDesktopFileName("okami")
    app.setQuitOnLastWindowClosed(False)
    collect_on_ui_thread()
    with asyncio.Runner(loop_factory=lambda: qasync.QEventLoop(app)) as runner:
        runner.run(_run(app, runtime, choices))


async def _run(app: _Application, runtime: Runtime, choices: Choices) -> None:
    quitting = app.quitting
    prepare_loop(runtime, quitting.set)
    sys.excepthook = lambda _type, error, _trace: runtime.background.failures.emit(explain(error))
    window = MainWindow(
        runtime, Appearance(app, choices.theme, choices.language), quitting.set, choices.view
    )
    # Threads share one interpreter, so the first screen's query gets it to itself.
    await runtime.background.settle(FIRST_SCREEN_S)
    window.show()
    await asyncio.sleep(FIRST_PAINT_S)
    runtime.start()
    try:
        await runtime.first_board()
        await _serve(runtime, window, quitting)
    finally:
        window.remember()
        window.hide()
        await runtime.stop()


async def _serve(runtime: Runtime, window: MainWindow, quitting: asyncio.Event) -> None:
    """What the first screen can do without."""
    await asyncio.to_thread(import_module, "okami_desktop.runtime.api.owning")
    from okami_desktop.app.tray import Tray
    from okami_desktop.runtime.api.owning import owning
    from okami_desktop.views.base import Context
    from okami_desktop.views.integrations.watch import watch_desktop_control

    loop = asyncio.get_running_loop()

    def show_window(params: dict[str, object]) -> None:
        """For a second launch."""
        choices = convert(params, Choices)
        loop.call_soon_threadsafe(window.restyle, choices.theme, choices.language)
        loop.call_soon_threadsafe(window.present, choices.view or "")

    async with owning(runtime, show_window), AsyncExitStack() as stack:
        stack.callback(Tray(runtime, window).close)
        stack.callback(watch_desktop_control(Context(runtime, window)))
        runtime.tasks.is_open.subscribe(lambda _is_open: _prepare_task_views(runtime))
        gc.freeze()  # What start-up made stays, and a full collection over it would be a stall.
        await quitting.wait()


def _prepare_task_views(runtime: Runtime) -> None:
    """For someone who has tasks. Importing these would be most of a first visit's stall."""
    if runtime.tasks.cards:
        modules = [f"okami_desktop.views.{name}" for name in TASK_VIEWS]
        runtime.background.start(asyncio.to_thread(lambda: [*map(import_module, modules)]))
