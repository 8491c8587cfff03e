"""The task service inside an `okami run`, for when no owner runs it. It has a thread of its own."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from msgspec import to_builtins

from okami_desktop.domain.settings import Settings
from okami_desktop.runtime.api.tasks import task_handlers
from okami_desktop.runtime.background import Background, explain
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import PARTING_SILENCE_S, Hosts
from okami_desktop.runtime.known_secrets import keep_learning, learn_host
from okami_desktop.runtime.logs.own import keep_log
from okami_desktop.runtime.observable import Observable
from okami_desktop.runtime.tasks.service import Tasks

RECOUNT_S = 1


class Guest:
    """Make it, and begin its task, under the owner's lock. Its methods block."""

    def __init__(
        self, folder: DataFolder, host: Host, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        keep_log(folder.log)
        learn_host(host, settings)
        self._folder, self._host, self._settings = folder, host, settings
        self._background, self._failure = Background(), Observable("")
        self._background.failures.subscribe(warn)
        observed = Observable(settings)
        self._hosts = Hosts(folder, host, observed)
        self._tasks = Tasks(folder, self._hosts, observed, self._background, is_guest=True)
        self._tasks.recount = self._begin_counting
        self._loop = asyncio.new_event_loop()
        self._handlers = task_handlers(self._loop, lambda: self._tasks, self._failure)
        threading.Thread(target=self._loop.run_forever, name="tasks", daemon=True).start()
        self._opening = self._start(self._open())

    def call(self, method: str, **params: object) -> Any:
        """As an owner would answer."""
        return to_builtins(self._handlers[method](to_builtins(params)))

    def close(self) -> None:
        """Returns when the agent is gone and the task is free."""
        self._opening.result()
        self._start(self._close()).result()

    def _start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _open(self) -> None:
        if self._settings.hosts:
            self._background.start(keep_learning(self._hosts, Observable(self._settings)))
        try:
            await self._tasks.open()
        except Exception as error:
            self._failure.set(explain(error))

    async def _close(self) -> None:
        self._hosts.hurry(PARTING_SILENCE_S)
        await self._tasks.close()
        await self._background.stop()
        await self._hosts.stop()

    async def _begin_counting(self, host: str) -> None:
        """Only a task with a spending cap needs history. The ledger takes over from here."""
        from okami_desktop.runtime.history.prices import Prices
        from okami_desktop.runtime.history.service import History
        from okami_desktop.runtime.tasks.ledger import Ledger

        history = History(
            self._folder.history, self._host, Prices(self._settings.prices), self._hosts
        )
        ledger = Ledger(self._tasks, history, limit_bytes=None)
        self._background.start(self._keep_counting(host))
        await ledger.recount(host)

    async def _keep_counting(self, host: str) -> None:
        while True:
            await asyncio.sleep(RECOUNT_S)
            await self._tasks.recount(host)
