"""What the Slack bridge keeps across restarts. Each change is written with the tasks' own."""

from typing import Generic, TypeVar

from msgspec import Struct

from okami_desktop.domain.slack import Thread
from okami_desktop.runtime.tasks.book import Book

T = TypeVar("T")
MOST_REMEMBERED = 1000
Threads = tuple[Thread, ...]


class Letter(Struct, frozen=True):
    thread: Thread
    text: str  # One message, as mrkdwn.


class Errand(Struct, frozen=True, omit_defaults=True):
    """A turn of the assistant's that threads wait for."""

    task_id: str
    threads: Threads = ()
    is_mixed: bool = False  # It is about other things too, so its answer is not for one thread.
    replies: tuple[tuple[Thread, int], ...] = ()  # When it used the tool.
    reported_ms: int = 0  # The end of the last failed run that the threads were told of.


class Kept(Generic[T]):
    def __init__(self, book: Book, name: str, shape: type[T], default: T) -> None:
        self._book, self._key = book, f"slack:{name}"
        self.value = book.document(self._key, shape, default)

    def set(self, value: T) -> None:
        if value != self.value:
            self.value = value
            self._book.put_document(self._key, value)


class Memory:
    def __init__(self, book: Book) -> None:
        self.seen = Kept(book, "seen", tuple[Thread, ...], ())  # Messages, by channel and id.
        self.threads = Kept(book, "threads", tuple[Thread, ...], ())  # Those that addressed us.
        self.unsent = Kept(book, "unsent", tuple[Letter, ...], ())
        self.errands = Kept(book, "errands", dict[str, Errand], {})  # By prompt.
        self.workers = Kept(book, "workers", dict[str, Threads], {})  # By member's name.
        self.bookings = Kept(book, "bookings", dict[str, Threads], {})  # By scheduled event.
        self.owed = Kept(book, "owed", tuple[Thread, ...], ())  # The assistant is to be reminded.


def remember(kept: Kept[Threads], latest: Thread) -> None:
    kept.set((*(each for each in kept.value if each != latest), latest)[-MOST_REMEMBERED:])
