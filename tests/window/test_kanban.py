"""The kanban, by mouse and keyboard."""

import subprocess
from contextlib import closing

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from okami_desktop.app.rail import NARROW
from okami_desktop.domain.driving import Choices, Mode, Outcome
from okami_desktop.domain.tasks import Column, Phase, Priority, Prompt, Task
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.stage import staged_demo
from okami_desktop.runtime.store.tasks import Batch, TaskStore
from okami_desktop.ui import theme
from okami_desktop.views.base import TaskPlace
from okami_desktop.views.kanban import lane_art
from tests.real_clis.clis import CLIS
from tests.real_clis.rig import Rig
from tests.window.driver import click, press, until

Key, Modifier, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
BACKLOG, TODO, IN_PROGRESS, BLOCKED, TRIAGE, REVIEW, DONE = Column
FINISHED = {"is_briefed": True, "outcome": Outcome.COMPLETED}


def card(name, column=TODO, **fields):
    """Its id is its title."""
    return {"id": name, "title": name, "column": column} | fields


class Kanban:
    def __init__(self, driver):
        self.driver, self.view, self.tasks = driver, driver.window.view, driver.runtime.tasks
        self.board, self.canvas = self.view.board, self.view.board.viewport()

    def ids(self, column):
        return self.board.lanes[column].ids

    def titles(self, column):
        return [self.task(each).title for each in self.ids(column)]

    def task(self, task_id):
        return self.tasks.cards[task_id].task

    def phase(self, task_id):
        return self.tasks.cards[task_id].live.phase

    def top_of(self, task_id):
        return self.board.card_area(task_id).topLeft() + QPoint(40, 10)

    def foot_of(self, column):
        area = self.board.lane_area(self.board.lanes[column])
        return QPoint(area.center().x(), area.bottom() - 80)

    def hold(self, task_id, to):
        start = self.top_of(task_id)
        QTest.mousePress(self.canvas, LEFT, pos=start)
        for point in (start + QPoint(20, 0), to):
            QTest.mouseMove(self.canvas, point)

    def release(self, at):
        QTest.mouseRelease(self.canvas, LEFT, pos=at)

    def drag(self, task_id, to):
        self.hold(task_id, to)
        self.release(to)

    def key(self, key, held=Modifier.NoModifier):
        QTest.keyClick(QApplication.focusWidget(), key, held)

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def wheel(self, column, notches):
        at = QPointF(self.foot_of(column))
        state = Qt.MouseButton.NoButton, Modifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
        turn = QWheelEvent(at, at, QPoint(), QPoint(0, -120 * notches), *state)
        QApplication.sendEvent(self.canvas, turn)

    async def settled(self):
        await until(lambda: self.board.carry is None)
        await self.tasks.book.saved()

    async def answer(self, title, button):
        dialog = await self.dialog()
        assert dialog.windowTitle() == title
        press(dialog, button)
        await self.focused()

    async def dialog(self):
        dialog = await self.driver.dialog()
        await until(dialog.isActiveWindow)
        return dialog

    async def focused(self):
        await until(self.board.hasFocus)

    async def choose(self, title):
        def shown():
            return next((m for m in self.view.findChildren(QMenu) if m.isVisible()), None)

        menu = await until(shown)
        for each in [menu, *menu.findChildren(QMenu)]:
            for action in [a for a in each.actions() if a.text() == title]:
                menu.close()
                self.driver.window.activateWindow()  # As a window manager would.
                action.trigger()
                return
        pytest.fail(f"No {title} in the menu")


async def open_kanban(driver, *cards, project=None):
    usual = {"agent": "claude", "project": str(project or driver.sandbox.home)}
    tasks = [Task(**usual | {"rank": rank} | each) for rank, each in enumerate(cards)]
    with closing(TaskStore(driver.sandbox.folder.state)) as store:
        store.write(Batch(tasks={task.id: task for task in tasks}))
    await driver.open("kanban")
    await until(lambda: not driver.window.view.board.is_loading)
    kanban = Kanban(driver)
    await kanban.focused()
    return kanban


@pytest.fixture
def rig(driver, tmp_path):
    with closing(Rig(tmp_path / "rig", CLIS["claude"])) as rig:
        rig.box.environ = rig.environ | {"OKAMI_CLAUDE_COMMAND": str(rig.program)}
        commit = "git -c user.name=A -c user.email=a@example.com commit -qm a --allow-empty"
        subprocess.run(commit.split(), cwd=rig.project, env=rig.environ, check=True)
        driver.sandbox = rig.box
        yield rig


async def test_columns_count_and_cards_say_what_they_hold(driver):
    skips = {"choices": Choices(Mode.SKIP), "priority": Priority.URGENT, "owner": "Ana Lima"}
    kanban = await open_kanban(
        driver,
        card("<b>a</b>", estimate_hours=1.5, cap_usd=5, **skips),
        card("b", estimate_hours=2, waits_for=("<b>a</b>",), contest="b", created_ms=1),
        card("c", REVIEW, contest="b", created_ms=2, pull_request="https://example.com/7"),
        card("d", BLOCKED, is_seen=False),
    )
    board = kanban.board
    heading = board.lane_area(board.lanes[TODO]).topLeft() + QPoint(30, 20)
    assert board.hint_at(heading).startswith("Todo · 2 cards · 3.5 h estimated")
    assert board.horizontalScrollBar().maximum() == 0
    said = {each: board.hint_at(kanban.top_of(each)) for each in kanban.tasks.cards}
    for words in ("Urgent", "Ana Lima", "1.5 h", "cap $5.00", "Skip permissions", "Without asking"):
        assert words in said["<b>a</b>"]
    assert "Waits for <b>a</b>" in said["b"] and "1 of 2" in said["b"]
    assert "2 of 2" in said["c"] and "https://example.com/7" in said["c"]
    assert "Not seen yet" in said["d"] and "Not seen yet" not in said["c"]
    strip = board.card_area("<b>a</b>").bottomRight() - QPoint(3, 3)
    await until(lambda: kanban.canvas.grab().toImage().pixelColor(strip) == theme.color("danger"))
    assert kanban.view.running.accessibleName() == "0 of 4 running"


async def test_dragging_moves_and_reorders_with_undo_and_redo(driver):
    kanban = await open_kanban(driver, card("a"), card("b"), card("c"), card("x", BACKLOG))
    kanban.drag("x", kanban.top_of("c"))
    await kanban.settled()
    assert kanban.ids(TODO) == ["a", "b", "x", "c"] and kanban.task("x").column is TODO
    kanban.drag("a", kanban.top_of("c"))
    await kanban.settled()
    assert kanban.ids(TODO) == ["b", "x", "a", "c"]
    kanban.key(Key.Key_Z, Modifier.ControlModifier)
    await until(lambda: kanban.ids(TODO) == ["a", "b", "x", "c"])
    press(driver.window.toasts.shown[-1], "Undo")
    await until(lambda: kanban.ids(BACKLOG) == ["x"])
    kanban.key(Key.Key_Z, Modifier.ControlModifier | Modifier.ShiftModifier)
    await until(lambda: kanban.ids(TODO) == ["a", "b", "x", "c"])
    assert kanban.view.place() is None


async def test_a_card_fits_between_two_of_one_rank(driver):
    kanban = await open_kanban(driver, *(card(n, rank=5) for n in "abc"), card("x", BACKLOG))
    kanban.drag("x", kanban.top_of("b"))
    await kanban.settled()
    assert kanban.ids(TODO) == ["a", "x", "b", "c"]


async def test_escape_or_a_drop_outside_cancels_a_drag(driver):
    kanban = await open_kanban(driver, card("a"))
    kanban.hold("a", target := kanban.foot_of(DONE))
    assert kanban.board.carry.column is DONE
    kanban.key(Key.Key_Escape)
    kanban.release(target)
    kanban.drag("a", QPoint(target.x(), -30))
    await kanban.settled()
    assert kanban.task("a").column is TODO and kanban.view.place() is None


async def test_a_refresh_moves_neither_scroll_nor_selection_nor_a_drag(driver):
    kanban = await open_kanban(driver, *(card(f"card {n}") for n in range(300)))
    board, tasks = kanban.board, kanban.tasks
    kanban.wheel(TODO, 20)
    held = board.lanes[TODO].seats()[2].id
    area = board.card_area(held)
    assert board.card_area("card 0") is None
    kanban.hold(held, target := kanban.foot_of(DONE))
    tasks.move(held_up := board.lanes[TODO].seats()[1].id, TRIAGE)
    await until(lambda: kanban.view.arrangement.column_of(held_up) is TRIAGE)
    assert board.card_area(held) == area and board.carry.id == held
    tasks.move(held_up, TODO, rank=int(held_up.split()[1]))
    await until(lambda: kanban.view.arrangement.column_of(held_up) is TODO)
    kanban.key(Key.Key_Escape)
    kanban.release(target)
    tasks.create(Task(agent="claude", project="~", title="new", column=TODO))
    tasks.move("card 1", DONE)
    await until(lambda: kanban.ids(DONE) and len(kanban.ids(TODO)) == 300)
    assert board.card_area(held) == area and board.selected == held


async def test_a_drag_scrolls_at_the_edges_of_a_small_window(driver):
    cards = [card(f"card {n}", DONE) for n in range(12)]
    kanban = await open_kanban(driver, card("a", BACKLOG), *cards)
    driver.window.resize(1024, 640)
    bar = kanban.board.horizontalScrollBar()
    await until(lambda: bar.isVisible() and kanban.canvas.width() == 1024 - NARROW)
    kanban.hold("a", corner := kanban.canvas.rect().bottomRight() - QPoint(8, 2))
    await until(lambda: bar.value() == bar.maximum() and kanban.board.carry.index == len(cards))
    kanban.release(corner)
    await kanban.settled()
    assert kanban.ids(DONE)[-1] == "a"


async def test_the_keyboard_carries_a_card_past_in_progress_without_starting_it(driver):
    kanban = await open_kanban(driver, card("a"), card("b"), card("x", BACKLOG))
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Down):
        kanban.key(key)
    assert kanban.board.selected == "b" and "Todo" in kanban.board.accessibleDescription()
    kanban.key(Key.Key_Up, Modifier.AltModifier)
    await kanban.settled()
    assert kanban.ids(TODO) == ["b", "a"]
    kanban.key(Key.Key_Right, Modifier.ShiftModifier)
    await kanban.tasks.book.saved()
    assert kanban.ids(IN_PROGRESS) == ["b"] and kanban.task("b").column is TODO
    kanban.key(Key.Key_Right, Modifier.ShiftModifier)
    await kanban.settled()
    assert kanban.task("b").column is BLOCKED and kanban.task("b").outcome is None
    for key in (Key.Key_Space, Key.Key_Right, Key.Key_Right, Key.Key_Escape):
        kanban.key(key)
    assert kanban.ids(BLOCKED) == ["b"]
    for key in (Key.Key_Space, Key.Key_Right, Key.Key_Return):
        kanban.key(key)
    await kanban.settled()
    assert kanban.task("b").column is TRIAGE and kanban.board.selected == "b"


async def test_a_card_opens_beside_the_board(driver):
    kanban = await open_kanban(driver, card("a"), card("r", REVIEW, **FINISHED))
    view = kanban.view
    click(kanban.canvas, kanban.top_of("r"))
    await until(lambda: kanban.board.opened_id)
    assert view.place() == TaskPlace("r", "changes")
    await until(lambda: kanban.canvas.rect().contains(kanban.board.card_area("r")))
    assert view.inspector.width() >= 520 and kanban.board.horizontalScrollBar().maximum()
    kanban.key(Key.Key_Escape)
    assert view.place() is None and not view.inspector.isVisible()
    await until(lambda: not kanban.board.horizontalScrollBar().maximum())
    kanban.drag("r", kanban.foot_of(IN_PROGRESS))
    await kanban.settled()
    assert view.place() == TaskPlace("r", "conversation") and kanban.ids(REVIEW) == ["r"]


async def test_going_to_a_card_finds_it_behind_any_board_filter_or_fold(driver):
    kanban = await open_kanban(driver, card("a"), card("old", DONE, is_archived=True))
    other = kanban.tasks.boards.add("Other")
    kanban.tasks.edit("old", board=other)
    await kanban.settled()
    board = kanban.board
    click(kanban.canvas, lane_art.fold_button(board.lane_area(board.lanes[DONE])).center())
    assert board.lanes[DONE].is_folded
    QTest.keyClicks(kanban.view.filters.search, "nothing")
    driver.visit("usage")
    driver.window.open_view("kanban", TaskPlace("old", "details"))
    await until(lambda: board.opened_id == "old")
    assert kanban.view.picker.board == other and board.card_area("old")
    driver.window.switch_theme()
    await until(lambda: driver.window.view.board.opened_id == "old")
    assert driver.window.view.place() == TaskPlace("old", "details")


async def test_the_filter(driver):
    kanban = await open_kanban(
        driver,
        card("a", brief=Prompt("Fix the Straße"), owner="Ana"),
        card("b", agent="codex", priority=Priority.HIGH),
        card("c", is_archived=True),
    )
    filters = kanban.view.filters
    kanban.key(Key.Key_Slash)
    kanban.type("STRASSE fix")
    assert kanban.ids(TODO) == ["a"] and filters.count.text() == "1 of 2 cards"
    kanban.type("x")
    assert kanban.view.notice.message.title == "No card matches"
    press(kanban.view.notice, "Clear the filter")
    for select, text, found in (
        (filters.agent, "Codex", ["b"]),
        (filters.owner, "Ana", ["a"]),
        (filters.priority, "High", ["b"]),
    ):
        QTest.keyClicks(select, text)
        assert kanban.ids(TODO) == found
        press(filters, "Clear")
    click(filters.archived, QPoint(8, 12))
    assert kanban.ids(TODO) == ["a", "b", "c"]


async def test_boards_are_added_renamed_and_removed(driver):
    kanban = await open_kanban(driver, card("a"))
    picker = kanban.view.picker
    for choice, name in (("New board…", "Q3"), ("Rename board…", "R&D")):
        click(picker.button)
        await kanban.choose(choice)
        await kanban.dialog()
        kanban.type(name)
        kanban.key(Key.Key_Return)
        await until(lambda name=name: picker.button.accessibleName() == name)
    assert kanban.ids(TODO) == [] and kanban.view.notice.isVisible()
    kanban.tasks.edit("a", board=picker.board)
    await until(lambda: kanban.ids(TODO))
    click(picker.button)
    await kanban.choose("Remove board…")
    await kanban.answer("Remove the board “R&D”?", "Remove")
    await until(lambda: picker.board == "" and kanban.ids(TODO) == ["a"])


async def test_quick_add_the_menu_and_delete(driver):
    kanban = await open_kanban(driver, card("a", agent="codex"))
    area = kanban.board.lane_area(kanban.board.lanes[TRIAGE])
    click(kanban.canvas, lane_art.add_button(area).center())
    for title in ("First one", "Next"):
        kanban.type(title)
        kanban.key(Key.Key_Return)
    kanban.key(Key.Key_Escape)
    await until(lambda: kanban.titles(TRIAGE) == ["Next", "First one"])
    made = kanban.task(kanban.ids(TRIAGE)[0])
    assert (made.agent, made.project) == ("codex", str(driver.sandbox.home))
    kanban.key(Key.Key_Down)
    menu_key = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
    QApplication.sendEvent(kanban.board, menu_key)
    await kanban.choose("Done")
    await until(lambda: kanban.ids(DONE) == [made.id])
    await kanban.focused()
    kanban.key(Key.Key_Z, Modifier.ControlModifier)
    await until(lambda: kanban.ids(DONE) == [])
    kanban.key(Key.Key_Delete)
    await kanban.answer("Delete “Next”?", "Delete")
    await until(lambda: len(kanban.ids(TRIAGE)) == 1)
    assert kanban.titles(TRIAGE) == ["First one"]


async def test_a_new_card_survives_a_refusal_and_a_cancel(driver):
    kanban = await open_kanban(driver)
    assert kanban.view.notice.geometry().contains(kanban.canvas.rect().center())
    press(kanban.view.notice, "Write a card")
    dialog = await kanban.dialog()
    kanban.type("Ship it")
    QTest.keyClicks(dialog.brief.editor, "All of it")
    dialog.folder.field.setText("~/nowhere")
    press(dialog, "Create")
    await until(lambda: "nowhere does not exist" in dialog.refusal.text())
    await kanban.answer("New card", "Cancel")
    kanban.key(Key.Key_N, Modifier.ControlModifier)
    dialog = await kanban.dialog()
    assert (dialog.title.text(), dialog.brief.prompt.text) == ("Ship it", "All of it")
    dialog.folder.field.setText("~")
    for field, text in ((dialog.owner, "Ana"), (dialog.estimate, "2.5"), (dialog.cap, "7")):
        QTest.keyClicks(field, text)
    QTest.keyClicks(dialog.priority, "Urgent")
    kanban.key(Key.Key_Return)
    task = kanban.task(await until(lambda: kanban.board.selected))
    assert (task.title, task.brief.text, task.column) == ("Ship it", "All of it", TODO)
    assert (task.owner, task.estimate_hours, task.cap_usd) == ("Ana", 2.5, 7)
    assert (task.priority, task.project) == (Priority.URGENT, str(driver.sandbox.home))
    await kanban.focused()
    kanban.key(Key.Key_N)
    assert (await kanban.dialog()).title.text() == ""


async def test_editing_refuses_a_cycle_and_keeps_what_changed_meanwhile(driver):
    kanban = await open_kanban(
        driver,
        card("old words", BACKLOG, brief=Prompt("old words", id="1")),
        card("second", waits_for=("old words",)),
        card("third"),
    )
    kanban.key(Key.Key_Down)
    kanban.key(Key.Key_E)
    dialog = await kanban.dialog()
    kanban.tasks.edit("old words", owner="Ana")
    dialog.brief.editor.setPlainText("new words")
    dialog.waits.search.setFocus()
    for wanted in ("seco", "thi"):
        QTest.keyClicks(dialog.waits.search, wanted)
        QTest.keyClick(dialog.waits.search.completer().popup(), Key.Key_Return)
    assert dialog.waits.ids == ("second", "third")
    press(dialog, "Save")
    await until(lambda: "wait for each other" in dialog.refusal.text())
    press(dialog, "second  ×")
    press(dialog, "Save")
    await until(lambda: kanban.task("old words").waits_for == ("third",))
    task = kanban.task("old words")
    assert (task.next_prompt, task.owner) == (Prompt("new words", id="1"), "Ana")


async def test_an_undo_asks_before_it_lets_a_queued_card_run(driver):
    kanban = await open_kanban(driver, card("a", DONE), card("b", waits_for=("a",)))
    kanban.drag("a", kanban.foot_of(BACKLOG))
    await kanban.settled()
    kanban.tasks.start("b")
    await until(lambda: kanban.view.running.accessibleName() == "0 of 4 running · 1 queued")
    kanban.key(Key.Key_Z, Modifier.ControlModifier)
    await kanban.answer("Start the agent?", "Cancel")
    await kanban.settled()
    assert kanban.task("a").column is BACKLOG and kanban.phase("b") is Phase.HELD


async def test_a_real_agent_follows_its_card(driver, rig):
    slow, quick = card("slow", brief=Prompt("FAKE_SLOW")), card("asks", brief=Prompt("FAKE_WRITE"))
    kanban = await open_kanban(driver, slow, quick, project=rig.project)

    async def reaches(task_id, phase, column):
        await until(lambda: kanban.phase(task_id) is phase and task_id in kanban.ids(column), 90)
        await kanban.settled()

    kanban.drag("slow", kanban.foot_of(IN_PROGRESS))
    await reaches("slow", Phase.WORKING, IN_PROGRESS)
    await until(lambda: kanban.view.running.accessibleName() == "1 of 4 running")
    assert "Branch: okami/slow" in kanban.board.hint_at(kanban.top_of("slow"))
    kanban.drag("slow", kanban.foot_of(BACKLOG))
    await kanban.answer("Stop the agent?", "Cancel")
    await reaches("slow", Phase.WORKING, IN_PROGRESS)
    kanban.key(Key.Key_Z, Modifier.ControlModifier)
    await reaches("slow", Phase.IDLE, TODO)
    assert kanban.ids(TODO) == ["slow", "asks"]
    kanban.key(Key.Key_Y, Modifier.ControlModifier)
    await kanban.answer("Start the agent?", "Cancel")
    await kanban.settled()
    assert len(kanban.tasks.book.store.runs("slow")) == 1

    kanban.key(Key.Key_Down)
    kanban.key(Key.Key_Right, Modifier.ShiftModifier)
    kanban.key(Key.Key_Return)
    await reaches("asks", Phase.WAITING, BLOCKED)
    assert "hello.txt" in kanban.board.hint_at(kanban.top_of("asks"))
    kanban.drag("asks", kanban.foot_of(TRIAGE))
    await kanban.answer("Stop the agent?", "Stop and move")
    await reaches("asks", Phase.IDLE, TRIAGE)


async def test_the_demo_has_cards_with_real_costs_and_a_real_diff(driver, tmp_path):
    sandbox = driver.sandbox
    with staged_demo(sandbox.folder, DataFolder(str(tmp_path / "own"))) as host:
        sandbox.environ["HOME"] = host.home
        stored = TaskStore(sandbox.folder.state)
        with closing(stored):
            tasks = stored.load().tasks
        kanban = await open_kanban(driver)
        assert all(kanban.ids(column) for column in Column)
        cards = kanban.tasks.cards
        await until(lambda: all(cards[task.id].usage for task in tasks if task.sessions))
        assert not any(each.is_over_cap or each.live.is_running for each in cards.values())
        (mergeable,) = (task for task in tasks if task.worktree)
        assert mergeable.worktree.path.startswith(sandbox.folder.path)
        changes = kanban.tasks.review.changes(mergeable)
        assert changes.added and changes.removed
