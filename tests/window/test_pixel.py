"""The pixel office by clicks and keys."""

import subprocess
import time
from contextlib import closing
from itertools import combinations

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QHelpEvent, QImage, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from okami_desktop.domain.periods import DAY_MS, HOUR_MS, MINUTE_MS, now_ms
from okami_desktop.domain.tasks import Column, Prompt, Task
from okami_desktop.pixel_office.art.model import Light, Pose
from okami_desktop.pixel_office.floor import rack_box
from okami_desktop.pixel_office.people import Doing
from okami_desktop.runtime.settings import load_settings
from okami_desktop.ui import theme
from okami_desktop.views.base import ItemPlace, SessionPlace
from okami_desktop.views.pixel import feed, replay_bar
from okami_desktop.views.pixel.small_window import SmallWindow
from okami_desktop.views.task.requests import RequestPanel
from tests.backends import server as backend
from tests.fleet.test_window import present
from tests.real_clis.clis import CLAUDE
from tests.real_clis.rig import Rig
from tests.ssh.server import SshServer
from tests.terminals.rig import Tmux
from tests.transcripts import Claude, put
from tests.window.driver import LiveClaude, click, press, until

Key = Qt.Key


class Pixel:
    def __init__(self, driver):
        self.driver, self.ahead_s = driver, 0

    async def open(self, **options):
        await self.driver.open("pixel", **options)
        self.window, self.runtime = self.driver.window, self.driver.runtime
        self.view = self.window.view
        self.canvas, self.stage = self.view.canvas, self.view.canvas.stage
        self.canvas.clock = lambda: time.monotonic() + self.ahead_s
        await until(lambda: self.stage.picture.columns and self.window.isActiveWindow())

    def skip(self, length_s=30):
        for _ in range(3):
            self.ahead_s += length_s / 3
            self.canvas.tick()

    async def figure(self, key, doing):
        """Once it does this, and has got to its place."""
        await until(lambda: key in self.view.people and self.view.people[key].deed.doing is doing)
        self.skip()
        return self.stage.figures[key]

    def point(self, box, canvas=None):
        return (canvas or self.canvas).mapFromScene(box.x + box.width / 2, box.y + box.height - 6)

    def click(self, box, canvas=None):
        click((canvas or self.canvas).viewport(), self.point(box, canvas))

    def hover(self, box):
        at, port = self.point(box), self.canvas.viewport()
        QApplication.sendEvent(port, QHelpEvent(QEvent.Type.ToolTip, at, port.mapToGlobal(at)))
        text = QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
        QToolTip.hideText()
        return text

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget(), key, modifier)

    def agent(self, title, tool="Edit", status="busy", **arguments):
        agent = LiveClaude(self.driver.sandbox.home)
        agent.prompt(title)
        agent.call(tool, arguments or {"file_path": "/srv/shop/cart.py"})
        agent.status(status, waitingFor="permission prompt" * (status == "waiting"))
        return agent


@pytest.fixture
def pixel(driver, monkeypatch):
    monkeypatch.setattr(feed, "REST_MS", 10)
    return Pixel(driver)


async def test_an_agent_comes_works_is_opened_and_goes(driver, pixel):
    await pixel.open()
    view, stage, canvas = pixel.view, pixel.stage, pixel.canvas
    await until(lambda: view.notice.isVisible() and not canvas.timer.isActive())
    assert view.notice.title.text() == "The office is quiet"

    agent = pixel.agent("Mend <b>the</b> basket", "Grep", pattern="<img src=x>")
    await until(lambda: agent.id in stage.office.walkers and canvas.timer.interval() == 33)
    figure = await pixel.figure(agent.id, Doing.READING)
    assert (figure.pose, stage.bubbles.said) == (Pose.READ, {agent.id: ("Grep", "<img src=x>")})
    assert not view.notice.isVisible() and view.counts.text() == "Working 1"
    assert pixel.hover(figure.box).splitlines()[:2] == [
        "Mend <b>the</b> basket",
        "Grep: <img src=x>",
    ]

    zoom = canvas.zoom
    pixel.click(figure.box)
    await until(lambda: view.side.outsider.inspector.reader.sheet.blocks)
    assert view.place() == SessionPlace(agent.id) and view.side.isVisible()
    assert canvas.zoom == zoom and canvas.rect().contains(pixel.point(figure.box))
    assert canvas.rect().contains(canvas.mapFromScene(canvas.desks.center()))
    click(view.side.shut)
    assert not view.side.isVisible() and canvas.hasFocus()

    driver.visit("usage")
    assert not canvas.timer.isActive()
    driver.visit("pixel")
    agent.answer("Mended")
    agent.status("idle")
    assert (await pixel.figure(agent.id, Doing.FINISHED)).pose is Pose.DRINK
    pixel.skip(300)
    pixel.skip(60)
    await until(lambda: not canvas.timer.isActive())
    (driver.sandbox.home / ".claude/sessions" / f"{agent.id}.json").unlink()
    await until(view.notice.isVisible)
    pixel.skip()
    assert not stage.figures and not stage.bubbles.placed
    click(view.notice.start)
    assert pixel.window.view_id == "office"


async def test_a_real_agent_waves_and_is_allowed_beside_the_scene(driver, pixel, tmp_path):
    with closing(Rig(tmp_path / "rig", CLAUDE)) as rig:
        driver.sandbox = rig.box
        await pixel.open(environ=rig.environ)
        view, tasks = pixel.view, pixel.runtime.tasks
        task = Task(
            agent="claude", project=str(rig.project), brief=Prompt("FAKE_WRITE"), isolates=False
        )
        tasks.start(key := tasks.create(task))
        figure = await pixel.figure(key, Doing.NEEDS_USER)
        assert (figure.pose, figure.sign_name) == (Pose.WAVE, "sign.needs_you")
        assert pixel.stage.bubbles.said[key] == ("Needs permission", "Write: hello.txt")
        press(view, "1 needs you")
        panel = await until(lambda: view.side.inspector.conversation.panel)
        assert isinstance(panel, RequestPanel)
        await until(panel.buttons[-1].isEnabled)
        press(panel, "Allow once")
        await until(lambda: pixel.stage.picture.columns[Column.REVIEW] == 1)
        assert (rig.project / "hello.txt").exists() and not view.next_need.isVisible()
        assert "Review: 1" in pixel.hover(pixel.stage.office.plan.board)
        click(view.side.shut)
        pixel.click(pixel.stage.office.plan.board)
        assert pixel.window.view_id == "kanban"


async def test_keys_select_zoom_pan_and_follow(driver, pixel):
    agents = [pixel.agent(f"Job {number}") for number in range(5)]
    asker = pixel.agent("Deploy", "Bash", "waiting", command="make deploy")
    await pixel.open()
    view, stage, canvas = pixel.view, pixel.stage, pixel.canvas
    for each in agents:
        await pixel.figure(each.id, Doing.EDITING)
    boxes = [QRect(*each.box) for each in stage.bubbles.placed.values()]
    assert len(boxes) > 3 and not any(a.intersects(b) for a, b in combinations(boxes, 2))

    pixel.key(Key.Key_Right)
    assert stage.selected == asker.id and "make deploy" in canvas.accessibleDescription()
    reached = [asker.id]
    for start in reached:
        for way in (Key.Key_Left, Key.Key_Right, Key.Key_Up, Key.Key_Down):
            canvas.select(start)
            pixel.key(way)
            reached += {stage.selected} - set(reached)
    assert set(reached) == set(view.people)

    fitted = canvas.zoom
    pixel.key(Key.Key_Plus)
    pixel.key(Key.Key_Plus)
    assert canvas.transform().m11() == fitted + 2 == int(fitted) + 2
    before = canvas.mapToScene(0, 0)
    pixel.key(Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert canvas.mapToScene(0, 0).y() > before.y()
    canvas.select(agents[0].id)
    pixel.key(Key.Key_F)
    agents[0].answer("Done")
    agents[0].status("idle")
    figure = await pixel.figure(agents[0].id, Doing.FINISHED)
    assert view.tools.following.isChecked() and canvas.rect().contains(pixel.point(figure.box))
    pixel.skip(1)
    assert asker.id in stage.bubbles.placed

    port, before = canvas.viewport(), canvas.mapToScene(0, 0)
    QTest.mousePress(port, Qt.MouseButton.LeftButton, pos=QPoint(300, 300))
    QTest.mouseMove(port, QPoint(300, 380))
    QTest.mouseRelease(port, Qt.MouseButton.LeftButton, pos=QPoint(300, 380))
    assert canvas.mapToScene(0, 0).y() == before.y() - 80 / canvas.zoom
    assert not view.tools.following.isChecked() and stage.selected == agents[0].id
    pixel.key(Key.Key_0)
    assert canvas.zoom == fitted
    pixel.key(Key.Key_Return)
    assert view.place() == SessionPlace(agents[0].id)
    pixel.key(Key.Key_Escape)
    assert not view.side.isVisible() and stage.selected
    pixel.key(Key.Key_Escape)
    assert not stage.selected

    def in_sight(part):
        return canvas.rect().contains(canvas.mapFromScene(part).boundingRect())

    pixel.window.resize(1024, 640)
    await until(lambda: canvas.width() < 1000)
    assert canvas.zoom == 2 and in_sight(canvas.desks.adjusted(0, 0, -1, -1))
    press(view, "Whole office")
    assert canvas.zoom == 1 and in_sight(stage.sceneRect()) and not view.whole.isVisible()
    pixel.key(Key.Key_0)
    assert canvas.zoom == 2


async def test_reduced_motion_a_picture_and_the_small_window(driver, pixel, tmp_path):
    await pixel.open()
    view, canvas = pixel.view, pixel.canvas
    press(view, "Reduce motion")
    await until(lambda: pixel.runtime.settings.value.reduced_motion)
    assert load_settings(driver.sandbox.folder.settings).reduced_motion
    agent = pixel.agent("Mend it")
    await until(lambda: agent.id in pixel.stage.bubbles.said and not canvas.timer.isActive())
    assert pixel.stage.figures[agent.id].at == pixel.stage.office.desk_of(agent.id).seat.at

    press(view, "Save a picture")
    dialog, path = await driver.dialog(), tmp_path / "office.png"
    dialog.focusWidget().setText(str(path))
    dialog.accept()
    await until(lambda: pixel.window.toasts.shown)
    saved, size = QImage(str(path)), pixel.stage.sceneRect().size() * canvas.zoom
    assert saved.size() == size.toSize().boundedTo(canvas.size())
    assert saved == canvas.photograph().toImage().convertToFormat(saved.format())

    press(view, "Keep on top in a small window")
    small = SmallWindow.pinned
    assert "SmallWindow" in driver.failures.pop()  # It is meant to be a window.
    assert small.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    driver.visit("usage")
    pixel.window.switch_theme()
    assert small.isVisible() and small.canvas.backgroundBrush().color() == theme.color("rail")
    pixel.window.hide()
    agent.prompt("Build it")
    agent.call("Bash", {"command": "make"})
    await until(lambda: small.canvas.stage.bubbles.said == {agent.id: ("Bash", "make")})
    pixel.click(small.canvas.stage.figures[agent.id].box, small.canvas)
    view = pixel.window.view
    assert view.side.isVisible() and view.place() == SessionPlace(agent.id)
    small.close()


async def test_a_past_day_is_dragged_through_and_played(driver, pixel, monkeypatch):
    monkeypatch.setattr(replay_bar, "STEP_MS", 5)
    monkeypatch.setattr(replay_bar, "EMPTY_S", 0)
    day_ms = now_ms() // DAY_MS * DAY_MS - 3 * DAY_MS
    home = driver.sandbox.home
    put(driver.sandbox.data / "config.toml", 'timezone = "UTC"')
    noon = (
        Claude(home, day_ms + 11 * HOUR_MS + 50 * MINUTE_MS)
        .prompt("At noon")
        .call("Read", file_path="a.py")
    )
    noon.at(day_ms + 12 * HOUR_MS + 10 * MINUTE_MS).result().reply()
    night = Claude(home, day_ms + 23 * HOUR_MS).prompt("At night").reply()
    live = pixel.agent("Today")
    await pixel.open()
    view, stage = pixel.view, pixel.stage
    press(view, "Replay")
    bar = view.replay
    await until(lambda: bar.day)
    click(bar.earlier)
    await until(lambda: bar.day and bar.day.start_ms == day_ms)
    click(bar.timeline)
    assert stage.bubbles.said == {noon.id: ("Read", "a.py")} and stage.floor.light is Light.DAY
    assert stage.picture.caption.startswith("Replay") and not bar.earlier.isEnabled()
    assert (stage.picture.hosts, stage.picture.columns) == ((), None)
    pixel.click(stage.figures[noon.id].box)
    await until(lambda: view.side.past.reader.session_id == noon.id)
    click(view.side.shut)

    click(bar.timeline, QPoint(bar.timeline.width() * 3 // 4, 10))
    assert not stage.figures and view.counts.text().startswith("Nobody at this time")
    pixel.key(Key.Key_Space)
    await until(lambda: night.id in stage.office.walkers)
    assert bar.is_playing and stage.floor.light is Light.NIGHT
    press(view, "Live")
    assert list(stage.figures) == [live.id] and not bar.is_playing and not stage.picture.caption


async def test_a_rack_is_a_host_whose_agents_turn_unknown_when_it_is_down(driver, pixel, tmp_path):
    with (
        SshServer(tmp_path / "server", environ={"PATH": "/usr/bin:/bin"}) as server,
        subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE) as process,
    ):
        server.add_to(driver.sandbox, "box")
        log = Claude(server.home, now_ms()).prompt("Deploy it")
        present(log, process.pid, "busy")
        await pixel.open()
        await pixel.figure(log.id, Doing.THINKING)
        racks, states = pixel.stage.office.plan.racks, lambda: pixel.stage.floor.states
        assert [states()[rack] for rack in racks] == ["up", "up"]
        server.stop()
        await pixel.figure(log.id, Doing.UNKNOWN)
        await until(lambda: states()[racks[1]] == "down")
        assert ("box is down", "") in pixel.stage.bubbles.said.values()
    assert pixel.hover(rack_box(racks[1])).startswith("box is down")
    x, y, *_size = pixel.stage.bubbles.placed["rack:box"].box
    assert pixel.stage.thing_at(x / pixel.canvas.zoom + 2, y / pixel.canvas.zoom + 2).name == "box"
    pixel.click(rack_box(racks[1]))
    assert pixel.window.view.place() == ItemPlace(host="box")


async def test_a_terminal_and_a_backends_agents_join_when_there_are_some(
    driver, pixel, monkeypatch
):
    from okami_desktop.runtime.terminals.service import Terminals

    backend.hurry(monkeypatch)
    tmux = Tmux(driver.sandbox)
    await pixel.open()
    view, runtime = pixel.view, pixel.runtime
    async with backend.Server() as server:
        await backend.add(backend.stand(runtime), server.url)
        key = await until(lambda: next((k for k, p in view.people.items() if p.source), None))
        figure = await pixel.figure(key, Doing.WORKING)
        assert pixel.stage.bubbles.said[key] == (
            "<b>Baker</b>@bakery · Working",
            "Scale the recipe",
        )
        pixel.click(figure.box)
        assert view.side.theirs.isVisible() and view.side.theirs.key == key
    await pixel.figure(key, Doing.UNKNOWN)
    try:
        await runtime.service(Terminals).start(
            "build", "echo compiling; cat", str(driver.sandbox.home)
        )
        figure = await pixel.figure("terminal:build", Doing.RUNNING)
        assert figure.actor.goal in pixel.stage.office.plan.pods[1].terminal_spots
        click(view.side.shut)
        pixel.click(figure.box)
        assert view.side.terminal.isVisible() and view.side.terminal.name == "build"
        assert view.place() == ItemPlace("build")
        await runtime.service(Terminals).kill("build")
        await until(lambda: "terminal:build" not in view.people)
    finally:
        tmux.crash()
