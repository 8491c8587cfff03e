"""The team, terminals and backends' agents in Office, by clicks and keys."""

import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from okami_desktop.domain.events import When
from okami_desktop.domain.tasks import Prompt, Task
from okami_desktop.domain.team import Health, Hire
from okami_desktop.domain.usage import Usage
from okami_desktop.runtime.scheduler import standing
from okami_desktop.runtime.scheduler.service import Scheduler
from okami_desktop.runtime.teams.service import Teams
from okami_desktop.runtime.terminals.processes import running_on
from okami_desktop.runtime.terminals.service import Terminals
from okami_desktop.views.base import ItemPlace, SessionPlace, TaskPlace
from okami_desktop.views.office.start_page import StartPage
from okami_desktop.views.task.bookings import show_in_cron
from tests.backends.server import Server, add, stand
from tests.scheduler.conftest import without_tools
from tests.tasks.owner import configure
from tests.terminals.rig import Tmux
from tests.window.driver import LiveClaude, click, click_row, column, press, until
from tests.window.test_office import enter

Key = Qt.Key


async def open_office(driver, monkeypatch):
    without_tools(monkeypatch)
    settings = '[agent]\ndefault_command = "scripted"\ndefault_workdir = "~"'
    limits = {"limited": "die 429 Rate limit. Try again in 2 hours.", "vague": "die 429"}
    configure(driver.sandbox, settings, **limits)
    await driver.open("office")
    runtime, office = driver.runtime, driver.window.view
    runtime.background.start(standing.run(runtime))
    await until(lambda: runtime.tasks.is_open.value and driver.window.isActiveWindow())
    await until(lambda: office.findChild(StartPage))
    return office


async def key(driver, *keys):
    """To whatever has the keyboard, once no dialog does."""
    window = driver.window
    await until(lambda: not any(each.isVisible() for each in window.findChildren(QDialog)))
    await until(window.isActiveWindow)
    for each in keys:
        if each == "back":
            QTest.keyClick(
                window.focusWidget(), Key.Key_Backslash, Qt.KeyboardModifier.ControlModifier
            )
        else:
            QTest.keyClick(window.focusWidget(), each)


def names(office):
    return [node.member.name for node in office.team.tree.records]


async def test_a_goal_grows_a_tree_that_the_keys_steer(driver, monkeypatch):
    office = await open_office(driver, monkeypatch)
    assert "team" not in vars(office)
    office.start_page.box.editor.insertPlainText("Plan it")
    click(office.start_page.other_way)
    page, teams = office.goal_page, driver.runtime.service(Teams)
    assert (page.box.prompt.text, office.start_page.box.prompt.text) == ("Plan it", "")
    enter(page.box.editor, "")
    await until(lambda: names(office) == ["ea"] and office.inspector.isVisible())

    await key(driver, "n", "d", "j")
    assert office.inspector.conversation.composer.box.prompt.text == "ndj"
    await key(driver, "back", "n")
    dialog = await driver.dialog()
    dialog.name.setText("two words")
    dialog.task.box.set_text("wait")
    click(dialog.start)
    await until(lambda: "letters, digits" in dialog.problem.text())
    dialog.name.setText("lead")
    click(dialog.start)
    await until(lambda: office.team.tree.current.member.name == "lead")
    leaf = await teams.spawn(Hire(name="leaf", parent="lead"))
    teams.set_status("leaf", "<b>Half way</b>")
    driver.runtime.tasks.book.change_card(leaf.task_id, usage=Usage(cost_usd=1.5))
    await until(lambda: "Idle\n<b>Half way</b>  $1.50" in column(office.team.tree)[-1])
    assert all(row.endswith("Σ $1.50") for row in column(office.team.tree)[:2])
    await until(lambda: office.team.summary.text() == "Running 1  Idle 2")
    assert "lead  scripted  Running" in column(office.team.tree)[1]

    await key(driver, "back", Key.Key_Tab)
    assert office.place().task_id == leaf.task_id
    await key(driver, Key.Key_Escape, "k", "d")
    await until(lambda: any("cannot be killed" in t.text for t in driver.window.toasts.shown))
    await key(driver, "p")
    (dialog := await driver.dialog()).focusWidget().setText("Launch")
    press(dialog, "Add")
    await until(lambda: column(office.team.panels.projects) == ["1  Launch"])
    await key(driver, "j", "d")
    dialog = await driver.dialog()
    await until(dialog.isActiveWindow)
    QTest.keyClick(dialog, "y")
    await until(lambda: names(office) == ["ea"] and office.team.tree.current)


async def test_what_is_held_says_why_and_the_cap_can_be_raised(driver, monkeypatch):
    office = await open_office(driver, monkeypatch)
    teams, scheduler = driver.runtime.service(Teams), driver.runtime.service(Scheduler)
    office.go_to(TaskPlace(task_id := await teams.assistant()))
    talk, team = office.inspector.conversation, office.team
    QTest.keyClicks(talk.composer.box.editor, "Hold on")
    await scheduler.post("ci", "ea", "The build is red")
    await until(lambda: "while you type" in talk.bookings.words.text())
    assert "Held" in column(team.tree)[0]

    driver.runtime.tasks.book.change_card(task_id, usage=Usage(cost_usd=21))
    await until(lambda: "Stopped at the cap  $21.00  of $20.00" in team.spend.words.text())
    talk.composer.box.editor.clear()
    await key(driver, "back", "e")
    await until(lambda: "spend cap is raised" in column(team.panels.events)[0])
    teams.tell(task_id, "say Later", "ci")
    await until(lambda: "Queued\nWaits until the team's spend cap" in column(team.tree)[0])
    press(talk.panel, "Raise the cap…")
    (dialog := await driver.dialog()).focusWidget().setText("50")
    press(dialog, "Save")
    await until(lambda: "Delivered" in "".join(column(team.panels.log)))
    assert teams.find("ea").health is Health.IDLE and not talk.bookings.strip.isVisible()
    assert talk.panel is None
    assert "max_spend_usd = 50" in (driver.sandbox.data / "config.toml").read_text()


async def test_a_rate_limit_offers_to_resume_later(driver, monkeypatch):
    office = await open_office(driver, monkeypatch)
    tasks, talk = driver.runtime.tasks, office.inspector.conversation
    for agent, words in (("limited", "in 2 h"), ("vague", "in 30 min")):
        task = Task(agent=agent, project="~", brief=Prompt("Work"), isolates=False)
        office.go_to(TaskPlace(tasks.create(task, start=True)))
        await tasks.book.saved()
        press(await until(lambda: talk.panel), "Resume when the limit resets")
        if agent == "vague":
            menu = await until(QApplication.activePopupWidget)
            next(each for each in menu.actions() if "30 min" in each.text()).trigger()
            menu.close()
        await until(lambda words=words: talk.bookings.words.text().startswith(words))
    driver.window.open_view("cron")
    await until(lambda: len(driver.window.view.list.records) == 2)
    driver.window.open_view("office")
    later = await driver.runtime.service(Scheduler).post("ci", "ea", "Hi", When(cron="0 0 1 1 *"))
    show_in_cron(office, later.id)
    await until(lambda: driver.window.view.details.heading.text() == "Hi")
    driver.window.open_view("office")
    click(talk.bookings.cancel)
    await until(lambda: len(driver.runtime.service(Scheduler).events.value) == 2)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
async def test_terminals_and_a_backends_agents_are_listed_with_the_others(driver, monkeypatch):
    office = await open_office(driver, monkeypatch)
    live = office.roster.live
    try:
        await key(driver, "back", "t")
        dialog = await driver.dialog()
        dialog.command.setText("echo ready; cat")
        click(dialog.start)
        await until(lambda: office.place() == ItemPlace("echo"))
        await until(lambda: "ready" in "".join(column(live)))
        await key(driver, *"dynp", Key.Key_Return)
        await until(lambda: "dynp" in column(live)[0])
        device = driver.runtime.service(Terminals).agent("echo").device
        claude = LiveClaude(driver.sandbox.home, running_on(driver.runtime.host, [device])[0].pid)
        claude.status("busy")
        claude.prompt("Tidy the cart")
        await until(lambda: "Tidy the cart" in "".join(column(live)) and len(live.records) == 1)
        (row,) = column(live)
        assert office.place() == SessionPlace(claude.id)  # So it raises no alert while it shows.
        assert row.startswith("echo  Working\nAsked  Tidy the cart")
        office.show_tab("team")
        await until(lambda: "Asked  Tidy the cart" in "".join(column(office.team.tree)))
        office.show_tab("agents")
        await key(driver, "back", "d")
        press(await driver.dialog(), "Kill (Y)")
        await until(lambda: office.start_page.isVisible() and not office.roster.terminals)
    finally:
        Tmux(driver.sandbox).crash()
    async with Server() as server:
        await add(stand(driver.runtime), server.url)
        await until(lambda: "bakery" in column(live)[-1])
        click_row(live, 1)
        assert office.backend_page.isVisible() and office.place() == ItemPlace(live.records[1].key)
