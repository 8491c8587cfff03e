"""An X server of our own with a window manager, a notepad, and a window that passes for Okami's."""

import json
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from okami_desktop.runtime.desktop_control.service import DesktopControl
from tests.api.served import served
from tests.sandbox import wait_until
from tests.tasks.owner import configure
from tools.virtual_display import virtual_display


class Window:
    def __init__(self, process):
        self.reports, self.text, self.has_focus = [], "", False
        threading.Thread(target=self._read, args=(process.stdout,), daemon=True).start()

    def _read(self, lines):
        for what, *details in map(json.loads, lines):
            if what == "text":
                self.text = details[0]
            elif what == "focus":
                self.has_focus = details[0]
            else:
                self.reports.append((what, *details))


class Desk:
    def __init__(self, stack, home):
        self.display, self._stack = stack.enter_context(virtual_display("1200x800")), stack
        self._environ = {"DISPLAY": self.display, "HOME": str(home), "PATH": "/usr/bin:/bin"}
        self._environ["LANG"] = "C.UTF-8"
        self._start("openbox")
        wait_until(lambda: self.run("xdotool", "get_desktop", check=False))
        self.okami, self.notepad = self._window("Okami", 700), self._window("Notepad", 100)

    def run(self, *argv, check=True):
        done = subprocess.run(argv, env=self._environ, capture_output=True, text=True, check=check)
        return done.stdout.strip()

    def clear(self):
        self.run("xdotool", "mousemove", "222", "222", "click", "1")
        clicked = ("release", "LeftButton", 222, 222)
        wait_until(lambda: self.notepad.has_focus and clicked in self.notepad.reports)
        self.run("xdotool", "key", "ctrl+a", "x", "y")
        wait_until(lambda: self.notepad.text == "xy")
        self.run("xdotool", "key", "ctrl+a", "BackSpace")
        wait_until(lambda: not self.notepad.text)
        self.notepad.reports.clear()
        self.okami.reports.clear()

    def _window(self, name, x):
        script = Path(__file__).with_name("notepad.py")
        window = Window(self._start(sys.executable, script, name, str(x), "100"))
        wait_until(lambda: window.has_focus)
        return window

    def _start(self, *argv):
        @contextmanager
        def running():
            process = subprocess.Popen(argv, env=self._environ, stdout=subprocess.PIPE, text=True)
            yield process
            process.kill()
            process.wait()

        return self._stack.enter_context(running())


@pytest.fixture(scope="session")
def shared_desk(tmp_path_factory):
    with ExitStack() as stack:
        yield Desk(stack, tmp_path_factory.mktemp("desk"))


@pytest.fixture
def desk(shared_desk):
    shared_desk.clear()
    return shared_desk


@pytest.fixture
async def api(sandbox, desk):
    """Control is not granted yet. `api.act("mouse", ...)` acts as the agent `ana`."""
    configure(sandbox)
    async with served(sandbox.environ | {"DISPLAY": desk.display}) as api:
        api.control = api.runtime.service(DesktopControl)
        api.act = lambda route, **body: api(
            "POST", f"/api/computer/{route}", {"agent": "ana"} | body
        )
        yield api
    assert not api.failures


@pytest.fixture
async def held(api):
    await api.control.grant()
    assert (await api.act("lock")).status == 200
    return api
