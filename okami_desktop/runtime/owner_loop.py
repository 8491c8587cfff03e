"""Sets up the event loop of the owning process."""

import asyncio
import logging
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.runtime import observable
from okami_desktop.runtime.background import unexpected
from okami_desktop.runtime.core import Runtime

log = logging.getLogger(__name__)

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
    _show_stray_errors(runtime, loop)


def _show_stray_errors(runtime: Runtime, loop: asyncio.AbstractEventLoop) -> None:
    """Those of threads, callbacks and listeners, which no caller is there to catch."""
    shown: set[str] = set()  # Once each, or a fault in the showing would never end.

    def show(record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        if (
            error
            and not isinstance(error, OkamiError)
            and (words := unexpected(error)) not in shown
        ):
            shown.add(words)
            observable.call_on(loop, runtime.background.failures.emit, words)
        return True

    threading.excepthook = lambda ended: log.error("A thread failed", exc_info=ended.exc_value)
    loop.set_exception_handler(
        lambda _loop, about: log.error(about["message"], exc_info=about.get("exception"))
    )
    for logger in (log, observable.log):
        logger.addFilter(show)
