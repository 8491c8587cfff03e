"""What someone needs who uses a keyboard or a screen reader, in every view of the demo."""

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
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.demo.stage import staged_demo
from okami_desktop.views import VIEWS
from tests.window.driver import until

CONTROLS = QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit


def takes_tab(widget):
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)


def is_reachable(widget):
    """A group of buttons is one stop, and a field clears with its own keys."""
    group = widget.group().buttons() if getattr(widget, "group", bool)() else []
    return any(map(takes_tab, (widget, *group))) or isinstance(widget.parent(), QLineEdit)


def faults_in(parent):
    for widget in parent.findChildren(QWidget):
        if not (widget.isVisible() and widget.isEnabled()) or widget.focusProxy():
            continue
        is_control = isinstance(widget, CONTROLS) and not isinstance(widget, QHeaderView)
        name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        place = f"{type(widget).__name__} “{name}” in {type(widget.parent()).__name__}"
        if (is_control or takes_tab(widget)) and not (name or widget.accessibleName()):
            yield f"{place} has no name"
        if is_control and not is_reachable(widget):
            yield f"{place} cannot be reached with Tab"


async def test_every_control_has_a_name_and_a_way_to_it(driver):
    own = driver.sandbox.folder
    with ExitStack() as stack:
        demo = DataFolder(str(driver.sandbox.data / "demo"))
        await driver.open(demo=(demo, stack.enter_context(staged_demo(demo, own))))
        faults = []
        for view_id in VIEWS:
            driver.visit(view_id)
            await driver.runtime.background.settle(0.15)
            faults += (f"{view_id}: {fault}" for fault in faults_in(driver.window.view))
        driver.window.open_settings()
        dialog = await driver.dialog()
        for page in ("general", "tasks", "team", "projects", "alerts", "spending", "prices", "api"):
            dialog.show_page(page)
            faults += (f"{page}: {fault}" for fault in faults_in(dialog))
        dialog.reject()
        await driver.close()
    assert sorted(set(faults)) == []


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
