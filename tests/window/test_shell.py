import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QScrollArea

from okami_desktop.app.palette import Palette
from okami_desktop.cli import main
from okami_desktop.ui import theme
from okami_desktop.views import VIEWS
from tests.window.driver import LiveClaude, click, click_row, column, until


async def type_in_palette(driver, text):
    await until(driver.window.isActiveWindow)
    QTest.keyClick(driver.window, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    palette = next(each for each in driver.window.findChildren(Palette) if each.isVisible())
    QTest.keyClicks(palette.field, text)
    return palette


def test_the_command_line_offers_every_view():
    assert tuple(VIEWS) == main.VIEWS


async def test_the_palette_finds_views_and_sessions(recorded, driver):
    await driver.open()
    QTest.keyClick((await type_in_palette(driver, "usa")).field, Qt.Key.Key_Return)
    assert driver.window.windowTitle() == "Okami · Usage"

    palette = await type_in_palette(driver, "compress me")
    await until(lambda: len(palette.list.records) == 2)
    QTest.keyClick(palette.field, Qt.Key.Key_Down)
    QTest.keyClick(palette.field, Qt.Key.Key_Return)
    session = await until(lambda: driver.window.view.inspector.session)
    assert session.title == "Compress me"


async def test_switching_theme_keeps_the_place_and_is_remembered(recorded, driver):
    await driver.open()
    QTest.keyClicks(driver.visit("sessions").finder.search, "archive")
    QTest.keyClick((await type_in_palette(driver, "theme")).field, Qt.Key.Key_Return)
    assert (theme.name, driver.window.view.finder.search.text()) == ("light", "archive")
    await until(lambda: driver.runtime.settings.value.theme == "light")
    await driver.close()
    await driver.open()
    assert (theme.name, driver.window.view_id) == ("light", "sessions")


async def test_a_new_look_waits_for_a_dialog_and_keeps_the_filters_of_every_view(recorded, driver):
    await driver.open("sessions")
    window, finder = driver.window, driver.window.view.finder
    await until(lambda: finder.page)
    finder.agent.choose("codex")
    finder.project.choose("/home/dev/demo")
    await until(lambda: finder.shown_filter.project)
    where = finder.shown_filter
    driver.visit("logs").filters.search.setText("half typ")
    window.open_shortcuts()
    dialog, logs = await driver.dialog(), window.view
    window.restyle("light")
    assert window.view is logs
    dialog.reject()
    await until(lambda: window.view is not logs and window.view.isVisible())
    assert (theme.name, window.view.filters.search.text()) == ("light", "half typ")
    finder = driver.visit("sessions").finder
    await until(lambda: finder.shown_filter == where and finder.project.currentText() == "demo")


async def test_settings_can_undo_the_language_of_the_command_line(driver):
    await driver.open(language="pt")
    driver.window.open_settings()
    dialog = await driver.dialog()
    assert dialog.general.language.value == "pt"
    click(dialog.general.language.buttons["en"])
    click(dialog.save)
    await until(lambda: driver.window.windowTitle() == "Okami · Overview")


async def test_a_mistake_in_settings_is_named_and_nothing_typed_is_lost(recorded, driver):
    await driver.open()
    click(driver.window.body.rail.settings)
    dialog = await driver.dialog()
    QTest.keyClicks(dialog.spending.daily, "12")
    dialog.general.zone.setText("Mars/Olympus")
    click(dialog.save)
    await until(lambda: "Mars/Olympus" in dialog.problem.text())
    dialog.general.zone.setText("asia/tokyo")
    click(dialog.save)
    await until(lambda: driver.runtime.settings.value.timezone == "Asia/Tokyo")
    assert driver.runtime.settings.value.budgets.daily_usd == 12


async def test_a_price_set_in_settings_reprices_history(driver):
    LiveClaude(driver.sandbox.home).answer("Hi", output=2_000_000, model="homegrown-1")
    await driver.open()
    cost = driver.window.view.today.cost
    await until(lambda: cost.figure == "unpriced")
    driver.window.open_settings("prices")
    dialog = await driver.dialog()
    click(dialog.prices.prices.add_button)
    QTest.keyClicks(dialog.prices.prices.rows[0].fields["output"], "1.5")
    click(dialog.save)
    await until(lambda: cost.figure == "$3.00")


async def test_a_broken_config_is_reported_and_taken_up_once_repaired(driver):
    driver.sandbox.data.mkdir()
    config = driver.sandbox.data / "config.toml"
    config.write_text('language = "klingon"')
    await driver.open()
    assert "klingon" in driver.window.body.failures[0].text()
    config.write_text('language = "pt"')
    await until(lambda: driver.window.windowTitle() == "Okami · Visão geral")
    assert not driver.window.body.failures[0].isVisible()


async def test_clis_shows_a_program_outside_the_path_and_a_broken_line(driver):
    program = driver.sandbox.home / ".local" / "bin" / "codex"
    program.parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho codex-cli 9.8.7\n")
    program.chmod(0o755)
    driver.sandbox.environ["OKAMI_CODEX_COMMAND"] = ""
    agent = LiveClaude(driver.sandbox.home)
    agent.prompt("Hello")
    agent.path.write_text(agent.path.read_text() + "{broken\n")
    await driver.open("cli")
    view = driver.window.view
    await until(lambda: view.tools.records and view.problems.records)
    assert [view.tools.text_at(1, index) for index in range(4)] == [
        "Codex",
        "Found",
        "9.8.7",
        str(program),
    ]
    assert "line 2: not valid JSON" in column(view.problems)[0]

    click_row(view.tools, 1)
    dialog = await driver.dialog()
    dialog.path.setText("/no/such/codex")
    dialog.accept()
    await until(lambda: view.tools.text_at(1, 1) == "Broken")


@pytest.mark.parametrize("language", ["en", "pt"])
async def test_every_view_fits_the_smallest_window(recorded, driver, language):
    await driver.open(language=language)
    driver.window.resize(1024, 640)
    for view_id in VIEWS:
        view = driver.visit(view_id)
        driver.window.grab()
        assert view.minimumSizeHint().width() <= view.width() <= 1024, view_id
        for area in view.findChildren(QScrollArea):
            assert area.widget().minimumSizeHint().width() <= area.viewport().width(), view_id


async def test_closing_without_a_tray_quits(recorded, driver):
    await driver.open()
    driver.window.close()
    assert driver.has_quit
