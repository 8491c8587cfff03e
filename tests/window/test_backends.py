from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from okami_desktop.domain.backends import key_of
from okami_desktop.domain.tasks import Column
from okami_desktop.views.base import ItemPlace
from tests.backends.samples import BAKERY, LEAST
from tests.backends.server import TOKEN, Server, add, hurry, stand
from tests.sandbox import eventually as until
from tests.window.driver import LiveClaude, click, click_row, column, press
from tests.window.test_shell import type_in_palette


def says(rows, text):
    return until(lambda: text in "\n".join(column(rows)))


async def test_a_backend_is_added_watched_and_removed_in_hosts(driver, monkeypatch):
    hurry(monkeypatch)
    async with Server(LEAST | {"agents": 3}) as server:
        await driver.open("hermes")
        view = driver.window.view
        stand(driver.runtime)
        press(view, "Add a backend")
        dialog = await driver.dialog()
        for field, text in ((dialog.url, server.url), (dialog.name, "shop"), (dialog.token, "no")):
            field.setText(text)
        click(dialog.go)
        await until(lambda: "refused the token" in dialog.problem.text())
        dialog.token.setText(TOKEN)
        click(dialog.go)
        await says(view.list, "shop  Connected")
        detail = view.backend
        await until(lambda: detail.isVisible() and "Streaming" in detail.head.facts.text())
        assert [tile.figure for tile in detail.metrics.tiles] == ["7"]
        assert "agents should be a list, but is a number." in detail.report.toPlainText()

        click(detail.edit)
        dialog, streams = await driver.dialog(), server.asked("stream")
        click(dialog.go)  # With the token left empty, the stored one is kept.
        await until(lambda: server.asked("stream") > streams)
        assert server.requests[-1] == ("stream", f"Bearer {TOKEN}")

        server.change(LEAST | {"status": {"healthy": False, "label": "Oven cold"}})
        await says(view.list, "shop  Unhealthy")
        assert "Oven cold" in detail.strips.unhealthy.text()
        click_row(detail.shares, 2)
        await until(lambda: driver.window.view.finder.list._message)
        assert driver.window.view.finder.list._message.advice == "shop sends none."
        overview = driver.visit("overview")  # With no history of our own, the backend fills it.
        await until(lambda: overview.switch.dashboard.isVisible())
        driver.visit("hermes")

        await server.stop()
        await until(lambda: "Connection refused" in detail.strips.outage.text())
        assert "Its data is as of" in detail.strips.outage.text() and detail.metrics.isVisible()
        click(detail.remove)
        press(await driver.dialog(), "Remove")
        await until(lambda: len(view.list.records) == 1 and view.detail.isVisible())
        driver.visit("overview")
        assert not overview.switch.isVisible() and overview.demo_button.isVisible()


async def test_the_integrations_tab_is_built_when_it_is_asked_for(driver):
    await driver.open("apps")
    view = driver.window.view
    assert "integrations" not in vars(view)
    driver.window.open_view("apps", ItemPlace("integrations"))
    assert view.integrations.isVisible() and not view.add.isVisible()
    assert view.place() == ItemPlace("integrations")
    click(view.tabs.buttons["apps"])
    assert view.list.isVisible() and not view.integrations.isVisible()


async def test_a_document_that_the_api_deletes_is_closed(driver):
    await driver.open("docs")
    view = driver.window.view
    name = await view.docs.ask(lambda: view.docs.create("Menu", b"Rye"))
    view.docs.changed.post()
    await until(lambda: view.page.document)
    await view.docs.ask(lambda: view.docs.delete(name))
    view.docs.changed.post()
    await until(lambda: view.splash.isVisible() and not view.list.records)


async def test_its_things_show_among_ours_marked_and_read_only(driver, monkeypatch):
    hurry(monkeypatch)
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    ours = LiveClaude(driver.sandbox.home)
    ours.prompt("Our own work")
    ours.answer("Done", output=10)
    async with Server() as server:
        await driver.open("overview")
        await add(backends := stand(driver.runtime), server.url)
        view = driver.window.view
        await says(view.agents, "<b>Baker</b>  coding\nScale the recipe\nbakery")
        await until(lambda: view.today.tokens.figure == "10")
        assert "jobs 7" in column(view.hosts)[0]
        click_row(view.agents, 0)
        page = view.switch.dashboard.agent
        assert all(each in page.text.toPlainText() for each in ("Sifter", "Weighed", "40%"))
        assert page.monitor.toPlainText() == "$ make bread"

        QTest.keyClick(page.text, Qt.Key.Key_Escape)
        assert not page.isVisible()
        click_row(view.switch.dashboard.agents, 0)
        click(page.card)
        view = driver.window.view
        await until(lambda: view.guest and "Mind the salt" in view.guest.text.toPlainText())
        board = view.guest.board
        assert board.column is Column.IN_PROGRESS and len(board.lanes[Column.TRIAGE].ids) == 1
        for key in (Qt.Key.Key_Space, Qt.Key.Key_N, Qt.Key.Key_Delete):
            QTest.keyClick(board, key)
        assert board.carry is None and not driver.runtime.tasks.cards
        server.change(BAKERY | {"kanban": {"Done": BAKERY["kanban"]["Em progresso"], "Todo": 1}})
        await until(lambda: board.lanes[Column.DONE].ids == [board.opened_id])
        assert "kanban.Todo should be a list" in view.guest.strips.problems.text()

        view = driver.visit("sessions")
        await says(view.finder.list, "Plan the week  Active\nbakery")
        assert view.finder.count.text() == "1 + 1"
        assert not view.strips.problems.isVisible()
        view.finder.search.setText("plan")
        await until(lambda: len(view.finder.list.records) == 1)
        assert view.theirs.isVisible() and "Croissants?" in view.theirs.text.toPlainText()

        QTest.keyClick((await type_in_palette(driver, "yeast")).field, Qt.Key.Key_Return)
        assert driver.window.view_id == "sessions"  # That card has gone.
        QTest.keyClick((await type_in_palette(driver, "scale the")).field, Qt.Key.Key_Return)
        assert driver.window.view_id == "kanban"
        QTest.keyClick((await type_in_palette(driver, "bakery")).field, Qt.Key.Key_Return)
        assert driver.window.view.backend.name == "bakery"

        view = driver.visit("logs")
        await says(view.list, "Error  bakery  core  Too hot")

        view = driver.visit("apps")
        await says(view.list, "Orders  Online\nbakery")
        click(view.theirs.browse)
        click_row(view.list, 1)
        assert not view.theirs.browse.isVisible() and not view.inspector.isVisible()

        driver.window.open_view("docs", ItemPlace(key_of("bakery")))
        view = driver.window.view
        await until(lambda: "Safe" in view.theirs.preview.page.toPlainText())
        assert view.theirs.isVisible() and "<i>x</i>" in view.theirs.preview.page.toPlainText()
        for link in ("file:///safe", "mailto:ada@example.com"):
            view.theirs.preview.page.anchorClicked.emit(QUrl(link))
        assert opened == ["https://orders.example.com"]

        await server.stop()
        await says(view.list, "bakery, stale")
        assert view.strips.outage.isVisible()
        view = driver.visit("overview")
        view.switch.choose("")
        await says(view.agents, "Was: coding")
        assert view.switch.strips.outage.isVisible()
        await (await backends.book()).remove("bakery")
        view = driver.visit("kanban")
        await until(lambda: view.guest is None and view.board.isVisible())
