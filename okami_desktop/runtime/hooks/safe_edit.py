"""Changes a text file that belongs to the user or to another program. Blocks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from okami_desktop.domain.errors import OkamiError
from okami_desktop.i18n import _
from okami_desktop.runtime.hosts.base import Host

# Bytes that are not UTF-8 pass through unchanged, as do a BOM and the line ends.
_CODEC = "utf-8", "surrogateescape"


def backup_path(path: str) -> str:
    return path + ".okami-backup"


class SafeEdit:
    """A file as it was when read. None stands for a file that is not there."""

    def __init__(self, host: Host, path: str) -> None:
        self._host, self.path = host, path
        self.text = self._read()

    def save(self, text: str | None, *, backs_up: bool = True) -> None:
        """The backup holds the file as it was before the latest change."""
        if text == self.text:
            return
        host, path = self._host, self.path
        with self._explained(_("Cannot change {path}: {cause}.")):
            self._check_unchanged()
            if backs_up and self.text is not None:
                with suppress(FileNotFoundError):  # Or it would keep a mode that may be looser.
                    host.remove(backup_path(path))
                host.write(backup_path(path), self.text.encode(*_CODEC), like=path)
                self._check_unchanged()  # Flushing the backup to disk takes a while.
            if text is None:
                host.remove(host.real_path(path))
            else:
                host.write(path, text.encode(*_CODEC))
        self.text = text

    def _check_unchanged(self) -> None:
        if self._read() != self.text:
            message = _("{path} changed meanwhile, so it was left alone. Try again.")
            raise OkamiError(message.format(path=self.path))

    def _read(self) -> str | None:
        with self._explained(_("Cannot read {path}: {cause}.")):
            found = self._host.stat(self.path)
            return self._host.read(self.path).decode(*_CODEC) if found else None

    @contextmanager
    def _explained(self, message: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise OkamiError(message.format(path=self.path, cause=cause)) from error
