from pathlib import Path

from okami_desktop.app.quitting import QuitDialog
from okami_desktop.runtime.backup import find_damaged, finish_restore
from tests.window.driver import press, until


async def test_damage_that_shows_late_leaves_a_way_back(recorded, driver):
    total = recorded.totals()
    recorded.close()
    folder, path = recorded.folder, Path(recorded.folder.history)
    damaged = path.read_bytes()[:24576].ljust(path.stat().st_size, b"\xff")
    path.write_bytes(damaged)
    await driver.open("docs")
    strip = driver.window.body.failures[1]
    await until(lambda: "is damaged" in strip.text())
    driver.window.open_settings()
    settings = await driver.dialog()
    assert settings.backups.read.isVisible()
    settings.reject()

    press(strip, "Check the data…")
    press(await driver.dialog(), "Start with a new file")
    await until(lambda: driver.runtime.must_restart.value)
    await driver.close()
    finish_restore(folder)
    assert next(Path(folder.replaced).glob("*/history.db")).stat().st_size == len(damaged)
    assert (find_damaged(folder), recorded.totals()) == ("", total)


async def test_quitting_asks_while_tasks_are_not_saved(driver):
    await driver.open()
    await driver.runtime.open_tasks()
    driver.runtime.tasks_failure.set("The disk is full.")
    driver.window.ask_to_quit()
    dialog = await driver.dialog()
    assert isinstance(dialog, QuitDialog) and not driver.has_quit
    press(dialog, "Quit")
    await until(lambda: driver.has_quit)
