"""Changes a text file that belongs to the user or to another program. Blocks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files import BACKUP_ENDING, ChangedMeanwhileError
from okami_desktop.domain.files_text import CODEC
from okami_desktop.domain.hosts import HostDownError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host


def backup_path(path: str) -> str:
    return path + BACKUP_ENDING


class SafeEdit:
    """A file as it was when read. None stands for a file that is not there."""

    def __init__(self, host: Host, path: str, backup: str = "") -> None:
        self._host, self.path, self.backup = host, path, backup or backup_path(path)
        self.text = self._read()

    def save(self, text: str | None, *, backs_up: bool = True) -> None:
        """The backup holds the file as it was before the latest change."""
        if text == self.text:
            return
        host, path = self._host, self.path
        with explained(_("Cannot change {path}: {cause}."), path):
            self._check_unchanged()
            if backs_up and self.text is not None:
                with suppress(FileNotFoundError):  # Or it would keep a mode that may be looser.
                    host.remove(self.backup)
                host.write(self.backup, self.text.encode(*CODEC), like=path)
                self._check_unchanged()  # Flushing the backup to disk takes a while.
            if text is None:
                host.remove(host.real_path(path))
            else:
                host.write(path, text.encode(*CODEC))
        self.text = text

    def _check_unchanged(self) -> None:
        if self._read() != self.text:
            message = _("{path} changed meanwhile, so it was left alone. Try again.")
            raise ChangedMeanwhileError(message.format(path=self.path))

    def _read(self) -> str | None:
        with explained(_("Cannot read {path}: {cause}."), self.path):
            found = self._host.stat(self.path)
            return self._host.read(self.path).decode(*CODEC) if found else None


@contextmanager
def explained(message: str, path: str) -> Iterator[None]:
    try:
        yield
    except HostDownError:
        raise
    except OSError as error:
        raise OkamiError(message.format(path=path, cause=error.strerror or error)) from error
