"""How a service that works on threads tells the views of a change."""

import asyncio
from collections.abc import Callable

from okami_desktop.runtime.observable import Event, Undo, call_on


class Notice(Event[None]):
    """Listeners hear on their event loop, before whoever awaits the posting thread goes on."""

    def __init__(self) -> None:
        super().__init__()
        self._loop: asyncio.AbstractEventLoop | None = None

    def subscribe(self, listener: Callable[[None], object]) -> Undo:
        self._loop = asyncio.get_event_loop()
        return super().subscribe(listener)

    def post(self) -> None:
        """From any thread."""
        if self._loop:
            call_on(self._loop, self.emit, None)
