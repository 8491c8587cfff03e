"""Opens the window and acts on it as a user does."""

import json
import os
from datetime import UTC, datetime
from uuid import uuid4

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QPushButton, QWidget

from okami_desktop.app.appearance import Appearance
from okami_desktop.app.window import MainWindow
from okami_desktop.i18n import set_language
from okami_desktop.runtime.core import Runtime
from okami_desktop.runtime.hosts.local import LocalHost
from tests.sandbox import NO_AGENTS
from tests.sandbox import eventually as until


def click(widget, point=None):
    assert widget.isVisible()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())


def click_row(view, row):
    click(view.viewport(), QPoint(60, view.rowViewportPosition(row) + 8))


def column(view, index=0):
    """What each row of a list or table says."""
    return [view.text_at(row, index) for row in range(len(view.records))]


def press(parent, text):
    click(next(b for b in parent.findChildren(QPushButton) if b.accessibleName() == text))


class StrayWindows(QObject):
    """A widget that is shown before it has a parent flashes up, and takes the keyboard."""

    def __init__(self, failures):
        super().__init__()
        self._failures = failures

    def eventFilter(self, watched, event):
        if event.type() is QEvent.Type.Show and isinstance(watched, QWidget):
            is_window = watched.windowType() is Qt.WindowType.Window
            if is_window and not isinstance(watched, MainWindow):
                self._failures.append(f"{watched} was shown as a window")
        return False


class Driver:
    def __init__(self, sandbox, qapp):
        self.sandbox, self._qapp = sandbox, qapp
        self.window, self.failures, self.alerts, self.has_quit = None, [], [], False

    async def open(self, view=None, language=None, environ=None, demo=None):
        """A demo is its folder and its host."""
        host = LocalHost(environ or NO_AGENTS | self.sandbox.environ)
        self.runtime = Runtime(*(demo or (self.sandbox.folder, host)), is_demo=bool(demo))
        self.runtime.background.failures.subscribe(self.failures.append)
        self.runtime.monitor.alerts.subscribe(self.alerts.append)
        self._qapp.installEventFilter(strays := StrayWindows(self.failures))
        self._strays = strays
        appearance = Appearance(self._qapp, language=language)
        self.window = MainWindow(self.runtime, appearance, self._quit, view)
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(1440, 900)
        self.window.show()
        self.window.activateWindow()
        self.runtime.start()
        follower = self.runtime.follower
        await until(lambda: follower.is_caught_up.value or follower.failure.value)

    async def close(self):
        if self.window:
            self._qapp.removeEventFilter(self._strays)
            self.window.remember()
            self.window.hide()
            await self.runtime.stop()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None
            set_language("en")

    def visit(self, view_id):
        click(self.window.body.rail.items[view_id])
        return self.window.view

    async def dialog(self):
        return await until(
            lambda: next((d for d in self.window.findChildren(QDialog) if d.isVisible()), None)
        )

    async def save_as(self, path):
        dialog = await self.dialog()
        dialog.focusWidget().setText(str(path))
        dialog.accept()
        await until(lambda: any(str(path) in toast.text for toast in self.window.toasts.shown))
        return path.read_text(encoding="utf-8")

    def _quit(self):
        self.has_quit = True


class LiveClaude:
    """Writes what a running Claude Code writes."""

    def __init__(self, home, pid=None, project="/srv/shop"):
        self.id, self._project, self._pid = str(uuid4()), project, pid or os.getpid()
        self.path = home / ".claude" / "projects" / "-srv-shop" / f"{self.id}.jsonl"
        self._record = home / ".claude" / "sessions" / f"{self.id}.json"

    def status(self, status, **more):
        self._record.parent.mkdir(parents=True, exist_ok=True)
        record = {"pid": self._pid, "sessionId": self.id, "cwd": self._project, "status": status}
        self._record.write_text(json.dumps(record | more))

    def prompt(self, text):
        self._write("user", {"content": text})

    def answer(self, text, output=10, model="claude-haiku-4-5"):
        self._reply({"type": "text", "text": text}, "end_turn", output, model)

    def call(self, name, arguments, result=None):
        ref = uuid4().hex
        self._reply({"type": "tool_use", "id": ref, "name": name, "input": arguments}, "tool_use")
        if result is not None:
            block = {"type": "tool_result", "tool_use_id": ref, "content": result}
            self._write("user", {"content": [block]})

    def _reply(self, block, stop, output=10, model="claude-haiku-4-5"):
        message = {"id": uuid4().hex, "model": model, "content": [block], "stop_reason": stop}
        self._write("assistant", message | {"usage": {"output_tokens": output}})

    def _write(self, role, message):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        record = {"type": role, "sessionId": self.id, "cwd": self._project, "message": message}
        with self.path.open("a") as file:
            file.write(json.dumps(record | {"timestamp": datetime.now(UTC).isoformat()}) + "\n")
