import threading

from okami_desktop.ui.loader import Loader
from tests.window.driver import until


async def test_a_dropped_query_that_hangs_does_not_hold_up_the_next(driver):
    await driver.open()
    shown, thawed = [], threading.Event()
    loader = Loader(driver.window, driver.runtime.background, shown.append)
    try:
        loader.load(thawed.wait, shown.append)
        loader.load(lambda: "next", shown.append, drop_earlier=True)
        await until(lambda: not loader.is_busy)
    finally:
        thawed.set()
    assert shown == ["next"]
