"""How the event loop stops input that a thread is giving."""

import threading

from okami_desktop.domain.errors import OkamiError


class Halt:
    def __init__(self) -> None:
        self._cause: OkamiError | None = None
        self._called = threading.Event()

    def call(self, cause: OkamiError) -> None:
        self._cause = self._cause or cause
        self._called.set()

    def pause(self, length_s: float = 0) -> None:
        """Raises the cause as soon as there is one."""
        if self._called.wait(length_s) and self._cause:
            raise self._cause
