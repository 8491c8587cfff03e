"""One owner for background tasks: it holds them, reports their failures and ends them."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.observable import Event

log = logging.getLogger(__name__)


def explain(error: BaseException) -> str:
    """An error in words for the user. An unexpected one goes to the log as well."""
    if isinstance(error, OkamiError):
        return str(error)
    log.error("Unexpected error", exc_info=error)
    return unexpected(error)


def unexpected(error: BaseException) -> str:
    return _("Something went wrong: {cause}. The log has details.").format(cause=repr(error))


class Background:
    def __init__(self) -> None:
        self.failures: Event[str] = Event()
        self._tasks: set[asyncio.Task[object]] = set()
        self._stopped = False

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        if self._stopped:
            work.close()
            return
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._finish)

    async def settle(self, timeout_s: float) -> None:
        """Wait for the tasks that are running now, but not for long."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=timeout_s)

    async def stop(self) -> None:
        self._stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _finish(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.failures.emit(explain(error))
