"""How services tell views of changes. Other threads reach them through `call_on`."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Generic, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
Undo = Callable[[], None]


class Event(Generic[T]):
    def __init__(self) -> None:
        self._listeners: list[Callable[[T], object]] = []

    def subscribe(self, listener: Callable[[T], object]) -> Undo:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, value: T) -> None:
        for listener in list(self._listeners):
            try:
                listener(value)
            except Exception:  # One listener's fault must not stop the service or the others.
                log.exception("A listener failed")


class Observable(Event[T]):
    """A value. A new listener gets it at once, and again whenever it really changes."""

    def __init__(self, value: T) -> None:
        super().__init__()
        self.value = value

    def subscribe(self, listener: Callable[[T], object]) -> Undo:
        listener(self.value)
        return super().subscribe(listener)

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self.emit(value)


def call_on(
    loop: asyncio.AbstractEventLoop, callback: Callable[..., object], *values: object
) -> None:
    """From another thread."""
    with suppress(RuntimeError):  # The loop has closed.
        loop.call_soon_threadsafe(callback, *values)


async def first_of(*sources: Event[Any]) -> None:
    """Returns once one of them gives a value that is true."""
    with ExitStack() as stack:
        ready = asyncio.Event()
        for source in sources:
            stack.callback(source.subscribe(lambda value: ready.set() if value else None))
        await ready.wait()


@contextmanager
def changes_of(*sources: Event[Any]) -> Iterator[asyncio.Event]:
    """An event that each change sets. However many come, a slow reader sees them as one."""
    with ExitStack() as stack:
        changed = asyncio.Event()
        for source in sources:
            stack.callback(source.subscribe(lambda _value: changed.set()))
        yield changed
