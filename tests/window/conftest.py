"""The real window on the real runtime, drawn off screen."""

import pytest
import qasync
from PySide6.QtWidgets import QApplication

from okami_desktop.app.garbage import collect_on_ui_thread
from tests.window.driver import Driver


def pytest_asyncio_loop_factories(config, item):
    return {"qt": lambda: qasync.QEventLoop(QApplication.instance() or QApplication([]))}


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item):
    """Stop the app before pytest-qt handles Qt's events, which it does with no loop running."""
    driver = item.funcargs.get("driver")
    try:
        yield
    finally:
        if driver:
            driver.loop.run_until_complete(driver.close())
    assert not driver or driver.failures == []


@pytest.fixture
async def driver(sandbox, qapp):
    qapp.setQuitOnLastWindowClosed(False)
    collect_on_ui_thread()
    return Driver(sandbox, qapp)
