"""Runs a view's queries off the UI thread."""

import asyncio
from collections.abc import Callable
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
            self._background.start(self._run())

    def drop(self) -> None:
        self._next, self._is_wanted = None, False

    async def _run(self) -> None:
        try:
            while self._next and isValid(self._owner):
                (query, show), self._next, self._is_wanted = self._next, None, True
                try:
                    result = await asyncio.to_thread(query)
                except Exception as error:
                    result, show = explain(error), self._on_error
                if self._is_wanted and isValid(self._owner):
                    show(result)
        finally:
            self.is_busy = False
