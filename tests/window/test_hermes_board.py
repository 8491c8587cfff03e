"""A Hermes board in Kanban, with real Hermes on a real SSH host."""

import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from okami_desktop.domain.tasks import Column
from tests.hermes.conftest import EXPECTED, change
from tests.hermes.test_boards import BLOCKED, FIXED, RUNNING
from tests.real_clis.rig import HERMES_PROGRAM
from tests.sandbox import FIXTURES
from tests.ssh.server import SshServer
from tests.window.driver import click, press, until
from tests.window.test_kanban import Kanban

SECRET = "fake value with spaces"  # In the profile's .env, and of no known pattern.


async def test_a_remote_board_is_read_changed_followed_and_lost(driver, sandbox, tmp_path):
    environ = {"OKAMI_HERMES_COMMAND": str(HERMES_PROGRAM)}
    with SshServer(tmp_path / "server", environ=environ) as server:
        shutil.copytree(FIXTURES / "hermes-home", server.home, dirs_exist_ok=True)
        database = server.home / ".hermes" / "kanban.db"
        server.add_to(sandbox, "box")
        await driver.open("kanban")
        kanban = Kanban(driver)
        view = kanban.view
        await until(lambda: view.picker.hermes_boards.get("box") and not view.board.is_loading)
        click(view.picker.button)
        await kanban.choose("Hermes · Default · box")
        page = view.guest
        board = kanban.board = page.board
        kanban.canvas = board.viewport()
        await until(lambda: board.arrangement.shown == EXPECTED["cards_by_board"]["default"])

        kanban.hold(BLOCKED, kanban.foot_of(Column.REVIEW))
        assert board.effect_words().text == "Only Hermes moves cards here"
        kanban.release(kanban.foot_of(Column.REVIEW))
        await kanban.settled()
        assert kanban.ids(Column.BLOCKED) == [BLOCKED]

        kanban.drag(RUNNING, kanban.foot_of(Column.TODO))
        await kanban.answer("Go ahead?", "Cancel")
        await kanban.settled()
        assert kanban.ids(Column.IN_PROGRESS) == [RUNNING]

        board.select(Column.BLOCKED, BLOCKED)
        for key in (Qt.Key.Key_Space, Qt.Key.Key_Left, Qt.Key.Key_Left, Qt.Key.Key_Return):
            kanban.key(key)
        await kanban.settled()
        assert board.theirs.cards[BLOCKED].status == "ready"

        kanban.key(Qt.Key.Key_N)
        dialog = await kanban.dialog()
        title = '"It\'s" $(touch x) <b>'
        kanban.type(title)
        press(dialog, "Create")
        await until(lambda: title in [card.title for card in board.theirs.cards.values()])

        QTest.mouseClick(kanban.canvas, Qt.MouseButton.LeftButton, pos=kanban.top_of(FIXED))
        await until(lambda: "Rounded once at checkout" in page.panel.text.toPlainText())
        change(database, f"UPDATE tasks SET result = 'Used {SECRET} here' WHERE id = '{FIXED}'")
        await until(lambda: "Used •••••• here" in page.panel.text.toPlainText())
        assert SECRET not in board.face(FIXED).words

        assert driver.window.minimumSizeHint().width() <= 1024

        server.stop()
        await until(lambda: "box is down" in page.failure.text())
        assert kanban.ids(Column.DONE) == [FIXED]
        server.start()
        driver.runtime.hosts.reconnect("box")
        await until(page.failure.isHidden)
        change(database, f"UPDATE tasks SET status = 'review' WHERE id = '{FIXED}'")
        await until(lambda: kanban.ids(Column.REVIEW) == [FIXED])

        def remote_tokens():
            return sandbox.totals(host="box").tokens

        await until(lambda: remote_tokens() == EXPECTED["total_tokens"])
        click(page.panel.session)
        await until(lambda: driver.window.view is not view)
        await until(lambda: driver.window.view.place().session_id == "20270102_084906_ac5e8b")
        await driver.close()
