"""Lists, opens and saves the agents' files on any host. Blocks, and raises OkamiError."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from secrets import token_hex
from typing import TYPE_CHECKING

from okami_desktop.domain.errors import OkamiError
from okami_desktop.domain.files import (
    LARGEST_FILE,
    ChangedMeanwhileError,
    Listed,
    OutOfScopeError,
    Topic,
    file_name,
)
from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.files_text import CODEC, storable
from okami_desktop.domain.layout import Layout
from okami_desktop.domain.settings import Settings
from okami_desktop.i18n import _
from okami_desktop.runtime.agents.layouts import layouts
from okami_desktop.runtime.demo.files import PROJECT
from okami_desktop.runtime.files import listing, scope
from okami_desktop.runtime.files.document import Document, version_of
from okami_desktop.runtime.files.memory_limit import memory_limit
from okami_desktop.runtime.files.safe_edit import SafeEdit, explained
from okami_desktop.runtime.files.scope import Scoped
from okami_desktop.runtime.hosts.base import Host
from okami_desktop.runtime.hosts.registry import Hosts
from okami_desktop.runtime.observable import Event, Observable

if TYPE_CHECKING:
    from okami_desktop.runtime.core import Runtime


class Files:
    def __init__(
        self, hosts: Hosts, settings: Observable[Settings], projects: Callable[[str], list[str]]
    ) -> None:
        self._hosts, self._settings, self.projects = hosts, settings, projects

    def listing(self, host: str, topic: Topic, project: str = "") -> list[Listed]:
        """The agents' own files, or those of one project. Usual ones that are missing too."""
        machine = self._hosts.get(host)
        if project:
            return listing.project_files(machine, self._layouts(machine), topic, project)
        return listing.global_files(machine, self._layouts(machine), topic)

    def check_scope(self, host: str, path: str) -> Scoped:
        """Raises OutOfScopeError. The file need not exist."""
        machine = self._hosts.get(host)
        with explained(_("Cannot read {path}: {cause}."), path):
            return scope.check(machine, path, self._layouts(machine), lambda: self.projects(host))

    def project_of(self, host: str, path: str) -> str:
        """Empty for a file that is no project's."""
        with suppress(OutOfScopeError):
            return self.check_scope(host, path).project
        return ""

    def open(
        self, host: str, path: str, masks: Masks | None = None, earlier: Document | None = None
    ) -> Document:
        """A missing file opens empty. Give the masks of text that is still being edited.

        The earlier document is given back if nothing has changed.
        """
        scoped = self.check_scope(host, path)
        stored = self._read(host, scoped).text
        document, masks = earlier, masks or Masks(token_hex(16))
        if not (document and document.is_same(scoped, stored, masks)):
            document = Document(host, scoped, stored, masks)
        document.limit = memory_limit(self._hosts.get(host), scoped)
        return document

    def save(self, document: Document, text: str) -> Document:
        """The file as it then is. Raises InvalidTextError and ChangedMeanwhileError."""
        real = document.checked(text)
        scoped = self.check_scope(document.host, document.path)
        edit = self._read(document.host, scoped)
        stored = storable(real, edit.text or "")
        _check_size(document.path, len(stored.encode(*CODEC)))
        is_same = (version_of(edit.text), scoped.real_path) == (
            document.version,
            document.real_path,
        )
        # A save whose answer was lost with the connection has already made the file this text.
        if not is_same and stored != edit.text:
            message = _("{path} changed meanwhile, so it was left alone.")
            raise ChangedMeanwhileError(message.format(path=document.path))
        backs_up = edit.text not in (None, stored)
        edit.save(stored)
        saved = Document(document.host, scoped, stored, document.masks)
        saved.backup, saved.limit = edit.backup * backs_up, document.limit
        return saved

    def _layouts(self, host: Host) -> list[Layout]:
        return layouts(host, self._settings.value)

    def _read(self, host: str, scoped: Scoped) -> SafeEdit:
        machine, path = self._hosts.get(host), scoped.path
        with explained(_("Cannot read {path}: {cause}."), path):
            if found := machine.stat(path):
                _check_size(path, found.size)
                # Only a regular file is walked, and reading a pipe would never end.
                if not found.size and not any(machine.walk(path, (file_name(path).lower(),))):
                    raise OkamiError(_("{path} is not a regular file.").format(path=path))
        edit = SafeEdit(machine, path, _backup_away(machine, path) if scoped.project else "")
        if "\0" in (edit.text or ""):
            message = _("{path} is binary or UTF-16. The editor takes UTF-8 text.")
            raise OkamiError(message.format(path=path))
        return edit


def files_of(runtime: "Runtime") -> Files:
    if runtime.is_demo:  # Its history names folders outside its home, which it must not read.
        project = runtime.host.join(runtime.host.home, *PROJECT)
        return Files(runtime.hosts, runtime.settings, lambda host: [project])
    return Files(runtime.hosts, runtime.settings, runtime.history.sessions.projects)


def files_written(_runtime: "Runtime") -> Event[None]:
    """After a write that no view made. For `runtime.service`."""
    return Event()


def _backup_away(host: Host, path: str) -> str:
    """Beside a project's file, a backup would escape .gitignore and get committed."""
    name = f"{sha256(path.encode(*CODEC)).hexdigest()[:12]}-{file_name(path)}"
    return host.join(host.setting("XDG_STATE_HOME", ".local", "state"), "okami", "backups", name)


def _check_size(path: str, size: int) -> None:
    if size > LARGEST_FILE:
        message = _("{path} is larger than {limit} MB, which is the editor's limit.")
        raise OkamiError(message.format(path=path, limit=LARGEST_FILE // 1_000_000))
