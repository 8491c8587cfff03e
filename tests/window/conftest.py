"""The real window on the real runtime, drawn off screen."""

import functools

import pytest
import qasync
from PySide6.QtWidgets import QApplication

from okami_desktop.app.garbage import collect_on_ui_thread
from tests.window.driver import Driver

# A closed loop still has Qt timers, and would crash the run if some thread were the last to let go.
LOOPS = []


def pytest_asyncio_loop_factories(config, item):
    def make():
        LOOPS.append(qasync.QEventLoop(QApplication.instance() or QApplication([])))
        collect_on_ui_thread()
        return LOOPS[-1]

    return {"qt": make}


def pytest_itemcollected(item):
    """Close the app inside the test: after it, Qt handles events with no loop running."""
    if "driver" in item.fixturenames:
        test = item.obj

        @functools.wraps(test)
        async def then_close(**fixtures):
            try:
                await test(**fixtures)
            finally:
                await fixtures["driver"].close()
            assert fixtures["driver"].failures == []

        item.obj = then_close


@pytest.fixture
def driver(sandbox, qapp):
    qapp.setQuitOnLastWindowClosed(False)
    return Driver(sandbox, qapp)
