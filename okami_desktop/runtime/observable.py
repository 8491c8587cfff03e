"""How services tell views of changes. Use these on the event loop's thread only."""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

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
