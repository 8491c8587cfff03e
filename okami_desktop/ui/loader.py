"""Runs a view's queries off the UI thread."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from shiboken6 import isValid

from okami_desktop.runtime.background import Background, explain

T = TypeVar("T")


class Loader:
    """One query at a time. Of those asked for meanwhile, only the latest is run.

    The one in flight is still shown, unless it was dropped: a busy source must not starve a view.
    """

    def __init__(
        self, owner: QObject, background: Background, on_error: Callable[[str], object]
    ) -> None:
        self._owner, self._background, self._on_error = owner, background, on_error
        self._next: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._is_wanted = False
        self.is_busy = False

    def load(
        self, query: Callable[[], T], show: Callable[[T], object], *, drop_earlier: bool = False
    ) -> None:
        self._next = query, show
        self._is_wanted &= not drop_earlier
        if not self.is_busy:
            self.is_busy = True
            self._background.start(self._deliver(*self._start(query, show)))

    def drop(self) -> None:
        self._next, self._is_wanted = None, False

    def _start(
        self, query: Callable[[], Any], show: Callable[[Any], object]
    ) -> tuple[Awaitable[Any], Callable[[Any], object]]:
        """At once, so that the query runs while the caller is still building widgets."""
        self._next, self._is_wanted = None, True
        return asyncio.get_running_loop().run_in_executor(None, query), show

    async def _deliver(self, running: Awaitable[Any], show: Callable[[Any], object]) -> None:
        try:
            while True:
                try:
                    result = await running
                except Exception as error:
                    result, show = explain(error), self._on_error
                if self._is_wanted and isValid(self._owner):
                    show(result)
                if self._next is None or not isValid(self._owner):
                    return
                running, show = self._start(*self._next)
        finally:
            self.is_busy = False
