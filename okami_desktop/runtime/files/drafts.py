"""Unsaved text. In memory it is as typed; on disk its secrets are masked."""

import os
import threading
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from msgspec import DecodeError, json

from okami_desktop.domain.files_masks import Masks
from okami_desktop.domain.files_text import CODEC
from okami_desktop.i18n import _
from okami_desktop.runtime.data_folder import DataFolder
from okami_desktop.runtime.files.document import Document
from okami_desktop.runtime.files.safe_edit import explained
from okami_desktop.runtime.hosts.local import LocalHost

Key = tuple[str, str]  # A host and a path.


class Draft(NamedTuple):
    text: str
    version: str  # Of the file that it began from.
    masks: Masks


class Drafts:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = os.path.join(folder.path, "drafts")
        self._held: dict[Key, Draft | None] = {}
        self._unwritten: dict[Key, Document] = {}
        self._filed: set[str] = set()
        self._writing = threading.Lock()

    def put(self, document: Document, draft: Draft | None) -> None:
        """Does not block. Call `flush` afterwards."""
        key = document.host, document.path
        self._held[key], self._unwritten[key] = draft, document

    def has(self, host: str, path: str) -> bool:
        """Does not block. It knows those of earlier runs after `scan`."""
        key = host, path
        return bool(self._held[key]) if key in self._held else self._file(key) in self._filed

    def version(self, document: Document) -> str:
        """Of the file that an open document's text began from. Does not block."""
        return (self._held.get((document.host, document.path)) or document).version

    def scan(self) -> None:
        """Blocks."""
        self._filed = {os.path.join(self._folder, n) for n in LocalHost().names(self._folder)}

    def get(self, host: str, path: str) -> Draft | None:
        """Blocks."""
        key = host, path
        if key not in self._held:
            with suppress(OSError, DecodeError), open(self._file(key), "rb") as file:
                text, version, salt = json.decode(file.read(), type=tuple[str, str, str])
                self._held.setdefault(key, Draft(text, version, Masks(salt)))
        return self._held.get(key)

    def flush(self) -> None:
        """Blocks."""
        with self._writing, explained(_("Cannot change {path}: {cause}."), self._folder):
            while self._unwritten:
                key, document = self._unwritten.popitem()
                if draft := self._held[key]:
                    text = document.hide(draft.text, is_masked=True)
                    data = json.encode((text, draft.version, draft.masks.salt))
                    LocalHost().write(self._file(key), data)
                else:
                    with suppress(FileNotFoundError):
                        os.unlink(self._file(key))

    def _file(self, key: Key) -> str:
        return os.path.join(self._folder, sha256("\0".join(key).encode(*CODEC)).hexdigest()[:32])
