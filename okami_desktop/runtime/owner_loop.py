"""Sets up the event loop of the owning process."""

import asyncio
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from okami_desktop.runtime.core import Runtime

# How long a query's thread may keep Python from the loop's. The default is 5 ms at each turn.
THREAD_TURN_S = 0.0003
# Made only as needed. A call to a frozen host holds one, and nothing may queue behind those.
QUERY_THREADS = 1000


def prepare_loop(runtime: Runtime, quit_app: Callable[[], object]) -> None:
    sys.setswitchinterval(THREAD_TURN_S)
    runtime.must_restart.subscribe(lambda must: quit_app() if must else None)
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(QUERY_THREADS))
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # On Windows.
            loop.add_signal_handler(number, quit_app)
