from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QLineEdit
from shiboken6 import isValid

from okami_desktop.domain.apps import Endpoint
from okami_desktop.runtime.apps.service import Apps
from tests.apps.site import GOOD_KEYS, Site
from tests.sandbox import eventually as until
from tests.window.driver import click, column, press


def says(view, text):
    return until(lambda: text in "".join(column(view.list)))


async def test_an_app_is_checked_edited_deleted_and_brought_back(driver, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    with Site() as site:
        Apps(driver.sandbox.folder).save_endpoint(Endpoint("", "<i>Shop</i>", site.url))
        await driver.open("apps")
        view = driver.window.view
        await says(view, "Up")
        assert len(site.requests) == 1 and not view._timer.isActive()
        site.status = 502
        press(view, "Check all")
        await says(view, "HTTP 502")
        assert view.inspector.facts[2].lines[1].text() == "50.0%"
        click(view.inspector.browse)
        assert opened == [site.url]

        press(view, "Edit")
        form = await driver.dialog()
        form.url.setText("file:///etc")
        click(form.save)
        await until(lambda: "http or https" in form.problem.text())
        click(form.cancel)

        press(view, "Delete")
        await until(lambda: not view.list.records)
        press(driver.window.toasts.shown[-1], "Undo")
        await says(view, "<i>Shop</i>")
        assert len(view.list.current.checks) == 2

        view.interval.setCurrentIndex(1)
        view.interval.activated.emit(1)
        await until(view._timer.isActive)
        driver.visit("overview")
        assert not view._timer.isActive()


async def test_a_key_is_saved_tested_and_never_shown(driver):
    with Site() as site:
        await driver.open("apps")
        view = driver.window.view
        click(view.tabs.buttons["providers"])
        press(view, "Add")
        form = await driver.dialog()
        assert any("no system keyring" in label.text() for label in form.findChildren(QLabel))
        form.url.setText(f"{site.url}/v1")
        form.key.setText("wrong-orchard-key")
        click(form.save)
        await says(view, "Not tested")
        assert site.requests == []
        press(view, "Test")
        await says(view, "The key was refused")
        assert view.inspector.note.text().startswith("•••••• is wrong")

        press(view, "Edit")
        form = await driver.dialog()
        form.key.setText(GOOD_KEYS[0])
        press(form, "Test and replace")
        await says(view, "Works")
        await until(lambda: not isValid(form))
        widgets = [*driver.window.findChildren(QLabel), *driver.window.findChildren(QLineEdit)]
        assert not any("orchard" in widget.text() for widget in widgets)
