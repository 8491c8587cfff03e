"""Installing and removing hooks from the window."""

from okami_desktop.views.base import Context
from okami_desktop.views.hook_offer import HookOffer
from tests.sandbox import eventually as until
from tests.window.driver import click

SETTINGS = b'{\r\n\t// Mine\r\n\t"theme": "dark"\r\n}'


def gemini_settings(driver, data):
    path = driver.sandbox.home / ".gemini" / "settings.json"
    path.parent.mkdir()
    path.write_bytes(data)
    return path


def toasts(driver):
    return "\n".join(toast.text for toast in driver.window.toasts.shown)


async def test_one_click_installs_and_one_removes(driver):
    path = gemini_settings(driver, SETTINGS)
    await driver.open("cli")
    row = driver.window.view.hooks.rows["gemini"]
    await until(lambda: row.state.text() == "Off")
    assert row.files.text() == f"{path}  backup beside it: settings.json.okami-backup"

    click(row.install)
    await until(lambda: row.state.text() == "On")
    assert path.with_name("settings.json.okami-backup").read_bytes() == SETTINGS
    assert f"Backup: {path}.okami-backup" in toasts(driver)

    path.with_name("okami-signal.sh").write_text("/old/okami hook")
    await until(driver.window.view.check.isEnabled)
    click(driver.window.view.check)
    await until(lambda: row.state.text() == "Needs repair")
    click(row.repair)
    await until(lambda: row.state.text() == "On")

    click(row.remove)
    await until(lambda: row.state.text() == "Off")
    assert path.read_bytes() == SETTINGS


async def test_a_broken_file_is_named_and_left_alone(driver):
    path = gemini_settings(driver, b'{\n"a": 1\n"b": 2}')
    await driver.open("cli")
    rows = driver.window.view.hooks.rows
    await until(lambda: f"Line 3 of {path}" in rows["gemini"].note.text())
    assert rows["codex"].state.text() == "Off"
    click(rows["gemini"].install)
    await until(lambda: driver.failures and rows["gemini"].install.isEnabled())
    assert "Line 3" in driver.failures.pop()
    assert list(path.parent.iterdir()) == [path]


async def test_the_offer_shows_only_where_a_hook_is_missing(driver):
    await driver.open("cli")
    offer = HookOffer(Context(driver.runtime, driver.window))
    driver.window.view.layout().addWidget(offer)
    offer.show_for("codex")
    await until(offer.isVisible)
    assert offer.banner.text() == "Okami cannot see when Codex waits for you."
    assert "will ask you to trust" in offer.install.toolTip()
    offer.show_for("claude")
    assert not offer.isVisible()

    offer.show_for("codex")
    await until(offer.isVisible)
    click(offer.install)
    await until(offer.isHidden)
    assert "will ask you to trust" in toasts(driver)
    names = {path.name for path in (driver.sandbox.home / ".codex").iterdir()}
    assert names == {"hooks.json", "okami-signal.sh"}  # Trust is kept in config.toml.
