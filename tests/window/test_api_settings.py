from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from okami_desktop.app.settings.dialog import SettingsDialog
from okami_desktop.app.settings.key_dialogs import KeyForm, NewToken
from okami_desktop.runtime.api.standing import Listener
from okami_desktop.ui.dialogs import Dialog
from tests.api.served import client
from tests.window.driver import click, click_row, column, press, until


async def test_the_api_is_switched_on_and_a_key_made_and_revoked(driver):
    await driver.open()
    window, listener = driver.window, driver.runtime.service(Listener)
    driver.runtime.background.start(listener.follow_settings())

    async def shown(kind):
        return await until(
            lambda: next(
                (d for d in window.findChildren(Dialog) if type(d) is kind and d.isVisible()), None
            )
        )

    window.open_settings("api")
    dialog = await shown(SettingsDialog)
    click(dialog.api.add)
    form = await shown(KeyForm)
    QTest.keyClicks(form.name, "dashboard")
    press(form, "Operator")
    click(form.make)
    click((await shown(NewToken)).copy)
    assert column(dialog.api.table, 2) == ["read, write, kanban, logs"]
    dialog.api.enabled.setChecked(True)
    dialog.api.port.setText("0")
    dialog.api.origins.setText("*")
    click(dialog.save)
    assert "“*”" in await until(dialog.problem.text)
    dialog.api.origins.clear()
    click(dialog.save)
    url = await until(lambda: listener.url.value)
    assert url.removeprefix("http://") in window.body.status.line.text()

    async with client(url, QApplication.clipboard().text()) as api:
        assert (await api("GET", "/api/tasks")).status == 200
        window.open_settings("api")
        page = (await shown(SettingsDialog)).api
        click_row(page.table, 0)
        click(page.revoke)
        press(await shown(Dialog), "Revoke")
        await until(lambda: column(page.table, 3) == ["Revoked"])
        assert (await api("GET", "/api/tasks")).status == 503
