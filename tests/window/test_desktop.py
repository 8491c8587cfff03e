"""The okami process on a real X display, with a real session bus and notification daemon."""

import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import pytest

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.tasks import Column, Task
from okami_desktop.runtime.api.control import call_owner
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig
from tests.sandbox import OKAMI, wait_until
from tests.window.driver import LiveClaude
from tools.virtual_display import virtual_display


class Desktop(ExitStack):
    def __init__(self, sandbox):
        super().__init__()
        self.sandbox = sandbox
        sandbox.environ["DISPLAY"] = self.enter_context(virtual_display("1920x1080"))

    def start(self, *argv, **options):
        process = self.enter_context(
            subprocess.Popen(argv, env=self.sandbox.environ, text=True, **options)
        )
        self.callback(process.kill)
        return process

    def say(self, *argv):
        return subprocess.run(
            argv, env=self.sandbox.environ, capture_output=True, text=True
        ).stdout.strip()

    def open(self, *arguments):
        process = self.start(*OKAMI, *arguments)
        wait_for(lambda: call_owner(self.sandbox.folder, "ping")["pid"] == process.pid)
        return process

    def show_notifications(self, folder, settings):
        address = f"--address=unix:dir={folder}"
        bus = self.start(
            "dbus-daemon", "--session", "--print-address", address, stdout=subprocess.PIPE
        )
        self.sandbox.environ["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        (folder / "dunstrc").write_text(f"[global]\n{settings}\n")
        self.start("dunst", "-conf", folder / "dunstrc", stderr=subprocess.DEVNULL)

    def window(self, title):
        return wait_for(
            lambda: self.say("xdotool", "search", "--onlyvisible", "--name", f"^{title}$")
        )


def wait_for(condition):
    def holds():
        with suppress(OkamiError):  # The app is not listening yet.
            return condition()

    return wait_until(holds)


@pytest.fixture
def desktop(sandbox):
    with Desktop(sandbox) as made:
        yield made


@pytest.mark.parametrize("environ", [{}, {"DISPLAY": "/no/such/display"}])
def test_without_a_display_the_commands_are_offered(sandbox, environ):
    done = sandbox.run(**environ)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Cannot open the window" in done.stderr and "okami usage" in done.stderr


def test_a_second_launch_raises_the_first_and_a_crash_releases_the_lock(desktop):
    first = desktop.open()
    assert desktop.sandbox.run("--view", "usage", "--lang", "pt").returncode == 0
    desktop.window("Okami · Uso")
    assert (desktop.sandbox.data / "control.sock").stat().st_mode & 0o077 == 0
    first.kill()
    first.wait()
    assert desktop.open().poll() is None


def test_size_and_view_are_remembered(desktop):
    process = desktop.open()
    overview = desktop.window("Okami · Overview")
    desktop.say("xdotool", "mousemove", "--window", overview, "60", "301", "click", "1")
    window = desktop.window("Okami · Sessions")
    desktop.say("xdotool", "windowsize", "--sync", window, "1100", "800")
    desktop.say("xdotool", "mousemove", "--window", window, "28", "265", "click", "1")
    desktop.window("Okami · Usage")
    process.terminate()
    assert process.wait(30) == 0

    desktop.open()
    assert "1100x800" in desktop.say(
        "xdotool", "getwindowgeometry", desktop.window("Okami · Usage")
    )
    assert (desktop.sandbox.data / "okami.log").read_text() == ""


def test_the_demo_keeps_to_a_folder_of_its_own(desktop):
    mine = LiveClaude(desktop.sandbox.home)
    mine.prompt("My own work")
    desktop.sandbox.environ["CLAUDE_CONFIG_DIR"] = str(desktop.sandbox.home / ".claude")
    desktop.start(*OKAMI, "--demo")
    desktop.window("Okami · Demo · Overview")
    demo = DataFolder(str(desktop.sandbox.data / "demo"))
    wait_for(lambda: call_owner(demo, "status")["clashes"])
    assert not (desktop.sandbox.data / "history.db").exists()
    assert (
        desktop.sandbox.json(
            "search",
            '"my own work"',
            OKAMI_DATA_DIR=demo.path,
            HOME=demo.path,
            CLAUDE_CONFIG_DIR="",
        )["total"]
        == 0
    )


def test_a_click_on_a_desktop_notification_opens_the_session(desktop, tmp_path):
    desktop.show_notifications(tmp_path, "mouse_left_click = do_action")
    desktop.open()
    desktop.say("xdotool", "windowunmap", "--sync", desktop.window("Okami · Overview"))

    agent = LiveClaude(desktop.sandbox.home)
    agent.prompt("Deploy <b>it")
    agent.status("waiting", waitingFor="permission prompt")
    popup = desktop.window("Dunst")

    def click_opens_it():  # The daemon moves its window into place after showing it.
        desktop.say("xdotool", "mousemove", "--window", popup, "40", "20", "click", "1")
        return desktop.say("xdotool", "search", "--name", "Okami · Sessions")

    wait_until(click_opens_it)


def test_a_dragged_card_runs_and_is_allowed_from_its_notification(tmp_path):
    with closing(Rig(tmp_path, CLAUDE)) as rig, Desktop(rig.box) as desktop:
        rig.box.environ = rig.environ | rig.box.environ
        card = Task(
            id="1",
            agent="claude",
            project=str(rig.project),
            title="FAKE_SHELL",
            isolates=False,
            column=Column.TODO,
        )
        with closing(TaskStore(rig.box.folder.state)) as store:
            store.write(Batch({card.id: card}))
        # The daemon lists a notice's buttons to a menu program, which prints the chosen one.
        desktop.show_notifications(tmp_path, "dmenu = /bin/grep Allow\nmouse_left_click = context")
        desktop.open("--view", "kanban")
        board = desktop.window("Okami · Kanban")

        def drag_starts_it():
            todo, on_the_way, in_progress = (
                ["mousemove", "--window", board, x, "170"] for x in ("460", "560", "640")
            )
            desktop.say(
                "xdotool", *todo, "mousedown", "1", *on_the_way, *in_progress, "mouseup", "1"
            )
            return call_owner(rig.box.folder, "status")["agents"]

        wait_for(drag_starts_it)
        desktop.say("xdotool", "windowunmap", "--sync", board)
        popup = desktop.window("Dunst")

        def click_allows_it():
            desktop.say("xdotool", "mousemove", "--window", popup, "40", "20", "click", "1")
            return (rig.project / "ran.txt").exists()

        assert not (rig.project / "ran.txt").exists()
        wait_until(click_allows_it)


FAULTY = """
import asyncio, sys, threading
from PySide6.QtCore import QTimer
from okami_desktop.app.window import MainWindow
from okami_desktop.cli.main import console

def fail(where):
    raise KeyError(where)

def show(window, show=MainWindow.show):
    show(window)
    window.runtime.minute.subscribe(lambda minute: minute and fail("listener"))
    window.runtime.minute.set(1)
    QTimer.singleShot(0, lambda: fail("slot"))
    asyncio.get_running_loop().call_soon(fail, "callback")
    threading.Thread(target=fail, args=["thread"]).start()

MainWindow.show = show
MainWindow.toast = lambda _window, text, _tone: print(text, flush=True)
sys.exit(console())
"""


def test_an_unexpected_error_anywhere_is_logged_and_shown_and_the_app_goes_on(desktop):
    process = desktop.start(sys.executable, "-c", FAULTY, stdout=subprocess.PIPE)
    shown = "".join(process.stdout.readline() for _each in range(4))
    assert wait_for(lambda: call_owner(desktop.sandbox.folder, "ping"))["pid"] == process.pid
    logged = (desktop.sandbox.data / "okami.log").read_text()
    for place in ("listener", "slot", "callback", "thread"):
        assert f"KeyError('{place}')" in shown and f"KeyError: '{place}'" in logged
