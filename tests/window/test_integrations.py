import json

from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from okami_desktop.domain.desktop_control import Holder, Mouse
from okami_desktop.runtime.desktop_control.service import DesktopControl
from okami_desktop.runtime.slack import standing
from okami_desktop.views.base import Context, ItemPlace
from okami_desktop.views.integrations.indicator import Indicator
from okami_desktop.views.integrations.watch import watch_desktop_control
from tests.sandbox import NO_AGENTS
from tests.sandbox import eventually as until
from tests.slack.workspace import ANA, APP_TOKEN, BOT_TOKEN, STRANGER, workspace
from tests.window.driver import click, column, press
from tools.virtual_display import virtual_display


async def open_page(driver, environ):
    await driver.open("apps", environ=NO_AGENTS | driver.sandbox.environ | environ)
    driver.window.open_view("apps", ItemPlace("integrations"))
    return driver.window.view.integrations


async def test_slack_is_set_up_connected_and_forgotten(driver, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    async with workspace() as slack:
        page = await open_page(driver, slack.environ)
        driver.runtime.background.start(standing.run(driver.runtime))
        card, steps = page.slack, page.slack.steps
        assert "DISPLAY is not set" in page.desktop.standing.detail.text()
        assert not page.desktop.allow.isEnabled()
        press(card, "Copy the manifest")
        await until(lambda: "socket_mode" in QGuiApplication.clipboard().text())
        assert json.loads(QGuiApplication.clipboard().text())["settings"]["socket_mode_enabled"]

        for field, typed, complaint in (
            (steps.people, "", "no tokens"),
            (steps.bot, APP_TOKEN, "begins with xoxb-"),
            (steps.people, "@ana", "not a member id"),
        ):
            QTest.keyClicks(field, typed)
            click(card.switch)
            await until(lambda complaint=complaint: complaint in steps.problem.text())
            assert field.text() == typed and not slack.calls
        steps.bot.setText(BOT_TOKEN)
        steps.app.setText(APP_TOKEN)
        steps.people.setText(f" <@{ANA.lower()}>, ")
        click(card.switch)
        await until(lambda: "In Acme, mention @okami" in card.standing.detail.text())
        await until(steps.forget.isVisible)
        assert (steps.bot.text(), steps.people.text()) == ("", ANA)
        assert driver.runtime.settings.value.slack.allowed_users == (ANA,)

        await slack.say("let me in", user=STRANGER)
        assert f"Ignored {STRANGER}" in column(card.traffic)[0]

        click(steps.forget)
        press(await driver.dialog(), "Forget")
        await until(lambda: not slack.sockets and not steps.forget.isVisible())
        assert card.standing.word.text() == "Off"
        assert BOT_TOKEN not in (driver.sandbox.data / "secrets.json").read_text()


async def test_desktop_control_shows_its_indicator_until_it_is_stopped(driver):
    def indicators():
        return [
            w for w in QApplication.topLevelWidgets() if isinstance(w, Indicator) and w.isVisible()
        ]

    with virtual_display() as display:
        card = (await open_page(driver, {"DISPLAY": display})).desktop
        undo = watch_desktop_control(Context(driver.runtime, driver.window))
        control = driver.runtime.service(DesktopControl)
        click(card.allow)
        dialog = await driver.dialog()
        assert not control.is_granted.value and not indicators()
        press(dialog, "Allow")
        (indicator,) = await until(indicators)

        control.lock(clerk := Holder("<b>clerk"))
        await control.mouse(clerk, Mouse(action="click", x=30, y=40))
        assert indicator.words.text() == "<b>clerk is using this desktop  Click at 30, 40"
        assert "Click at 30, 40" in column(card.deeds)[0] and card.standing.word.text() == "In use"
        click(indicator.stop)
        assert not control.is_granted.value and not indicators() and card.allow.isVisible()
        undo()
