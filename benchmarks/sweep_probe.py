"""Visits every view of the real window."""

import asyncio
from functools import partial

from benchmarks.probe import Stalls, until


async def visit_all(window) -> None:
    from okami_desktop.views import VIEWS

    await until(lambda: window.runtime.follower.is_caught_up.value)
    await asyncio.sleep(1)
    stalls = Stalls()
    for name, rest_s in (("first", 1.2), ("again", 0.3)):
        for view in (*list(VIEWS)[1:], "overview"):
            await stalls.during(f"{name}:{view}", partial(window.open_view, view), rest_s=rest_s)
