"""Runs a view's queries off the UI thread."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from shiboken6 import isValid

from okami_desktop.runtime.background import Background, explain

T = TypeVar("T")
PATIENCE_S = 0.3  # With a dropped query, which may be stuck on a frozen host.


class Loader:
    """One query at a time. Of those asked for meanwhile, only the latest is run.

    The one in flight is still shown, unless it was dropped: a busy source must not starve a view.
    """

    def __init__(
        self, owner: QObject, background: Background, on_error: Callable[[str], object]
    ) -> None:
        self._owner, self._background, self._on_error = owner, background, on_error
        self._next: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._running: asyncio.Future[Any] | None = None
        self._is_wanted = False

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def load(
        self, query: Callable[[], T], show: Callable[[T], object], *, drop_earlier: bool = False
    ) -> None:
        if drop_earlier:
            self.drop()
        self._next = query, show
        if not self.is_busy:
            self._background.start(self._deliver(*self._start(query, show)))

    def drop(self) -> None:
        if self._running and self._is_wanted:
            self._running.get_loop().call_later(PATIENCE_S, self._running.cancel)
        self._next, self._is_wanted = None, False

    def _start(
        self, query: Callable[[], Any], show: Callable[[Any], object]
    ) -> tuple[asyncio.Future[Any], Callable[[Any], object]]:
        """At once, so that the query runs while the caller is still building widgets."""
        self._next, self._is_wanted = None, True
        self._running = asyncio.get_running_loop().run_in_executor(None, query)
        return self._running, show

    async def _deliver(self, running: asyncio.Future[Any], show: Callable[[Any], object]) -> None:
        try:
            while True:
                await asyncio.wait([running])
                if not running.cancelled():
                    self._hand_over(running, show)
                if self._next is None or not isValid(self._owner):
                    return
                running, show = self._start(*self._next)
        finally:
            running.cancel()
            self._running = None

    def _hand_over(self, done: asyncio.Future[Any], show: Callable[[Any], object]) -> None:
        try:
            result = done.result()
        except Exception as error:
            result, show = explain(error), self._on_error
        if self._is_wanted and isValid(self._owner):
            show(result)
