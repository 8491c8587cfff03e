"""What someone needs who uses a keyboard or a screen reader, in every view of the demo."""

import asyncio
from contextlib import ExitStack

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from okami_desktop.app.shortcuts import ShortcutsDialog
from okami_desktop.domain.usage import Grouping
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.stage import staged_demo
from okami_desktop.ui.dialogs import Dialog, answer, ask_text
from okami_desktop.ui.focus import Ring
from okami_desktop.views import VIEWS
from tests.window.driver import click, column, until

CONTROLS = QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit


def takes_tab(widget):
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)


def tab_stops(window):
    """Where Tab leads from where the focus is, once round."""
    stops = []
    while (widget := window.focusWidget()) not in stops:
        stops.append(widget)
        QTest.keyClick(widget, Qt.Key.Key_Tab)
    return stops


def is_reachable(widget, stops):
    """A group of buttons is one stop, and a field clears with its own keys."""
    group = widget.group().buttons() if getattr(widget, "group", bool)() else []
    return any(each in stops for each in (widget, *group)) or isinstance(widget.parent(), QLineEdit)


def faults_in(parent):
    usable = [
        each for each in parent.findChildren(QWidget) if each.isVisible() and each.isEnabled()
    ]
    stops = tab_stops(parent.window())
    for widget in usable:
        if not widget.isVisible() or widget.focusProxy():
            continue
        is_control = isinstance(widget, CONTROLS) and not isinstance(widget, QHeaderView)
        name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        place = f"{type(widget).__name__} “{name}” in {type(widget.parent()).__name__}"
        if (is_control or takes_tab(widget)) and not (name or widget.accessibleName()):
            yield f"{place} has no name"
        if is_control and not is_reachable(widget, stops):
            yield f"{place} cannot be reached with Tab"


async def test_every_control_has_a_name_and_a_way_to_it(driver):
    own = driver.sandbox.folder
    with ExitStack() as stack:
        demo = DataFolder(str(driver.sandbox.data / "demo"))
        await driver.open(demo=(demo, stack.enter_context(staged_demo(demo, own))))
        await until(driver.window.isActiveWindow)
        faults = []
        for view_id in VIEWS:
            driver.visit(view_id)
            await driver.runtime.background.settle(0.15)
            faults += (f"{view_id}: {fault}" for fault in faults_in(driver.window.view))
        driver.window.open_settings()
        dialog = await driver.dialog()
        await until(dialog.isActiveWindow)
        for page in ("general", "tasks", "team", "projects", "alerts", "spending", "prices", "api"):
            dialog.show_page(page)
            faults += (f"{page}: {fault}" for fault in faults_in(dialog))
        dialog.reject()
        await driver.close()
    assert sorted(set(faults)) == []


async def test_tab_rings_a_table_and_the_arrows_sort_it(recorded, driver):
    await driver.open("usage")
    await until(driver.window.isActiveWindow)
    view = driver.window.view
    click(view.groupings.buttons[Grouping.AGENT])
    await until(lambda: len(view.groups.records) == 3)
    view.groupings.buttons[Grouping.AGENT].setFocus()
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    assert view.groups.hasFocus() and view.groups.findChild(Ring).isVisible()
    QTest.keyClick(view.groups, Qt.Key.Key_Right)
    assert column(view.groups) == ["Claude Code", "Codex", "OpenCode"]
    QTest.keyClick(view.groups, Qt.Key.Key_Space)
    assert column(view.groups) == ["OpenCode", "Codex", "Claude Code"]
    QTest.keyClick(view.groups, Qt.Key.Key_Backtab)
    assert view.groupings.buttons[Grouping.AGENT].hasFocus()
    assert not view.groups.findChild(Ring).isVisible()


async def test_enter_presses_the_focused_button_which_at_first_is_the_default(driver):
    await driver.open()
    asking = asyncio.create_task(ask_text(driver.window, "Rename", "Name", "Old", "Rename"))
    dialog = await driver.dialog()
    await until(dialog.isActiveWindow)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
    assert dialog.focusWidget().text() == "Cancel"
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    assert await asking == ""

    dialog = Dialog(driver.window, "Go on?", 400)
    dialog.fill(None, dialog.cancel_button(), dialog.accept_button("Go on"))
    asking = asyncio.create_task(answer(dialog))
    await until(dialog.isActiveWindow)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    assert await asking


async def test_a_question_mark_lists_the_keys_unless_it_is_typed(driver):
    await driver.open("sessions")
    await until(driver.window.isActiveWindow)
    search = driver.window.view.finder.search
    search.setFocus()
    QTest.keyClick(QApplication.focusWidget(), "?")
    assert search.text() == "?" and not QApplication.activeModalWidget()
    driver.window.body.rail.settings.setFocus()
    QTest.keyClick(QApplication.focusWidget(), "?")
    dialog = await driver.dialog()
    assert isinstance(dialog, ShortcutsDialog)
    assert {"Ctrl+K", "Shift+F3"} <= {label.text() for label in dialog.findChildren(QLabel)}
