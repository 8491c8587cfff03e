"""The helper's end of the link: what it sends, and what it holds open for Okami."""

import itertools
import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import PriorityQueue
from typing import Any

from okami_desktop.runtime.hosts.ssh.helper import frames

ENCODING = sys.getfilesystemencoding()


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Outbox:
    """Answers overtake streams. Putting never waits, even when the link is frozen."""

    def __init__(self, descriptor: int) -> None:
        self._frames: PriorityQueue[tuple[bool, int, bytes]] = PriorityQueue()
        self._order = itertools.count()
        in_background(self._send, descriptor)

    def put(self, number: int, kind: str, value: Any = None, data: bytes = b"") -> None:
        frame = frames.pack([number, kind, value], data, ENCODING)
        self._frames.put((kind == frames.PART, next(self._order), frame))

    def _send(self, descriptor: int) -> None:
        with suppress(OSError), os.fdopen(descriptor, "wb", 1 << 16) as link:
            while True:
                link.write(self._frames.get()[2])
                if self._frames.empty():
                    link.flush()


class Call:
    """One request. What it opens stays open, under its number, until Okami releases it."""

    def __init__(self, outbox: Outbox, number: int, data: bytes) -> None:
        self.number, self.data = number, data
        self.reply_data = b""
        self.held: Any = None
        self.is_released = False
        self._outbox = outbox
        self._cleanup = ExitStack()
        self._unread = 0
        self._changed = threading.Condition()

    def hold(self, thing: Any) -> Any:
        """Enter a context manager, until the release."""
        with ExitStack() as stack:
            self.held = stack.enter_context(thing)
            with self._changed:
                if not self.is_released:
                    self._cleanup.push(stack.pop_all())
        return self.held

    def release(self) -> None:
        with self._changed:
            self.is_released = True
            self._changed.notify_all()
        self._cleanup.close()

    def notify(self, value: Any) -> None:
        self._outbox.put(self.number, frames.NOTICE, value)

    def stream(self, value: Any, data: bytes, window: int) -> bool:
        """Waits while Okami has a window's worth unread. False once it wants no more."""
        with self._changed:
            self._changed.wait_for(lambda: self._unread < window or self.is_released)
            if self.is_released:
                return False
            self._unread += len(data) + frames.FRAME_COST
        self._outbox.put(self.number, frames.PART, value, data)
        return True

    def credit(self, size: int) -> None:
        with self._changed:
            self._unread -= size
            self._changed.notify_all()
