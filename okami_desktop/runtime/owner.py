"""One process owns a data folder. The system releases its lock if it crashes."""

from collections.abc import Iterator
from contextlib import contextmanager

from okami_desktop.domain.errors import ConflictError
from okami_desktop.i18n import _
from okami_desktop.runtime import system
from okami_desktop.runtime.data_folder import DataFolder, create_private


@contextmanager
def try_to_own(folder: DataFolder) -> Iterator[bool]:
    create_private(folder.lock)
    with open(folder.lock, "r+b") as file:
        yield system.try_lock(file.fileno())


def agents_at_work() -> ConflictError:
    """Why the data cannot be swapped now."""
    return ConflictError(_("Agents are at work. Stop them, or wait for them, and try again."))
